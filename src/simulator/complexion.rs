//! The colours of a face, painted in layers over head space.

use super::curves::{bell, blob, grain, ramp, spline};
use super::mesh::{Rgb, Texel};
use super::shape::{Shape, Spot};
use super::traits::{Look, Traits};

/// Red, green and blue by skin tone.
const SKIN: [[(f32, f32); 4]; 3] = [
    [(0.0, 250.0), (0.4, 224.0), (0.7, 180.0), (1.0, 130.0)],
    [(0.0, 208.0), (0.4, 174.0), (0.7, 126.0), (1.0, 88.0)],
    [(0.0, 182.0), (0.4, 138.0), (0.7, 92.0), (1.0, 66.0)],
];
/// Browns first.
const IRISES: [[f32; 3]; 6] = [
    [44.0, 28.0, 22.0],
    [84.0, 52.0, 30.0],
    [118.0, 92.0, 48.0],
    [78.0, 112.0, 78.0],
    [72.0, 116.0, 160.0],
    [112.0, 130.0, 142.0],
];

/// One person's colouring. Lengths are in millimetres and strengths from 0 to 1.
pub struct Complexion {
    pub skin: Rgb,
    pattern: u32,
    blush: f32,
    freckles: f32,
    age: f32,
    smile_lines: f32,
    bags: f32,
    nostrils: f32,
    nose_shade: f32,
    /// The gap between the lips, where teeth show.
    parted: f32,
    lips: Rgb,
    /// Centre and radius.
    moles: [(f32, f32, f32); 3],
    eyes: Eyes,
    brows: Brows,
    beard: Beard,
}

struct Eyes {
    iris: Rgb,
    half_width: f32,
    opening: f32,
    /// The rise of the outer corner.
    tilt: f32,
    lashes: f32,
    crease: f32,
    shade: f32,
    iris_radius: f32,
    /// The lower lid's drop, as a share of the upper's rise.
    lower: f32,
    /// Moves the upper lid's peak outwards.
    skew: f32,
}

struct Brows {
    density: f32,
    colour: Rgb,
    y: f32,
    inner_x: f32,
    outer_x: f32,
    half_height: f32,
    arch: f32,
    slant: f32,
}

struct Beard {
    colour: Rgb,
    moustache: f32,
    chin: f32,
    jaw: f32,
}

/// Multiplies `colour` by `filter`, to the given `amount`.
fn tint(colour: &mut Rgb, filter: [f32; 3], amount: f32) {
    *colour = colour.lerp(&colour.component_mul(&Rgb::from(filter)), amount);
}

/// Darkens as skin does in a fold, where it keeps its red.
fn darken(colour: &mut Rgb, amount: f32) {
    tint(colour, [0.22, 0.08, 0.06], amount);
}

