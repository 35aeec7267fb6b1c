//! Manifold-manifold distance (Wang, Shan, Chen and Gao).

use nalgebra::DVector;

use super::patches::patches;
use super::subspace::{basis, leading};
use crate::matching::space::Set;

/// A local linear model.
struct Model {
    /// The direction of its mean.
    exemplar: DVector<f64>,
    /// Through the origin, so that a model of one point has an axis too.
    axes: Set,
}

impl Model {
    /// Half the exemplars' cosine, and half the mean cosine of the principal angles.
    fn likeness(&self, other: &Self) -> f64 {
        let angles = self.axes.ncols().min(other.axes.ncols());
        if angles == 0 {
            return 0.0;
        }
        let overlap = self.axes.tr_mul(&other.axes);
        let (squares, _) = leading(overlap.tr_mul(&overlap));
        let variation = squares.iter().map(|square| square.sqrt()).sum::<f64>() / angles as f64;
        (self.exemplar.dot(&other.exemplar) + variation) / 2.0
    }
}

pub(in crate::matching) struct Manifold(Vec<Model>);

impl Manifold {
    pub fn new(set: &Set) -> Self {
        let model = |patch: &Set| {
            let mean = patch.column_mean();
            Model {
                exemplar: mean.try_normalize(f64::EPSILON).unwrap_or(mean),
                axes: basis(patch, usize::MAX),
            }
        };
        Self(patches(set).iter().map(model).collect())
    }

    /// That of the closest two models.
    pub fn likeness(&self, other: &Self) -> f64 {
        (self.0.iter())
            .flat_map(|a| other.0.iter().map(|b| a.likeness(b)))
            .fold(-1.0, f64::max)
    }
}
