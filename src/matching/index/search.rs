//! Scoring the gallery against a probe, ranking it, and asking for the decision.

use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;

use super::{FEWEST_CLASSES, Index, Person};
use crate::features::{Channel, Template};
use crate::matching::decision::{
    COHORT, MARGIN, Standing, cohort_allowance, crowd_allowance, decide, typical,
};
use crate::matching::sketch::FEWEST_SAMPLES;
use crate::matching::{
    Candidate, Context, Decision, Fusion, Scope, Scores, Search, Verdict, threshold,
};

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

impl<K: Copy + Ord + Hash> Index<K> {
    /// Ranks the people in `scope`, and decides. `probes` are frames of one face.
    pub fn identify(&self, probes: &[&Template], search: Search, scope: Scope<K>) -> Decision<K> {
        let most = scope.most(self.people.len());
        let share = most as f64 / self.people.len() as f64;
        let is_large = share * self.samples as f64 >= FEWEST_SAMPLES as f64;
        match self
            .sketch
            .as_ref()
            .filter(|_| is_large && !probes.is_empty())
        {
            Some(sketch) => {
                let rate = search.rate(most);
                // A runner-up matters only beside someone who could be a match.
                let floor = |best| best - MARGIN * f32::from(best >= threshold(rate));
                let (mut seen, mut scored) = (HashSet::new(), Vec::new());
                sketch.visit(&self.matcher, probes, search.top, floor, |key| {
                    let person =
                        (scope.holds(key) && seen.insert(key)).then(|| &self.people[&key])?;
                    scored.push((key, self.score(probes, person, rate)));
                    scored.last().map(|(_, last)| last.fused)
                });
                self.conclude(probes, search, most, scored, None)
            }
            None => self.exhaustive(probes, search, scope),
        }
    }

    /// As [`Self::identify`], scoring everyone in full however many there are.
    pub fn exhaustive(&self, probes: &[&Template], search: Search, scope: Scope<K>) -> Decision<K> {
        let people: Vec<_> = match scope {
            Scope::Members(sets) if scope.most(self.people.len()) < self.people.len() => {
                let members = sets.iter().copied().flatten();
                let found = members.filter_map(|key| self.people.get_key_value(key));
                found.collect::<BTreeMap<_, _>>().into_iter().collect()
            }
            _ => (self.people.iter())
                .filter(|(key, _)| scope.holds(**key))
                .collect(),
        };
        let (count, rate) = (people.len(), search.rate(people.len()));
        let score = |(key, person): (&K, _)| (*key, self.score(probes, person, rate));
        let scored = people.into_iter().map(score).collect();
        self.conclude(probes, search, count, scored, Some(scope))
    }

    /// Decides whether `probes` are the person `key`.
    pub fn verify(&self, probes: &[&Template], search: Search, key: K) -> Decision<K> {
        self.exhaustive(probes, search, Scope::Members(&[&[key].into()]))
    }

    /// Ranks and decides among `count` people. `whole` is the scope, if everyone in it has been scored.
    fn conclude(
        &self,
        probes: &[&Template],
        search: Search,
        count: usize,
        scored: Vec<(K, Scored)>,
        whole: Option<Scope<K>>,
    ) -> Decision<K> {
        if probes.is_empty() || scored.is_empty() {
            return Decision {
                verdict: Verdict::Unknown,
                candidates: Vec::new(),
                threshold: None,
            };
        }
        let rate = search.rate(count);
        let (people, mut scored): (Vec<K>, Vec<Scored>) = scored.into_iter().unzip();
        let ranking = self.ranking(probes, people.iter().copied(), &mut scored);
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
        // A shortlist does not, as it was chosen for scoring high.
        let is_counted = |key| whole.map_or(key == people[first], |scope| scope.holds(key));
        let rest = (self.people.iter())
            .filter(|(key, _)| !is_counted(**key))
            .map(|(_, person)| self.score(probes, person, rate));
        let counted = others().take_while(|_| whole.is_some());
        let cohort: Vec<Scored> = counted.chain(rest).take(COHORT).collect();
        let standing = Standing {
            key: people[first],
            score: scored[first].fused,
            rival: others().fold(f32::NEG_INFINITY, |best, other| best.max(other.fused)),
            allowance: cohort_allowance(cohort.iter().map(|other| other.excess).collect()).max(
                crowd_allowance(
                    others().map(|other| other.fused).collect(),
                    count,
                    threshold(rate),
                ),
            ),
            shape_margin: scored[first].shape_margin
                - typical(cohort.iter().map(|other| other.shape_excess).collect()) / 2.0,
        };
        let has_embedding = probes[0].vector(Channel::Embedding).is_some();
        let candidate = |&i: &usize| Candidate {
            key: people[i],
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
            for sample in person.samples.iter() {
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
