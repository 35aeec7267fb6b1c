//! One pass of one detector over a set, which keeps only what the recipes need of each face.

use std::collections::HashSet;

use rayon::prelude::*;

use super::metrics::Round;
use super::scoring::{Table, at, round};
use super::splits::{Place, Split};
use super::trials::{everyones_scores, failure, index_of};
use super::{Dataset, EvalError, Failure, Origin};
use crate::face::{HoleFill, Jitter, MeanFace, Refusal, RiseInput};
use crate::features::{Adm, Channel, Template};
use crate::matching::DEFAULT_FALSE_MATCH_RATE;
use crate::pipeline::{Describer, Detection, Models, Pipeline, Profile, Recipe};

/// What to keep of each face.
pub(super) struct Wanted<'a> {
    pub detection: Option<Detection>,
    pub crop: bool,
    pub frontal: bool,
    /// A profile that has this detector.
    pub pipeline: Option<&'a Pipeline>,
    /// The captures that it may enrol.
    pub enrolled: HashSet<Place>,
}

/// What is kept of a face.
#[derive(Default)]
pub(super) struct Kept {
    /// The crop, with its holes, and the frontal view.
    pub views: [Option<RiseInput>; 2],
    pub adm: Option<Adm>,
    /// The profile's template of it as a probe.
    probe: Option<Template>,
    /// The profile's templates of it in a gallery, if it passed the checks.
    enrolled: Vec<Template>,
}

/// The faces of a set, and the captures that have none.
pub(super) fn examine(
    set: &Dataset,
    wanted: &Wanted,
    models: Option<&Models>,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<(Table<Kept>, Vec<Failure>), EvalError> {
    let describer = |detection| {
        let recipe = Recipe {
            detection,
            channels: &[Channel::Adm],
            ..Profile::Classic.recipe()
        };
        Describer::new(recipe, MeanFace::shipped(), models)
    };
    let describer = wanted.detection.map(describer).transpose()?;
    let keep = |place: Place, origin: &Origin| -> Result<Result<Kept, Refusal>, EvalError> {
        let Some(describer) = &describer else {
            return Ok(Ok(Kept {
                views: [Some(origin.precropped()?), None],
                ..Kept::default()
            }));
        };
        let seen = describer.inspect(&origin.frame()?)?;
        let Some(face) = &seen.face else {
            return Ok(Err(seen.refusal.unwrap_or(Refusal::NoFace)));
        };
        let mut kept = Kept {
            views: [
                wanted
                    .crop
                    .then(|| RiseInput::boxed(face, Jitter::default(), HoleFill::None)),
                wanted.frontal.then(|| RiseInput::frontal(face)),
            ],
            adm: describer.describe(face)?.adm,
            ..Kept::default()
        };
        if let Some(pipeline) = wanted.pipeline {
            let seen = pipeline.observe_inspected(seen)?;
            if let Some(sample) = seen.sample {
                if seen.refusal.is_none() && wanted.enrolled.contains(&place) {
                    kept.enrolled = pipeline.sample_templates(&sample)?;
                }
                kept.probe = Some(sample.template);
            }
        }
        Ok(Ok(kept))
    };
    let people = set.map(|place, origin| keep(place, origin).inspect(|_| progress(1)))?;
    let mut failures = Vec::new();
    for (person, faces) in people.iter().enumerate() {
        for (place, face) in faces.iter().enumerate() {
            let failure =
                |refusal: &Refusal| failure(set, (person, place), wanted.detection, *refusal);
            failures.extend(face.as_ref().err().map(failure));
        }
    }
    let found = |faces: Vec<Result<Kept, _>>| faces.into_iter().map(Result::ok).collect();
    Ok((people.into_iter().map(found).collect(), failures))
}

/// A profile's round, through the daemon's own index.
pub(super) fn profile_round(pipeline: &Pipeline, faces: &Table<Kept>, split: &Split) -> Round {
    let enrolled: HashSet<Place> = split.enrolled().collect();
    let found = |place| {
        let face = at(faces, place)?;
        match enrolled.contains(&place) {
            true => (!face.enrolled.is_empty()).then_some(&face.enrolled[..]),
            false => face.probe.as_ref().map(std::slice::from_ref),
        }
    };
    round(split, false, found, |gallery, probes| {
        let index = index_of(
            pipeline,
            gallery.iter().map(|samples| samples.concat()).enumerate(),
        );
        let columns: Vec<usize> = (0..gallery.len()).collect();
        let scores = |probe: &Vec<&[Template]>| {
            everyones_scores(&index, &columns, &probe[0][0], DEFAULT_FALSE_MATCH_RATE)
        };
        probes.par_iter().map(scores).collect()
    })
}
