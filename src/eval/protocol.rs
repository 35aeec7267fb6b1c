//! Enrol each person's first captures and probe with the rest.

use std::sync::atomic::AtomicBool;

use rayon::prelude::*;
use serde::Serialize;

use super::{Dataset, EvalError, Origin};
use crate::face::{Refusal, RefusalKind};
use crate::matching::{Index, Scope, Search, Verdict};
use crate::pipeline::Pipeline;

/// What became of one probe. People are numbered by their place in the set.
#[derive(Debug, Clone, Copy)]
pub struct Trial {
    /// Who it is.
    pub person: usize,
    /// Whether they had a usable capture to enrol.
    pub enrolled: bool,
    /// Why it could not be matched, if so.
    pub refusal: Option<Refusal>,
    /// Degrees from frontal, if a face was found.
    pub turn: Option<f32>,
    /// Their place among the first five candidates, from 0, and their score.
    pub own: Option<(usize, f32)>,
    /// The verdict, had nothing been refused.
    pub verdict: Verdict<usize>,
    /// The verdict and the best score once their own person is left out of the gallery.
    pub as_stranger: (Verdict<usize>, Option<f32>),
}

/// An index of each person's first `count` captures, as far as they are usable.
pub(super) fn enrol(
    pipeline: &Pipeline,
    set: &Dataset,
    count: usize,
    progress: &(dyn Fn() + Sync),
) -> Result<Index<usize>, EvalError> {
    let people = set.map(|position, origin| {
        if position >= count {
            return Ok(Vec::new());
        }
        let seen = pipeline.observe(&origin.frame()?)?;
        progress();
        let sample = seen.sample.filter(|_| seen.refusal.is_none());
        Ok(sample.map_or(Ok(Vec::new()), |sample| pipeline.sample_templates(&sample))?)
    })?;
    let mut index = Index::new(pipeline.matcher());
    for (person, templates) in people.into_iter().enumerate() {
        index.insert(person, templates.concat());
    }
    if let Some(trained) = index
        .training()
        .and_then(|training| training.run(&AtomicBool::new(false)))
    {
        index.install(trained);
    }
    Ok(index)
}

/// Runs the protocol with each person's first `enrolled` captures enrolled, calling `progress`
/// once for each capture.
pub fn evaluate(
    pipeline: &Pipeline,
    set: &Dataset,
    enrolled: usize,
    false_match_rate: f64,
    progress: &(dyn Fn() + Sync),
) -> Result<Vec<Trial>, EvalError> {
    if set
        .people
        .iter()
        .all(|person| person.captures.len() <= enrolled)
    {
        return Err(EvalError::NoProbes(enrolled));
    }
    let index = enrol(pipeline, set, enrolled, progress)?;
    let search = Search {
        top: 5,
        false_match_rate,
        tries: 1,
    };
    let probes = set
        .people
        .par_iter()
        .enumerate()
        .flat_map(|(person, subject)| {
            subject
                .captures
                .par_iter()
                .skip(enrolled)
                .map(move |origin| (person, origin))
        });
    let trial = |(person, origin): (usize, &Origin)| {
        let seen = pipeline.observe(&origin.frame()?)?;
        let probe: Vec<_> = seen.sample.iter().map(|sample| &sample.template).collect();
        let answer = index.identify(&probe, search, Scope::Everyone);
        let rank = answer
            .candidates
            .iter()
            .position(|candidate| candidate.key == person);
        let stranger = index.identify(&probe, search, Scope::AllBut(person));
        progress();
        Ok(Trial {
            person,
            enrolled: index.contains(person),
            refusal: seen.refusal,
            turn: seen.sample.as_ref().map(|sample| sample.turn_degrees),
            own: rank.map(|rank| (rank, answer.candidates[rank].score)),
            verdict: answer.verdict,
            as_stranger: (
                stranger.verdict,
                stranger.candidates.first().map(|best| best.score),
            ),
        })
    };
    probes.map(trial).collect()
}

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
