//! Keeps an enrolment from happening twice, and from undoing an erasure.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{Core, Engine, EngineError, Enrollee, Enrolment, Reason, Source};
use crate::face::Liveness;
use crate::store::{Actor, Alias, Change, Event, Note, Person, Request, RequestTag, Store};

/// How many of a person's latest requests are remembered.
const MOST_REQUESTS: usize = 200;

/// How many of the latest requests of erased people are remembered, for the whole site.
const MOST_BURIED: usize = 10_000;

/// The enrolments that have begun and not ended.
#[derive(Default)]
pub(super) struct UnderWay(Mutex<Vec<Weak<Attempt>>>);

/// One enrolment, from its arrival to its answer.
pub(super) struct Attempt {
    pub(super) actor: Actor,
    source: Source,
    alias: Alias,
    tag: Option<RequestTag>,
    erased: CancellationToken,
}

impl UnderWay {
    fn add(&self, attempt: &Arc<Attempt>) {
        let mut attempts = self.0.lock();
        attempts.retain(|attempt| attempt.strong_count() > 0);
        attempts.push(Arc::downgrade(attempt));
    }

    /// Ends the enrolments of a person who has been erased. The caller holds the store.
    pub(super) fn end(&self, alias: &Alias) {
        for attempt in self.0.lock().iter().filter_map(Weak::upgrade) {
            if attempt.alias == *alias {
                attempt.erased.cancel();
            }
        }
    }
}

impl Attempt {
    /// The answer, if this request has been carried out. It holds for as long as `store` is held.
    pub(super) fn repeated(
        &self,
        core: &Core,
        store: &Store,
    ) -> Result<Option<Enrolment>, EngineError> {
        if self.erased.is_cancelled() {
            return Err(EngineError::ErasedSince);
        }
        let Some(tag) = self.tag else {
            return Ok(None);
        };
        let person = core.roster.read().person(&self.alias).ok().cloned();
        if let Some(person) = person
            && let Some(done) = person.requests.iter().find(|done| done.tag == tag)
        {
            return Ok(Some(Enrolment {
                person: Some(core.current(&person)),
                created: done.created,
                samples_added: done.samples as usize,
                repeated: true,
                ..Enrolment::refused(Reason::Enrolled, Liveness::NotAssessed, self.source)
            }));
        }
        let buried: VecDeque<RequestTag> = store.note(Note::BuriedRequests)?;
        if buried.contains(&tag) {
            return Err(EngineError::ErasedSince);
        }
        Ok(None)
    }

    fn record_refusal(&self, core: &Core, reason: &Reason) -> Result<(), EngineError> {
        let id = |alias| Some(core.roster.read().person(alias).ok()?.id);
        let event = Event::EnrolmentRefused {
            person: id(&self.alias),
            reason: reason.code().to_owned(),
            duplicate_of: match reason {
                Reason::Duplicate(other) => id(other),
                _ => None,
            },
        };
        core.record(self.actor, event)
    }

    /// Notes the request in the record that is about to be stored.
    pub(super) fn note(&self, person: &mut Person, created: bool, samples: usize) {
        let samples = samples as u32;
        let requests = &mut person.requests;
        requests.extend(self.tag.map(|tag| Request {
            tag,
            created,
            samples,
        }));
        requests.drain(..requests.len().saturating_sub(MOST_REQUESTS));
    }
}

/// Keeps the tags of a person's requests, and nothing else of them, past their erasure.
pub(super) fn bury(store: &mut Store, person: &Person) -> Result<(), EngineError> {
    if person.requests.is_empty() {
        return Ok(());
    }
    let mut buried: VecDeque<RequestTag> = store.note(Note::BuriedRequests)?;
    buried.extend(person.requests.iter().map(|request| request.tag));
    buried.drain(..buried.len().saturating_sub(MOST_BURIED));
    let mut change = Change::default();
    change.put_note(Note::BuriedRequests, &buried)?;
    Ok(store.commit(change)?)
}

/// Keyed, since a caller's request id may well hold a name.
fn tag(store: &Store, who: &Enrollee) -> Option<RequestTag> {
    let request = who.request.as_ref()?;
    let parts = [who.alias.as_str(), request.as_str()].map(str::as_bytes);
    let key = store.derive_key("enrolment requests");
    key.sign(&parts).first_chunk().copied()
}

impl Engine {
    /// Runs an enrolment, unless it has been carried out or its commit is sure to fail. Erasing
    /// the person ends it, and drops its frames.
    pub(super) async fn attempt<F>(
        &self,
        who: Enrollee,
        source: Source,
        enrol: impl FnOnce(Enrollee, Arc<Attempt>) -> F,
    ) -> Result<Enrolment, EngineError>
    where
        F: Future<Output = Result<Enrolment, EngineError>>,
    {
        let (asked, actor) = (who.clone(), self.actor());
        let begin = move |core: &Core| {
            // Nobody should sit for an enrolment that the site cannot take.
            let store = core.desk()?;
            let attempt = Arc::new(Attempt {
                actor,
                source,
                alias: asked.alias.clone(),
                tag: tag(&store, &asked),
                erased: CancellationToken::new(),
            });
            core.under_way.add(&attempt);
            let repeated = attempt.repeated(core, &store)?;
            if repeated.is_none() {
                asked.record(&core.roster.read(), actor)?;
            }
            Ok((attempt, repeated))
        };
        let (attempt, repeated) = self.blocking(begin).await?;
        if let Some(enrolment) = repeated {
            return Ok(enrolment);
        }
        let enrolment = tokio::select! {
            biased;
            () = attempt.erased.cancelled() => return Err(EngineError::ErasedSince),
            enrolment = enrol(who, attempt.clone()) => enrolment?,
        };
        if enrolment.person.is_none() {
            let reason = enrolment.reason.clone();
            self.blocking(move |core| attempt.record_refusal(core, &reason))
                .await?;
        }
        Ok(enrolment)
    }
}
