//! What may be enrolled. Uploads and the live camera both pass through here.

use super::kin::{FRONTAL_DEGREES, Groups, SeveralPeople};
use super::roster::Roster;
use super::{EngineError, Reason};
use crate::face::{Liveness, Refusal};
use crate::features::Template;
use crate::matching::{Matcher, Scope, Search, Verdict};
use crate::pipeline::{Observation, Pipeline, Sample};
use crate::store::{Person, PersonId, SampleInfo};

/// The most samples that one person holds, and so the most captures in one enrolment.
pub const MAX_SAMPLES: usize = 200;
const MAX_GALLERIES: usize = 64;
const MAX_CONSENTS: usize = 100;

/// The share of other people's samples that may pass for additions to a person's own. It is
/// looser than a door's, since samples are added where recognition has been poor.
const FALSE_ADDITION_RATE: f64 = 0.01;

/// An enrolment's samples are one person's, so a few of them are enough to look for a duplicate.
const DUPLICATE_PROBES: usize = 5;

/// What a face was captured as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    /// Colour and depth, which must pass the liveness check.
    Depth,
    /// Colour alone, because the caller asked for that. Liveness is not assessed.
    Photo,
}

/// The checks of an enrolment that can be set aside.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Overrides {
    /// That the face is not enrolled under another alias.
    pub duplicate: bool,
    /// That added samples match the person's earlier ones.
    pub not_this_person: bool,
}

/// The face in an observation, if it may be enrolled or matched.
pub(super) fn usable(observation: &Observation, medium: Medium) -> Result<&Sample, Refusal> {
    let required = match medium {
        Medium::Depth => Liveness::Passed,
        Medium::Photo => Liveness::NotAssessed,
    };
    match (observation.refusal, &observation.sample) {
        (Some(refusal), _) => Err(refusal),
        (None, None) => Err(Refusal::NoFace),
        (None, Some(sample)) if observation.liveness == required => Ok(sample),
        // A check that did not run has not passed.
        (None, Some(_)) => Err(Refusal::NoDepth),
    }
}

/// A usable face, in the forms that are checked, stored and searched.
pub(super) struct NewSample {
    pub(super) info: SampleInfo,
    pub(super) crop: Vec<u8>,
    pub(super) templates: Vec<Template>,
    probe: Template,
    turn_degrees: f32,
}

/// Checks one frame. The inner error is a refusal, the outer a failure.
pub(super) fn prepare(
    pipeline: &Pipeline,
    observation: &Observation,
    medium: Medium,
) -> Result<Result<NewSample, Refusal>, EngineError> {
    let sample = match usable(observation, medium) {
        Ok(sample) => sample,
        Err(refusal) => return Ok(Err(refusal)),
    };
    let crop = sample.crop.to_bytes();
    Ok(Ok(NewSample {
        info: SampleInfo::new(&crop),
        crop,
        templates: pipeline.sample_templates(sample)?,
        probe: sample.template.clone(),
        turn_degrees: sample.turn_degrees,
    }))
}

/// An enrolment's usable samples, compared with each other.
pub(super) struct Offer {
    pub(super) samples: Vec<NewSample>,
    groups: Groups,
}

/// An offer that passed.
pub(super) struct Admission {
    /// What becomes of each sample. Those that are [`Reason::Enrolled`] are to be stored.
    pub(super) fates: Vec<Reason>,
    /// The checks that failed and were set aside.
    pub(super) overridden: Vec<Reason>,
}

impl Admission {
    pub(super) fn added(&self) -> usize {
        let is_new = |fate: &&Reason| **fate == Reason::Enrolled;
        self.fates.iter().filter(is_new).count()
    }
}

impl Offer {
    pub(super) fn new(samples: Vec<NewSample>, matcher: &Matcher) -> Self {
        let frontal = samples.iter().map(|s| s.turn_degrees <= FRONTAL_DEGREES);
        let groups = Groups::new(frontal.collect(), |a, b| {
            matcher.kinship(&samples[a].probe, &samples[b].probe)
        });
        Self { samples, groups }
    }

