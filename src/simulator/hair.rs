//! Hair: a layer on the scalp, and for some people a fall to the shoulders or a bun.

use std::f32::consts::{PI, TAU};

use nalgebra::{Point3, Vector3};

use super::curves::{bell, dome, grain, ramp, spline};
use super::mesh::{Mesh, Rgb, Texel, Texture};
use super::shape::{Shape, Spot};
use super::traits::{Look, Traits};

/// From darkest to fairest.
const COLOURS: [[f32; 3]; 8] = [
    [30.0, 27.0, 30.0],
    [46.0, 34.0, 30.0],
    [70.0, 48.0, 36.0],
    [104.0, 70.0, 46.0],
    [122.0, 58.0, 36.0],
    [178.0, 96.0, 48.0],
    [158.0, 122.0, 76.0],
    [214.0, 180.0, 118.0],
];
const SKULL_CENTRE: Point3<f32> = Point3::new(0.0, -10.0, 85.0);

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Balding,
    Cropped,
    Short,
    Curly,
    Bun,
    Bob,
    Long,
}

pub struct Hair {
    pub colour: Rgb,
    style: Style,
    pattern: u32,
    thickness: f32,
    /// The height of the hairline over the nose.
    forehead: f32,
    /// How far it recedes at the temples.
    temples: f32,
    /// The bearing of the parting, and how far the hair sweeps down on either side of it.
    parting: f32,
    sweep: f32,
    sideburn: f32,
}

impl Hair {
    pub fn new(traits: &mut Traits, look: Look) -> Self {
        use Style::*;
        let Look {
            masculine,
            tone,
            age,
            ..
        } = look;
        let style = traits.pick(if masculine {
            &[Balding, Cropped, Short, Short, Short, Curly]
        } else {
            &[Short, Curly, Bun, Bob, Long, Long]
        });
        let natural = Rgb::from(traits.pick(&COLOURS[..if tone < 0.45 { 8 } else { 3 }]));
        let grey = traits.sometimes(0.6, 0.5, 1.0) * ramp(0.5, 0.95, age);
        let parted = matches!(style, Short | Bob | Long);
        Self {
            colour: natural.lerp(&Rgb::new(190.0, 188.0, 186.0), grey),
            style,
            pattern: traits.pattern(),
            thickness: traits.about(1.0, 0.3)
                * match style {
                    Balding | Cropped => 4.0,
                    Bun => 8.0,
                    Short | Bob | Long => 14.0,
                    Curly => 26.0,
                },
            forehead: traits.about(-66.0, 8.0),
            temples: if masculine {
                traits.between(0.0, 12.0)
            } else {
                -3.0
            },
            parting: traits.about(0.0, 35.0),
            sweep: f32::from(parted) * traits.sometimes(0.8, 10.0, 28.0),
            sideburn: traits.between(4.0, 22.0),
        }
    }

    /// How far inside the hairline `spot` lies, in millimetres of height.
    fn inside(&self, spot: &Spot) -> f32 {
        let bearing = spot.bearing.abs();
        let hairline = [
            (0.0, self.forehead),
            (36.0, self.forehead + 4.0 - self.temples),
            (56.0, -42.0),
            (68.0, -16.0),
            (80.0, self.sideburn),
            (96.0, -4.0),
            (130.0, 52.0),
            (180.0, 72.0),
        ];
        let swept =
            ramp(-8.0, 48.0, (spot.bearing - self.parting).abs()) * ramp(85.0, 45.0, bearing);
        let ragged = 1.5 * grain(self.pattern, spot.bearing / 2.5, 0.0);
        let inside = spline(&hairline, bearing) + self.sweep * swept + ragged - spot.point.y;
        if self.style == Style::Balding {
            inside.min(spot.point.y + 52.0).min(bearing - 62.0)
        } else {
            inside
        }
    }

    /// From the scalp at `spot` to the top of the hair.
    pub fn lift(&self, spot: &Spot) -> Vector3<f32> {
        let at = spot.point;
        let lumps = match self.style {
            Style::Curly => {
                0.16 * grain(
                    self.pattern,
                    (at.x + at.z) / 13.0,
                    (at.y + 0.5 * at.z) / 13.0,
                )
            }
            _ => 0.12 * grain(self.pattern, at.x / 14.0, at.z / 50.0),
        };
        let fullness = dome(1.0 - self.inside(spot) / 36.0).powi(2);
        let taper = 1.0 - 0.5 * ramp(-50.0, 20.0, at.y);
        (spot.point - SKULL_CENTRE).normalize() * self.thickness * fullness * taper * (1.0 + lumps)
    }

