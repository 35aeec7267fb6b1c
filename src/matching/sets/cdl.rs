//! Covariance discriminative learning (Wang, Guo, Davis and Dai).

use nalgebra::{DMatrix, DVector};

use super::subspace::spectrum;
use crate::matching::space::{Set, lifted, ridge_inverse};

/// The share of its trace that is added to a covariance's diagonal, so that it has a logarithm.
const FLOOR: f64 = 1e-3;
const RIDGE: f64 = 0.1;
/// A set this large also trains as its two halves, which shows how one person's sets differ.
const LEAST_HALVED: usize = 4;

/// The logarithm of a set's second moments over their floor, at unit length, as a factor F of FF'.
/// Unlike the covariance alone they hold the mean, which is all that a set of one has.
struct LogCovariance(Set);

impl LogCovariance {
    fn new(set: &Set) -> Self {
        let (energies, mut axes) = spectrum(&lifted(set));
        let floor = FLOOR * energies.iter().sum::<f64>();
        let logs = DVector::from(energies).map(|energy| (energy / floor).ln_1p());
        for (mut axis, log) in axes.column_iter_mut().zip(&logs.normalize()) {
            axis *= log.sqrt();
        }
        Self(axes)
    }

    /// The log-Euclidean kernel, the trace of the logarithms' product, with each of `others`.
    fn kernel(&self, others: &[Self]) -> DVector<f64> {
        let transposed = self.0.transpose();
        DVector::from_fn(others.len(), |i, _| {
            (&transposed * &others[i].0).norm_squared()
        })
    }
}

/// A kernel discriminant in its least-squares form: a regression on to who each set is of.
pub(in crate::matching) struct Cdl {
    sets: Vec<LogCovariance>,
    /// People by sets.
    weights: DMatrix<f64>,
}

impl Cdl {
    pub fn fit(people: &[Set]) -> Self {
        let (mut sets, mut owners) = (Vec::new(), Vec::new());
        for (person, set) in people.iter().enumerate() {
            sets.push(LogCovariance::new(set));
            if set.ncols() >= LEAST_HALVED {
                let half = set.ncols() / 2;
                let halves = [set.columns_range(..half), set.columns_range(half..)];
                sets.extend(halves.map(|half| LogCovariance::new(&half.into_owned())));
            }
            owners.resize(sets.len(), person);
        }
        let kernel: Vec<_> = sets.iter().map(|set| set.kernel(&sets)).collect();
        let targets = DMatrix::from_fn(people.len(), sets.len(), |person, set| {
            f64::from(owners[set] == person)
        });
        Self {
            weights: targets * ridge_inverse(DMatrix::from_columns(&kernel), RIDGE),
            sets,
        }
    }

    pub fn scores(&self, probe: &Set) -> Vec<f64> {
        let kernel = LogCovariance::new(probe).kernel(&self.sets);
        (&self.weights * kernel).data.into()
    }
}
