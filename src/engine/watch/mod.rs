//! Watching a door: whoever steps into its zone is granted or denied, and its outputs are told.

mod brake;
mod config;
mod outlet;
mod porter;
mod ruling;
#[cfg(test)]
mod tests;
mod vigil;
mod visit;

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::{broadcast, mpsc, watch};

pub use config::{DoorConfig, DoorMode};
pub use outlet::{Outlet, OutputStatus, Reporter};
pub use ruling::{Claim, DoorState, Pass, Ruled, Ruling};

use super::{Answer, Engine, EngineError, Reason, Source};
use crate::store::{Actor, Event, PersonId};

/// The rulings that wait for one output.
const QUEUE: usize = 256;
/// The claims that wait for the next frame.
const CLAIMS: usize = 8;

/// A claim, with when it came and who brought it.
struct Claimed {
    at: Instant,
    actor: Actor,
    who: Result<PersonId, Box<Answer>>,
}

/// What the vigil shares with the rest of the daemon.
pub(super) struct Door {
    config: DoorConfig,
    source: Source,
    state: watch::Sender<DoorState>,
    looked: watch::Sender<Instant>,
    rulings: broadcast::Sender<Arc<Ruling>>,
    claims: mpsc::Sender<Claimed>,
    outputs: Mutex<Vec<Arc<Mutex<OutputStatus>>>>,
}

/// A handle to the watched door. Clones share it.
#[derive(Clone)]
pub struct Watch {
    engine: Engine,
    door: Arc<Door>,
}

impl Engine {
    /// Watches the camera until the engine stops. It needs an async runtime.
    pub fn start_watching(&self, config: DoorConfig) -> Result<Watch, EngineError> {
        config.check()?;
        let (claims, claimed) = mpsc::channel(CLAIMS);
        let door = Arc::new(Door {
            config,
            source: self.camera().status().source.into(),
            state: watch::Sender::new(DoorState::Blind),
            looked: watch::Sender::new(Instant::now()),
            rulings: broadcast::Sender::new(QUEUE),
            claims,
            outputs: Mutex::default(),
        });
        (self.0.door.set(door.clone()))
            .map_err(|_| EngineError::NotAllowed("the door is watched already".to_owned()))?;
        for gallery in &door.config.galleries {
            if self.0.roster.read().members(gallery).is_err() {
                tracing::warn!("a gallery in door.galleries does not exist yet, so lets nobody in");
            }
        }
        let watch = Watch {
            engine: self.acting_as(Actor::Daemon),
            door,
        };
        tokio::spawn(vigil::keep(watch.clone(), claimed));
        Ok(watch)
    }

    /// The door, if it is watched.
    pub fn watch(&self) -> Option<Watch> {
        Some(Watch {
            engine: self.clone(),
            door: self.0.door.get()?.clone(),
        })
    }
}

impl Watch {
    /// Its settings.
    pub fn config(&self) -> &DoorConfig {
        &self.door.config
    }

    /// What it shows, as that changes.
    pub fn state(&self) -> watch::Receiver<DoorState> {
        self.door.state.subscribe()
    }

    /// When the newest frame that it has dealt with was captured, as that changes.
    pub fn looked(&self) -> watch::Receiver<Instant> {
        self.door.looked.subscribe()
    }

    /// Resolves once the daemon stops.
    pub async fn stopped(&self) {
        self.engine.stopped().await;
    }

    /// Says who the visitor claims to be. The ruling follows, even for a card that nobody holds.
    pub async fn claim(&self, claim: Claim) -> Result<(), EngineError> {
        if self.config().mode != DoorMode::CardAndFace {
            let why = "this door takes no claims; set door.mode to \"card-and-face\"";
            return Err(EngineError::NotAllowed(why.to_owned()));
        }
        let (at, actor, door) = (Instant::now(), self.engine.actor(), self.door.clone());
        let who = self.engine.blocking(move |core| {
            let roster = core.roster.read();
            let person = match &claim {
                Claim::Person(alias) => roster.person(alias).ok(),
                Claim::Card(card) => roster.card_holder(card),
            };
            let reason = match person {
                None => Reason::UnknownClaim,
                Some(person) if person.galleries.is_disjoint(&door.config.galleries) => {
                    Reason::NotAllowedHere
                }
                Some(person) => return Ok(Ok(person.id)),
            };
            let mut refusal = Answer::blind(reason, door.source);
            refusal.grounds.claimed = person.map(|person| person.id);
            Ok(Err(Box::new(refusal)))
        });
        let who = who.await?;
        let sent = self.door.claims.try_send(Claimed { at, actor, who });
        sent.map_err(|error| match error {
            mpsc::error::TrySendError::Full(_) => EngineError::TooManyClaims,
            mpsc::error::TrySendError::Closed(_) => EngineError::Stopping,
        })
    }

    /// A queue of the rulings from now on, for the output called `name`.
    pub fn outlet(&self, name: &str) -> Result<Outlet, EngineError> {
        if matches!(self.door.source, Source::Replay | Source::Simulated)
            && !self.config().test_camera
        {
            return Err(EngineError::NotAllowed(format!(
                "the {name} output refuses a replayed or simulated camera, which proves nobody's \
                 presence; on a test bench, set door.test_camera = true"
            )));
        }
        let status = Arc::new(Mutex::new(OutputStatus {
            name: name.to_owned(),
            ..OutputStatus::default()
        }));
        self.door.outputs.lock().push(status.clone());
        Ok(Outlet {
            rulings: self.door.rulings.subscribe(),
            reporter: Reporter {
                watch: self.clone(),
                status,
            },
        })
    }

    /// The rulings from now on, for whoever only follows them and opens nothing.
    pub fn rulings(&self) -> broadcast::Receiver<Arc<Ruling>> {
        self.door.rulings.subscribe()
    }

    /// How each output is doing.
    pub fn outputs(&self) -> Vec<OutputStatus> {
        let outputs = self.door.outputs.lock();
        outputs.iter().map(|status| status.lock().clone()).collect()
    }

    /// Queues an event that nothing depends on.
    fn record(&self, event: Event) {
        if let Err(error) = self.engine.0.record(Actor::Daemon, event) {
            tracing::warn!(%error, "the door's event is lost");
        }
    }
}
