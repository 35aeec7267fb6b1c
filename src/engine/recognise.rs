//! Identification and verification.

use std::sync::Arc;

use super::roster::Roster;
use super::{Answer, Core, Engine, EngineError, Reason, Source, acceptance, work};
use crate::frame::EncodedCapture;
use crate::matching::{Candidate, Decision, Search, Verdict};
use crate::pipeline::{Observation, Pipeline};
use crate::store::{Alias, GalleryName, PersonId};

/// A capture that a caller sent.
pub struct Upload {
    /// What an error calls it.
    pub label: String,
    /// Its files.
    pub capture: EncodedCapture,
}

impl Upload {
    pub(super) fn observe(self, pipeline: &Pipeline) -> Result<Observation, EngineError> {
        let which = self.label;
        let frame = self.capture.decode();
        let frame = frame.map_err(|cause| EngineError::BadCapture { which, cause })?;
        Ok(pipeline.observe(&frame)?)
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
    pub(super) fn claimed(&self, roster: &Roster) -> Result<Option<PersonId>, EngineError> {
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
    /// Answers a question about an uploaded capture.
    pub async fn recognise(
        &self,
        question: Question,
        upload: Upload,
    ) -> Result<Answer, EngineError> {
        let pipeline = self.0.pipeline.clone();
        let seen = work::vision(move || upload.observe(&pipeline)).await?;
        self.answer(question, Arc::new(seen), Source::Upload, 1)
            .await
    }

    /// Makes one of an attempt's `tries` decisions.
    pub(super) async fn answer(
        &self,
        question: Question,
        seen: Arc<Observation>,
        source: Source,
        tries: u32,
    ) -> Result<Answer, EngineError> {
        self.blocking(move |core| core.answer(&question, &seen, source, tries))
            .await
    }
}

impl Core {
    fn answer(
        &self,
        question: &Question,
        seen: &Observation,
        source: Source,
        tries: u32,
    ) -> Result<Answer, EngineError> {
        let search = Search {
            top: question.top,
            false_match_rate: self.config.false_match_rate,
            tries,
        };
        let roster = self.roster.read();
        let claimed = question.claimed(&roster)?;
        let members = roster.members(&question.gallery)?;
        let everyone = members.len() == roster.len();
        let among = |id| everyone || members.contains(&id);
        let decision = match (&seen.sample, claimed) {
            (Some(sample), Some(id)) => roster.index.verify(&[&sample.template], search, id),
            (Some(sample), None) => roster.index.identify(&[&sample.template], search, among),
            (None, _) => Decision {
                verdict: Verdict::Unknown,
                candidates: Vec::new(),
            },
        };
        let alias = |id| roster.by_id(id).alias.clone();
        let (reason, person) = match (acceptance::usable(seen), decision.verdict) {
            (Err(refusal), _) => (Reason::Refused(refusal), None),
            (Ok(_), _) if members.is_empty() => (Reason::EmptyGallery, None),
            (Ok(_), Verdict::Match(id)) => (Reason::Match, Some(alias(id))),
            (Ok(_), Verdict::Unknown | Verdict::ShapeMismatch) => (Reason::BelowThreshold, None),
            (Ok(_), Verdict::Ambiguous) => (Reason::Ambiguous, None),
            (Ok(_), Verdict::Uncalibrated) => (Reason::Uncalibrated, None),
        };
        let candidates = decision.candidates.into_iter().map(|c| Candidate {
            key: alias(c.key),
            score: c.score,
            rise: c.rise,
            adm: c.adm,
            embedding: c.embedding,
        });
        tracing::debug!(reason = reason.code(), ?source, "decided");
        Ok(Answer {
            reason,
            source,
            liveness: seen.liveness,
            person,
            candidates: candidates.collect(),
        })
    }
}
