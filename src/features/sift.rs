//! OpenCV's SIFT descriptor, at upright keypoints on a grid.

use opencv::core::{KeyPoint, Mat, Vector};
use opencv::features2d::SIFT;
use opencv::prelude::*;

use super::plane::{check_size, row_major};
use super::{MethodError, Plane};
use crate::face::imaging::as_mat;

const GRID: usize = 5;
/// The length that OpenCV gives each descriptor.
const LENGTH: f32 = 512.0;
/// The side of a descriptor's window, in keypoint sizes: four cells of one and a half.
const WINDOW: f32 = 6.0;

/// The descriptors of 5x5 keypoints, row by row, whose windows overlap by half: 3,200 numbers.
pub fn sift(plane: &Plane) -> Result<Vec<f32>, MethodError> {
    check_size(plane)?;
    let [down, across] = [plane.nrows(), plane.ncols()].map(|len| len as f32 / (GRID + 1) as f32);
    let keypoint = |index: usize| {
        let (x, y) = (
            (index % GRID + 1) as f32 * across,
            (index / GRID + 1) as f32 * down,
        );
        KeyPoint::new_coords(x, y, (down + across) / WINDOW, 0.0, 0.0, 0, -1)
    };
    let mut keypoints = (0..GRID * GRID)
        .map(keypoint)
        .collect::<Result<Vector<_>, _>>()?;
    let (bytes, mut descriptors) = (row_major(plane).mapv(|v| v.round() as u8), Mat::default());
    SIFT::create_def()?.compute(&as_mat(&bytes)?, &mut keypoints, &mut descriptors)?;
    let values = descriptors.data_typed::<f32>()?;
    Ok(values.iter().map(|v| v / (LENGTH * GRID as f32)).collect())
}
