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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ramp_fills_one_orientation_of_every_cell() {
        // OpenCV counts eighths of a turn anticlockwise from the right.
        for (right, down, bin) in [(2.0, 0.0, 0), (0.0, -2.0, 2), (-1.0, 1.0, 5)] {
            let plane = Plane::from_shape_fn((88, 72), |(y, x)| {
                128.0 + right * (x as f32 - 36.0) + down * (y as f32 - 44.0)
            });
            let descriptor = sift(&plane).unwrap();
            for cell in descriptor.chunks(8) {
                // The blur bends the ramp a little at the border.
                assert!(cell[bin] > 0.75 * cell.iter().sum::<f32>(), "{cell:?}");
            }
        }
    }

    #[test]
    fn a_spot_is_seen_only_by_the_keypoints_near_it() {
        let mut plane = Plane::zeros((96, 96));
        plane[[16, 80]] = 255.0;
        let descriptor = sift(&plane).unwrap();
        let seen: Vec<_> = (0..GRID * GRID)
            .filter(|keypoint| descriptor[keypoint * 128..][..128].iter().any(|&v| v > 0.0))
            .collect();
        assert_eq!(seen, [3, 4, 8, 9]);
    }
}
