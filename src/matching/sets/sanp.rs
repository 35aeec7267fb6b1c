//! Sparse approximated nearest points (Hu, Mian and Owens).
//!
//! With p and q on the two affine hulls, and X and Y the sets, it minimises
//! |p - q|^2 + w (|p - Xa|^2 + |q - Yb|^2) plus l1 penalties on a and b. For given a and b the
//! best p and q have a closed form, which leaves a lasso.

use nalgebra::{DMatrix, DVector, stack};

use super::Hull;
use crate::matching::space::{Set, joined, ridge_inverse};
use crate::matching::src::lasso;

/// The w above.
const FIDELITY: f64 = 0.01;
/// The penalty, as a share of the least that would approximate a set's mean by nothing.
const SPARSITY: f64 = 0.1;

/// A set and its hull, with the inner products that do not depend on the other set.
pub(in crate::matching) struct Sanp {
    hull: Hull,
    points: Set,
    gram: DMatrix<f64>,
    points_on_axes: DMatrix<f64>,
    mean_on_axes: DVector<f64>,
    mean_on_points: DVector<f64>,
}

impl Sanp {
    pub fn new(set: &Set, hull: Hull) -> Self {
        Self {
            points: set.clone(),
            gram: set.tr_mul(set),
            points_on_axes: hull.axes.tr_mul(set),
            mean_on_axes: hull.axes.tr_mul(&hull.mean),
            mean_on_points: set.tr_mul(&hull.mean),
            hull,
        }
    }

    /// The root of the minimised sum, without its penalties.
    #[allow(clippy::toplevel_ref_arg, reason = "within nalgebra's stack macro")]
    pub fn distance(&self, other: &Self) -> f64 {
        let (a, b) = (self, other);
        let axes = joined([&a.hull.axes, &-&b.hull.axes]);
        let gap = &a.hull.mean - &b.hull.mean;
        let inverse = ridge_inverse(axes.transpose() * &axes, FIDELITY);
        let slope = axes.tr_mul(&gap) + stack![a.mean_on_axes; b.mean_on_axes] * FIDELITY;
        let coupling = stack![a.points_on_axes, 0; 0, b.points_on_axes];
        let through = coupling.transpose() * &inverse;
        let gram = stack![a.gram, 0; 0, b.gram] - &through * &coupling * FIDELITY;
        let pull = stack![a.mean_on_points; b.mean_on_points] - &through * &slope;
        let penalties = [a, b].map(|side| SPARSITY * side.mean_on_points.amax());
        let code = lasso(&gram, pull, |i| {
            penalties[usize::from(i >= a.points.ncols())]
        });
        let along = inverse * (coupling * &code * FIDELITY - slope);
        let misfit = |side: &Self, first_axis: usize, first_point: usize| {
            let Hull { mean, axes } = &side.hull;
            let sparse = &side.points * code.rows(first_point, side.points.ncols());
            (mean + axes * along.rows(first_axis, axes.ncols()) - sparse).norm_squared()
        };
        let misfits = misfit(a, 0, 0) + misfit(b, a.hull.axes.ncols(), a.points.ncols());
        ((gap + axes * &along).norm_squared() + FIDELITY * misfits).sqrt()
    }
}
