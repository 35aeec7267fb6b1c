//! GIST (Oliva and Torralba): the coarse layout of Gabor energy.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use super::filter_bank::FilterBank;
use super::{MethodError, Plane};

static BANK: LazyLock<FilterBank> = LazyLock::new(|| {
    let centres = [0, 1, 2, 3].map(|scale| 0.3 / 1.85f32.powi(scale));
    FilterBank::new(centres, 8, |ratio, angle| {
        (-3.5 * (ratio - 1.0).powi(2) - TAU * angle * angle).exp()
    })
});

/// The magnitudes of 4 scales, finest first, by 8 orientations, in 4x4 blocks: 512 numbers.
pub fn gist(plane: &Plane) -> Result<Vec<f32>, MethodError> {
    BANK.describe(plane, 4)
}
