//! Collaborative representation with regularised least squares (Zhang, Yang and Feng).

use nalgebra::{DMatrix, DVector};

use super::space::{Set, joined, lifted, ridge_inverse};

const RIDGE: f64 = 0.01;

/// The gallery's points, as the atoms that a probe is built from.
pub(super) struct Dictionary {
    pub atoms: Set,
    sizes: Vec<usize>,
}

impl Dictionary {
    pub fn new(people: &[Set]) -> Self {
        Self {
            atoms: lifted(&joined(people)),
            sizes: people.iter().map(Set::ncols).collect(),
        }
    }

    /// For each person, what their part of `code` leaves of `probe`, and that part's length.
    pub fn residuals(&self, probe: &DVector<f64>, code: &DVector<f64>) -> Vec<(f64, f64)> {
        let mut end = 0;
        let residual = |&size: &usize| {
            let own = code.rows(end, size);
            let left = probe - self.atoms.columns(end, size) * own;
            end += size;
            (left.norm(), own.norm())
        };
        self.sizes.iter().map(residual).collect()
    }
}

pub(super) struct Crc {
    dictionary: Dictionary,
    /// Turns a probe into its code.
    coder: DMatrix<f64>,
}

impl Crc {
    pub fn fit(people: &[Set]) -> Self {
        let dictionary = Dictionary::new(people);
        // Equal to (D'D + rI)^-1 D', but the inverse does not grow with the gallery.
        let transposed = dictionary.atoms.transpose();
        let coder = &transposed * ridge_inverse(&dictionary.atoms * &transposed, RIDGE);
        Self { dictionary, coder }
    }

    /// In the order of the paper's residual over length, but from 0 to 1, so that scores can be added.
    pub fn scores(&self, probe: &Set) -> Vec<f64> {
        let probe = lifted(probe).column_mean();
        let residuals = self.dictionary.residuals(&probe, &(&self.coder * &probe));
        (residuals.iter())
            .map(|(residual, length)| length / (residual + length))
            .collect()
    }
}
