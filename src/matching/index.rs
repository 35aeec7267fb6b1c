//! The gallery in memory.

use std::collections::BTreeMap;

use super::classifier::MOST_CLASSES;
use super::decision::decide;
use super::{
    CHANNELS, Calibration, Candidate, Channel, Comparer, Context, Decision, Fusion, Pair, Scores,
    Search, Trained, Training, Verdict,
};
use crate::features::{Adm, Template};

/// A forest's votes say nothing among fewer people than this.
const FEWEST_CLASSES: usize = 5;

/// How templates are scored and where the threshold lies.
#[derive(Debug, Clone)]
pub struct Matcher {
    /// Gives the raw similarities.
    pub comparer: Comparer,
    /// Turns them into the score that decides.
    pub calibration: Calibration,
    /// Combines the channels to rank.
    pub fusion: Fusion,
    /// Whether a random forest ranks RISE.
    pub forest: bool,
}

/// What two captures say about being of one person.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kinship {
    /// One stranger in a hundred at most is this alike.
    Same,
    /// Captures like these do not tell.
    Unsure,
    /// One person's captures, seen like these, are hardly ever this unlike.
    Different,
}

impl Matcher {
    /// Whether two captures are of one person.
    pub fn kinship(&self, a: &Template, b: &Template) -> Kinship {
        let pair = Pair {
            context: Context::new(&a.conditions, &b.conditions),
            raw: self.comparer.compare(a, b, &b.adm),
        };
        let score = self.calibration.score(&pair).0;
        match self.calibration.threshold(0.01) {
            Some(threshold) if score >= threshold => Kinship::Same,
            _ => Kinship::Unsure,
        }
    }
}

struct Person {
    samples: Vec<Template>,
    adm: Adm,
}

/// A person's calibrated score against a probe, and each channel's.
#[derive(Clone, Copy)]
struct Scored<K> {
    key: K,
    fused: f32,
    channels: Scores,
}

/// Everyone's templates, under keys of the caller's choosing.
pub struct Index<K> {
    matcher: Matcher,
    people: BTreeMap<K, Person>,
    /// Counts changes, so that a classifier of other people is never used.
    version: u64,
    classifier: Option<Trained<K>>,
}

impl<K: Copy + Ord> Index<K> {
    /// An empty index.
    pub fn new(matcher: Matcher) -> Self {
        Self {
            matcher,
            people: BTreeMap::new(),
            version: 0,
            classifier: None,
        }
    }

    /// Adds a person or replaces their templates. They can be matched at once.
    pub fn insert(&mut self, key: K, samples: Vec<Template>) {
        self.remove(key);
        if !samples.is_empty() {
            let adm = Adm::mean(samples.iter().map(|sample| &sample.adm));
            self.people.insert(key, Person { samples, adm });
        }
    }

    /// Drops a person, and any classifier that was trained on them.
    pub fn remove(&mut self, key: K) {
        self.people.remove(&key);
        self.version += 1;
        self.classifier = None;
    }

    /// Ranks the people for whom `among` holds, and decides. `probes` are frames of one face.
    pub fn identify(
        &self,
        probes: &[&Template],
        search: Search,
        among: impl Fn(K) -> bool,
    ) -> Decision<K> {
        self.search(
            probes,
            search,
            self.people.iter().filter(|(key, _)| among(**key)).collect(),
        )
    }

    /// Decides whether `probes` are the person `key`.
    pub fn verify(&self, probes: &[&Template], search: Search, key: K) -> Decision<K> {
        self.search(
            probes,
            search,
            self.people.get_key_value(&key).into_iter().collect(),
        )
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

    fn search(
        &self,
        probes: &[&Template],
        search: Search,
        people: Vec<(&K, &Person)>,
    ) -> Decision<K> {
        if probes.is_empty() || people.is_empty() {
            return Decision {
                verdict: Verdict::Unknown,
                candidates: Vec::new(),
            };
        }
        // Every person and every try is another chance for a stranger, so they share the rate.
        let rate = search.false_match_rate / people.len() as f64 / f64::from(search.tries.max(1));
        let mut scored: Vec<_> = people
            .iter()
            .map(|(key, person)| self.score(probes, **key, person, rate))
            .collect();
        let ranking = self.ranking(probes, &mut scored);
        let mut order: Vec<usize> = (0..scored.len()).collect();
        let better = |a: &usize, b: &usize| {
            ranking[*b]
                .total_cmp(&ranking[*a])
                .then(scored[*b].fused.total_cmp(&scored[*a].fused))
        };
        let kept = search.top.clamp(1, order.len());
        order.select_nth_unstable_by(kept - 1, better);
        order.truncate(kept);
        order.sort_by(better);

        let first = scored[order[0]];
        let rival = scored
            .iter()
            .filter(|other| other.key != first.key)
            .fold(f32::NEG_INFINITY, |best, other| best.max(other.fused));
        let threshold = self.matcher.calibration.threshold(rate);
        let candidate = |&i: &usize| Candidate {
            key: scored[i].key,
            score: ranking[i],
            rise: scored[i].channels[Channel::Rise as usize],
            adm: scored[i].channels[Channel::Adm as usize],
            embedding: None,
        };
        Decision {
            verdict: threshold.map_or(Verdict::Uncalibrated, |threshold| {
                decide((first.key, first.fused), rival, threshold)
            }),
            candidates: order.iter().take(search.top).map(candidate).collect(),
        }
    }

    /// The mean over the probes of the person's closest sample.
    fn score(&self, probes: &[&Template], key: K, person: &Person, rate: f64) -> Scored<K> {
        let Matcher {
            comparer,
            calibration,
            ..
        } = &self.matcher;
        // Samples share their person's rate too: the rise in the threshold comes off the score.
        let thresholds = calibration
            .threshold(rate / person.samples.len() as f64)
            .zip(calibration.threshold(rate));
        let handicap = thresholds.map_or(0.0, |(many, one)| many - one);
        let mut mean = Scored {
            key,
            fused: -handicap,
            channels: [-handicap; CHANNELS],
        };
        for probe in probes {
            let scores = person.samples.iter().map(|sample| {
                let context = Context::new(&probe.conditions, &sample.conditions);
                calibration.score(&Pair {
                    context,
                    raw: comparer.compare(probe, sample, &person.adm),
                })
            });
            let (fused, channels) = scores
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .unwrap_or_default();
            mean.fused += fused / probes.len() as f32;
            mean.channels =
                std::array::from_fn(|c| mean.channels[c] + channels[c] / probes.len() as f32);
        }
        mean
    }

    /// The scores that order the candidates. A forest's votes replace RISE's distance in them.
    fn ranking(&self, probes: &[&Template], scored: &mut [Scored<K>]) -> Vec<f32> {
        let classifier = self
            .classifier
            .as_ref()
            .filter(|_| scored.len() >= FEWEST_CLASSES);
        if let Some(classifier) = classifier {
            let votes = classifier.standard_votes(probes, scored.iter().map(|person| person.key));
            for (person, votes) in scored.iter_mut().zip(votes) {
                person.channels[Channel::Rise as usize] = votes;
            }
        } else if self.matcher.fusion == Fusion::Sum {
            return scored.iter().map(|person| person.fused).collect();
        }
        let channels: Vec<Scores> = scored.iter().map(|person| person.channels).collect();
        self.matcher
            .fusion
            .fuse(&channels, self.matcher.calibration.weights())
    }
}
