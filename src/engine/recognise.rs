//! Identification and verification.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use super::acceptance::Medium;
use super::events::{Grounds, Trace};
use super::roster::Roster;
use super::{Answer, Core, Engine, EngineError, Reason, Source, acceptance, work};
use crate::face::Liveness;
use crate::frame::{CaptureError, EncodedCapture, decode_colour};
use crate::matching::{Candidate, Scope, Search, Verdict};
use crate::pipeline::{Observation, Pipeline};
use crate::store::{Alias, GalleryName, PersonId};

/// A capture that a caller sent.
pub struct Upload {
    /// What an error calls it.
    pub label: String,
    /// Its files.
    pub capture: EncodedCapture,
    /// What the caller says that it is.
    pub medium: Medium,
}

/// What one decision rests on.
pub(super) struct Evidence {
    /// The frame that must pass every check.
    pub(super) newest: Arc<Observation>,
    /// Earlier usable frames of the same face.
    pub(super) support: Vec<Arc<Observation>>,
    pub(super) medium: Medium,
    pub(super) source: Source,
    /// How many decisions the attempt may make in all.
    pub(super) tries: u32,
}

/// Whom a decision is about.
pub(super) struct Among<'a> {
    /// The members of each gallery that is searched.
    pub(super) galleries: Vec<&'a HashSet<PersonId>>,
    /// The only one of them to compare with, in a verification.
    pub(super) claimed: Option<PersonId>,
    /// How many candidates to return.
    pub(super) top: usize,
}

impl Upload {
    pub(super) fn observe(self, pipeline: &Pipeline) -> Result<Observation, EngineError> {
        let which = self.label;
        let bad = |cause: CaptureError| EngineError::BadCapture {
            which: which.clone(),
            cause,
        };
        match (self.medium, &self.capture.depth) {
            (Medium::Depth, Some(_)) => Ok(pipeline.observe(&self.capture.decode().map_err(bad)?)?),
            (Medium::Photo, None) => {
                let photo = decode_colour(&self.capture.colour).map_err(bad)?;
                Ok(pipeline.observe_photo(&photo)?)
            }
            (Medium::Depth, None) => Err(EngineError::Invalid(format!(
                "{which}: the depth is missing. If it is a colour-only photo, set `photo` (--photo)"
            ))),
            // Ignoring the depth would be a way round the liveness check.
            (Medium::Photo, Some(_)) => Err(EngineError::Invalid(format!(
                "{which}: it has depth, so it cannot be used as a photo"
            ))),
        }
    }
}

/// What is asked about a face.
#[derive(Debug, Clone)]
pub struct Question {
    /// Among whom.
    pub gallery: GalleryName,
    /// Who it is claimed to be, for a verification.
    pub claim: Option<Alias>,
    /// How many candidates to return.
    pub top: usize,
}

impl Question {
    /// Checks that the gallery exists and holds whoever is claimed.
    fn claimed(&self, roster: &Roster) -> Result<Option<PersonId>, EngineError> {
        let members = roster.members(&self.gallery)?;
        let Some(alias) = &self.claim else {
            return Ok(None);
        };
        let id = roster.person(alias)?.id;
        if members.contains(&id) {
            Ok(Some(id))
        } else {
            Err(EngineError::NotInGallery(
                alias.clone(),
                self.gallery.clone(),
            ))
        }
    }
}

impl Engine {
    /// Whom a question claims, if it can be asked at all.
    pub async fn claimed(&self, question: Question) -> Result<Option<PersonId>, EngineError> {
        self.blocking(move |core| question.claimed(&core.roster.read()))
            .await
    }

