//! The axes of a few points.

use nalgebra::DMatrix;

use crate::matching::space::Set;

/// The share of a set's energy that its subspace keeps.
const ENERGY: f64 = 0.95;
/// Points have unit length, so less energy than this is rounding.
const LEAST_ENERGY: f64 = 1e-6;

/// The eigenvalues of a symmetric matrix that are more than rounding, falling, with their vectors.
pub(super) fn leading(matrix: DMatrix<f64>) -> (Vec<f64>, DMatrix<f64>) {
    let eigen = matrix.symmetric_eigen();
    let values = &eigen.eigenvalues;
    let mut order: Vec<_> = (0..values.len()).collect();
    order.retain(|&i| values[i] > LEAST_ENERGY);
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    (
        order.iter().map(|&i| values[i]).collect(),
        eigen.eigenvectors.select_columns(&order),
    )
}

/// The sums of squares along the points' principal axes through the origin, and those axes.
pub(super) fn spectrum(set: &Set) -> (Vec<f64>, Set) {
    let (energies, mixes) = leading(set.tr_mul(set));
    let mut axes = set * mixes;
    for mut axis in axes.column_iter_mut() {
        axis.normalize_mut();
    }
    (energies, axes)
}

/// The fewest such axes that hold most of the energy, and at most `most`.
pub(super) fn basis(set: &Set, most: usize) -> Set {
    let (energies, axes) = spectrum(set);
    let mut wanted = ENERGY * energies.iter().sum::<f64>();
    let needed = energies.iter().take_while(|energy| {
        let short = wanted > 0.0;
        wanted -= *energy;
        short
    });
    axes.columns(0, needed.count().min(most)).into_owned()
}

/// The points less their mean.
pub(super) fn centred(set: &Set) -> Set {
    let mean = set.column_mean();
    set.map_with_location(|i, _, value| value - mean[i])
}
