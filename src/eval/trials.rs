//! Enrolling and probing with a profile, as the daemon would.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::metrics::{Attempt, Round};
use super::splits::{Place, Protocol, Split};
use super::{Dataset, EvalError, Failure, Subject};
use crate::face::Refusal;
use crate::features::Template;
use crate::matching::{Index, Scope, Search, Verdict};
use crate::pipeline::{Detection, Look, Observation, Pipeline, Sample};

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

/// What became of every probe of a protocol.
#[derive(Default)]
pub struct Outcome {
    /// Those of the people in the gallery.
    pub trials: Vec<Trial>,
    /// Those of people whom the protocol left out of it.
    pub strangers: Vec<Trial>,
    /// Each repeat's scores, if they were asked for.
    pub rounds: Vec<Round>,
    /// The captures with no face.
    pub failures: Vec<Failure>,
}

pub(super) fn failure(
    set: &Dataset,
    (person, place): Place,
    detection: Option<Detection>,
    refusal: Refusal,
) -> Failure {
    let origin = &set.people[person].captures[place];
    Failure {
        detector: Look::detector(detection).to_owned(),
        person: set.people[person].name.clone(),
        capture: origin.name(),
        variation: origin.variation().map(str::to_owned),
        reason: refusal.code().to_owned(),
    }
}

/// An index of these people, with its classifier trained.
pub(super) fn index_of(
    pipeline: &Pipeline,
    people: impl IntoIterator<Item = (usize, Vec<Template>)>,
) -> Index<usize> {
    let mut index = Index::new(pipeline.matcher());
    for (person, templates) in people {
        index.insert(person, templates);
    }
    if let Some(trained) = index
        .training()
        .and_then(|training| training.run(&AtomicBool::new(false)))
    {
        index.install(trained);
    }
    index
}

/// A probe's score for each of `people`, who are everyone in the index, in order.
pub(super) fn everyones_scores(
    index: &Index<usize>,
    people: &[usize],
    probe: &Template,
    false_match_rate: f64,
) -> Vec<f32> {
    let search = Search {
        top: people.len(),
        false_match_rate,
        tries: 1,
    };
    let (mut scores, mut last) = (vec![f32::NAN; people.len()], f32::INFINITY);
    for candidate in index
        .exhaustive(&[probe], search, Scope::Everyone)
        .candidates
    {
        // The index has broken any tie, and the scores must keep its order.
        last = candidate.score.min(last.next_down());
        scores[people.partition_point(|&person| person < candidate.key)] = last;
    }
    scores
}

/// An index of these captures of each person, as far as they are usable.
fn enrol_by(
    pipeline: &Pipeline,
    gallery: &[(usize, Vec<usize>)],
    observe: &(dyn Fn(Place) -> Result<Observation, EvalError> + Sync),
) -> Result<Index<usize>, EvalError> {
    let of_person = |(person, places): &(usize, Vec<usize>)| {
        let templates = |&place: &usize| {
            let seen = observe((*person, place))?;
            let sample = seen.sample.filter(|_| seen.refusal.is_none());
            Ok(sample.map_or(Ok(Vec::new()), |sample| pipeline.sample_templates(&sample))?)
        };
        let samples: Result<Vec<_>, EvalError> = places.par_iter().map(templates).collect();
        Ok((*person, samples?.concat()))
    };
    let people: Result<Vec<_>, EvalError> = gallery.par_iter().map(of_person).collect();
    Ok(index_of(pipeline, people?))
}

/// An index of each person's first capture, where it is usable.
pub(super) fn enrol_firsts(pipeline: &Pipeline, set: &Dataset) -> Result<Index<usize>, EvalError> {
    let first = |person: &Subject| (0..person.captures.len().min(1)).collect();
    let gallery: Vec<_> = set.people.iter().map(first).enumerate().collect();
    enrol_by(pipeline, &gallery, &|(person, place)| {
        Ok(pipeline.observe(&set.people[person].captures[place].frame()?)?)
    })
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
    let splits = Protocol {
        enrolled: Some(enrolled),
        ..Protocol::default()
    }
    .splits(set)?;
    Ok(evaluate_splits(pipeline, set, &splits, false_match_rate, false, progress)?.trials)
}

/// Runs a protocol's repeats, calling `progress` once for each capture of each. Only `with_scores`
/// does memory grow with probes times people.
pub fn evaluate_splits(
    pipeline: &Pipeline,
    set: &Dataset,
    splits: &[Split],
    false_match_rate: f64,
    with_scores: bool,
    progress: &(dyn Fn() + Sync),
) -> Result<Outcome, EvalError> {
    let faceless = Mutex::new(BTreeMap::new());
    let observe = |place: Place| {
        let seen = pipeline.observe(&set.people[place.0].captures[place.1].frame()?)?;
        if seen.sample.is_none() {
            faceless
                .lock()
                .insert(place, seen.refusal.unwrap_or(Refusal::NoFace));
        }
        progress();
        Ok::<_, EvalError>(seen)
    };
    let search = Search {
        top: 5,
        false_match_rate,
        tries: 1,
    };
    let mut outcome = Outcome::default();
    for split in splits {
        let index = enrol_by(pipeline, &split.gallery, &observe)?;
        let people = split.gallery.iter().map(|(person, _)| *person);
        let columns: Vec<_> = people.filter(|&person| index.contains(person)).collect();
        let probe = |&(person, place): &Place| {
            let seen = observe((person, place))?;
            let scores = |sample: &Sample| {
                everyones_scores(&index, &columns, &sample.template, false_match_rate)
            };
            let attempt = Attempt {
                person,
                capture: Some(place),
                stranger: split.is_stranger(person),
                scores: seen.sample.as_ref().filter(|_| with_scores).map(scores),
            };
            Ok((trial(&index, person, &seen, search), attempt))
        };
        let probed: Result<Vec<_>, EvalError> = split.probes.par_iter().map(probe).collect();
        let mut attempts = Vec::new();
        for (trial, attempt) in probed? {
            match attempt.stranger {
                true => outcome.strangers.push(trial),
                false => outcome.trials.push(trial),
            }
            attempts.push(attempt);
        }
        let people = split.gallery.len();
        outcome.rounds.extend(with_scores.then_some(Round {
            people,
            columns,
            attempts,
        }));
    }
    let detection = Some(pipeline.describer().recipe().detection);
    let failure = |(place, refusal)| failure(set, place, detection, refusal);
    outcome.failures = faceless.into_inner().into_iter().map(failure).collect();
    Ok(outcome)
}

fn trial(index: &Index<usize>, person: usize, seen: &Observation, search: Search) -> Trial {
    let probe: Vec<_> = seen.sample.iter().map(|sample| &sample.template).collect();
    let answer = index.identify(&probe, search, Scope::Everyone);
    let rank = answer
        .candidates
        .iter()
        .position(|candidate| candidate.key == person);
    let stranger = index.identify(&probe, search, Scope::AllBut(person));
    Trial {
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
    }
}
