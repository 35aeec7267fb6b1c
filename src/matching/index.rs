//! The gallery in memory.

use std::hash::Hash;
use std::sync::atomic::AtomicBool;

use crate::features::Template;

/// How templates are scored and where the threshold lies.
#[derive(Clone)]
pub struct Matcher {}

/// What a caller asks of a search.
#[derive(Debug, Clone, Copy)]
pub struct Search {
    /// How many candidates to return.
    pub top: usize,
    /// The share of strangers' attempts that may end in a match.
    pub false_match_rate: f64,
    /// How many decisions this attempt may ask for in all: 1 for an upload, more for a live call.
    pub tries: u32,
}

/// One person's scores. Higher is closer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Candidate<K> {
    /// Whose they are.
    pub key: K,
    /// The fused score.
    pub score: f32,
    /// RISE's score.
    pub rise: f32,
    /// ADM's score.
    pub adm: f32,
    /// The embedding's score, where the recipe has one.
    pub embedding: Option<f32>,
}

/// Who the probe is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict<K> {
    /// The first candidate.
    Match(K),
    /// Nobody is close enough.
    Unknown,
    /// Two people are close enough, and too alike to choose between.
    Ambiguous,
    /// The recipe has no calibration, so it can only rank.
    Uncalibrated,
}

/// A verdict and the ranking behind it.
#[derive(Debug, Clone, PartialEq)]
pub struct Decision<K> {
    /// Who the probe is.
    pub verdict: Verdict<K>,
    /// The closest people, best first.
    pub candidates: Vec<Candidate<K>>,
}

/// Everyone's templates, under keys of the caller's choosing.
pub struct Index<K>(Vec<K>);

/// A copy of what a classifier is trained on, so that training holds no lock on the index.
pub struct Training<K>(Vec<K>);

/// A classifier for the people who were in the index when its [`Training`] was taken.
pub struct Trained<K>(Vec<K>);

impl<K: Copy + Ord + Hash + Send + Sync> Training<K> {
    /// Trains, which can take seconds. `None` if `stop` was set meanwhile.
    pub fn run(self, _stop: &AtomicBool) -> Option<Trained<K>> {
        Some(Trained(self.0))
    }
}

impl<K: Copy + Ord + Hash + Send + Sync> Index<K> {
    /// An empty index.
    pub fn new(_matcher: Matcher) -> Self {
        Self(Vec::new())
    }

    /// Adds a person or replaces their templates. They can be matched at once.
    pub fn insert(&mut self, key: K, _templates: Vec<Template>) {
        self.0.push(key);
    }

    /// Drops a person, and any classifier that was trained on them.
    pub fn remove(&mut self, key: K) {
        self.0.retain(|k| *k != key);
    }

    /// Ranks the people for whom `among` holds, and decides. `probes` are frames of one face.
    pub fn identify(
        &self,
        _probes: &[&Template],
        _search: Search,
        _among: impl Fn(K) -> bool,
    ) -> Decision<K> {
        todo!()
    }

    /// Decides whether `probes` are the person `key`.
    pub fn verify(&self, _probes: &[&Template], _search: Search, _key: K) -> Decision<K> {
        todo!()
    }

    /// What to train on, if the recipe has a classifier and it is out of date.
    pub fn training(&self) -> Option<Training<K>> {
        None
    }

    /// Takes a trained classifier into use, unless the people have changed since it was begun.
    pub fn install(&mut self, trained: Trained<K>) {
        drop(trained.0);
    }
}
