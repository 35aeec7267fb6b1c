//! The small space in which rankers work: rows centred, of unit length, in the gallery's axes.

use std::slice::Chunks;

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::Gallery;
use crate::features::spanning_axes;

/// A larger set becomes the means of runs of its rows. Comparing two sets costs the cube of this.
const MOST_ROWS: usize = 24;
/// Up to this many rows in a gallery, no distance changes.
const MOST_AXES: usize = 300;
/// See [`lifted`].
const LIFT: f64 = 0.5;

/// Points, one a column.
pub(super) type Set = DMatrix<f64>;

/// A gallery and its probes. The first coordinates are along the gallery's axes. The rest hold what
/// each probe has outside their span, so they mean nothing from one probe to another.
pub(super) struct Space {
    people: Vec<Set>,
    probes: Vec<Set>,
}

impl Space {
    pub fn new(gallery: &Gallery, probes: &[Vec<&[f32]>]) -> Self {
        let centre = centre(gallery);
        let known = directions(gallery.iter().flat_map(|set| runs(set)), &centre);
        let asked = directions(probes.iter().flat_map(|set| runs(set)), &centre);
        let axes = spanning_axes(&known, MOST_AXES).transpose();
        let room = probes.iter().map(|set| runs(set).len()).max();
        let height = axes.nrows() + room.unwrap_or(0);
        let place = |sets: &Gallery, columns: &DMatrix<f32>, whole: bool| -> Vec<Set> {
            let along = (&axes * columns).cast::<f64>();
            let mut end = 0;
            let place = |set: &Vec<&[f32]>| {
                let (start, count) = (end, runs(set).len());
                end += count;
                let inside = along.columns(start, count);
                let mut placed = inside.resize_vertically(height, 0.0);
                if whole {
                    let full = columns.columns(start, count);
                    let outside = full.tr_mul(&full).cast::<f64>() - inside.tr_mul(&inside);
                    let mut rest = placed.rows_mut(axes.nrows(), count);
                    rest.copy_from(&points_with(outside));
                }
                placed
            };
            sets.iter().map(place).collect()
        };
        Self {
            people: place(gallery, &known, false),
            probes: place(probes, &asked, true),
        }
    }

    /// Scores by one model of the whole gallery.
    pub fn fitted<M: Sync>(
        &self,
        fit: impl Fn(&[Set]) -> M,
        scores: impl Fn(&M, &Set) -> Vec<f64> + Sync,
    ) -> Vec<Vec<f32>> {
        let model = fit(&self.people);
        (self.probes.par_iter())
            .map(|probe| scores(&model, probe).iter().map(|s| *s as f32).collect())
            .collect()
    }

    /// Scores by comparing a model of the probe with one of each person.
    pub fn paired<M: Sync>(
        &self,
        model: impl Fn(&Set) -> M + Sync,
        score: impl Fn(&M, &M) -> f64 + Sync,
    ) -> Vec<Vec<f32>> {
        self.fitted(
            |people| people.iter().map(&model).collect::<Vec<_>>(),
            |people, probe| {
                let probe = model(probe);
                people.iter().map(|person| score(person, &probe)).collect()
            },
        )
    }
}

fn runs<'a, 'b>(set: &'a [&'b [f32]]) -> Chunks<'a, &'b [f32]> {
    set.chunks(set.len().div_ceil(MOST_ROWS))
}

/// Points whose inner products are `gram`.
fn points_with(gram: DMatrix<f64>) -> Set {
    let eigen = gram.symmetric_eigen();
    let lengths = eigen.eigenvalues.map(|value| value.max(0.0).sqrt());
    DMatrix::from_diagonal(&lengths) * eigen.eigenvectors.transpose()
}

fn mean(rows: &[&[f32]]) -> DVector<f32> {
    let mut sum = DVector::zeros(rows[0].len());
    for row in rows {
        sum.iter_mut().zip(*row).for_each(|(sum, v)| *sum += v);
    }
    sum / rows.len() as f32
}

/// The gallery's mean row, or 0 for one person, whose mean is the very thing to recognise.
pub(super) fn centre(gallery: &Gallery) -> DVector<f32> {
    match gallery {
        [only] => DVector::zeros(only[0].len()),
        _ => mean(&gallery.concat()),
    }
}

/// For each run of rows, a unit column from `centre` towards its mean; 0 if there is no such way.
pub(super) fn directions<'a, 'b: 'a>(
    runs: impl Iterator<Item = &'a [&'b [f32]]>,
    centre: &DVector<f32>,
) -> DMatrix<f32> {
    let runs: Vec<_> = runs.collect();
    let mut columns = DMatrix::zeros(centre.len(), runs.len());
    for (mut column, run) in columns.column_iter_mut().zip(runs) {
        let offset = mean(run) - centre;
        let length = offset.norm();
        if length.is_normal() {
            column.copy_from(&(offset / length));
        }
    }
    columns
}

/// The points with a constant as one more coordinate. Spans and covariances cannot tell a point
/// from its opposite, and centring makes opposites of the two people in a gallery of two.
pub(super) fn lifted(set: &Set) -> Set {
    set.clone().insert_row(set.nrows(), LIFT)
}

/// The columns of all the sets, of which there is at least one.
pub(super) fn joined<'a>(sets: impl IntoIterator<Item = &'a Set>) -> Set {
    let sets: Vec<_> = sets.into_iter().collect();
    let values: Vec<_> = sets.iter().flat_map(|s| s.as_slice()).copied().collect();
    let count = sets.iter().map(|set| set.ncols()).sum();
    Set::from_vec(sets[0].nrows(), count, values)
}

/// The inverse of a positive semi-definite matrix with `ridge` added to its diagonal.
pub(super) fn ridge_inverse(matrix: DMatrix<f64>, ridge: f64) -> DMatrix<f64> {
    let identity = DMatrix::identity(matrix.nrows(), matrix.ncols());
    let factors = (matrix + identity * ridge).cholesky();
    factors.expect("the ridge makes it definite").inverse()
}
