//! What a search asks for, and the rule that answers it.

use super::threshold;

/// The winner must be this far ahead of the runner-up, in standard deviations.
pub(super) const MARGIN: f32 = 0.5;

/// A shape that falls short by more than this is called a forgery; by less, it is only no match.
const CLEAR_MISMATCH: f32 = -1.0;

/// The share of strangers' attempts that may end in a match, unless configured otherwise.
pub const DEFAULT_FALSE_MATCH_RATE: f64 = 0.001;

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

impl Search {
    /// Every person and every try is another chance for a stranger, so they share the rate.
    pub(super) fn rate(&self, people: usize) -> f64 {
        self.false_match_rate / people as f64 / f64::from(self.tries.max(1))
    }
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
    /// The colour is the first candidate's, but the depth clearly is not.
    ShapeMismatch,
}

/// A verdict and the ranking behind it.
#[derive(Debug, Clone, PartialEq)]
pub struct Decision<K> {
    /// Who the probe is.
    pub verdict: Verdict<K>,
    /// The closest people, best first.
    pub candidates: Vec<Candidate<K>>,
    /// What the first candidate's score had to reach, if the score that ranks also decides.
    pub threshold: Option<f32>,
}

/// How the person ranked first stands.
pub(super) struct Standing<K> {
    pub key: K,
    pub score: f32,
    /// The best score of anyone else.
    pub rival: f32,
    /// What the cohort adds to the threshold.
    pub allowance: f32,
    /// Negative when the depth is too unlike theirs.
    pub shape_margin: f32,
}

pub(super) fn decide<K: Copy>(first: &Standing<K>, threshold: f32) -> Verdict<K> {
    let clear = first.score >= first.rival + MARGIN;
    if first.score >= threshold + first.allowance && clear {
        match first.shape_margin {
            0.0.. => Verdict::Match(first.key),
            ..CLEAR_MISMATCH => Verdict::ShapeMismatch,
            _ => Verdict::Unknown,
        }
    } else if !clear && first.score.max(first.rival) >= threshold + first.allowance.min(1.0) {
        Verdict::Ambiguous
    } else {
        Verdict::Unknown
    }
}

/// How many other people a probe's scores are checked against.
pub(super) const COHORT: usize = 63;

/// What to add to the threshold, given the probe's scores against people that it is not.
///
/// A sensor, a light or a population that the calibration has not seen makes everyone look alike,
/// and the cohort shows by how much. Where there are too few people to show it, some is assumed.
pub(super) fn cohort_allowance(cohort: Vec<f32>) -> f32 {
    let unchecked = 1.0 - cohort.len().min(6) as f32 / 6.0;
    // Scores that rise spread out as well.
    (1.3 * typical(cohort)).max(unchecked)
}

/// The rank among rivals at which a large gallery's tail is measured, and how large it must be.
const TAIL_RANK: usize = 16;
const CROWD: usize = 500;

/// What to add to the threshold `needed`, given the best scores of a probe's rivals among `people`.
///
/// A large gallery's threshold lies far beyond what any calibration has seen, but the gallery shows
/// its own tail. If that is wider than it should be, the threshold is stretched as much.
pub(super) fn crowd_allowance(mut rivals: Vec<f32>, people: usize, needed: f32) -> f32 {
    rivals.retain(|score| score.is_finite());
    if people < CROWD || rivals.len() < TAIL_RANK {
        return 0.0;
    }
    let found = *rivals
        .select_nth_unstable_by(TAIL_RANK - 1, |a, b| b.total_cmp(a))
        .1;
    needed * (found / threshold(TAIL_RANK as f64 / people as f64) - 1.0).max(0.0)
}

/// How far above 0 the median of standard scores is, beyond what chance would explain.
pub(super) fn typical(mut scores: Vec<f32>) -> f32 {
    let Some(middle) = scores.len().checked_sub(1).map(|last| last / 2) else {
        return 0.0;
    };
    let chance = 1.25 / (scores.len() as f32).sqrt();
    (*scores.select_nth_unstable_by(middle, f32::total_cmp).1 - chance).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(score: f32, rival: f32, allowance: f32, shape_margin: f32) -> Verdict<u8> {
        decide(
            &Standing {
                key: 1,
                score,
                rival,
                allowance,
                shape_margin,
            },
            4.0,
        )
    }

    #[test]
    fn a_match_needs_the_threshold_the_margin_and_the_shape() {
        assert_eq!(verdict(5.0, 3.0, 0.0, 1.0), Verdict::Match(1));
        assert_eq!(verdict(3.9, 0.0, 0.0, 1.0), Verdict::Unknown);
        assert_eq!(verdict(5.0, 3.0, 1.5, 1.0), Verdict::Unknown);
        assert_eq!(verdict(5.0, 4.8, 0.0, 1.0), Verdict::Ambiguous);
        assert_eq!(verdict(2.0, 6.0, 0.0, 1.0), Verdict::Ambiguous);
        assert_eq!(verdict(9.0, 0.0, 0.0, -0.1), Verdict::Unknown);
        assert_eq!(verdict(9.0, 0.0, 0.0, -2.0), Verdict::ShapeMismatch);
    }

    #[test]
    fn a_score_that_is_no_number_never_matches() {
        assert_eq!(verdict(f32::NAN, 0.0, 0.0, 1.0), Verdict::Unknown);
        assert_eq!(verdict(9.0, 0.0, 0.0, f32::NAN), Verdict::Unknown);
    }

    #[test]
    fn a_crowd_raises_the_threshold_by_as_much_as_its_tail_is_too_wide() {
        let allowance = |width: f32, people| {
            let rivals = (1..60).map(|rank| width * threshold(f64::from(rank) / 10_000.0));
            crowd_allowance(rivals.collect(), people, 5.0)
        };
        assert_eq!((allowance(1.0, 10_000), allowance(0.5, 10_000)), (0.0, 0.0));
        assert!((allowance(1.2, 10_000) - 1.0).abs() < 1e-4);
        assert_eq!(allowance(1.2, 60), 0.0);
    }

    #[test]
    fn the_cohort_only_ever_raises_the_threshold() {
        assert_eq!(cohort_allowance(vec![-2.0; 30]), 0.0);
        assert_eq!(cohort_allowance(vec![0.1; 30]), 0.0);
        assert!(cohort_allowance(vec![3.0; 30]) > 3.0);
        assert_eq!(cohort_allowance(Vec::new()), 1.0);
    }
}
