//! Counting what became of a profile's probes.

use serde::Serialize;

use super::Trial;
use crate::face::{Refusal, RefusalKind};
use crate::matching::Verdict;

/// Counts of probes. A missed face, or a person who could not be enrolled, counts as a miss.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// Captures probed.
    pub probes: usize,
    /// Those whose own person was ranked first.
    pub first: usize,
    /// Those whose own person was among the first five.
    pub top_five: usize,
    /// Those matched to their own person.
    pub recognised: usize,
    /// Those that would be at the threshold, chosen afterwards, that names 1% of strangers.
    pub recognised_at_one_percent: usize,
    /// Those matched to someone else.
    pub misnamed: usize,
    /// Those matched to someone once their own person was left out of the gallery.
    pub strangers_named: usize,
    /// Those whose person could not be enrolled.
    pub not_enrolled: usize,
    /// Those in which no face was found.
    pub no_face: usize,
    /// Those refused for quality, or for showing several faces.
    pub poor_quality: usize,
    /// Those that liveness called a spoof.
    pub spoof: usize,
    /// Those called a spoof because their depth was not that of the person they matched.
    pub vetoed: usize,
}

impl Tally {
    /// Counts trials.
    pub fn of(trials: &[Trial]) -> Self {
        let count =
            |counts: &dyn Fn(&Trial) -> bool| trials.iter().filter(|trial| counts(trial)).count();
        let usable = |counts: &dyn Fn(&Trial) -> bool| {
            count(&|trial| trial.refusal.is_none() && counts(trial))
        };
        let refused = |kind| count(&|trial| trial.refusal.map(Refusal::kind) == Some(kind));
        let mut strangers: Vec<f32> = trials
            .iter()
            .filter(|trial| trial.refusal.is_none())
            .filter_map(|trial| trial.as_stranger.1)
            .collect();
        strangers.sort_by(|a, b| b.total_cmp(a));
        let bar = strangers
            .get(trials.len() / 100)
            .copied()
            .unwrap_or(f32::NEG_INFINITY);
        Self {
            probes: trials.len(),
            first: count(&|trial| matches!(trial.own, Some((0, _)))),
            top_five: count(&|trial| trial.own.is_some()),
            recognised: usable(&|trial| trial.verdict == Verdict::Match(trial.person)),
            recognised_at_one_percent: usable(
                &|trial| matches!(trial.own, Some((0, score)) if score > bar),
            ),
            misnamed: usable(
                &|trial| matches!(trial.verdict, Verdict::Match(named) if named != trial.person),
            ),
            strangers_named: usable(&|trial| matches!(trial.as_stranger.0, Verdict::Match(_))),
            not_enrolled: count(&|trial| !trial.enrolled),
            no_face: refused(RefusalKind::NoFace),
            poor_quality: refused(RefusalKind::PoorQuality) + refused(RefusalKind::SeveralFaces),
            spoof: refused(RefusalKind::Spoof),
            vetoed: usable(&|trial| trial.verdict == Verdict::ShapeMismatch),
        }
    }
}
