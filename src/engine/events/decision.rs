//! The one event of a call that asks about a face.

use crate::engine::{Answer, Engine, EngineError, Medium, Outcome};
use crate::face::{Liveness, RefusalKind};
use crate::matching::{self, Verdict};
use crate::pipeline::Observation;
use crate::store::events::{Closest, Decision, Stance};
use crate::store::{Event, GalleryName, PersonId};

/// What an answer rested on, by opaque id.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::engine) struct Grounds {
    pub(in crate::engine) person: Option<PersonId>,
    pub(in crate::engine) claimed: Option<PersonId>,
    closest: Option<Closest>,
    stance: Option<Stance>,
}

impl Grounds {
    /// `usable` is whether the frame passed its checks. If not, a match says nothing of who is there.
    pub(in crate::engine) fn new(
        decision: &matching::Decision<PersonId>,
        claimed: Option<PersonId>,
        seen: &Observation,
        usable: bool,
    ) -> Self {
        let pose = seen.sample.as_ref().and_then(|sample| sample.pose);
        Self {
            person: match decision.verdict {
                Verdict::Match(id) if usable => Some(id),
                _ => None,
            },
            claimed,
            closest: decision.candidates.first().map(|first| Closest {
                person: first.key,
                score: first.score,
                rise: first.rise,
                adm: first.adm,
                embedding: first.embedding,
                threshold: decision.threshold,
            }),
            stance: pose.map(|pose| Stance {
                yaw: pose.yaw(),
                pitch: pose.pitch(),
                distance_mm: pose.origin.coords.norm(),
            }),
        }
    }
}

/// Follows a call, and records its answer. If the call ends with none, its last failed try is
/// recorded, so that hanging up does not hide a forgery.
pub(in crate::engine) struct Trace<'a> {
    engine: &'a Engine,
    gallery: GalleryName,
    last_try: Option<Event>,
}

impl<'a> Trace<'a> {
    pub(in crate::engine) fn new(engine: &'a Engine, gallery: &GalleryName) -> Self {
        Self {
            engine,
            gallery: gallery.clone(),
            last_try: None,
        }
    }

    pub(in crate::engine) fn tried(&mut self, answer: &Answer) {
        self.last_try = Some(self.event(answer));
    }

    /// Gives the answer back, unless its event could not even be queued.
    pub(in crate::engine) fn conclude(mut self, answer: Answer) -> Result<Answer, EngineError> {
        self.last_try = None;
        self.record(self.event(&answer))?;
        Ok(answer)
    }

    /// A decision is only queued, so this may run on one of tokio's workers.
    fn record(&self, event: Event) -> Result<(), EngineError> {
        self.engine.0.record(self.engine.actor(), event)
    }

    fn event(&self, answer: &Answer) -> Event {
        decided(answer, self.gallery.clone(), false)
    }
}

/// The event for an answer.
pub(in crate::engine) fn decided(answer: &Answer, gallery: GalleryName, at_door: bool) -> Event {
    let Grounds {
        person,
        claimed,
        closest,
        stance,
    } = answer.grounds;
    Event::Decided(Box::new(Decision {
        at_door,
        gallery,
        outcome: outcome(answer.reason.outcome()).to_owned(),
        reason: answer.reason.code().to_owned(),
        source: answer.source.code().to_owned(),
        liveness: liveness(answer.liveness).to_owned(),
        photo: answer.medium == Medium::Photo,
        person,
        claimed,
        closest,
        stance,
    }))
}

impl Drop for Trace<'_> {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.last_try.take().map(|event| self.record(event)) {
            tracing::warn!(%error, "an abandoned call has no event");
        }
    }
}

fn outcome(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Match => "match",
        Outcome::Unknown => "unknown",
        Outcome::Ambiguous => "ambiguous",
        Outcome::Refused(RefusalKind::NoFace) => "no_face",
        Outcome::Refused(RefusalKind::SeveralFaces) => "several_faces",
        Outcome::Refused(RefusalKind::PoorQuality) => "poor_quality",
        Outcome::Refused(RefusalKind::Spoof) => "spoof",
        Outcome::CameraDown => "camera_down",
        Outcome::Enrolled => "enrolled",
        Outcome::Conflict => "conflict",
    }
}

fn liveness(liveness: Liveness) -> &'static str {
    match liveness {
        Liveness::Passed => "passed",
        Liveness::Failed => "failed",
        Liveness::NotAssessed => "not_assessed",
    }
}
