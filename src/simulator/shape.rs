//! The shape of a head: a stack of rounded slices, with the face in relief on its front.
//!
//! Head space is in millimetres and has the camera's axes when the head is frontal. Its origin is
//! midway between the pupils.

use std::f32::consts::{FRAC_PI_2, PI};

use nalgebra::Point3;

use super::curves::{bell, blob, dome, grain, ramp, spline};
use super::traits::{Look, Traits};

const CROWN_Y: f32 = -108.0;
const BRIDGE_Y: f32 = -4.0;
/// The underside of the average chin.
const MENTON_Y: f32 = 122.0;

// The average head, by height.
#[rustfmt::skip]
const HALF_WIDTH: &[(f32, f32)] =
    &[(-40.0, 72.0), (0.0, 72.0), (30.0, 71.0), (60.0, 68.0), (85.0, 60.0), (105.0, 46.0), (122.0, 31.0)];
#[rustfmt::skip]
const FRONT_Z: &[(f32, f32)] =
    &[(-108.0, -4.0), (-60.0, -8.0), (-28.0, -15.0), (0.0, -7.0), (20.0, -5.0), (45.0, -12.0), (70.0, -17.5), (95.0, -18.0), (122.0, -16.0)];
const WIDEST_Z: &[(f32, f32)] = &[(-40.0, 80.0), (20.0, 72.0), (80.0, 64.0), (122.0, 32.0)];
const BACK_Z: &[(f32, f32)] = &[(-20.0, 180.0), (30.0, 165.0), (80.0, 125.0), (122.0, 60.0)];
/// The exponent of a slice's front: 2 is an ellipse, and more is flatter.
#[rustfmt::skip]
const FLATNESS: &[(f32, f32)] =
    &[(-60.0, 2.3), (-28.0, 2.3), (0.0, 2.7), (20.0, 3.4), (45.0, 2.5), (75.0, 1.8), (110.0, 1.7)];

/// One person's measurements. Lengths are in millimetres; `_x` is from the midline.
#[derive(Clone)]
pub struct Shape {
    pattern: u32,
    width: f32,
    jowl: f32,
    muzzle: f32,
    length: f32,
    jaw: f32,
    flatness: f32,
    forehead_slope: f32,
    brow: f32,
    socket: f32,
    cheekbone: f32,
    cheek: f32,
    bridge: f32,
    nose_height: f32,
    nose_hump: f32,
    lips: f32,
    chin: f32,
    pub eye_x: f32,
    pub nose_y: f32,
    pub nose_x: f32,
    pub mouth_y: f32,
    pub mouth_x: f32,
    pub smile: f32,
    pub upper_lip: f32,
    pub lower_lip: f32,
    pub ear_size: f32,
    /// Radians away from the skull.
    pub ear_flare: f32,
}

/// A place on the skull, before the face's relief is added.
pub struct Spot {
    pub point: Point3<f32>,
    /// Degrees around the head from the nose, positive towards the image's right.
    pub bearing: f32,
}

impl Shape {
    pub fn new(traits: &mut Traits, look: Look) -> Self {
        let Look {
            age,
            fullness,
            relief,
            roundness,
            ..
        } = look;
        let build = look.build();
        let length = traits.about(0.98 + 0.02 * build - 0.04 * roundness, 0.035);
        let nose_y = traits.about(33.0 + relief, 3.2) * length;
        let lips = 1.0 + 0.35 * fullness - 0.25 * (age - 0.4) - 0.08 * build;
        Self {
            pattern: traits.pattern(),
            width: traits.about(1.0 + 0.01 * build + 0.03 * roundness, 0.025),
            jowl: 0.045 * roundness,
            muzzle: traits.about(1.5 * fullness, 2.0),
            length,
            jaw: traits.about(0.05 * build + 0.03 * roundness, 0.08),
            flatness: traits.about(1.0 - 0.04 * relief, 0.07),
            forehead_slope: traits.about(0.03 * build, 0.09),
            brow: traits.about(2.8 + build + relief, 1.4),
            socket: traits.about(7.5 + 2.5 * relief, 1.5),
            cheekbone: traits.about(-1.0, 3.0),
            cheek: traits.about(2.0 * roundness - 0.5, 2.0),
            bridge: traits.about(9.0 + 3.0 * relief, 1.5),
            nose_height: traits.about(31.5 + build + 2.0 * relief, 2.2),
            nose_hump: traits.about(0.5, 2.0),
            lips: traits.about(6.0 * lips, 1.0),
            chin: traits.about(4.0, 3.5),
            eye_x: traits.about(32.0 - relief + 0.5 * roundness, 3.2),
            nose_y,
            nose_x: traits.about(18.5 + build + 2.8 * fullness, 1.8),
            mouth_y: 0.65 * nose_y + traits.about(45.0, 3.2) * length,
            mouth_x: traits.about(27.0 + fullness, 4.5),
            smile: traits.about(2.4, 1.8),
            upper_lip: traits.about(6.6, 1.8) * lips,
            lower_lip: traits.about(9.0, 2.0) * lips,
            ear_size: traits.about(1.0 + 0.05 * build, 0.12),
            ear_flare: traits.about(0.42, 0.2),
        }
    }

    pub fn bridge(&self) -> Point3<f32> {
        self.front(0.0, BRIDGE_Y)
    }

    pub fn chin_y(&self) -> f32 {
        (MENTON_Y - 17.0) * self.length
    }

