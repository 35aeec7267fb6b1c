//! One output's queue of rulings, and its account of them.

use std::fmt::Display;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::broadcast::{self, error};

use super::{Ruled, Ruling, Watch};
use crate::store::Event;

/// How an output is doing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct OutputStatus {
    /// Such as `osdp` or `webhook-1`.
    pub name: String,
    /// Whether its peer is within reach.
    pub up: bool,
    /// Why not, once that is known.
    pub fault: Option<String>,
    /// The rulings that its peer has taken.
    pub delivered: u64,
    /// Those that it never will.
    pub dropped: u64,
}

/// The rulings for one output. One that falls behind loses its oldest, and holds nobody up.
pub struct Outlet {
    pub(super) rulings: broadcast::Receiver<Arc<Ruling>>,
    pub(super) reporter: Reporter,
}

/// What an output asks and tells of its rulings. Nothing here waits for the disk.
#[derive(Clone)]
pub struct Reporter {
    pub(super) watch: Watch,
    pub(super) status: Arc<Mutex<OutputStatus>>,
}

impl Outlet {
    /// The next ruling, or `None` once the daemon stops.
    pub async fn next(&mut self) -> Option<Arc<Ruling>> {
        loop {
            let received = tokio::select! {
                received = self.rulings.recv() => received,
                () = self.reporter.watch.stopped() => return None,
            };
            match received {
                Ok(ruling) => return Some(ruling),
                Err(error::RecvError::Lagged(lost)) => self.status.lock().dropped += lost,
                Err(error::RecvError::Closed) => return None,
            }
        }
    }

    /// The next ruling, if one is waiting.
    pub fn try_next(&mut self) -> Option<Arc<Ruling>> {
        loop {
            match self.rulings.try_recv() {
                Err(error::TryRecvError::Lagged(lost)) => self.status.lock().dropped += lost,
                received => return received.ok(),
            }
        }
    }

    /// Whether the daemon is stopping.
    pub fn is_stopping(&self) -> bool {
        self.watch.engine.0.stopping.is_cancelled()
    }

    /// A handle for other tasks.
    pub fn reporter(&self) -> Reporter {
        self.reporter.clone()
    }
}

impl Deref for Outlet {
    type Target = Reporter;

    fn deref(&self) -> &Reporter {
        &self.reporter
    }
}

impl Reporter {
    /// Whether a ruling may still be sent. A grant may not once it has lapsed, or its person has
    /// been suspended or erased, or has lost their card or their place at this door.
    pub fn stands(&self, ruling: &Ruling) -> bool {
        let Ruled::Granted(pass) = &ruling.kind else {
            return true;
        };
        let core = &self.watch.engine.0;
        let allowed = (core.roster.try_read_until(pass.lapses)).is_some_and(|roster| {
            roster.find(pass.id).is_some_and(|person| {
                core.bar(person).is_none()
                    && person.card == pass.card
                    && !person.galleries.is_disjoint(&self.watch.config().galleries)
            })
        });
        allowed && Instant::now() < pass.lapses
    }

    /// Says that the peer is within reach.
    pub fn up(&self) {
        let mut status = self.status.lock();
        if !std::mem::replace(&mut status.up, true) {
            status.fault = None;
            tracing::info!(output = status.name, "an output is up");
            self.watch.record(Event::OutputUp {
                output: status.name.clone(),
            });
        }
    }

    /// Says that it is not. `why` is logged, so it must hold no secret and no name.
    pub fn down(&self, why: impl Display) {
        let mut status = self.status.lock();
        status.up = false;
        if status.fault.replace(why.to_string()).is_none() {
            tracing::warn!(output = status.name, %why, "an output is down");
            self.watch.record(Event::OutputDown {
                output: status.name.clone(),
            });
        }
    }

    /// Counts a ruling that the peer has taken.
    pub fn delivered(&self) {
        self.status.lock().delivered += 1;
    }

    /// Counts one that it never will. A grant gets an event with the code `reason`.
    pub fn dropped(&self, ruling: &Ruling, reason: &'static str) {
        let mut status = self.status.lock();
        status.dropped += 1;
        if let Ruled::Granted(pass) = &ruling.kind {
            self.watch.record(Event::Undelivered {
                output: status.name.clone(),
                person: pass.id,
                reason: reason.to_owned(),
            });
        }
    }
}
