//! Four-patch local binary patterns (Wolf, Hassner and Taigman).

use std::f32::consts::TAU;

use ndarray::{Array2, s};

use super::codes::{block_histograms, correlate, pack};
use super::plane::check_size;
use super::{MethodError, Plane};

/// The radii of the two rings of eight patches.
const INNER: usize = 4;
const OUTER: usize = 5;
const PATCH: usize = 3;
/// Distances that differ by less are equal, so that a flat area has a steady code.
const TOLERANCE: f32 = 0.01;
const GRID: usize = 10;

/// Histograms of 4-bit codes in 10x10 blocks: 1,600 numbers.
pub fn fplbp(plane: &Plane) -> Result<Vec<f32>, MethodError> {
    check_size(plane)?;
    Ok(block_histograms(&codes(plane), 16, GRID))
}

/// Each bit says which is less alike: an inner patch and the next outer one, or the pair opposite.
fn codes(plane: &Plane) -> Array2<u8> {
    let (rows, columns) = (plane.nrows() - 2 * OUTER, plane.ncols() - 2 * OUTER);
    let shifted = |radius: usize, step: usize| {
        let (sin, cos) = (TAU * step as f32 / 8.0).sin_cos();
        let [top, left] = [-cos, sin].map(|v| (OUTER as f32 + radius as f32 * v).round() as usize);
        plane.slice(s![top..top + rows, left..left + columns])
    };
    let squares = |step| (&shifted(INNER, step) - &shifted(OUTER, step + 1)).mapv_into(|d| d * d);
    let patch = Array2::ones((PATCH, PATCH));
    let excess = |step| correlate(&(squares(step) - squares(step + 4)), &patch);
    pack((0..4).map(excess), TOLERANCE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::features::codes::tests::reference;

    #[test]
    fn the_codes_are_those_of_comparing_patches_in_numpy() {
        let plane = reference("image").mapv(f32::from);
        assert_eq!(codes(&plane), reference("fplbp"));
    }
}
