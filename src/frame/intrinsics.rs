//! The pinhole camera model.

use nalgebra::{Point2, Point3};
use serde::{Deserialize, Serialize};

/// Focal lengths and principal point, in depth pixels.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Intrinsics {
    /// Horizontal focal length.
    pub fx: f32,
    /// Vertical focal length.
    pub fy: f32,
    /// Column of the optical axis.
    pub cx: f32,
    /// Row of the optical axis.
    pub cy: f32,
}

impl Intrinsics {
    /// The nominal focal length of a Kinect v1's colour camera at 640x480.
    pub const KINECT_FOCAL: f32 = 525.0;

    /// A camera with square pixels whose axis passes through the middle of the image.
    pub fn centred(focal: f32, width: usize, height: usize) -> Self {
        Self {
            fx: focal,
            fy: focal,
            cx: (width as f32 - 1.0) / 2.0,
            cy: (height as f32 - 1.0) / 2.0,
        }
    }

    /// The camera of the same picture resampled from one size to another, each `(rows, columns)`.
    pub fn scaled(&self, from: (usize, usize), to: (usize, usize)) -> Self {
        let (down, across) = (to.0 as f32 / from.0 as f32, to.1 as f32 / from.1 as f32);
        Self {
            fx: self.fx * across,
            fy: self.fy * down,
            cx: (self.cx + 0.5) * across - 0.5,
            cy: (self.cy + 0.5) * down - 0.5,
        }
    }

    /// The point seen at pixel (`x`, `y`) with depth `z_mm`.
    #[inline]
    pub fn unproject(&self, x: f32, y: f32, z_mm: f32) -> Point3<f32> {
        Point3::new(
            (x - self.cx) * z_mm / self.fx,
            (y - self.cy) * z_mm / self.fy,
            z_mm,
        )
    }

    /// The pixel at which `point` is seen.
    #[inline]
    pub fn project(&self, point: Point3<f32>) -> Point2<f32> {
        Point2::new(
            point.x * self.fx / point.z + self.cx,
            point.y * self.fy / point.z + self.cy,
        )
    }
}
