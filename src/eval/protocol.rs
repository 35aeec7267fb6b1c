//! Enrol each person's first captures and probe with the rest.

use std::sync::atomic::AtomicBool;

use rayon::prelude::*;
use serde::Serialize;

use super::{Dataset, EvalError};
use crate::face::RefusalKind;
use crate::matching::{Index, Search, Verdict};
use crate::pipeline::Pipeline;

/// Counts of probes. A missed face, or a person who could not be enrolled, counts as a miss.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// People in the set.
    pub people: usize,
    /// Those with a usable enrolment capture.
    pub enrolled: usize,
    /// Captures probed.
    pub probes: usize,
    /// Those whose own person was ranked first.
    pub first: usize,
    /// Those whose own person was among the first five.
    pub top_five: usize,
    /// Those matched to their own person.
    pub recognised: usize,
    /// Those matched to someone else.
    pub misnamed: usize,
    /// Those matched to someone once their own person was left out of the gallery.
    pub strangers_named: usize,
    /// Those in which no face was found.
    pub no_face: usize,
    /// Those refused for quality, or for showing several faces.
    pub poor_quality: usize,
    /// Those called a spoof.
    pub spoof: usize,
}

impl std::ops::Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        macro_rules! sum {
            ($($field:ident),*) => { Self { $($field: self.$field + other.$field),* } };
        }
        sum!(
            people,
            enrolled,
            probes,
            first,
            top_five,
            recognised,
            misnamed,
            strangers_named,
            no_face,
            poor_quality,
            spoof
        )
    }
}

/// Runs the protocol with each person's first `enrol` captures enrolled, calling `progress` once
/// for each capture.
pub fn evaluate(
    pipeline: &Pipeline,
    set: &Dataset,
    enrol: usize,
    false_match_rate: f64,
    progress: &(dyn Fn() + Sync),
) -> Result<Tally, EvalError> {
    if set
        .people
        .iter()
        .all(|person| person.captures.len() <= enrol)
    {
        return Err(EvalError::NoProbes(enrol));
    }
    let people = set.map(|position, frame| {
        let seen = pipeline.observe(frame)?;
        let templates = match seen.sample {
            Some(sample) if position >= enrol => vec![sample.template],
            Some(sample) if seen.refusal.is_none() => pipeline.enrolment_templates(&sample.crop)?,
            _ => Vec::new(),
        };
        progress();
        Ok((templates, seen.refusal))
    })?;

    let mut index = Index::new(pipeline.matcher());
    let mut enrolled = 0;
    for (key, captures) in people.iter().enumerate() {
        let samples: Vec<_> = captures
            .iter()
            .take(enrol)
            .flat_map(|(templates, _)| templates.clone())
            .collect();
        enrolled += usize::from(!samples.is_empty());
        index.insert(key, samples);
    }
    if let Some(trained) = index
        .training()
        .and_then(|training| training.run(&AtomicBool::new(false)))
    {
        index.install(trained);
    }

    let search = Search {
        top: 5,
        false_match_rate,
        tries: 1,
    };
    let probes = people
        .par_iter()
        .enumerate()
        .flat_map_iter(|(key, captures)| {
            captures.iter().skip(enrol).map(move |probe| (key, probe))
        });
    let tallies = probes.map(|(key, (templates, refusal))| {
        let probe: Vec<_> = templates.iter().collect();
        let own = index.identify(&probe, search, |_| true);
        let rank = own
            .candidates
            .iter()
            .position(|candidate| candidate.key == key);
        let named = |verdict| match verdict {
            Verdict::Match(named) if refusal.is_none() => Some(named),
            _ => None,
        };
        let kind = refusal.map(|refusal| refusal.kind());
        Tally {
            probes: 1,
            first: usize::from(rank == Some(0)),
            top_five: usize::from(rank.is_some()),
            recognised: usize::from(named(own.verdict) == Some(key)),
            misnamed: usize::from(named(own.verdict).is_some_and(|named| named != key)),
            strangers_named: usize::from(
                named(index.identify(&probe, search, |other| other != key).verdict).is_some(),
            ),
            no_face: usize::from(kind == Some(RefusalKind::NoFace)),
            poor_quality: usize::from(matches!(
                kind,
                Some(RefusalKind::PoorQuality | RefusalKind::SeveralFaces)
            )),
            spoof: usize::from(kind == Some(RefusalKind::Spoof)),
            ..Tally::default()
        }
    });
    Ok(Tally {
        people: people.len(),
        enrolled,
        ..tallies.reduce(Tally::default, |a, b| a + b)
    })
}