    /// Answers a question about an uploaded capture.
    pub async fn recognise(
        &self,
        question: Question,
        upload: Upload,
    ) -> Result<Answer, EngineError> {
        let (pipeline, medium) = (self.0.pipeline.clone(), upload.medium);
        let evidence = Evidence {
            newest: Arc::new(work::vision(move || upload.observe(&pipeline)).await?),
            support: Vec::new(),
            medium,
            source: Source::Upload,
            tries: 1,
        };
        self.0.meters.observed(&evidence.newest.timing);
        let trace = Trace::new(self, &question.gallery);
        trace.conclude(self.answer(question, evidence).await?)
    }

    /// Makes one of an attempt's decisions.
    pub(super) async fn answer(
        &self,
        question: Question,
        evidence: Evidence,
    ) -> Result<Answer, EngineError> {
        self.blocking(move |core| core.answer(&question, &evidence))
            .await
    }
}

impl Core {
    fn answer(&self, question: &Question, evidence: &Evidence) -> Result<Answer, EngineError> {
        let roster = self.roster.read();
        let among = Among {
            claimed: question.claimed(&roster)?,
            galleries: vec![roster.members(&question.gallery)?],
            top: question.top,
        };
        Ok(self.decide(&roster, &among, evidence))
    }

    pub(super) fn decide(&self, roster: &Roster, among: &Among, evidence: &Evidence) -> Answer {
        let (seen, medium, source) = (&evidence.newest, evidence.medium, evidence.source);
        let frames = [seen].into_iter().chain(&evidence.support);
        let probes: Vec<_> = frames
            .filter_map(|frame| Some(&frame.sample.as_ref()?.template))
            .collect();
        let search = Search {
            top: among.top,
            false_match_rate: self.config.false_match_rate,
            tries: evidence.tries,
        };
        let (galleries, claimed) = (&among.galleries, among.claimed);
        let everyone = galleries
            .iter()
            .any(|members| members.len() == roster.len());
        let scope = match everyone {
            true => Scope::Everyone,
            false => Scope::Members(galleries),
        };
        let began = Instant::now();
        let out_of_step = self.site_refusal();
        // A copy that is out of date may hold people who have been erased, so it names nobody.
        let probes = if out_of_step.is_some() {
            Vec::new()
        } else {
            probes
        };
        let decision = match claimed {
            Some(id) => roster.index.verify(&probes, search, id),
            None => roster.index.identify(&probes, search, scope),
        };
        self.meters.searched(began, seen);
        let alias = |id| roster.by_id(id).alias.clone();
        let (reason, person) = match (acceptance::usable(seen, medium), decision.verdict) {
            (Err(refusal), _) => (Reason::Refused(refusal), None),
            (Ok(_), _) if let Some(reason) = out_of_step => (reason, None),
            (Ok(_), _) if galleries.iter().all(|members| members.is_empty()) => {
                (Reason::EmptyGallery, None)
            }
            (Ok(_), Verdict::Match(id)) if !scope.holds(id) => (Reason::NotAllowedHere, None),
            (Ok(_), Verdict::Match(id)) => self.admit(roster.by_id(id)),
            (Ok(_), Verdict::Unknown) => (Reason::BelowThreshold, None),
            (Ok(_), Verdict::ShapeMismatch) => (Reason::ShapeMismatch, None),
            (Ok(_), Verdict::Ambiguous) => (Reason::Ambiguous, None),
            (Ok(_), Verdict::Uncalibrated) => (Reason::Uncalibrated, None),
        };
        let grounds = Grounds::new(
            &decision,
            claimed,
            seen,
            !matches!(reason, Reason::Refused(_)),
        );
        let candidates = decision.candidates.into_iter().map(|c| Candidate {
            key: alias(c.key),
            score: c.score,
            rise: c.rise,
            adm: c.adm,
            embedding: c.embedding,
        });
        tracing::debug!(reason = reason.code(), ?source, "decided");
        Answer {
            liveness: match reason {
                Reason::ShapeMismatch => Liveness::Failed,
                _ => seen.liveness,
            },
            reason,
            source,
            medium,
            person,
            candidates: candidates.collect(),
            grounds,
        }
    }
}
