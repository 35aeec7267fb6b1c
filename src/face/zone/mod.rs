//! The space before a door.

mod glance;
#[cfg(test)]
mod tests;

use nalgebra::Point3;

use super::quality::{FARTHEST_MM, NEAREST_MM};
use crate::frame::Frame;
pub use glance::Glance;

/// How far past its edge a zone keeps hold of a face, so that swaying there is not coming and going.
const FRINGE_MM: f32 = 120.0;
/// The same, as a share of the picture.
const FRINGE_SHARE: f32 = 0.05;
/// A second face this near to the back of a zone could follow the first through the door.
const QUEUE_MM: f32 = 300.0;

/// A range of distances within a part of the picture.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Zone {
    /// The least distance.
    pub near_mm: f32,
    /// The greatest distance.
    pub far_mm: f32,
    /// The left, top, right and bottom, as shares of the picture's width and height.
    pub region: [f32; 4],
}

/// Where a face is, for a zone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placing {
    /// In it.
    Inside,
    /// Just outside it.
    Fringe,
    /// Clear of it.
    Outside,
}

impl Zone {
    /// The distances at which a face can be judged at all.
    pub const LIMITS_MM: std::ops::RangeInclusive<f32> = NEAREST_MM..=FARTHEST_MM;

    /// Where a point of `frame`'s camera space is.
    pub fn place(&self, frame: &Frame, point: Point3<f32>) -> Placing {
        let ((rows, columns), at) = (frame.dim(), frame.intrinsics().project(point));
        let (x, y) = (at.x / columns as f32, at.y / rows as f32);
        if self.holds(x, y, point.z) {
            Placing::Inside
        } else if self.with_fringe().holds(x, y, point.z) {
            Placing::Fringe
        } else {
            Placing::Outside
        }
    }

    /// Someone further away than this is not at the door.
    pub(super) fn bystander_mm(&self) -> f32 {
        self.far_mm + QUEUE_MM
    }

    fn holds(&self, x: f32, y: f32, z_mm: f32) -> bool {
        let [left, top, right, bottom] = self.region;
        (self.near_mm..=self.far_mm).contains(&z_mm)
            && (left..=right).contains(&x)
            && (top..=bottom).contains(&y)
    }

    fn with_fringe(&self) -> Self {
        let [left, top, right, bottom] = self.region;
        let by = FRINGE_SHARE;
        Self {
            near_mm: self.near_mm - FRINGE_MM,
            far_mm: self.far_mm + FRINGE_MM,
            region: [left - by, top - by, right + by, bottom + by],
        }
    }
}
