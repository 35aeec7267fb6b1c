//! A random decision forest for a few samples a class and thousands of features.

use std::sync::atomic::{AtomicBool, Ordering};

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::tree::{Table, Tree};

/// The grid that [`Forest::search`] covers, in rising order.
const TREE_COUNTS: [usize; 3] = [64, 128, 256];
const SAMPLE_FRACTIONS: [f32; 3] = [0.5, 0.65, 0.8];
/// With fewer samples that can be left out, out-of-bag accuracy is noise.
const LEAST_OUT_OF_BAG: usize = 20;

/// The two settings that the RISE paper searches for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ForestParams {
    /// The number of trees.
    pub trees: usize,
    /// The share of each class's samples that a tree is grown on. Every tree gets at least one of
    /// each class and, below 1, leaves at least one out of a class that has several.
    pub sample_fraction: f32,
}

impl Default for ForestParams {
    /// For a gallery too thin to spare any sample.
    fn default() -> Self {
        Self {
            trees: 512,
            sample_fraction: 1.0,
        }
    }
}

/// A trained forest. The same samples, settings and seed give the same one on any number of threads.
#[derive(Clone, PartialEq)]
pub struct Forest {
    trees: Vec<Tree>,
    sample_fraction: f32,
    classes: usize,
    features: usize,
}

impl Forest {
    /// Grows a forest on the current rayon pool. `labels` number the classes from 0.
    ///
    /// `None` if there are no samples or no trees, or once `stop` is set.
    ///
    /// # Panics
    /// If the samples differ in length, or in number from the labels.
    pub fn train(
        samples: &[&[f32]],
        labels: &[usize],
        params: ForestParams,
        seed: u64,
        stop: &AtomicBool,
    ) -> Option<Self> {
        Self::grow(&Table::new(samples, labels)?, params, seed, stop)
    }

    /// The paper's grid search: as [`Self::train`], with the settings whose out-of-bag accuracy is
    /// best. A tie goes to more trees, then more data.
    ///
    /// The default settings are used unless half of the classes, and 20 samples, can be tested.
    pub fn search(
        samples: &[&[f32]],
        labels: &[usize],
        seed: u64,
        stop: &AtomicBool,
    ) -> Option<Self> {
        let table = Table::new(samples, labels)?;
        let classes_of = |least: usize| table.members.iter().filter(move |m| m.len() >= least);
        if classes_of(2).map(Vec::len).sum::<usize>() < LEAST_OUT_OF_BAG
            || classes_of(2).count() * 2 < classes_of(1).count()
        {
            return Self::grow(&table, ForestParams::default(), seed, stop);
        }
        let mut best = None;
        for sample_fraction in SAMPLE_FRACTIONS {
            // A forest's first trees are the smaller forest, so one serves every count.
            let params = ForestParams {
                trees: TREE_COUNTS[TREE_COUNTS.len() - 1],
                sample_fraction,
            };
            let mut forest = Self::grow(&table, params, seed, stop)?;
            let hits = forest.out_of_bag_hits(&table, samples, labels, seed, stop)?;
            let merit = hits.into_iter().zip(TREE_COUNTS).max()?;
            if best.as_ref().is_none_or(|(most, _)| merit >= *most) {
                forest.trees.truncate(merit.1);
                best = Some((merit, forest));
            }
        }
        best.map(|(_, forest)| forest)
    }

    /// The settings that this forest was grown with.
    pub fn params(&self) -> ForestParams {
        ForestParams {
            trees: self.trees.len(),
            sample_fraction: self.sample_fraction,
        }
    }

    /// The share of the trees' votes for each class, by label. They sum to 1 for a stranger too,
    /// so they rank but cannot decide.
    ///
    /// # Panics
    /// If `probe` is not as long as the samples were.
    pub fn votes(&self, probe: &[f32]) -> Vec<f32> {
        assert_eq!(probe.len(), self.features, "the probe's length is wrong");
        let mut votes = vec![0.0; self.classes];
        for tree in &self.trees {
            tree.vote(probe, &mut votes);
        }
        let trees = self.trees.len() as f32;
        votes.into_iter().map(|votes| votes / trees).collect()
    }

    fn grow(table: &Table, params: ForestParams, seed: u64, stop: &AtomicBool) -> Option<Self> {
        let trees: Vec<Tree> = (0..params.trees)
            .into_par_iter()
            .map(|tree| {
                (!stop.load(Ordering::Relaxed)).then(|| {
                    let (rows, mut rng) = bag(table, params.sample_fraction, seed, tree);
                    Tree::grow(table, rows, &mut rng)
                })
            })
            .collect::<Option<_>>()?;
        (!trees.is_empty()).then_some(Self {
            trees,
            sample_fraction: params.sample_fraction,
            classes: table.members.len(),
            features: table.features,
        })
    }

    /// For each of `TREE_COUNTS`, the samples that the trees grown without them classify rightly.
    fn out_of_bag_hits(
        &self,
        table: &Table,
        samples: &[&[f32]],
        labels: &[usize],
        seed: u64,
        stop: &AtomicBool,
    ) -> Option<[usize; TREE_COUNTS.len()]> {
        let in_bag: Vec<Vec<bool>> = (0..self.trees.len())
            .map(|tree| {
                let mut in_bag = vec![false; samples.len()];
                for row in bag(table, self.sample_fraction, seed, tree).0 {
                    in_bag[row] = true;
                }
                in_bag
            })
            .collect();
        let mut hits = [0; TREE_COUNTS.len()];
        for (row, (sample, &label)) in samples.iter().zip(labels).enumerate() {
            if stop.load(Ordering::Relaxed) {
                return None;
            }
            let mut votes = vec![0.0; self.classes];
            let mut counted = 0;
            for (hits, count) in hits.iter_mut().zip(TREE_COUNTS) {
                for tree in (counted..count).filter(|&tree| !in_bag[tree][row]) {
                    self.trees[tree].vote(sample, &mut votes);
                }
                counted = count;
                let rivals = votes.iter().filter(|&&other| other >= votes[label]);
                *hits += usize::from(votes[label] > 0.0 && rivals.count() == 1);
            }
        }
        Some(hits)
    }
}

/// The rows that a tree is grown on, grouped by class, and the rest of its random numbers.
fn bag(table: &Table, fraction: f32, seed: u64, tree: usize) -> (Vec<usize>, ChaCha8Rng) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(tree as u64);
    let mut rows = Vec::new();
    for members in &table.members {
        let most = members.len().saturating_sub(usize::from(fraction < 1.0));
        let share = (members.len() as f32 * fraction).round() as usize;
        rows.extend(members.sample(&mut rng, share.min(most).max(1)));
    }
    (rows, rng)
}
