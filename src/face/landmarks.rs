//! Where the colour detectors' boxes and points lie on the mean face, in face space.
//!
//! The five points are the eyes, the nose's tip and the corners of the mouth, the image's left
//! first. There are three sets, a few millimetres apart. Each has fitted numbers or limits that were
//! measured with it, so none can stand in for another until those are measured again.

use std::ops::Range;

use nalgebra::Point3;

use super::{MeanFace, mm_to_grid};

/// The middle of a face, and of Viola-Jones's box on it.
pub(super) const MIDDLE: Point3<f32> = Point3::new(0.0, 17.0, 0.0);
/// The side of that box on the mean face, and its sides on real faces.
pub(super) const BOX_MM: f32 = 160.0;
pub(super) const REAL_BOX_MM: Range<f32> = 112.0..225.0;

/// The five points that align the embedding's chip.
pub(super) const FOR_CHIP: [[f32; 3]; 5] = [
    [-32.0, 0.0, 4.0],
    [32.0, 0.0, 4.0],
    [0.0, 33.0, -26.0],
    [-25.0, 66.0, -2.0],
    [25.0, 66.0, -2.0],
];

/// Those that liveness holds YuNet's against.
pub(super) const FOR_LIVENESS: [[f32; 3]; 5] = [
    [-32.5, 0.0, 0.0],
    [32.5, 0.0, 0.0],
    [0.0, 34.0, -28.0],
    [-27.5, 64.0, -4.0],
    [27.5, 64.0, -4.0],
];

/// The chip's points laid on the surface of `mean`, for registration and framing.
pub(super) fn five_points(mean: &MeanFace) -> [Point3<f32>; 5] {
    FOR_CHIP.map(|[x, y, _]| {
        let (row, column) = mm_to_grid(x, y);
        Point3::new(x, y, mean.maps().depth[[row as usize, column as usize]])
    })
}