impl Complexion {
    pub fn new(traits: &mut Traits, look: Look, hair: Rgb) -> Self {
        let Look {
            masculine,
            tone,
            age,
            relief,
            ..
        } = look;
        let skin = Rgb::from(SKIN.map(|channel| spline(&channel, tone) * traits.about(1.0, 0.015)));
        let mut lips = skin;
        tint(&mut lips, [0.88, 0.64, 0.7], traits.between(0.6, 1.15));
        if !masculine {
            tint(&mut lips, [0.9, 0.45, 0.6], traits.sometimes(0.5, 0.3, 1.0));
        }
        let bristle = hair.inf(&(skin * 0.55)) * traits.between(0.6, 0.95);
        let growth = if masculine {
            traits.sometimes(0.5, 0.25, 1.0)
        } else {
            0.0
        };
        let (chin, jaw) = traits.pick(&[(1.0, 1.0), (1.0, 1.0), (1.0, 0.1), (0.1, 0.1)]);
        let heavy = f32::from(masculine);
        Self {
            skin,
            pattern: traits.pattern(),
            blush: traits.between(0.1, 1.0 - 0.4 * heavy),
            freckles: traits.sometimes(0.25, 0.4, 1.0),
            age,
            smile_lines: traits.about(0.07 + 0.18 * age, 0.07),
            bags: traits.about(0.08 + 0.16 * age, 0.08),
            nostrils: traits.about(1.0, 0.4),
            nose_shade: traits.about(0.04 + 0.05 * relief, 0.07),
            parted: traits.sometimes(0.3, 3.0, 6.5),
            lips,
            moles: std::array::from_fn(|_| {
                (
                    traits.about(0.0, 52.0),
                    traits.between(14.0, 92.0),
                    traits.sometimes(0.3, 1.3, 2.4),
                )
            }),
            eyes: Eyes {
                iris: traits
                    .pick(&IRISES[..if tone < 0.5 { 6 } else { 2 }])
                    .into(),
                half_width: traits.about(14.2, 2.2),
                opening: traits.about(5.2 - 0.6 * heavy + 0.8 * relief - 0.6 * age, 1.2),
                tilt: traits.about(0.9 - 1.2 * relief - age, 1.5),
                lashes: traits.about(1.7 - 0.7 * heavy, 0.4),
                crease: traits.about(3.0 + 2.2 * relief, 1.5),
                shade: traits.about(0.15 + 0.14 * relief, 0.1),
                iris_radius: traits.about(6.0, 0.7),
                lower: traits.about(0.8, 0.25),
                skew: traits.about(-0.1, 0.35),
            },
            brows: Brows {
                density: traits.about(0.82 - 0.1 * age, 0.15),
                colour: bristle,
                y: traits.about(-18.5 + 2.0 * heavy + 2.0 * relief, 3.0),
                inner_x: traits.about(12.5, 4.5),
                outer_x: traits.about(54.0, 4.0),
                half_height: traits.about(2.9 + heavy, 1.3),
                arch: traits.about(3.8 - 1.3 * heavy, 2.5),
                slant: traits.about(1.8, 3.8),
            },
            beard: Beard {
                colour: bristle,
                moustache: growth,
                chin: growth * chin,
                jaw: growth * jaw,
            },
        }
    }

    /// The colour of the head at `spot`, before hair.
    pub fn paint(&self, shape: &Shape, spot: &Spot) -> Texel {
        let (signed_x, y) = (spot.point.x, spot.point.y);
        let x = signed_x.abs();
        let mottle = 0.025 * grain(self.pattern, signed_x / 17.0, y / 17.0);
        // Stands in for the shade of folds and hollows too slight for the mesh.
        let contour = 0.07 * grain(self.pattern, x / 19.0 + 40.0, y / 16.0)
            + 0.04 * grain(self.pattern, x / 8.0 + 80.0, y / 9.0);
        let mut colour = self.skin;
        darken(&mut colour, -mottle - contour * ramp(-50.0, -15.0, y));
        if spot.bearing.abs() < 95.0 {
            self.marks(&mut colour, signed_x, y);
            self.folds(&mut colour, shape, x, y);
            self.nose(&mut colour, shape, x, y);
            let bristles = grain(self.pattern, signed_x / 1.4, y / 2.6);
            self.beard.paint(&mut colour, shape, x, y, bristles);
            self.mouth(&mut colour, shape, x, y);
            self.eyes
                .paint(&mut colour, x - shape.eye_x, y, signed_x.signum());
            self.brows.paint(&mut colour, x, y, bristles);
        }
        colour.into()
    }

    fn marks(&self, colour: &mut Rgb, x: f32, y: f32) {
        let cheeks = blob((x.abs() - 42.0) / 18.0, (y - 34.0) / 17.0);
        tint(colour, [1.0, 0.85, 0.86], self.blush * cheeks);
        let speckles = ramp(0.35, 0.8, grain(!self.pattern, x / 2.0, y / 2.0));
        darken(
            colour,
            0.3 * self.freckles * speckles * blob(x / 50.0, (y - 22.0) / 17.0),
        );
        for (mole_x, mole_y, radius) in self.moles.into_iter().filter(|mole| mole.2 > 0.0) {
            darken(
                colour,
                0.65 * blob((x - mole_x) / radius, (y - mole_y) / radius),
            );
        }
    }

