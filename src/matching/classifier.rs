//! The gallery's forest, trained away from the index so that no call waits for it.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use super::Forest;
use crate::features::{Channel, Direction, Template};

/// A forest is trained for at most this many people; a larger gallery is ranked by distance.
pub const MOST_CLASSES: usize = 300;
/// The most descriptors of one person that it is trained on.
const MOST_ROWS: usize = 40;

/// A copy of what a classifier is trained on, so that training holds no lock on the index.
pub struct Training<K> {
    version: u64,
    people: Vec<(K, Vec<Direction>)>,
}

/// A classifier for the people who were in the index when its [`Training`] was taken.
pub struct Trained<K> {
    pub(super) version: u64,
    classes: BTreeMap<K, usize>,
    forest: Forest,
}

impl<K: Copy + Ord> Training<K> {
    pub(super) fn new<'a>(version: u64, people: impl Iterator<Item = (K, &'a [Template])>) -> Self {
        let rows = |samples: &[Template]| {
            let variants = samples.iter().flat_map(|sample| &sample.variants);
            samples
                .iter()
                .filter_map(|sample| sample.vector(Channel::Rise))
                .chain(variants)
                .take(MOST_ROWS)
                .cloned()
                .collect()
        };
        Self {
            version,
            people: people.map(|(key, samples)| (key, rows(samples))).collect(),
        }
    }

    /// Trains, which can take seconds. `None` if `stop` was set meanwhile.
    pub fn run(self, stop: &AtomicBool) -> Option<Trained<K>> {
        let labelled = self
            .people
            .iter()
            .enumerate()
            .flat_map(|(class, (_, rows))| rows.iter().map(move |row| (row.to_vec(), class)));
        let (rows, labels): (Vec<_>, Vec<_>) = labelled.unzip();
        let rows: Vec<&[f32]> = rows.iter().map(Vec::as_slice).collect();
        Some(Trained {
            version: self.version,
            classes: self
                .people
                .iter()
                .enumerate()
                .map(|(class, (key, _))| (*key, class))
                .collect(),
            forest: Forest::search(&rows, &labels, 0, stop)?,
        })
    }
}

impl<K: Copy + Ord> Trained<K> {
    /// The votes for each of `keys`, in standard deviations above their mean, so that they can be
    /// added to a distance.
    pub(super) fn standard_votes(
        &self,
        probes: &[&Template],
        keys: impl Iterator<Item = K>,
    ) -> Vec<f32> {
        let ballots: Vec<_> = probes
            .iter()
            .filter_map(|probe| Some(self.forest.votes(&probe.vector(Channel::Rise)?.to_vec())))
            .collect();
        // The square root gives small and large shares of the vote the same noise.
        let share = |key| {
            self.classes.get(&key).map_or(0.0, |&class| {
                ballots.iter().map(|votes| votes[class]).sum::<f32>().sqrt()
            })
        };
        let votes = ndarray::Array1::from_iter(keys.map(share));
        let (mean, spread) = (votes.mean().unwrap_or(0.0), votes.std(0.0).max(1e-6));
        votes.iter().map(|share| (share - mean) / spread).collect()
    }
}
