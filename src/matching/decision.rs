//! What a search asks for, and the rule that answers it.

/// The winner must be this far ahead of the runner-up, in standard deviations.
const MARGIN: f32 = 0.5;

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
}

/// Decides on calibrated scores: that of the person ranked `first`, and the best of the others.
pub(super) fn decide<K>(first: (K, f32), rival: f32, threshold: f32) -> Verdict<K> {
    let (key, score) = first;
    if score >= threshold && score >= rival + MARGIN {
        Verdict::Match(key)
    } else if score.max(rival) >= threshold {
        Verdict::Ambiguous
    } else {
        Verdict::Unknown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_match_needs_the_threshold_and_the_margin() {
        assert_eq!(decide((1, 5.0), 3.0, 4.0), Verdict::Match(1));
        assert_eq!(decide((1, 3.9), 0.0, 4.0), Verdict::Unknown);
        assert_eq!(decide((1, 5.0), 4.8, 4.0), Verdict::Ambiguous);
        assert_eq!(decide((1, 2.0), 6.0, 4.0), Verdict::Ambiguous);
        assert_eq!(decide((1, f32::NAN), 0.0, 4.0), Verdict::Unknown);
    }
}
