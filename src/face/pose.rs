//! Where a face is and which way it points.

use nalgebra::{Point3, Rotation3, Vector3};

/// The place of a face in camera space.
///
/// Face space has its origin between the eyes and the camera's axes when the face looks straight
/// at the lens: x to the image's right, y towards the chin, z into the head.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pose {
    /// Turns face space into camera space.
    pub rotation: Rotation3<f32>,
    /// The origin of face space, in camera space.
    pub origin: Point3<f32>,
    /// The face's size relative to the mean face.
    pub scale: f32,
}

impl Pose {
    /// A face of mean size at `origin`, turned from the line to the camera by these degrees.
    pub fn turned(origin: Point3<f32>, yaw: f32, pitch: f32, roll: f32) -> Self {
        let about = |axis, degrees: f32| Rotation3::from_axis_angle(&axis, degrees.to_radians());
        let turn = about(Vector3::y_axis(), -yaw)
            * about(Vector3::x_axis(), -pitch)
            * about(Vector3::z_axis(), roll);
        Self {
            rotation: towards(origin) * turn,
            origin,
            scale: 1.0,
        }
    }

    /// Where a point of the mean face lies in camera space.
    #[inline]
    pub fn place(&self, point: Point3<f32>) -> Point3<f32> {
        // Written out, as nalgebra's general product is not always inlined.
        let (m, origin) = (self.rotation.matrix(), self.origin);
        let along = |a: f32, b: f32, c: f32| (a * point.x + b * point.y + c * point.z) * self.scale;
        Point3::new(
            origin.x + along(m.m11, m.m12, m.m13),
            origin.y + along(m.m21, m.m22, m.m23),
            origin.z + along(m.m31, m.m32, m.m33),
        )
    }

    /// The pose for points that are in the face's own millimetres, not the mean face's.
    pub fn unscaled(self) -> Self {
        Self { scale: 1.0, ..self }
    }

    /// The direction in which the camera sees the face, in face space.
    #[inline]
    pub(super) fn view(&self) -> Vector3<f32> {
        self.rotation.inverse() * self.origin.coords.normalize()
    }

    /// The way that the face points, seen from a camera aimed at it.
    fn gaze(&self) -> Vector3<f32> {
        towards(self.origin).inverse() * self.rotation * -Vector3::z()
    }

    /// Degrees from the line to the camera, positive towards the image's right.
    pub fn yaw(&self) -> f32 {
        let gaze = self.gaze();
        gaze.x.atan2(-gaze.z).to_degrees()
    }

    /// Degrees from the line to the camera, positive upwards.
    pub fn pitch(&self) -> f32 {
        (-self.gaze().y).clamp(-1.0, 1.0).asin().to_degrees()
    }

    /// Degrees between where the face points and the line to the camera.
    pub fn turn(&self) -> f32 {
        (-self.gaze().z).clamp(-1.0, 1.0).acos().to_degrees()
    }
}

/// The rotation that aims the optical axis at a point.
fn towards(point: Point3<f32>) -> Rotation3<f32> {
    Rotation3::rotation_between(&Vector3::z(), &point.coords).unwrap_or_default()
}