    fn folds(&self, colour: &mut Rgb, shape: &Shape, x: f32, y: f32) {
        let along = (y - shape.nose_y) / (shape.mouth_y - shape.nose_y);
        let fold_x =
            shape.nose_x + 1.5 + (shape.mouth_x + 7.0 - shape.nose_x) * along * (1.7 - 0.7 * along);
        let smile = blob((x - fold_x) / 3.8, (along - 0.65) / 0.55);
        let from_eye = x - shape.eye_x;
        let bags = blob(
            from_eye / 13.0,
            (y - 12.5 + 0.018 * from_eye * from_eye) / 2.4,
        );
        let lines =
            ramp(0.4, 1.0, (0.75 * y + 0.0012 * x * x).sin()) * blob(x / 38.0, (y + 42.0) / 13.0);
        darken(
            colour,
            self.smile_lines * smile + self.bags * bags + 0.14 * self.age * lines,
        );
    }

    fn mouth(&self, colour: &mut Rgb, shape: &Shape, x: f32, y: f32) {
        let along = x / shape.mouth_x;
        let below = y - shape.mouth_line(along);
        let fullness = 1.0 - along * along;
        let gap = self.parted * fullness.max(0.0);
        darken(
            colour,
            0.2 * blob(x / 15.0, (below - gap - shape.lower_lip - 4.0) / 3.5),
        );
        darken(
            colour,
            0.06 * blob(x / 3.0, (below + shape.upper_lip + 4.0) / 5.0),
        );
        let top = shape.upper_lip * (fullness - 0.2 * bell(x, 3.5));
        let bottom = gap + shape.lower_lip * fullness * (1.0 + 0.35 * along.min(1.0).powi(2));
        let gloss = blob(x / 14.0, (below - gap - 0.45 * shape.lower_lip) / 3.5);
        let lips = self.lips * (0.88 + 0.2 * gloss);
        *colour = colour.lerp(&lips, ramp(-0.8, 0.8, (below + top).min(bottom - below)));
        let outside_gap = (-below).max(below - gap);
        darken(
            colour,
            0.75 * bell(outside_gap.max(0.0), 1.2) * ramp(1.1, 0.95, along),
        );
        let teeth = Rgb::new(236.0, 230.0, 216.0) * (1.0 - 0.6 * along * along);
        *colour = colour.lerp(&teeth, ramp(0.0, -1.2, outside_gap));
        darken(colour, 0.45 * blob((x - shape.mouth_x) / 3.2, below / 2.6));
    }

    /// Nostrils, and the shade that one distant lamp would not cast.
    fn nose(&self, colour: &mut Rgb, shape: &Shape, x: f32, y: f32) {
        let below = y - shape.nose_y;
        let nostril = blob(
            (x - 0.5 * shape.nose_x) / (0.26 * shape.nose_x),
            (below - 7.2) / (1.9 * self.nostrils),
        );
        let from_wing = ((x - shape.nose_x + 7.0) / 7.5).hypot((below - 2.5) / 7.0);
        let groove = bell(from_wing - 1.0, 0.22)
            * ramp(-6.0, 0.0, x - shape.nose_x)
            * ramp(-5.0, 4.0, below);
        let underside = blob(x / shape.nose_x, (below - 10.5) / 3.5);
        let flank = blob((x - 0.65 * shape.nose_x) / 5.0, (below + 20.0) / 18.0);
        darken(
            colour,
            0.7 * nostril + 0.34 * groove + 0.06 * underside + self.nose_shade * flank,
        );
        *colour = colour.add_scalar(12.0 * blob(x / 4.5, (below + 6.0) / 14.0));
    }
}

