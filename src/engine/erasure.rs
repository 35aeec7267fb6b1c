//! Erasing a person from the disk and from everywhere in memory.

use jiff::Timestamp;

use super::site::Desk;
use super::{Answer, Core, Engine, EngineError, retries};
use crate::store::{Actor, Alias, Event, PersonId, Store};

/// Proof of an erasure, with no personal data.
#[derive(Debug, Clone, Copy)]
pub struct Receipt {
    /// The opaque id that stood for the person.
    pub person: PersonId,
    /// When they were erased.
    pub time: Timestamp,
    /// The number of the event that records it.
    pub event: u64,
    /// How many samples went with them.
    pub samples: usize,
}

impl Engine {
    /// Erases a person from the store, the index and any classifier, trained or in training, and
    /// ends their enrolments under way.
    pub async fn erase_person(&self, alias: Alias) -> Result<Receipt, EngineError> {
        let actor = self.actor();
        self.blocking(move |core| {
            let mut store = core.desk()?;
            let id = core.roster.read().person(&alias)?.id;
            core.erase(&mut store, id, actor)
        })
        .await
    }

    /// An answer that a live call has kept for a while, less anyone who was erased meanwhile.
    pub(super) async fn without_erased(&self, mut answer: Answer) -> Result<Answer, EngineError> {
        self.blocking(|core| {
            let roster = core.roster.read();
            (answer.candidates).retain(|candidate| roster.person(&candidate.key).is_ok());
            Ok(answer)
        })
        .await
    }
}

impl Core {
    /// Erases someone who is in the roster from this daemon alone.
    pub(super) fn forget(&self, store: &mut Store, id: PersonId) -> Result<Timestamp, EngineError> {
        let person = self.roster.read().by_id(id).clone();
        // A full disk must not stand in the way of an erasure.
        if let Err(error) = retries::bury(store, &person) {
            tracing::warn!(%error, "retries of an erased person's enrolments will not be known");
        }
        let erased = store.erase(id)?;

        self.under_way.end(&person.alias);
        self.roster.write().remove(id);
        self.sightings.lock().remove(&id);
        self.trainer.forget();
        tracing::info!(?id, "erased a person");
        Ok(erased)
    }

    pub(super) fn erase(
        &self,
        store: &mut Desk,
        id: PersonId,
        actor: Actor,
    ) -> Result<Receipt, EngineError> {
        let samples = self.roster.read().by_id(id).samples.len();
        let time = store.erase(id)?;
        let event = self.record_numbered(actor, Event::Erased { person: id })?;
        Ok(Receipt {
            person: id,
            time,
            event,
            samples,
        })
    }
}
