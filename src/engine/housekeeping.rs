//! What the engine writes unasked: sightings, expiries and the retention sweep.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::expiry::has_expired;
use super::retention::{Absences, Retention, Sweep};
use super::site::Desk;
use super::{Core, Engine, EngineError, memory, work};
use crate::store::{Actor, Change, Event, Note, Person, PersonId, Store};

/// A kill loses at most this long of sightings.
const NOTES_EVERY: Duration = Duration::from_secs(60);
const SWEEP_EVERY: Duration = Duration::from_secs(3600);

/// Matches that are not yet on disk. Locked last, and never for long.
pub(super) type Sightings = Mutex<HashMap<PersonId, Timestamp>>;

/// Keeps the housekeeping thread going until it is dropped.
pub(super) type Housekeeper = OnceLock<Sender<()>>;

impl Core {
    /// A record with what has happened to its person since it was written.
    pub(super) fn current(&self, stored: &Arc<Person>) -> Arc<Person> {
        let mut person = stored.clone();
        if !person.expired && has_expired(&person, self.calendar.now()) {
            Arc::make_mut(&mut person).expired = true;
        }
        if let Some(seen) = self.sightings.lock().get(&person.id) {
            Arc::make_mut(&mut person).last_seen = Some(*seen);
        }
        person
    }

    /// As [`Self::write_notes`], but with nothing to write it leaves the store and any site alone.
    fn write_any_notes(&self) -> Result<(), EngineError> {
        let expired = self
            .roster
            .read()
            .newly_expired(self.calendar.now())
            .count();
        match expired > 0 || !self.sightings.lock().is_empty() {
            true => self.write_notes(&mut self.desk()?),
            false => Ok(()),
        }
    }

    /// Writes, in one commit, the records of those who have expired or been seen.
    pub(super) fn write_notes(&self, store: &mut Desk) -> Result<(), EngineError> {
        let noted = |stored| Some(self.current(stored)).filter(|now| !Arc::ptr_eq(now, stored));
        let roster = self.roster.read();
        let mut ids: HashSet<_> = self.sightings.lock().keys().copied().collect();
        ids.extend(roster.newly_expired(self.calendar.now()));
        let stored = ids.into_iter().filter_map(|id| roster.find(id));
        let people: Vec<_> = stored.filter_map(noted).collect();
        drop(roster);
        if people.is_empty() {
            return Ok(());
        }
        let mut change = Change::default();
        for person in &people {
            change.put_person(person);
        }
        store.commit(change)?;
        let mut roster = self.roster.write();
        for person in people {
            roster.put(Arc::unwrap_or_clone(person));
        }
        (self.sightings.lock()).retain(|id, seen| roster.by_id(*id).last_seen != Some(*seen));
        Ok(())
    }
}

/// The retention sweep's memory between its steps.
pub(super) struct Sweeper {
    rule: Retention,
    absences: Absences<PersonId>,
    stepped: Option<Instant>,
    /// How many were last reported as held, so that an unchanged hold is told once.
    held: usize,
}

impl Sweeper {
    pub(super) fn load(store: &Store, rule: Retention) -> Result<Self, EngineError> {
        Ok(Self {
            rule,
            absences: store.note(Note::Absences)?,
            stepped: None,
            held: 0,
        })
    }

    pub(super) fn sweep(
        &mut self,
        core: &Core,
        store: &mut Desk,
        now: Timestamp,
        instant: Instant,
    ) -> Result<(), EngineError> {
        let ran = self.stepped.replace(instant).map(|before| instant - before);
        let roster = core.roster.read();
        let people = roster
            .people()
            .map(|person| (person.id, (person.updated, core.current(person).last_seen)));
        let sweep = self.absences.step(self.rule, now, ran, people);
        drop(roster);
        match sweep {
            Sweep::Erase(due) => {
                self.held = 0;
                for id in due {
                    core.erase(store, id, Actor::Daemon)?;
                    self.absences.forget(id);
                }
            }
            Sweep::Hold { due, most } if due != self.held => {
                tracing::warn!(
                    due,
                    most,
                    "too many people are past the retention period, so none was erased; check the clock, then raise retention_max_erasures"
                );
                core.record(Actor::Daemon, Event::RetentionHeld { people: due as u32 })?;
                self.held = due;
            }
            Sweep::Hold { .. } => {}
        }
        let mut change = Change::default();
        change.put_note(Note::Absences, &self.absences)?;
        store.commit(change)
    }

    fn is_due(&self) -> bool {
        self.stepped.is_none_or(|at| at.elapsed() >= SWEEP_EVERY)
    }
}

/// Runs the chores on a thread of their own, for as long as the engine is open.
pub(super) fn start(core: &Arc<Core>) -> Result<(), EngineError> {
    // If the clock has gone back, the next commit loses the later reading.
    if let Err(error) = core.write_any_notes() {
        tracing::warn!(%error, "cannot yet mark those who have expired");
    }
    let load = |rule| Sweeper::load(&core.store.lock(), rule);
    let mut sweeper = core.config.retention.map(load).transpose()?;
    let (alive, ended) = mpsc::channel();
    core.housekeeper.get_or_init(|| alive);
    let core = Arc::downgrade(core);
    let chores = move || {
        while ended.recv_timeout(NOTES_EVERY) == Err(RecvTimeoutError::Timeout)
            && let Some(core) = core.upgrade()
        {
            let done = work::guarded(|| {
                core.write_any_notes()?;
                let sweeper = sweeper.as_mut().filter(|sweeper| sweeper.is_due());
                sweeper.map_or(Ok(()), |sweeper| {
                    sweeper.sweep(&core, &mut core.desk()?, Timestamp::now(), Instant::now())
                })
            });
            if let Err(error) = done {
                tracing::error!(%error, "housekeeping failed, and will be tried again");
            }
            // Each heap would otherwise stay as large as its busiest moment made it.
            memory::trim();
        }
    };
    work::thread("housekeeping", chores)
}

impl Engine {
    /// Writes the sightings and expiries that are so far only in memory, as before a shutdown.
    pub async fn write_notes(&self) -> Result<(), EngineError> {
        self.blocking(|core| core.write_any_notes()).await
    }
}
