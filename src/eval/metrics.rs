//! From scores to the figures of a report.

use std::collections::BTreeMap;

use ndarray::Array1;

use super::{Dataset, Histogram, Performance, Variation};

const MOST_RANKS: usize = 50;
const THRESHOLDS: usize = 60;
const BINS: usize = 40;

/// One probe, or one person's probes as a set.
#[derive(Debug, Clone)]
pub(super) struct Attempt {
    pub person: usize,
    /// Its place among their captures, unless it is a set.
    pub capture: Option<usize>,
    /// Whether the protocol left its person out of the gallery.
    pub stranger: bool,
    /// One for each of the round's columns, if a face was found. Higher is closer.
    pub scores: Option<Vec<f32>>,
}

/// A recipe's scores in one repeat.
#[derive(Debug, Clone)]
pub struct Round {
    /// How many people were to be enrolled.
    pub(super) people: usize,
    /// Those who could be, in order.
    pub(super) columns: Vec<usize>,
    pub(super) attempts: Vec<Attempt>,
}

impl Round {
    fn own_column(&self, attempt: &Attempt) -> Option<usize> {
        self.columns.binary_search(&attempt.person).ok()
    }

    /// The own person's rank, from 0, and score. A tie counts against them.
    fn own(&self, attempt: &Attempt) -> Option<(usize, f32)> {
        let scores = attempt.scores.as_ref()?;
        let own = Some(scores[self.own_column(attempt)?]).filter(|own| !own.is_nan())?;
        Some((
            scores.iter().filter(|&&score| score >= own).count() - 1,
            own,
        ))
    }

    fn known(&self) -> impl Iterator<Item = &Attempt> {
        self.attempts.iter().filter(|attempt| !attempt.stranger)
    }

    fn cmc(&self) -> [f64; MOST_RANKS] {
        let ranks: Vec<_> = self.known().map(|attempt| self.own(attempt)).collect();
        std::array::from_fn(|most| {
            share(
                ranks.iter().flatten().filter(|own| own.0 <= most).count(),
                ranks.len(),
            )
        })
    }

    /// The share of probes that are first, and over the threshold that names `percent` of strangers.
    fn identified(&self, percent: usize) -> Option<f64> {
        let strangers = self.attempts.iter().filter(|attempt| attempt.stranger);
        let best = |attempt: &Attempt| {
            (attempt.scores.iter().flatten())
                .fold(f32::NEG_INFINITY, |best, score| best.max(*score))
        };
        let mut best: Vec<f32> = strangers.map(best).collect();
        best.sort_by(|a, b| b.total_cmp(a));
        let bar = *best.get(best.len() * percent / 100)?;
        let named = |attempt: &&Attempt| matches!(self.own(attempt), Some((0, own)) if own > bar);
        Some(share(
            self.known().filter(named).count(),
            self.known().count(),
        ))
    }
}

fn share(count: usize, of: usize) -> f64 {
    count as f64 / of.max(1) as f64
}

/// The scores of single comparisons, in rising order.
struct Comparisons {
    own: Vec<f32>,
    others: Vec<f32>,
}

impl Comparisons {
    fn of(rounds: &[Round]) -> Self {
        let (mut own, mut others) = (Vec::new(), Vec::new());
        for round in rounds {
            for attempt in &round.attempts {
                let own_column = round.own_column(attempt);
                for (column, &score) in attempt.scores.iter().flatten().enumerate() {
                    let side = if Some(column) == own_column {
                        &mut own
                    } else {
                        &mut others
                    };
                    side.extend(score.is_finite().then_some(score));
                }
            }
        }
        own.sort_unstable_by(f32::total_cmp);
        others.sort_unstable_by(f32::total_cmp);
        Self { own, others }
    }

    /// The false match and false non-match rates when a score must exceed `threshold`.
    fn errors(&self, threshold: f32) -> (f64, f64) {
        let under = |scores: &[f32]| scores.partition_point(|&score| score <= threshold);
        (
            share(self.others.len() - under(&self.others), self.others.len()),
            share(under(&self.own), self.own.len()),
        )
    }

    /// At false match rates that rise by equal factors, as a DET curve's axis does.
    fn det(&self) -> Vec<(f64, f64)> {
        let count = self.others.len();
        let at = |step: usize| {
            let passed = (count as f64).powf(share(step, THRESHOLDS - 1)).round() as usize;
            Some(self.errors(*self.others.get(count.checked_sub(passed)?)?))
        };
        let mut points: Vec<_> = (0..THRESHOLDS).filter_map(at).collect();
        points.dedup();
        points
    }

    /// The mean of the two rates where they are closest; that of guessing if there is no comparison.
    fn eer(&self) -> f64 {
        let thresholds = self.own.iter().flat_map(|own| [own.next_down(), *own]);
        let gap = |(matches, misses): &(f64, f64)| (matches - misses).abs();
        let points = thresholds.map(|threshold| self.errors(threshold));
        let closest = points.min_by(|a, b| gap(a).total_cmp(&gap(b)));
        closest.map_or(0.5, |(matches, misses)| (matches + misses) / 2.0)
    }