    /// The height at which the lips meet, `along` the way from the midline to a corner.
    pub fn mouth_line(&self, along: f32) -> f32 {
        self.mouth_y - self.smile * (along * along).min(1.3)
    }

    pub fn half_width(&self, y: f32) -> f32 {
        self.slice(y).half_width
    }

    /// The place with these texture coordinates, which are spent mostly on the face.
    pub fn spot(&self, u: f32, v: f32) -> Spot {
        let (around, down) = (2.0 * u - 1.0, 2.0 * v - 1.0);
        let angle = PI * around * (0.42 + 0.58 * around * around);
        let share = 0.5 + 0.5 * (0.6 * down + 0.4 * (FRAC_PI_2 * down).sin());
        let y = CROWN_Y + share * (MENTON_Y * self.length - CROWN_Y);
        Spot {
            point: self.slice(y).at(angle),
            bearing: angle.to_degrees(),
        }
    }

    /// The skin over `spot`.
    pub fn skin(&self, spot: &Spot) -> Point3<f32> {
        let mut point = spot.point;
        point.z -= self.relief(point.x.abs(), point.y) * ramp(90.0, 60.0, spot.bearing.abs());
        point
    }

    /// The point of the face at (`x`, `y`).
    pub fn front(&self, x: f32, y: f32) -> Point3<f32> {
        let slice = self.slice(y);
        let angle = (x / slice.half_width).asin();
        self.skin(&Spot {
            point: slice.at(angle),
            bearing: angle.to_degrees(),
        })
    }

    fn slice(&self, y: f32) -> Slice {
        let level = if y > 0.0 { y / self.length } else { y };
        let closing =
            dome((-36.0 - y) / (-36.0 - CROWN_Y)) * dome((level - 108.0) / (MENTON_Y - 108.0));
        let widest = spline(WIDEST_Z, level);
        let front = spline(FRONT_Z, level) + self.forehead_slope * (-20.0 - y).max(0.0);
        let jaw = 1.0 + self.jaw * ramp(40.0, 110.0, level) + self.jowl * bell(level - 65.0, 35.0);
        Slice {
            y,
            half_width: spline(HALF_WIDTH, level) * self.width * jaw * closing,
            widest,
            forward: (widest - front) * closing,
            backward: (spline(BACK_Z, level) - widest) * closing,
            flatness: spline(FLATNESS, level) * self.flatness,
        }
    }

    /// How far the face stands out of the skull, `x` from the midline.
    fn relief(&self, x: f32, y: f32) -> f32 {
        let from_eye = x - self.eye_x;
        let brow = self.brow * blob(x / 48.0, (y + 19.0) / 9.0);
        let socket = self.socket * blob((from_eye + 9.0) / 19.0, (y + 1.0) / 13.0);
        let eyeball = 3.0 * blob(from_eye / 12.0, y / 7.0);
        let cheeks = self.cheekbone * blob((x - 46.0) / 16.0, (y - 22.0) / 16.0)
            + (self.cheek + 1.0) * blob((x - 38.0) / 17.0, (y - 54.0) / 22.0);
        let chin = self.chin * blob(x / 22.0, (y - self.chin_y()) / 12.0);
        let own =
            1.7 * grain(self.pattern, x / 24.0, y / 24.0) * ramp(0.0, 20.0, from_eye.hypot(y));
        own + brow - socket + eyeball + cheeks + self.nose(x, y) + self.mouth(x, y) + chin
    }

    fn nose(&self, x: f32, y: f32) -> f32 {
        let along = ((y - BRIDGE_Y) / (self.nose_y - BRIDGE_Y)).clamp(0.0, 1.0);
        let ridge = self.bridge
            + (self.nose_height - self.bridge) * (0.5 * along + 0.5 * ramp(0.0, 1.0, along))
            + self.nose_hump * (PI * along).sin();
        let ends = ramp(-26.0, 0.0, y) * ramp(self.nose_y + 13.0, self.nose_y - 1.0, y);
        let breadth = self.nose_x * (0.52 + 0.13 * along);
        let wing = blob((x - self.nose_x + 5.5) / 5.0, (y - self.nose_y - 2.0) / 6.0);
        ridge * ends * bell(x, breadth) + 5.0 * wing
    }

    fn mouth(&self, x: f32, y: f32) -> f32 {
        let along = x / self.mouth_x;
        let below = y - self.mouth_line(along);
        let teeth = 8.0 * blob(x / 14.0, (below + 15.0) / 13.0)
            + self.muzzle * blob(x / 30.0, below / 22.0);
        let upper = 0.7 * bell(below + 0.7 * self.upper_lip, 0.7 * self.upper_lip);
        let lower = 0.8 * bell(below - 0.65 * self.lower_lip, 0.55 * self.lower_lip);
        teeth + self.lips * (upper + lower) * bell(along, 0.75)
    }
}

/// A horizontal section of the skull.
struct Slice {
    y: f32,
    half_width: f32,
    widest: f32,
    forward: f32,
    backward: f32,
    flatness: f32,
}

impl Slice {
    fn at(&self, angle: f32) -> Point3<f32> {
        let (sin, cos) = angle.sin_cos();
        let reach = if cos > 0.0 {
            self.forward * (1.0 - sin.abs().powf(self.flatness)).sqrt()
        } else {
            self.backward * cos
        };
        Point3::new(self.half_width * sin, self.y, self.widest - reach)
    }
}
