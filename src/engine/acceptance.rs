//! What may be enrolled. Uploads and the live camera both pass through here.

use super::EngineError;
use crate::face::{Liveness, Refusal};
use crate::features::Template;
use crate::pipeline::{Observation, Pipeline, Sample};
use crate::store::{Person, SampleInfo};

/// The most samples that one person holds, and so the most captures in one enrolment.
pub const MAX_SAMPLES: usize = 200;
const MAX_GALLERIES: usize = 64;
const MAX_CONSENTS: usize = 100;

/// The face in an observation, if it may be enrolled or matched.
pub(super) fn usable(observation: &Observation) -> Result<&Sample, Refusal> {
    match (observation.refusal, &observation.sample) {
        (Some(refusal), _) => Err(refusal),
        (None, None) => Err(Refusal::NoFace),
        (None, Some(sample)) if observation.liveness == Liveness::Passed => Ok(sample),
        // A check that did not run has not passed.
        (None, Some(_)) => Err(Refusal::NoDepth),
    }
}

/// A usable face, in the forms that are stored and searched.
pub(super) struct NewSample {
    pub(super) info: SampleInfo,
    pub(super) crop: Vec<u8>,
    pub(super) templates: Vec<Template>,
}

/// Checks one frame. The inner error is a refusal, the outer a failure.
pub(super) fn prepare(
    pipeline: &Pipeline,
    observation: &Observation,
) -> Result<Result<NewSample, Refusal>, EngineError> {
    let sample = match usable(observation) {
        Ok(sample) => sample,
        Err(refusal) => return Ok(Err(refusal)),
    };
    let crop = sample.crop.to_bytes();
    Ok(Ok(NewSample {
        info: SampleInfo::new(&crop),
        crop,
        templates: pipeline.enrolment_templates(&sample.crop)?,
    }))
}

/// Checks new samples against the person's own, and lists those to be stored in their record.
/// Says of each whether it is one of those, rather than a repeat.
pub(super) fn admit(person: &mut Person, samples: &[NewSample]) -> Result<Vec<bool>, EngineError> {
    let mut fresh = Vec::new();
    for sample in samples {
        let is_new = !person.samples.iter().any(|s| s.same_crop(&sample.info));
        if is_new {
            person.samples.push(sample.info.clone());
        }
        fresh.push(is_new);
    }
    check_limits(person)?;
    Ok(fresh)
}

/// Checks a record that is about to be stored.
pub(super) fn check_limits(person: &Person) -> Result<(), EngineError> {
    for (count, limit, what) in [
        (person.samples.len(), MAX_SAMPLES, "samples"),
        (person.galleries.len(), MAX_GALLERIES, "galleries"),
        (person.consents.len(), MAX_CONSENTS, "consents"),
    ] {
        if count > limit {
            return Err(EngineError::NotAllowed(format!(
                "this would give the person {count} {what}, and the limit is {limit}"
            )));
        }
    }
    if person.galleries.is_empty() {
        return Err(EngineError::NotAllowed(
            "this would leave the person in no gallery; add another, or erase them".to_owned(),
        ));
    }
    Ok(())
}
