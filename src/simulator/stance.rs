//! Where a person is, and how they hold their head.

use nalgebra::{Point3, UnitQuaternion, Vector3};

use super::scene::Light;

/// A head's place and attitude, and the light on it. The default is frontal and centred at 0.8 m.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stance {
    /// The bridge of the nose, in camera space.
    pub position_mm: Point3<f32>,
    /// Degrees; positive turns the nose towards the image's right.
    pub yaw: f32,
    /// Degrees; positive looks up.
    pub pitch: f32,
    /// Degrees; positive is clockwise in the image.
    pub roll: f32,
    /// The light on this person. The room keeps its own.
    pub light: Light,
}

impl Default for Stance {
    fn default() -> Self {
        Self {
            position_mm: Point3::new(0.0, 0.0, 800.0),
            yaw: 0.0,
            pitch: 0.0,
            roll: 0.0,
            light: Light::default(),
        }
    }
}

impl Stance {
    /// Turns a frontal head into this attitude.
    pub fn rotation(&self) -> UnitQuaternion<f32> {
        let about =
            |axis, degrees: f32| UnitQuaternion::from_axis_angle(&axis, degrees.to_radians());
        about(Vector3::y_axis(), -self.yaw)
            * about(Vector3::x_axis(), -self.pitch)
            * about(Vector3::z_axis(), self.roll)
    }
}