impl Eyes {
    /// `outward` is from the pupil, away from the nose; `side` is the sign of x.
    fn paint(&self, colour: &mut Rgb, outward: f32, y: f32, side: f32) {
        darken(
            colour,
            self.shade * blob((outward + 3.0) / 19.0, (y + 2.0) / 11.0),
        );
        let along = outward / self.half_width;
        if along.abs() > 1.3 || y.abs() > 16.0 {
            return;
        }
        let level = y + self.tilt * along - 0.8 * along * along;
        let arc = self.opening * (1.0 - along * along);
        let (under_lid, over_lid) = (
            level + arc * (1.0 + self.skew * along),
            self.lower * arc - level,
        );
        let within = ramp(1.2, 0.9, along.abs());
        darken(
            colour,
            0.26 * within * bell(under_lid + self.crease + 1.0, 1.1),
        );
        darken(colour, 0.25 * within * bell(over_lid + 0.4, 1.0));

        let radius = outward.hypot(y) * 6.0 / self.iris_radius;
        let white = Rgb::new(232.0, 226.0, 220.0).lerp(colour, 0.15 + 0.45 * along * along);
        let iris = self.iris * (1.0 - 0.5 * ramp(4.0, 6.0, radius)) * ramp(1.4, 3.2, radius);
        let eye = iris.lerp(&white, ramp(5.5, 6.5, radius)) * (1.0 - 0.3 * bell(under_lid, 2.5));
        let glint = 190.0 * blob((side * outward + 1.8) / 0.9, (y + 1.6) / 0.9);
        *colour = colour.lerp(
            &eye.add_scalar(glint),
            ramp(-0.5, 0.5, under_lid.min(over_lid)),
        );
        let lashes = within * bell(under_lid + 0.4, self.lashes * (1.0 + 0.25 * along));
        *colour = colour.lerp(&Rgb::new(30.0, 22.0, 22.0), 0.9 * lashes);
    }
}

impl Brows {
    fn paint(&self, colour: &mut Rgb, x: f32, y: f32, bristles: f32) {
        let along = (x - self.inner_x) / (self.outer_x - self.inner_x);
        let middle =
            self.y + self.slant * (along - 0.5) - self.arch * (0.6 - 4.0 * (along - 0.52).powi(2));
        let half_height = self.half_height * (1.0 - 0.65 * ramp(0.45, 1.0, along));
        let cover = ramp(1.2, -1.2, (y - middle).abs() - half_height)
            * ramp(-0.08, 0.12, along)
            * ramp(1.05, 0.9, along);
        *colour = colour.lerp(&self.colour, cover * (self.density + 0.1 * bristles));
    }
}

impl Beard {
    fn paint(&self, colour: &mut Rgb, shape: &Shape, x: f32, y: f32, bristles: f32) {
        let along = x / shape.mouth_x;
        let below = y - shape.mouth_y;
        let top = shape.nose_y + 11.5 + 7.0 * along.powi(3);
        let moustache = ramp(-2.0, 2.0, y - top) * ramp(1.0, -3.0, below) * ramp(1.2, 0.9, along);
        let clear_of_lip = ramp(
            0.8,
            1.2,
            (along / 0.95).hypot((below - 4.0) / (shape.lower_lip + 5.0)),
        );
        let chin = ramp(1.35, 0.85, along) * ramp(-8.0, 0.0, below) * clear_of_lip;
        let cheek_line = shape.mouth_y - 6.0 - 48.0 * ramp(28.0, 84.0, x);
        let jaw = ramp(-7.0, 9.0, y - cheek_line) * clear_of_lip;
        let cover = (self.moustache * moustache)
            .max(self.chin * chin)
            .max(self.jaw * jaw);
        *colour = colour.lerp(&self.colour, cover * (0.8 + 0.16 * bristles));
    }
}
