//! Recording events, and reading them back.

mod decision;
mod reader;
mod site;
mod view;

pub(super) use decision::{Grounds, Trace, decided};
pub use reader::{EventPage, EventQuery, EventReader};
pub use site::SiteEventReader;
pub use view::{Audience, EventView, Mention, ScoresView};

use super::{Core, Engine, EngineError};
use crate::store::events::Verified;
use crate::store::{Actor, Event};

impl Engine {
    /// A handle whose calls are attributed to `actor`.
    pub fn acting_as(&self, actor: Actor) -> Self {
        Self(self.0.clone(), actor)
    }

    /// Who this handle's calls are attributed to.
    pub fn actor(&self) -> Actor {
        self.1
    }

    /// Records an event. An administrative act is synced when this returns.
    pub async fn record(&self, event: Event) -> Result<(), EngineError> {
        let actor = self.actor();
        self.blocking(move |core| core.record(actor, event)).await
    }

    /// Records a failed or forbidden call, at a bounded rate. It never waits.
    pub fn note(&self, event: Event) {
        self.0.meters.happened(&event);
        self.0.trail.note(self.actor(), event);
    }

    /// Checks the whole audit trail on the disk.
    pub async fn verify_events(&self) -> Result<Verified, EngineError> {
        self.blocking(|core| {
            core.trail.flush()?;
            Ok(core.trail.verify()?)
        })
        .await
    }
}

impl Core {
    /// As [`Engine::record`], for a blocking job. Call it after the commit and the roster's change,
    /// holding the store, so that events keep the order of their acts, but not the roster.
    pub(super) fn record(&self, actor: Actor, event: Event) -> Result<(), EngineError> {
        self.record_numbered(actor, event).map(drop)
    }

    pub(super) fn record_numbered(&self, actor: Actor, event: Event) -> Result<u64, EngineError> {
        self.meters.happened(&event);
        Ok(self.trail.record(actor, event)?)
    }
}