    fn histogram(&self) -> Histogram {
        let all = || {
            self.own
                .iter()
                .chain(&self.others)
                .map(|&score| f64::from(score))
        };
        let low = all().reduce(f64::min).unwrap_or(0.0);
        let high = all()
            .reduce(f64::max)
            .filter(|high| *high > low)
            .unwrap_or(low + 1.0);
        let counts = |scores: &[f32]| {
            let mut bins = vec![0; BINS];
            for &score in scores {
                let bin = (f64::from(score) - low) / (high - low) * BINS as f64;
                bins[(bin as usize).min(BINS - 1)] += 1;
            }
            bins
        };
        Histogram {
            range: (low, high),
            own: counts(&self.own),
            others: counts(&self.others),
        }
    }
}

impl Performance {
    /// The figures of a recipe's rounds on `set`.
    pub fn of(recipe: String, enrolled: Option<usize>, set: &Dataset, rounds: &[Round]) -> Self {
        let curves: Vec<_> = rounds.iter().map(Round::cmc).collect();
        let at = |rank: usize| Array1::from_iter(curves.iter().map(|curve| curve[rank]));
        let mean = |rank: usize| at(rank).mean().unwrap_or(0.0);
        let identified = |percent| {
            Array1::from_iter(rounds.iter().filter_map(|round| round.identified(percent))).mean()
        };
        let people = rounds.iter().map(|round| round.people).max().unwrap_or(0);
        let known = || {
            rounds
                .iter()
                .flat_map(|round| round.known().map(move |attempt| (round, attempt)))
        };
        let mut variations = BTreeMap::<&str, (usize, usize)>::new();
        for (round, attempt) in known() {
            let captures = &set.people[attempt.person].captures;
            if let Some(name) = attempt
                .capture
                .and_then(|place| captures[place].variation())
            {
                let (first, probes) = variations.entry(name).or_default();
                *first += usize::from(matches!(round.own(attempt), Some((0, _))));
                *probes += 1;
            }
        }
        let variation = |(name, (first, probes)): (&str, _)| Variation {
            name: name.to_owned(),
            probes,
            rank1: share(first, probes),
        };
        let comparisons = Comparisons::of(rounds);
        Self {
            recipe,
            enrolled,
            probes: known().count(),
            no_face: known()
                .filter(|(_, attempt)| attempt.scores.is_none())
                .count(),
            chance: share(1, people),
            rank1: mean(0),
            rank5: mean(4),
            deviations: (rounds.len() > 1).then(|| (at(0).std(1.0), at(4).std(1.0))),
            cmc: (0..people.min(MOST_RANKS)).map(mean).collect(),
            det: comparisons.det(),
            eer: comparisons.eer(),
            scores: comparisons.histogram(),
            open_set: identified(1).zip(identified(10)),
            variations: variations.into_iter().map(variation).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn figures(attempts: &[(usize, Option<[f32; 2]>)]) -> Performance {
        let attempt = |&(person, scores): &(usize, Option<[f32; 2]>)| Attempt {
            person,
            capture: None,
            stranger: person > 1,
            scores: scores.map(Vec::from),
        };
        let round = Round {
            people: 2,
            columns: vec![0, 1],
            attempts: attempts.iter().map(attempt).collect(),
        };
        Performance::of(String::new(), None, &Dataset::simulated(0..3), &[round])
    }

    #[test]
    fn a_tie_and_a_missed_face_count_against_the_recipe() {
        let found = figures(&[
            (0, Some([2.0, 1.0])),
            (1, Some([1.0, 1.0])),
            (1, Some([3.0, 0.0])),
            (0, None),
        ]);
        assert_eq!(found.cmc, [0.25, 0.75]);
        assert_eq!(
            (found.probes, found.no_face, found.chance, found.rank5),
            (4, 1, 0.5, 0.75)
        );
        assert_eq!((found.open_set, found.deviations), (None, None));
    }

    #[test]
    fn one_overlap_in_four_is_an_equal_error_rate_of_a_quarter() {
        let probes =
            [[9.0, 1.0], [8.0, 2.0], [7.0, 3.0], [4.0, 6.0]].map(|scores| (0, Some(scores)));
        let found = figures(&probes);
        assert_eq!(found.eer, 0.25);
        assert_eq!(
            found.det,
            [(0.0, 0.25), (0.25, 0.0), (0.5, 0.0), (0.75, 0.0)]
        );
        assert_eq!(
            (found.scores.range, found.scores.own.iter().sum::<usize>()),
            ((1.0, 9.0), 4)
        );
        assert_eq!(figures(&probes[..3]).eer, 0.0);
    }

    #[test]
    fn strangers_set_the_open_set_thresholds() {
        let mut attempts: Vec<_> = (1..=10).map(|best| (2, Some([0.0, best as f32]))).collect();
        attempts.extend([11.0, 9.5, 8.0, 7.0].map(|own| (0, Some([own, 0.0]))));
        let found = figures(&attempts);
        assert_eq!(
            (found.rank1, found.probes, found.open_set),
            (1.0, 4, Some((0.25, 0.5)))
        );
    }
}
