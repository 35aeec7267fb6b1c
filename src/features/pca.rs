//! Principal component analysis, and the range image that 3D-PCA applies it to.

use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Plane;

/// The axes are fitted to at most this many rows, evenly spaced, as the cost grows with the square.
const MOST_FITTED: usize = 1000;
/// An axis with less than this share of the first one's spread is lost in rounding.
const LEAST_SPREAD: f32 = 2e-3;

/// A mean, and the axes along which rows spread most about it.
#[derive(Clone)]
pub struct Pca {
    mean: DVector<f32>,
    /// One a column, the widest first.
    axes: DMatrix<f32>,
}

impl Pca {
    /// Fits at most `most_axes` axes. There are fewer axes than rows, so one row gives none.
    ///
    /// # Panics
    /// If the rows differ in length.
    pub fn fit(rows: &[&[f32]], most_axes: usize) -> Self {
        let len = rows.first().map_or(0, |row| row.len());
        let mut columns = DMatrix::from_vec(len, rows.len(), rows.concat());
        let mean = columns.column_sum() / rows.len().max(1) as f32;
        for mut column in columns.column_iter_mut() {
            column -= &mean;
        }
        let axes = spanning_axes(&columns, most_axes.min(rows.len().saturating_sub(1)));
        Self { mean, axes }
    }

    /// A row's place along each axis, not whitened.
    ///
    /// # Panics
    /// If `row` is not as long as the fitted rows were.
    pub fn project(&self, row: &[f32]) -> Vec<f32> {
        let centred = DVector::from_column_slice(row) - &self.mean;
        self.axes.tr_mul(&centred).data.into()
    }
}

/// At most `most` orthonormal columns whose span is closest to `columns`, which are not centred.
pub(crate) fn spanning_axes(columns: &DMatrix<f32>, most: usize) -> DMatrix<f32> {
    let count = columns.ncols().min(MOST_FITTED);
    let chosen: Vec<_> = (0..count).map(|i| i * columns.ncols() / count).collect();
    let fitted = columns.select_columns(&chosen);
    let size = fitted.norm();
    if !size.is_normal() {
        return DMatrix::zeros(columns.nrows(), 0);
    }
    let axes = principal_axes(&(fitted / size), most);
    let kept = axes.partition_point(|(_, spread)| *spread > axes[0].1 * LEAST_SPREAD);
    DMatrix::from_fn(columns.nrows(), kept, |i, axis| axes[axis].0[i])
}

/// The axes along which the columns spread most, with their spreads, by subspace iteration.
pub(crate) fn principal_axes(columns: &DMatrix<f32>, wanted: usize) -> Vec<(DVector<f32>, f32)> {
    let width = (wanted + 12).min(columns.ncols()).min(columns.nrows());
    let gram = columns.transpose() * columns;
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut basis = DMatrix::from_fn(columns.ncols(), width, |_, _| rng.random_range(-1.0..1.0));
    for _ in 0..6 {
        basis = (&gram * basis).qr().q();
    }
    let eigen = (basis.transpose() * &gram * &basis).symmetric_eigen();
    let axes = columns * (basis * eigen.eigenvectors);
    let mut axes: Vec<_> = axes
        .column_iter()
        .map(|axis| (axis.normalize(), axis.norm()))
        .filter(|(_, spread)| *spread > 1e-4)
        .collect();
    axes.sort_by(|a, b| b.1.total_cmp(&a.1));
    axes.truncate(wanted);
    axes
}

/// The depths inside the ellipse that fills the image, row by row, less their mean. A hole
/// becomes 0, so that neither it nor the distance to the camera makes an axis.
pub fn range_vector(depth: &Plane) -> Vec<f32> {
    let (height, width) = depth.dim();
    let squared = |at: usize, side: usize| ((2 * at + 1) as f32 / side as f32 - 1.0).powi(2);
    let mut inside: Vec<f32> = (depth.indexed_iter())
        .filter(|((y, x), _)| squared(*y, height) + squared(*x, width) <= 1.0)
        .map(|(_, depth)| *depth)
        .collect();
    let seen = inside.iter().filter(|depth| **depth > 0.0).count();
    let mean = inside.iter().sum::<f32>() / seen.max(1) as f32;
    for depth in inside.iter_mut().filter(|depth| **depth > 0.0) {
        *depth -= mean;
    }
    inside
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn projections_are_scikit_learns_up_to_sign() {
        let all: serde_json::Value =
            serde_json::from_str(include_str!("../../tests/reference/classifiers.json")).unwrap();
        let [rows, probes, expected]: [Vec<Vec<f32>>; 3] = ["gallery", "probe", "pca"]
            .map(|key| serde_json::from_value(all[key].clone()).unwrap());
        let pca = Pca::fit(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>(), 4);
        let found: Vec<_> = probes.iter().map(|row| pca.project(row)).collect();
        assert_eq!(found[0].len(), 4);
        for axis in 0..4 {
            let sign = (found[0][axis] * expected[0][axis]).signum();
            for (found, expected) in found.iter().zip(&expected) {
                assert!((sign * found[axis] - expected[axis]).abs() < 1e-3);
            }
        }
    }

    #[test]
    fn there_are_only_as_many_axes_as_the_rows_span() {
        let line: [&[f32]; 3] = [&[1.0, 1.0, 5.0], &[2.0, 2.0, 5.0], &[4.0, 4.0, 5.0]];
        let axes = |rows: &[&[f32]]| Pca::fit(rows, 9).project(line[0]).len();
        assert_eq!(axes(&line), 1);
        assert_eq!(axes(&line[..1]), 0);
        assert_eq!(axes(&[line[1], line[1]]), 0);
    }

    #[test]
    fn a_range_vector_leaves_out_corners_holes_and_distance() {
        let mut depth = Plane::from_elem((4, 4), 100.0);
        (depth[(0, 0)], depth[(0, 1)], depth[(0, 2)]) = (255.0, 0.0, 111.0);
        let mut expected = vec![-1.0; 12];
        (expected[0], expected[1]) = (0.0, 10.0);
        assert_eq!(range_vector(&depth), expected);
    }
}
