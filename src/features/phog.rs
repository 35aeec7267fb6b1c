//! The pyramid histogram of oriented gradients (Bosch, Zisserman and Muñoz), on Canny's edges.

use std::f32::consts::PI;

use opencv::core::{BORDER_REPLICATE, CV_16S, Mat, Size};
use opencv::imgproc;
use opencv::prelude::*;

use super::codes::root_shares;
use super::plane::{check_size, row_major};
use super::{MethodError, Plane};
use crate::face::imaging::as_mat;

/// Orientations over 180 degrees. The first is centred on a gradient along the rows.
const BINS: usize = 8;
/// The cells a side at each level.
const GRIDS: [usize; 4] = [1, 2, 4, 8];
/// Canny takes whole numbers, so gradients are enlarged to keep a smooth depth's.
const GAIN: f64 = 16.0;
/// The share of pixels whose gradient is too weak to start an edge.
const WEAK_SHARE: f32 = 0.7;
/// An edge goes on while its gradient is this share of what starts one.
const HYSTERESIS: f64 = 0.4;

/// The edges' strength by level, cell row, cell column and orientation: 680 numbers.
pub fn phog(plane: &Plane) -> Result<Vec<f32>, MethodError> {
    check_size(plane)?;
    let (rows, columns) = plane.dim();
    let mut levels = GRIDS.map(|grid| vec![0.0; grid * grid * BINS]);
    for (pixel, [dx, dy]) in edges(plane)? {
        let (y, x) = (pixel / columns, pixel % columns);
        let bin = ((dy.atan2(dx) / PI + 1.0) * BINS as f32).round() as usize % BINS;
        let strength = dx.hypot(dy);
        for (level, grid) in levels.iter_mut().zip(GRIDS) {
            level[(y * grid / rows * grid + x * grid / columns) * BINS + bin] += strength;
        }
    }
    Ok(root_shares(levels.concat()))
}

/// The index and gradient of each pixel on an edge.
fn edges(plane: &Plane) -> opencv::Result<Vec<(usize, [f32; 2])>> {
    let [mut smooth, mut dx, mut dy, mut on_edge] = [(); 4].map(|()| Mat::default());
    imgproc::gaussian_blur_def(
        &as_mat(&row_major(plane))?,
        &mut smooth,
        Size::new(5, 5),
        1.0,
    )?;
    for (slope, x, y) in [(&mut dx, 1, 0), (&mut dy, 0, 1)] {
        imgproc::sobel(&smooth, slope, CV_16S, x, y, 3, GAIN, 0.0, BORDER_REPLICATE)?;
    }
    let gradients: Vec<_> = (dx.data_typed::<i16>()?.iter().zip(dy.data_typed::<i16>()?))
        .map(|(&dx, &dy)| [dx, dy].map(f32::from))
        .collect();

    let mut squares: Vec<_> = gradients.iter().map(|[x, y]| x * x + y * y).collect();
    let rank = (squares.len() as f32 * WEAK_SHARE) as usize;
    let strong = f64::from(*squares.select_nth_unstable_by(rank, f32::total_cmp).1).sqrt();
    imgproc::canny_derivative(&dx, &dy, &mut on_edge, HYSTERESIS * strong, strong, true)?;
    let on_edge = on_edge.data_typed::<u8>()?;
    let pixels = gradients.into_iter().enumerate();
    Ok(pixels.filter(|&(pixel, _)| on_edge[pixel] > 0).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edge_votes_by_its_strength_in_its_cells_at_every_level() {
        // Steps of 40 and 120 down the second and seventh columns of the finest cells.
        let plane = Plane::from_shape_fn((48, 64), |(_, x)| match x {
            ..12 => 10.0,
            12..52 => 50.0,
            _ => 170.0,
        });
        let mut expected = Vec::new();
        for grid in GRIDS {
            let mut level = vec![0.0; grid * grid * BINS];
            for row in 0..grid {
                for (x, share) in [(12, 0.25), (52, 0.75)] {
                    level[(row * grid + x * grid / 64) * BINS] += share / (4 * grid) as f32;
                }
            }
            expected.extend(level);
        }
        let found = phog(&plane).unwrap();
        assert_eq!(found.len(), expected.len());
        for (root, share) in found.iter().zip(expected) {
            assert!((root * root - share).abs() < 1e-3, "{root} {share}");
        }
    }

    #[test]
    fn a_slanted_edge_falls_in_its_bin_whichever_side_is_brighter() {
        for bin in 0..2 * BINS {
            let (sin, cos) = (PI * bin as f32 / BINS as f32).sin_cos();
            let plane = Plane::from_shape_fn((48, 48), |(y, x)| {
                128.0 + 100.0 * ((x as f32 - 24.0) * cos + (y as f32 - 24.0) * sin).tanh()
            });
            assert!(phog(&plane).unwrap()[bin % BINS].powi(2) > 0.2, "{bin}");
        }
    }
}
