//! Binarised statistical image features (Kannala and Rahtu), with filters learned by FastICA.

use nalgebra::DMatrix;
use ndarray::{Array2, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::codes::{ROUNDING, block_histograms, sign_codes};
use super::plane::check_size;
use super::{MethodError, Plane};

const SIDE: usize = 11;
const BITS: usize = 8;
const GRID: usize = 4;
const PATCHES: usize = 5000;
const MOST_ITERATIONS: usize = 200;
/// FastICA stops when no direction turns by more than this, as one minus the cosine.
const SETTLED: f64 = 1e-5;

/// Eight filters whose responses to the planes that they were learned from are independent.
#[derive(Clone)]
pub struct Bsif {
    filters: Vec<Array2<f32>>,
}

impl Bsif {
    /// Learns from patches of `planes`. The planes, their order and the seed fix the result.
    pub fn learn(planes: &[&Plane], seed: u64) -> Result<Self, MethodError> {
        if planes.is_empty() {
            return Err(MethodError::NothingToLearnFrom);
        }
        planes.iter().try_for_each(|plane| check_size(plane))?;
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut values = Vec::with_capacity(PATCHES * SIDE * SIDE);
        for _ in 0..PATCHES {
            let plane = planes[rng.random_range(0..planes.len())];
            let [top, left] =
                [plane.nrows(), plane.ncols()].map(|len| rng.random_range(0..=len - SIDE));
            let patch = plane.slice(s![top..top + SIDE, left..left + SIDE]);
            let mean = patch.mean().unwrap_or_default();
            values.extend(patch.iter().map(|pixel| f64::from(pixel - mean)));
        }
        let patches = DMatrix::from_vec(SIDE * SIDE, PATCHES, values);
        let filters = unmixing(patches, BITS, &mut rng)
            .row_iter()
            .map(|taps| {
                // Planes with too little texture leave axes that brightness alone would excite.
                let taps = taps.add_scalar(-taps.mean());
                let length = taps.norm().max(1e-9);
                Array2::from_shape_fn((SIDE, SIDE), |(y, x)| (taps[y * SIDE + x] / length) as f32)
            })
            .collect();
        Ok(Self { filters })
    }

    /// Histograms of 8-bit codes in 4x4 blocks: 4,096 numbers.
    pub fn describe(&self, plane: &Plane) -> Result<Vec<f32>, MethodError> {
        check_size(plane)?;
        Ok(block_histograms(
            &sign_codes(plane, &self.filters, ROUNDING),
            1 << BITS,
            GRID,
        ))
    }
}

/// The rows that turn a column of `samples` into `sources` independent values of unit variance:
/// whitening on the principal axes, then symmetric FastICA with the log cosh contrast.
fn unmixing(mut samples: DMatrix<f64>, sources: usize, rng: &mut ChaCha8Rng) -> DMatrix<f64> {
    let (mean, count) = (samples.column_mean(), samples.ncols() as f64);
    for mut sample in samples.column_iter_mut() {
        sample -= &mean;
    }
    let eigen = (&samples * samples.transpose() / count).symmetric_eigen();
    let variances = &eigen.eigenvalues;
    let mut order: Vec<_> = (0..variances.len()).collect();
    order.sort_by(|&a, &b| variances[b].total_cmp(&variances[a]));
    let whitening = DMatrix::from_fn(sources, samples.nrows(), |source, i| {
        eigen.eigenvectors[(i, order[source])] / variances[order[source]].max(1e-6).sqrt()
    });
    let white = &whitening * samples;
    let white_rows = white.transpose();

    let start = DMatrix::from_fn(sources, sources, |_, _| rng.random_range(-1.0..1.0));
    let mut rotation = nearest_orthogonal(start);
    for _ in 0..MOST_ITERATIONS {
        let squashed = (&rotation * &white).map(f64::tanh);
        let slopes = squashed.map(|g| 1.0 - g * g).column_mean();
        let next = nearest_orthogonal(
            squashed * &white_rows / count - DMatrix::from_diagonal(&slopes) * &rotation,
        );
        let turn = 1.0 - (&next * rotation.transpose()).diagonal().amin();
        rotation = next;
        if turn < SETTLED {
            break;
        }
    }
    rotation * whitening
}

fn nearest_orthogonal(matrix: DMatrix<f64>) -> DMatrix<f64> {
    let svd = matrix.svd(true, true);
    let (u, v_t) = svd.u.zip(svd.v_t).expect("both were asked for");
    u * v_t
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::features::codes::{correlate, tests::reference};

    #[test]
    fn mixed_sources_are_recovered() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        // Two with heavy tails and two with none, mixed into six signals with an offset.
        let sources = DMatrix::from_fn(4, 3000, |source, _| {
            rng.random_range(-1.0..1.0f64).powi([1, 5][source % 2])
        });
        let mixing = DMatrix::from_fn(6, 4, |_, _| rng.random_range(-9.0..9.0));
        let recovered = unmixing((&mixing * sources).add_scalar(50.0), 4, &mut rng) * mixing;
        let mut found: Vec<_> = (recovered.row_iter())
            .map(|row| {
                assert!(row.amax() > 0.99 * row.norm(), "{recovered}");
                row.transpose().iamax()
            })
            .collect();
        found.sort_unstable();
        assert_eq!(found, [0, 1, 2, 3]);
    }

    #[test]
    fn the_seed_fixes_filters_whose_responses_are_uncorrelated() {
        let plane = reference("image").mapv(f32::from);
        let [first, again, other] = [1, 1, 2].map(|seed| Bsif::learn(&[&plane], seed).unwrap());
        assert_eq!(first.filters, again.filters);
        assert_ne!(first.filters, other.filters);
        let response = |filter| {
            let values = correlate(&plane, filter);
            (&values - values.mean().unwrap()) / values.std(0.0)
        };
        let responses: Vec<_> = first.filters.iter().map(response).collect();
        for (i, a) in responses.iter().enumerate() {
            for b in &responses[..i] {
                assert!((a * b).mean().unwrap().abs() < 0.1);
            }
        }
    }

    #[test]
    fn learning_needs_a_plane() {
        assert!(matches!(
            Bsif::learn(&[], 0),
            Err(MethodError::NothingToLearnFrom)
        ));
    }
}
