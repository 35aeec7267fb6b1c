//! The thesis's ways to make one image of a face's grey and depth.
//!
//! Each panics if the two differ in size.

mod focus;
mod haar;

use ndarray::{Array2, Zip};

use super::Plane;
use super::plane::row_major;
use super::rise::{median_depth, middle};
use super::separable::Filter;
use crate::face::RiseInput;
use crate::frame::luma;
pub use focus::cnn_fusion;
pub use haar::dwt;

/// With these, the levels reach from 57 mm before the middle of the face to 113 mm behind it.
const FACE_LEVEL: f32 = 170.0;
const LEVELS_PER_MM: f32 = 1.5;

/// A face's grey and depth. Nearer is brighter, at any distance from the camera, and a hole is 0.
pub fn planes(face: &RiseInput) -> (Plane, Plane) {
    let depth = &face.filled.0;
    let origin = median_depth(middle(depth, (depth.nrows() / 2, depth.ncols() / 2)));
    let level = |mm: f32| (FACE_LEVEL + (origin - mm) * LEVELS_PER_MM).clamp(1.0, 255.0);
    (
        face.colour.mapv(|pixel| f32::from(luma(pixel))),
        depth.mapv(|mm| if mm > 0.0 { level(mm) } else { 0.0 }),
    )
}

/// The mean of each pair of pixels: equation 2.8.
pub fn average(grey: &Plane, depth: &Plane) -> Plane {
    Zip::from(grey).and(depth).map_collect(|a, b| (a + b) / 2.0)
}

/// The average of the two images' gradient magnitudes.
pub fn gradient(grey: &Plane, depth: &Plane) -> Plane {
    average(&sobel(grey), &sobel(depth))
}

/// Scaled so that a step's magnitude is its height.
fn sobel(image: &Plane) -> Plane {
    let (smooth, differ) = ([0.25, 0.5, 0.25], [-1.0, 0.0, 1.0]);
    Zip::from(&filtered(image, &smooth, &differ))
        .and(&filtered(image, &differ, &smooth))
        .map_collect(|dx, dy| (dx * dx + dy * dy).sqrt().min(255.0))
}

fn filtered(image: &Array2<f32>, down: &[f32], across: &[f32]) -> Array2<f32> {
    let image = row_major(image);
    let (rows, columns) = image.dim();
    Filter::kernel(columns, across).across(&Filter::kernel(rows, down).down(&image))
}

#[cfg(test)]
mod tests;
