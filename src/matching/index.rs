//! The gallery in memory.

use std::collections::BTreeMap;

use super::classifier::MOST_CLASSES;
use super::decision::{COHORT, Standing, cohort_allowance, decide, typical};
use super::{
    Candidate, Context, Decision, Fusion, Matcher, Scores, Search, Trained, Training, Verdict,
    threshold,
};
use crate::features::{Adm, Channel, Template};

/// A forest's votes say nothing among fewer people than this.
const FEWEST_CLASSES: usize = 5;

struct Person {
    samples: Vec<Template>,
    adm: Option<Adm>,
}

/// One person against the probes.
#[derive(Clone, Copy, Default)]
struct Scored {
    /// These three are of the closest sample.
    fused: f32,
    channels: Scores,
    shape_margin: f32,
    /// These two are means over the samples, and so about 0 for a stranger.
    excess: f32,
    shape_excess: f32,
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
            let adm = Adm::mean(
                &samples
                    .iter()
                    .filter_map(|sample| sample.adm)
                    .collect::<Vec<_>>(),
            );
            self.people.insert(key, Person { samples, adm });
        }
    }

    /// Drops a person, and any classifier that was trained on them.
    pub fn remove(&mut self, key: K) {
        self.people.remove(&key);
        self.version += 1;
        self.classifier = None;
    }

    /// Whether a person can be matched.
    pub fn contains(&self, key: K) -> bool {
        self.people.contains_key(&key)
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
            among,
        )
    }

    /// Decides whether `probes` are the person `key`.
    pub fn verify(&self, probes: &[&Template], search: Search, key: K) -> Decision<K> {
        self.search(
            probes,
            search,
            self.people.get_key_value(&key).into_iter().collect(),
            |other| other == key,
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

    /// `people` are those for whom `among` holds.
    fn search(
        &self,
        probes: &[&Template],
        search: Search,
        people: Vec<(&K, &Person)>,
        among: impl Fn(K) -> bool,
    ) -> Decision<K> {
        if probes.is_empty() || people.is_empty() {
            return Decision {
                verdict: Verdict::Unknown,
                candidates: Vec::new(),
                threshold: None,
            };
        }
        // Every person and every try is another chance for a stranger, so they share the rate.
        let rate = search.false_match_rate / people.len() as f64 / f64::from(search.tries.max(1));
        let mut scored: Vec<_> = people
            .iter()
            .map(|(_, person)| self.score(probes, person, rate))
            .collect();
        let ranking = self.ranking(probes, people.iter().map(|(key, _)| **key), &mut scored);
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

        let first = order[0];
        let others = || {
            scored
                .iter()
                .enumerate()
                .filter(|(i, _)| *i != first)
                .map(|(_, other)| *other)
        };
        // People in other galleries show as well as any what this face scores against strangers.
        let outsiders = self
            .people
            .iter()
            .filter(|(key, _)| !among(**key))
            .map(|(_, person)| self.score(probes, person, rate));
        let cohort: Vec<Scored> = others().chain(outsiders).take(COHORT).collect();
        let standing = Standing {
            key: *people[first].0,
            score: scored[first].fused,
            rival: others().fold(f32::NEG_INFINITY, |best, other| best.max(other.fused)),
            allowance: cohort_allowance(cohort.iter().map(|other| other.excess).collect()),
            shape_margin: scored[first].shape_margin
                - typical(cohort.iter().map(|other| other.shape_excess).collect()) / 2.0,
        };
        let has_embedding = probes[0].vector(Channel::Embedding).is_some();
        let candidate = |&i: &usize| Candidate {
            key: *people[i].0,
            score: ranking[i],
            rise: scored[i].channels[Channel::Rise as usize],
            adm: scored[i].channels[Channel::Adm as usize],
            embedding: has_embedding.then_some(scored[i].channels[Channel::Embedding as usize]),
        };
        Decision {
            verdict: if self.matcher.calibrated {
                decide(&standing, threshold(rate))
            } else {
                Verdict::Uncalibrated
            },
            candidates: order.iter().take(search.top).map(candidate).collect(),
            threshold: (self.matcher.calibrated && ranking[first] == standing.score)
                .then(|| threshold(rate) + standing.allowance),
        }
    }

    /// The mean over the probes of the person's closest sample.
    fn score(&self, probes: &[&Template], person: &Person, rate: f64) -> Scored {
        let (share, samples) = (1.0 / probes.len() as f32, person.samples.len());
        // Samples share their person's rate too: the rise in the threshold comes off the score.
        let handicap = if samples == 1 {
            0.0
        } else {
            threshold(rate / samples as f64) - threshold(rate)
        };
        let mut mean = Scored {
            fused: -handicap,
            ..Scored::default()
        };
        for probe in probes {
            let (mut closest, mut shape_margin) = (None, None::<f32>);
            for sample in &person.samples {
                let pair = self
                    .matcher
                    .comparer
                    .compare(probe, sample, person.adm.as_ref());
                let score = self.matcher.calibration(&pair).score(&pair);
                mean.excess += score.excess * share / samples as f32;
                mean.shape_excess +=
                    score.channels[Channel::Shape as usize] * share / samples as f32;
                if closest.is_none_or(|(best, _)| score.fused > best) {
                    closest = Some((score.fused, score.channels));
                    shape_margin = Some(self.matcher.shape_margin(&pair, &score));
                }
            }
            let (fused, channels) = closest.unwrap_or_default();
            mean.fused += fused * share;
            mean.channels = std::array::from_fn(|c| mean.channels[c] + channels[c] * share);
            mean.shape_margin += shape_margin.unwrap_or(0.0) * share;
        }
        mean
    }

    /// The scores that order the candidates. A forest's votes replace RISE's distance in them.
    fn ranking(
        &self,
        probes: &[&Template],
        keys: impl Iterator<Item = K>,
        scored: &mut [Scored],
    ) -> Vec<f32> {
        let classifier = self
            .classifier
            .as_ref()
            .filter(|_| scored.len() >= FEWEST_CLASSES);
        if let Some(classifier) = classifier {
            for (person, votes) in scored
                .iter_mut()
                .zip(classifier.standard_votes(probes, keys))
            {
                person.channels[Channel::Rise as usize] = votes;
            }
        } else if self.matcher.fusion == Fusion::Sum {
            return scored.iter().map(|person| person.fused).collect();
        }
        let channels: Vec<Scores> = scored.iter().map(|person| person.channels).collect();
        let seen = &probes[0].conditions;
        self.matcher.fusion.fuse(
            &channels,
            &self
                .matcher
                .calibrations
                .depth
                .weights()
                .at(&Context::new(seen, seen)),
        )
    }
}
