//! The gallery in memory.

mod search;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::classifier::MOST_CLASSES;
use super::sketch::{FEWEST_SAMPLES, Samples, Sketch};
use super::{Fusion, Matcher, Sketched, Sketching, Trained, Training};
use crate::features::{Adm, Direction, Template};

/// A forest's votes say nothing among fewer people than this.
const FEWEST_CLASSES: usize = 5;

/// Samples beyond this many are held at half their size.
const WHOLE_SAMPLES: usize = 10_000;

struct Person {
    samples: Samples,
    adm: Option<Adm>,
}

/// Everyone's templates, under keys of the caller's choosing.
pub struct Index<K> {
    matcher: Matcher,
    people: BTreeMap<K, Person>,
    /// Counts changes, so that a classifier of other people is never used.
    version: u64,
    classifier: Option<Trained<K>>,
    /// How many samples there are in all.
    samples: usize,
    sketch: Option<Sketch<K>>,
}

impl<K: Copy + Ord> Index<K> {
    /// An empty index.
    pub fn new(matcher: Matcher) -> Self {
        Self {
            matcher,
            people: BTreeMap::new(),
            version: 0,
            classifier: None,
            samples: 0,
            sketch: None,
        }
    }

    /// Adds a person or replaces their templates. They can be matched at once.
    pub fn insert(&mut self, key: K, mut samples: Vec<Template>) {
        self.remove(key);
        if self.samples >= WHOLE_SAMPLES {
            let vectors = samples.iter_mut().flat_map(|sample| &mut sample.vectors);
            vectors.flatten().for_each(Direction::halve);
        }
        if !samples.is_empty() {
            let adm = Adm::mean(
                &samples
                    .iter()
                    .filter_map(|sample| sample.adm)
                    .collect::<Vec<_>>(),
            );
            self.samples += samples.len();
            if let Some(sketch) = &mut self.sketch {
                sketch.insert(key, &samples);
            }
            let samples = samples.into();
            self.people.insert(key, Person { samples, adm });
        }
    }

    /// Drops a person, and any classifier that was trained on them.
    pub fn remove(&mut self, key: K) {
        if let Some(person) = self.people.remove(&key) {
            self.samples -= person.samples.len();
            if let Some(sketch) = &mut self.sketch {
                sketch.remove(key, &person.samples);
            }
        }
        self.version += 1;
        self.classifier = None;
    }

    /// Whether a person can be matched.
    pub fn contains(&self, key: K) -> bool {
        self.people.contains_key(&key)
    }

    /// Whom to sketch, if there are enough for a sketch and it is missing or they have doubled.
    /// The Borda count needs everyone's rank, so it has no use for one.
    pub fn sketching(&self) -> Option<Sketching<K>> {
        let due = (self.sketch.as_ref()).map_or(FEWEST_SAMPLES, |sketch| 2 * sketch.fitted_at);
        let people = (self.people.iter()).map(|(key, person)| (*key, person.samples.clone()));
        (self.samples >= due && self.matcher.fusion == Fusion::Sum).then(|| Sketching {
            matcher: self.matcher.clone(),
            people: people.collect(),
        })
    }

    /// Takes a sketch into use, with whatever has changed since it was begun.
    pub fn install_sketch(&mut self, Sketched { mut sketch, people }: Sketched<K>) {
        let mut before = people.into_iter().peekable();
        for (key, person) in &self.people {
            let is_same = |(_, samples): &(K, Samples)| Arc::ptr_eq(samples, &person.samples);
            while let Some((old, samples)) = before.next_if(|old| old.0 <= *key && !is_same(old)) {
                sketch.remove(old, &samples);
            }
            if before.next_if(is_same).is_none() {
                sketch.insert(*key, &person.samples);
            }
        }
        before.for_each(|(old, samples)| sketch.remove(old, &samples));
        self.sketch = Some(sketch);
    }

    /// What to train on, if the recipe has a classifier and it is out of date.
    pub fn training(&self) -> Option<Training<K>> {
        let wanted =
            self.matcher.forest && (FEWEST_CLASSES..=MOST_CLASSES).contains(&self.people.len());
        let people = self
            .people
            .iter()
            .map(|(key, person)| (*key, &person.samples[..]));
        (wanted && self.classifier.is_none()).then(|| Training::new(self.version, people))
    }

    /// Takes a trained classifier into use, unless the people have changed since it was begun.
    pub fn install(&mut self, trained: Trained<K>) {
        if trained.version == self.version {
            self.classifier = Some(trained);
        }
    }
}
