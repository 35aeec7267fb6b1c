//! AHISD and CHISD: the distance between two sets' affine or convex hulls (Cevikalp and Triggs).

use nalgebra::DVector;

use super::subspace::{basis, centred};
use crate::matching::space::{Set, joined, ridge_inverse};

/// Lets hulls be parallel.
const RIDGE: f64 = 1e-9;
/// The search for nearest points stops when no shift of weight has a steeper slope.
const TOLERANCE: f64 = 1e-8;
const MOST_STEPS: usize = 2000;

/// An affine hull.
pub(in crate::matching) struct Hull {
    pub(super) mean: DVector<f64>,
    /// Orthonormal columns.
    pub(super) axes: Set,
}

impl Hull {
    pub fn new(set: &Set, most_axes: usize) -> Self {
        Self {
            mean: set.column_mean(),
            axes: basis(&centred(set), most_axes),
        }
    }

    /// The distance between the hulls' nearest points.
    pub fn distance(&self, other: &Self) -> f64 {
        let (axes, gap) = (joined([&self.axes, &other.axes]), &self.mean - &other.mean);
        let along = ridge_inverse(axes.tr_mul(&axes), RIDGE) * axes.tr_mul(&gap);
        (gap - axes * along).norm()
    }
}

/// The distance between the nearest points of two convex hulls. Each step moves weight between
/// the two points of one set for which that helps most.
pub(in crate::matching) fn convex_distance(a: &Set, b: &Set) -> f64 {
    let points = joined([a, &-b]);
    let gram = points.transpose() * &points;
    let sides = [0..a.ncols(), a.ncols()..points.ncols()];
    let mut weights = DVector::zeros(points.ncols());
    (weights[0], weights[a.ncols()]) = (1.0, 1.0);
    let mut slope: DVector<f64> = &gram * &weights;
    for _ in 0..MOST_STEPS {
        let by_slope = |i: &usize, j: &usize| slope[*i].total_cmp(&slope[*j]);
        let shifts = sides.iter().filter_map(|side| {
            let held = side.clone().filter(|&i| weights[i] > 0.0);
            let (from, to) = (held.max_by(by_slope)?, side.clone().min_by(by_slope)?);
            Some((slope[from] - slope[to], from, to))
        });
        let steepest = shifts.max_by(|x, y| x.0.total_cmp(&y.0));
        let Some((gain, from, to)) = steepest.filter(|shift| shift.0 > TOLERANCE) else {
            break;
        };
        let curvature = gram[(from, from)] + gram[(to, to)] - 2.0 * gram[(from, to)];
        let step = (gain / curvature.max(f64::EPSILON)).min(weights[from]);
        for (point, change) in [(from, -step), (to, step)] {
            weights[point] += change;
            slope.axpy(change, &gram.column(point), 1.0);
        }
    }
    (points * weights).norm()
}