    /// Checks the samples against everyone enrolled, and lists those to be stored in the person's
    /// record. The result holds only while nobody else can write.
    pub(super) fn admit(
        &self,
        person: &mut Person,
        roster: &Roster,
        overrides: Overrides,
        admin: bool,
        false_match_rate: f64,
    ) -> Result<Admission, Reason> {
        // Anyone but an admin adds only faces that would already pass for the person's, or they
        // could slip their own in, alone or by its likeness to another sample.
        let strict = !admin && !person.samples.is_empty();
        let rate = match strict {
            true => false_match_rate.min(FALSE_ADDITION_RATE),
            false => FALSE_ADDITION_RATE,
        };
        let known = self.known_as(person, roster, rate);
        let mut theirs =
            (self.groups.person(&known)).map_err(|SeveralPeople| Reason::DifferentPeople)?;
        for (i, theirs) in theirs.iter_mut().enumerate() {
            *theirs &= !strict || known.contains(&i);
        }
        let mut overridden = Vec::new();
        let mut fail = |reason, set_aside: bool| {
            if !set_aside {
                return Err(reason);
            }
            overridden.push(reason);
            Ok(())
        };
        if known.is_empty() && !person.samples.is_empty() {
            fail(Reason::NotThisPerson, overrides.not_this_person)?;
        }

        let (mut fates, mut fresh) = (Vec::new(), Vec::new());
        for (sample, theirs) in self.samples.iter().zip(theirs) {
            fates.push(if holds(person, sample) {
                Reason::AlreadyEnrolled
            } else if theirs {
                person.samples.push(sample.info.clone());
                fresh.push(sample);
                Reason::Enrolled
            } else {
                Reason::Unconfirmed
            });
        }
        if let Some(other) = double_of(person.id, fresh, roster, false_match_rate) {
            let alias = roster.by_id(other).alias.clone();
            fail(Reason::Duplicate(alias), overrides.duplicate)?;
        }
        Ok(Admission { fates, overridden })
    }

    /// The samples that match the person's earlier ones.
    fn known_as(&self, person: &Person, roster: &Roster, rate: f64) -> Vec<usize> {
        let search = search(rate, self.samples.len());
        let matches = |sample: &NewSample| {
            let decision = roster.index.verify(&[&sample.probe], search, person.id);
            holds(person, sample) || decision.verdict == Verdict::Match(person.id)
        };
        (0..self.samples.len())
            .filter(|&i| matches(&self.samples[i]))
            .collect()
    }
}

fn holds(person: &Person, sample: &NewSample) -> bool {
    person.samples.iter().any(|s| s.same_crop(&sample.info))
}

/// Each sample is another chance of a false match, so they share the rate.
fn search(false_match_rate: f64, samples: usize) -> Search {
    Search {
        top: 1,
        false_match_rate,
        tries: samples as u32,
    }
}

/// Somebody else, in any gallery, whom these samples reach the threshold for.
fn double_of(
    own: PersonId,
    mut samples: Vec<&NewSample>,
    roster: &Roster,
    false_match_rate: f64,
) -> Option<PersonId> {
    samples.sort_by(|a, b| a.turn_degrees.total_cmp(&b.turn_degrees));
    samples.truncate(DUPLICATE_PROBES);
    let search = search(false_match_rate, samples.len());
    samples.iter().find_map(|sample| {
        let decision = (roster.index).identify(&[&sample.probe], search, Scope::AllBut(own));
        match decision.verdict {
            Verdict::Match(id) => Some(id),
            // Close to two people at once, or one's picture on another shape: no less a conflict.
            Verdict::Ambiguous | Verdict::ShapeMismatch => Some(decision.candidates.first()?.key),
            Verdict::Unknown | Verdict::Uncalibrated => None,
        }
    })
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