    /// Lays hair over the `skin` at `spot`.
    pub fn cover(&self, spot: &Spot, skin: Texel) -> Texel {
        let inside = self.inside(spot);
        let shaded = skin.colour * (1.0 - 0.012 * self.thickness.min(16.0) * bell(inside, 7.0));
        let cover = ramp(-1.5, 2.5, inside) * if self.thickness < 5.5 { 0.86 } else { 1.0 };
        if cover == 0.0 {
            return Texel {
                colour: shaded,
                ..skin
            };
        }
        // Strands fan out from the top of the parting.
        let from_parting = (spot.bearing - self.parting).abs();
        let strand = from_parting - 0.02 * self.sweep * (spot.point.y + 100.0);
        let hair = self.strands(strand, spot.point.y);
        Texel {
            colour: shaded.lerp(&hair.colour, cover),
            dropout: hair.dropout * cover,
        }
    }

    fn strands(&self, across: f32, y: f32) -> Texel {
        let (width, length) = if self.style == Style::Curly {
            (4.0, 4.0)
        } else {
            (2.2, 45.0)
        };
        let streak = grain(self.pattern, across / width, y / length)
            + grain(!self.pattern, across / (3.0 * width), y / (1.5 * length));
        let sheen = 20.0 * bell(y + 78.0, 12.0) * (1.0 + 0.5 * streak);
        Texel {
            colour: (self.colour * (1.0 + 0.13 * streak)).add_scalar(sheen + 4.0 * streak),
            // Dark hair returns the least infrared.
            dropout: 0.34 - 0.001 * self.colour.x + 0.08 * streak,
        }
    }

    /// The hair that hangs free of the scalp, if any.
    pub fn loose(&self, shape: &Shape) -> Option<Mesh> {
        match self.style {
            Style::Bob => Some(self.fall(shape, 105.0)),
            Style::Long => Some(self.fall(shape, 215.0)),
            Style::Bun => Some(self.bun()),
            _ => None,
        }
    }

    /// A solid with a crescent section, whose horns cover the ears.
    fn fall(&self, shape: &Shape, end_y: f32) -> Mesh {
        let top_y = -112.0;
        let height = |v: f32| top_y + (end_y - top_y) * (0.5 - 0.5 * (PI * v).cos());
        let surface = |u: f32, v: f32| {
            let (y, (sin, cos)) = (height(v), (TAU * (u - 0.5)).sin_cos());
            let closing =
                dome((-25.0 - y) / (-25.0 - top_y)) * dome((y - end_y + 30.0) / 30.0).sqrt();
            let wave = 2.5 * grain(self.pattern, sin.signum(), y / 35.0) * ramp(-30.0, 30.0, y);
            let half_width = shape.half_width(0.0) + 12.0 + 0.8 * self.thickness + wave;
            let z = 45.0 - 45.0 * cos - 85.0 * sin * sin;
            Point3::new(half_width * sin * closing, y, 97.0 + z * closing)
        };
        let texture = Texture::paint(160, 32, |u, v| {
            let hair = self.strands(360.0 * u, height(v));
            let behind_neck = 1.0 - 0.5 * bell(u - 0.5, 0.13);
            Texel {
                colour: hair.colour * behind_neck,
                ..hair
            }
        });
        Mesh::from_surface(41, 32, surface, texture)
    }

    fn bun(&self) -> Mesh {
        let surface = |u: f32, v: f32| {
            let ((sin, cos), (ring, up)) = ((TAU * (u - 0.5)).sin_cos(), (PI * v).sin_cos());
            Point3::new(
                40.0 * ring * sin,
                -122.0 - 32.0 * up,
                125.0 - 40.0 * ring * cos,
            )
        };
        let texture = Texture::paint(64, 8, |u, v| self.strands(160.0 * u, 60.0 * v));
        Mesh::from_surface(17, 10, surface, texture)
    }
}
