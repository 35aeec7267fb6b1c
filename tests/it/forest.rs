//! The random forest, on generated classes.

use std::sync::atomic::AtomicBool;

use depthgate::matching::{Forest, ForestParams};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::seeded;

static GO: AtomicBool = AtomicBool::new(false);

/// Noisy samples about one random centre a class. The centres do not depend on `seed`.
struct Clusters {
    samples: Vec<Vec<f32>>,
    labels: Vec<usize>,
}

impl Clusters {
    fn new(classes: usize, each: usize, features: usize, seed: u64) -> Self {
        let mut noise = ChaCha8Rng::seed_from_u64(!seed);
        let labels: Vec<usize> = (0..classes * each).map(|row| row % classes).collect();
        let sample = |&label: &usize| {
            let mut centre = ChaCha8Rng::seed_from_u64(label as u64);
            (0..features)
                .map(|_| centre.random::<f32>() + noise.random::<f32>())
                .collect()
        };
        let samples = labels.iter().map(sample).collect();
        Self { samples, labels }
    }

    fn rows(&self) -> Vec<&[f32]> {
        self.samples.iter().map(Vec::as_slice).collect()
    }

    fn search(&self, seed: u64) -> Forest {
        Forest::search(&self.rows(), &self.labels, seed, &GO).unwrap()
    }

    fn accuracy(&self, forest: &Forest) -> f32 {
        let right = self
            .samples
            .iter()
            .zip(&self.labels)
            .filter(|&(sample, &label)| {
                let votes = forest.votes(sample);
                votes.iter().filter(|&&other| other >= votes[label]).count() == 1
            });
        right.count() as f32 / self.labels.len() as f32
    }
}

#[test]
fn the_search_tunes_a_forest_that_knows_new_samples() {
    let forest = Clusters::new(31, 5, 500, 1).search(7);
    assert!(forest.params().sample_fraction < 1.0);
    assert!(Clusters::new(31, 4, 500, 2).accuracy(&forest) > 0.97);
}

#[test]
fn one_sample_a_class_takes_the_default_and_still_learns() {
    let forest = Clusters::new(31, 1, 500, 1).search(7);
    assert_eq!(forest.params(), ForestParams::default());
    assert!(Clusters::new(31, 4, 500, 2).accuracy(&forest) > 0.97);
}

#[test]
fn the_search_returns_the_forest_that_its_settings_train() {
    let data = Clusters::new(12, 4, 9, 1);
    let found = data.search(3);
    assert!(Forest::train(&data.rows(), &data.labels, found.params(), 3, &GO) == Some(found));
}

#[test]
fn the_seed_decides_the_forest_and_the_threads_do_not() {
    let data = Clusters::new(8, 3, 50, 1);
    let on = |threads: usize, seed: u64| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        pool.build().unwrap().install(|| data.search(seed))
    };
    assert!(on(1, 5) == on(3, 5));
    assert!(on(1, 5) != on(1, 6));
}

#[test]
fn a_stop_or_nothing_to_learn_gives_no_forest() {
    let data = Clusters::new(8, 3, 10, 1);
    let (stop, params) = (AtomicBool::new(true), ForestParams::default());
    assert!(Forest::train(&data.rows(), &data.labels, params, 0, &stop).is_none());
    assert!(Forest::search(&data.rows(), &data.labels, 0, &stop).is_none());
    assert!(Forest::search(&[], &[], 0, &GO).is_none());
}

#[test]
fn equal_samples_share_the_vote_and_an_unused_label_gets_none() {
    let sample: &[f32] = &[1.0, 2.0];
    let forest = Forest::search(&[sample, sample], &[0, 2], 0, &GO).unwrap();
    assert_eq!(forest.votes(sample), [0.5, 0.0, 0.5]);
}

#[test]
fn it_learns_what_no_single_feature_tells() {
    let corners: [&[f32]; 4] = [&[0.0, 0.0], &[0.0, 1.0], &[1.0, 0.0], &[1.0, 1.0]];
    let forest = Forest::search(&corners, &[0, 1, 1, 0], 0, &GO).unwrap();
    assert!(forest.votes(&[0.9, 0.1])[1] > 0.7);
    assert!(forest.votes(&[0.9, 0.9])[0] > 0.7);
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn votes_are_probabilities_and_training_samples_get_their_share(
        classes in 1..9usize, each in 1..5usize, features in 1..20usize, trees in 1..20usize,
        sample_fraction in prop_oneof![Just(1.0f32), 0.0..1.0f32], seed: u64,
    ) {
        let data = Clusters::new(classes, each, features, seed);
        let params = ForestParams { trees, sample_fraction };
        let forest = Forest::train(&data.rows(), &data.labels, params, seed, &GO).unwrap();
        for (sample, &label) in data.samples.iter().zip(&data.labels) {
            let votes = forest.votes(sample);
            prop_assert_eq!(votes.len(), classes);
            prop_assert!((votes.iter().sum::<f32>() - 1.0).abs() < 1e-5);
            if each == 1 || sample_fraction == 1.0 {
                prop_assert_eq!(votes[label], 1.0);
            }
        }
    }
}
