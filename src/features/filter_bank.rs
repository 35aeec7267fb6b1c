//! Oriented band-pass filters, applied in the frequency domain.

use std::f32::consts::{PI, TAU};

use ndarray::Array2;
use opencv::core::{self, Mat, Vec2f};
use opencv::prelude::*;

use super::codes::root_shares;
use super::plane::{check_size, row_major};
use super::separable::resized;
use super::{MethodError, Plane};
use crate::face::imaging::as_mat;

/// Every plane is resampled to this side, so that one bank serves them all.
pub(super) const SIDE: usize = 64;
/// The plane is mirrored this far, to keep its opposite edges apart.
const MARGIN: usize = 8;
const PADDED: usize = SIDE + 2 * MARGIN;

/// Transfer functions, by scale and then orientation.
pub(super) struct FilterBank(Vec<Vec<f32>>);

impl FilterBank {
    /// `gain` takes a frequency as a multiple of one of the `centres`, which are in cycles a pixel,
    /// and its angle from the filter's direction, in radians. No filter passes the mean.
    pub fn new(centres: [f32; 4], orientations: usize, gain: fn(f32, f32) -> f32) -> Self {
        let signed = |index: usize| (index as f32 / PADDED as f32 + 0.5).fract() - 0.5;
        let transfer = |centre: f32, direction: f32| {
            let gains = (1..PADDED * PADDED).map(|index| {
                let (u, v) = (signed(index % PADDED), signed(index / PADDED));
                let angle = (v.atan2(u) - direction + PI).rem_euclid(TAU) - PI;
                gain(u.hypot(v) / centre, angle)
            });
            // Subnormal numbers would slow the transform many times over.
            let gains = gains.map(|gain| if gain < 1e-6 { 0.0 } else { gain });
            std::iter::once(0.0).chain(gains).collect()
        };
        let directions = (0..orientations).map(|step| PI * step as f32 / orientations as f32);
        let scale = |centre| {
            directions
                .clone()
                .map(move |direction| transfer(centre, direction))
        };
        Self(centres.into_iter().flat_map(scale).collect())
    }

    /// Each filter's magnitude summed in `grid` x `grid` blocks, row by row, as [`root_shares`].
    /// `grid` divides [`SIDE`].
    pub fn describe(&self, plane: &Plane, grid: usize) -> Result<Vec<f32>, MethodError> {
        check_size(plane)?;
        let spectrum = spectrum(plane)?;
        let (mut product, mut response) = (spectrum.try_clone()?, Mat::default());
        let (spectrum, block) = (spectrum.data_typed::<Vec2f>()?, SIDE / grid);
        let mut sums = vec![0.0; self.0.len() * grid * grid];
        for (gains, sums) in self.0.iter().zip(sums.chunks_exact_mut(grid * grid)) {
            let terms = spectrum.iter().zip(gains);
            for (to, (from, gain)) in product.data_typed_mut::<Vec2f>()?.iter_mut().zip(terms) {
                to.0 = from.0.map(|part| part * gain);
            }
            core::idft(&product, &mut response, core::DFT_SCALE, 0)?;
            let rows = response.data_typed::<Vec2f>()?.chunks_exact(PADDED);
            for (y, row) in rows.skip(MARGIN).take(SIDE).enumerate() {
                let runs = row[MARGIN..][..SIDE].chunks_exact(block);
                for (sum, run) in sums[y / block * grid..].iter_mut().zip(runs) {
                    *sum += run
                        .iter()
                        .map(|z| (z[0] * z[0] + z[1] * z[1]).sqrt())
                        .sum::<f32>();
                }
            }
        }
        Ok(root_shares(sums))
    }
}

fn spectrum(plane: &Plane) -> opencv::Result<Mat> {
    // Without its mean a flat plane leaves no rounding error to describe.
    let centred = row_major(plane) - plane.mean().unwrap_or_default();
    let small = resized(&centred, (SIDE, SIDE));
    let mirror = |at: usize| (SIDE - 1) - (SIDE - 1).abs_diff(at.abs_diff(MARGIN));
    let padded = Array2::from_shape_fn((PADDED, PADDED), |(y, x)| small[[mirror(y), mirror(x)]]);
    let mut spectrum = Mat::default();
    core::dft(
        &as_mat(&padded)?,
        &mut spectrum,
        core::DFT_COMPLEX_OUTPUT,
        0,
    )?;
    Ok(spectrum)
}

#[cfg(test)]
mod tests {
    use ndarray::{Array4, s};

    use super::*;
    use crate::features::{gist, log_gabor};

    fn grating(frequency: f32, direction: f32) -> Plane {
        Plane::from_shape_fn((SIDE, SIDE), |(y, x)| {
            let along = x as f32 * direction.cos() + y as f32 * direction.sin();
            128.0 + 100.0 * (TAU * frequency * along).cos()
        })
    }

    /// By scale, orientation, block row and block column.
    fn shares(descriptor: Vec<f32>, orientations: usize, grid: usize) -> Array4<f32> {
        let roots = Array4::from_shape_vec((4, orientations, grid, grid), descriptor).unwrap();
        &roots * &roots
    }

    /// Checks the gains, in a middle block, of the filters one finer and one turn on from `tuned`.
    fn assert_tuned(shares: &Array4<f32>, tuned: (usize, usize), finer: f32, turned: f32) {
        let middle = shares.dim().2 / 2;
        let gains = shares.slice(s![.., .., middle, middle]);
        let gains = &gains / gains[tuned];
        assert!(gains.iter().all(|&gain| gain <= 1.0), "{gains}");
        assert!(
            (gains[(tuned.0 - 1, tuned.1)] - finer).abs() < 0.02,
            "{gains}"
        );
        assert!(
            (gains[(tuned.0, tuned.1 + 1)] - turned).abs() < 0.02,
            "{gains}"
        );
    }

    #[test]
    fn gist_passes_a_grating_as_its_transfer_functions_say() {
        let descriptor = gist(&grating(0.3 / 1.85, 3.0 * PI / 8.0)).unwrap();
        // exp(-3.5 (1 / 1.85 - 1)^2) and exp(-2 pi (pi / 8)^2).
        assert_tuned(&shares(descriptor, 8, 4), (1, 3), 0.478, 0.379);
    }

    #[test]
    fn log_gabor_passes_a_grating_as_its_transfer_functions_say() {
        let descriptor = log_gabor(&grating(1.0 / 6.0, 4.0 * PI / 6.0)).unwrap();
        // exp(-(ln 0.5 / ln 0.65)^2 / 2) and exp(-1.5^2 / 2).
        assert_tuned(&shares(descriptor, 6, 8), (1, 4), 0.274, 0.325);
    }

    #[test]
    fn texture_is_reported_where_it_is() {
        let mut plane = Plane::from_elem((SIDE, SIDE), 128.0);
        let block = s![16..32, 32..48];
        plane
            .slice_mut(block)
            .assign(&grating(0.3, 0.0).slice(block));
        let shares = shares(gist(&plane).unwrap(), 8, 4);
        assert!(shares[(0, 0, 1, 2)] > 0.7 * shares.slice(s![0, 0, .., ..]).sum());
    }
}
