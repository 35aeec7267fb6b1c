//! Log-Gabor filters (Field), which are Gaussian in the logarithm of frequency.

use std::f32::consts::PI;
use std::sync::LazyLock;

use super::filter_bank::FilterBank;
use super::{MethodError, Plane};

/// In pixels of the resampled plane.
const WAVELENGTHS: [f32; 4] = [3.0, 6.0, 12.0, 24.0];
const ORIENTATIONS: usize = 6;
/// A filter's width over its central frequency: about an octave and a half.
const BANDWIDTH: f32 = 0.65;
/// The standard deviation in angle, in radians.
const SPREAD: f32 = PI / ORIENTATIONS as f32 / 1.5;

static BANK: LazyLock<FilterBank> = LazyLock::new(|| {
    FilterBank::new(WAVELENGTHS.map(f32::recip), ORIENTATIONS, |ratio, angle| {
        (-0.5 * (ratio.log(BANDWIDTH).powi(2) + (angle / SPREAD).powi(2))).exp()
    })
});

/// The magnitudes of 4 scales, finest first, by 6 orientations, in 8x8 blocks: 1,536 numbers.
pub fn log_gabor(plane: &Plane) -> Result<Vec<f32>, MethodError> {
    BANK.describe(plane, 8)
}
