//! Manifold discriminant analysis (Wang and Chen).

use nalgebra::DMatrix;

use super::patches::patches;
use super::subspace::{centred, leading};
use crate::matching::space::{Set, joined};

/// How many of other people's local models each one is pushed away from.
const RIVALS: usize = 5;

/// An embedding in which local models are compact, and far from their rivals.
pub(in crate::matching) struct Mda {
    /// Makes the spread within local models the same in every direction.
    whitening: DMatrix<f64>,
    /// The direction of each local model's mean within the embedding, in whitened coordinates.
    models: Set,
    owners: Vec<usize>,
    people: usize,
}

impl Mda {
    pub fn fit(people: &[Set]) -> Self {
        let (owners, models): (Vec<_>, Vec<_>) = (people.iter().enumerate())
            .flat_map(|(person, set)| patches(set).into_iter().map(move |patch| (person, patch)))
            .unzip();
        let means = means(&models);
        let spreads: Vec<_> = (models.iter())
            .map(|model| centred(model) / (model.ncols() as f64).sqrt())
            .collect();
        let whitening = whitening(&joined(&spreads));
        let mut embedded = &whitening * &means;
        if people.len() > 1 {
            let margins = &whitening * margins(&means, &spreads, &owners);
            let (_, axes) = leading(&margins * margins.transpose());
            let axes = axes.columns(0, axes.ncols().min(models.len() - 1));
            embedded = axes * (axes.transpose() * embedded);
        }
        Self {
            whitening,
            models: unit(embedded),
            owners,
            people: people.len(),
        }
    }

    /// The cosine between the closest local models of the probe and each person.
    pub fn scores(&self, probe: &Set) -> Vec<f64> {
        let probe = unit(&self.whitening * means(&patches(probe)));
        let mut scores = vec![-1.0_f64; self.people];
        for (cosines, &owner) in self.models.tr_mul(&probe).row_iter().zip(&self.owners) {
            scores[owner] = scores[owner].max(cosines.max());
        }
        scores
    }
}

fn means(models: &[Set]) -> Set {
    Set::from_columns(&models.iter().map(Set::column_mean).collect::<Vec<_>>())
}

fn unit(mut points: Set) -> Set {
    for mut point in points.column_iter_mut() {
        point.try_normalize_mut(f64::EPSILON);
    }
    points
}

/// Few points leave most directions with no spread, so each is given the mean of those that have some.
fn whitening(spreads: &Set) -> DMatrix<f64> {
    let (energies, axes) = leading(spreads * spreads.transpose());
    let ridge = energies.iter().sum::<f64>() / energies.len().max(1) as f64;
    let removed = axes.map_with_location(|_, axis, value| {
        value * (1.0 - (ridge / (ridge + energies[axis])).sqrt())
    });
    DMatrix::identity(spreads.nrows(), spreads.nrows()) - removed * axes.transpose()
}

/// Columns with the scatter of the differences between each model's points and its rivals'. For two
/// models, that is the scatter of their means' difference plus the spread of each.
fn margins(means: &Set, spreads: &[Set], owners: &[usize]) -> Set {
    let (mut gaps, mut uses) = (Vec::new(), vec![0.0_f64; owners.len()]);
    for (model, mean) in means.column_iter().enumerate() {
        let mut rivals: Vec<_> = (0..owners.len())
            .filter(|&other| owners[other] != owners[model])
            .map(|other| (mean.metric_distance(&means.column(other)), other))
            .collect();
        rivals.sort_by(|a, b| a.0.total_cmp(&b.0));
        for &(_, rival) in rivals.iter().take(RIVALS) {
            gaps.push(mean - means.column(rival));
            uses[model] += 1.0;
            uses[rival] += 1.0;
        }
    }
    let mut parts = vec![Set::from_columns(&gaps)];
    parts.extend((spreads.iter().zip(uses)).map(|(spread, uses)| spread * uses.sqrt()));
    joined(&parts)
}
