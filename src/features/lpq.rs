//! Local phase quantisation (Ojansivu and Heikkilä), with its decorrelation.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use nalgebra::{DMatrix, DVector};
use ndarray::Array2;

use super::codes::{ROUNDING, block_histograms, sign_codes};
use super::plane::check_size;
use super::{MethodError, Plane};

const WINDOW: usize = 7;
/// Across and down, in cycles a window.
const FREQUENCIES: [(f64, f64); 4] = [(1.0, 0.0), (0.0, 1.0), (1.0, 1.0), (1.0, -1.0)];
/// The correlation assumed between adjacent pixels.
const CORRELATION: f64 = 0.9;
const GRID: usize = 4;

static FILTERS: LazyLock<Vec<Array2<f32>>> = LazyLock::new(filters);

/// Histograms of 8-bit phase codes in 4x4 blocks: 4,096 numbers.
pub fn lpq(plane: &Plane) -> Result<Vec<f32>, MethodError> {
    check_size(plane)?;
    Ok(block_histograms(
        &sign_codes(plane, &FILTERS, ROUNDING),
        256,
        GRID,
    ))
}

/// The real and imaginary parts of the four Fourier coefficients, turned onto the axes on which
/// they are uncorrelated, strongest first. Both steps are linear, so one filter does both.
fn filters() -> Vec<Array2<f32>> {
    let area = WINDOW * WINDOW;
    let place =
        |pixel: usize| [pixel % WINDOW, pixel / WINDOW].map(|at| at as f64 - (WINDOW / 2) as f64);
    let fourier = DMatrix::from_fn(8, area, |part, pixel| {
        let ((u, v), [x, y]) = (FREQUENCIES[part / 2], place(pixel));
        let (sin, cos) = (-TAU * (u * x + v * y) / WINDOW as f64).sin_cos();
        // Symmetry makes pairs of variances equal, which would leave their axes to chance.
        [cos, sin][part % 2] * (1.0 + 1e-6 * (7 - part) as f64)
    });
    let pixels = DMatrix::from_fn(area, area, |a, b| {
        let ([ax, ay], [bx, by]) = (place(a), place(b));
        CORRELATION.powf((ax - bx).hypot(ay - by))
    });
    let axes = (&fourier * pixels * fourier.transpose()).svd(true, false).u;
    // An axis has no sign of its own, so each is made to lean towards this.
    let positive = DVector::from_fn(8, |part, _| f64::from(1 << part));
    (axes.expect("it was asked for").column_iter())
        .map(|axis| (fourier.tr_mul(&axis) * axis.dot(&positive)).normalize())
        .map(|taps| Array2::from_shape_fn((WINDOW, WINDOW), |(y, x)| taps[y * WINDOW + x] as f32))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::features::codes::tests::reference;

    #[test]
    fn the_codes_are_those_of_numpys_fourier_transform() {
        let plane = reference("image").mapv(f32::from);
        assert_eq!(sign_codes(&plane, &FILTERS, ROUNDING), reference("lpq"));
    }
}
