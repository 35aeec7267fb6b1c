//! Sparse representation (Wright, Yang, Ganesh, Sastry and Ma), and its l1 solver.

use nalgebra::{DMatrix, DVector};

use super::crc::Dictionary;
use super::space::{Set, lifted};

const PENALTY: f64 = 0.02;
/// The solver stops once no coefficient moves by more.
const TOLERANCE: f64 = 1e-5;
const MOST_SWEEPS: usize = 500;

pub(super) struct Src {
    dictionary: Dictionary,
    gram: DMatrix<f64>,
}

impl Src {
    pub fn fit(people: &[Set]) -> Self {
        let dictionary = Dictionary::new(people);
        Self {
            gram: dictionary.atoms.transpose() * &dictionary.atoms,
            dictionary,
        }
    }

    /// Each person's residual, negated.
    pub fn scores(&self, probe: &Set) -> Vec<f64> {
        let probe = lifted(probe).column_mean();
        let pull = self.dictionary.atoms.tr_mul(&probe);
        let code = lasso(&self.gram, pull, |_| PENALTY);
        let residuals = self.dictionary.residuals(&probe, &code);
        residuals.iter().map(|(residual, _)| -residual).collect()
    }
}

/// The x that minimises x'Gx / 2 - pull'x + the sum of penalty(i) |x(i)|, by coordinate descent.
pub(super) fn lasso(
    gram: &DMatrix<f64>,
    mut pull: DVector<f64>,
    penalty: impl Fn(usize) -> f64,
) -> DVector<f64> {
    let mut code = DVector::<f64>::zeros(pull.len());
    for _ in 0..MOST_SWEEPS {
        let mut largest = 0.0_f64;
        for i in (0..code.len()).filter(|&i| gram[(i, i)] > 1e-12) {
            let free = pull[i] + gram[(i, i)] * code[i];
            let step = (free.abs() - penalty(i)).max(0.0).copysign(free) / gram[(i, i)] - code[i];
            if step != 0.0 {
                code[i] += step;
                pull.axpy(-step, &gram.column(i), 1.0);
                largest = largest.max(step.abs());
            }
        }
        if largest < TOLERANCE {
            break;
        }
    }
    code
}
