//! The open trail, and the thread that writes it.

use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::{Condvar, Mutex, MutexGuard, RwLock};
use tokio::sync::watch;

use super::files::Files;
use super::format::Head;
use super::queue::{Entry, Queue};
use super::{Actor, Batch, Cursor, Event, TrailError, Verified};
use crate::store::Secret;

pub(in crate::store) const FOLDER: &str = "events";

/// After a write, traffic gathers for this long, so that it shares its syncs.
const GATHER: Duration = Duration::from_millis(50);

/// The pause after a failed write.
const RETRY: Duration = Duration::from_secs(1);

/// The longest that anyone waits for the disk.
const PATIENCE: Duration = Duration::from_secs(30);

/// The audit trail in a data directory. Whoever opens it must hold the store's lock.
pub struct Trail {
    shared: Arc<Shared>,
    writer: Option<JoinHandle<()>>,
    unclean: bool,
}

struct Shared {
    files: Files,
    /// What readers may see. No segment that it lists is deleted while it is held.
    head: RwLock<Head>,
    /// The newest synced number.
    synced: watch::Sender<u64>,
    state: Mutex<State>,
    wake_writer: Condvar,
    wrote: Condvar,
}

struct State {
    queue: Queue,
    /// Whether someone is waiting for the queue to be written.
    urgent: bool,
    closing: bool,
    /// How many writes have failed, and why the last did.
    failures: u64,
    failure: String,
}

impl Trail {
    /// Checks the whole trail and opens it, or begins one. `new_store` says that the store has no
    /// past, and so that a missing trail is no loss.
    pub fn open(
        data_dir: &Path,
        key: Secret,
        max_bytes: u64,
        new_store: bool,
    ) -> Result<Self, TrailError> {
        let files = Files::new(data_dir.join(FOLDER), key, max_bytes);
        let found = files.recover()?;
        let restarted = found.is_none() && !new_store;
        let head = match found {
            Some(head) => head,
            None => {
                let head = Head::after(if restarted { unused_number() } else { 0 });
                files.write_head(&head)?;
                head
            }
        };
        let unclean = !head.stopped;
        let shared = Arc::new(Shared {
            files,
            synced: watch::Sender::new(head.newest),
            state: Mutex::new(State {
                queue: Queue::after(head.newest),
                urgent: false,
                closing: false,
                failures: 0,
                failure: String::new(),
            }),
            head: RwLock::new(head),
            wake_writer: Condvar::new(),
            wrote: Condvar::new(),
        });
        let for_writer = shared.clone();
        let writer = std::thread::Builder::new()
            .name("events".to_owned())
            .spawn(move || for_writer.write_until_closed());
        let trail = Self {
            shared,
            writer: Some(writer.map_err(TrailError::io(data_dir))?),
            unclean,
        };
        if restarted {
            tracing::warn!("the store has no audit trail beside it, so a new one begins");
            trail.record(Actor::Daemon, Event::TrailRestarted)?;
        }
        Ok(trail)
    }

    /// Whether the trail, as it was found, had a start with no stop after it.
    pub fn found_unclean(&self) -> bool {
        self.unclean
    }

    /// Records an event and gives its number. An act is synced when this returns; traffic is only
    /// queued, with no wait.
    pub fn record(&self, actor: Actor, event: Event) -> Result<u64, TrailError> {
        let is_traffic = event.is_traffic();
        let mut state = self.shared.state.lock();
        let pushed = state.queue.push(actor, event);
        self.shared.wake_writer.notify_one();
        match pushed {
            Ok(seq) if is_traffic => Ok(seq),
            Ok(seq) => self.shared.wait_for(seq, &mut state).map(|()| seq),
            Err(error) if is_traffic => Err(error),
            Err(error) => Err(TrailError::Unsynced(error.to_string())),
        }
    }

    /// Records many acts, which are synced when this returns. They share their syncs, in groups
    /// small enough to leave traffic its room in the queue.
    pub fn record_all(&self, actor: Actor, events: Vec<Event>) -> Result<(), TrailError> {
        for group in events.chunks(super::queue::BACKLOG / 4) {
            let mut state = self.shared.state.lock();
            for event in group {
                (state.queue.push(actor, event.clone()))
                    .map_err(|error| TrailError::Unsynced(error.to_string()))?;
            }
            self.shared.wait_for(state.queue.newest, &mut state)?;
        }
        Ok(())
    }

    /// Records a failed or forbidden call, or counts it if they come too fast. It never waits.
    pub fn note(&self, actor: Actor, event: Event) {
        self.shared
            .state
            .lock()
            .queue
            .note(actor, event, Instant::now());
        self.shared.wake_writer.notify_one();
    }

    /// Waits until all that is queued now can be read.
    pub fn flush(&self) -> Result<(), TrailError> {
        let mut state = self.shared.state.lock();
        self.shared.wait_for(state.queue.newest, &mut state)
    }

    /// A reader of the events after `since`, or of all that are retained.
    pub fn cursor(&self, since: Option<u64>) -> Result<Cursor, TrailError> {
        let head = self.shared.head.read();
        match since {
            Some(since) if since > head.newest => Err(TrailError::Future {
                since,
                newest: head.newest,
            }),
            _ => Ok(Cursor::new(&head, since)),
        }
    }

    /// Reads and checks a reader's next events.
    pub fn read(&self, cursor: &mut Cursor) -> Result<Batch, TrailError> {
        cursor.next(&self.shared.files, &self.shared.head.read())
    }

    /// The newest number that can be read, as it changes.
    pub fn watch(&self) -> watch::Receiver<u64> {
        self.shared.synced.subscribe()
    }

    /// Checks every file against what was written. It does not hold the writer up.
    pub fn verify(&self) -> Result<Verified, TrailError> {
        let Shared { files, head, .. } = &*self.shared;
        let check = |head: &Head| files.verify_head(head).and_then(|()| files.verify(head));
        let snapshot = head.read().clone();
        // A segment may have been dropped meanwhile, so a flaw counts only with the head held.
        check(&snapshot).or_else(|_| check(&head.read()))
    }
}

impl Drop for Trail {
    fn drop(&mut self) {
        self.shared.state.lock().closing = true;
        self.shared.wake_writer.notify_one();
        self.writer.take().map(JoinHandle::join);
    }
}

/// A number above any that a lost trail can have used: the time in units of 10 µs, as no trail
/// averages 100,000 events a second. With 15 digits it is exact in JSON and in a spreadsheet.
fn unused_number() -> u64 {
    (Timestamp::now().as_microsecond() / 10)
        .max(10_i64.pow(14))
        .unsigned_abs()
}

impl Shared {
    fn wait_for(&self, seq: u64, state: &mut MutexGuard<State>) -> Result<(), TrailError> {
        let (deadline, failures) = (Instant::now() + PATIENCE, state.failures);
        while *self.synced.borrow() < seq {
            if state.failures > failures {
                return Err(TrailError::Unsynced(state.failure.clone()));
            }
            state.urgent = true;
            self.wake_writer.notify_one();
            if self.wrote.wait_until(state, deadline).timed_out() {
                return Err(TrailError::Unsynced("the disk does not answer".to_owned()));
            }
        }
        Ok(())
    }

    fn write_until_closed(&self) {
        let (mut batch, mut state) = (Vec::new(), self.state.lock());
        loop {
            state.queue.tick(Instant::now());
            let retrying = !batch.is_empty();
            if !retrying {
                batch = std::mem::take(&mut state.queue.entries);
            }
            if batch.is_empty() {
                match state.queue.due() {
                    _ if state.closing => return,
                    Some(due) => drop(self.wake_writer.wait_until(&mut state, due)),
                    None => self.wake_writer.wait(&mut state),
                }
                continue;
            }
            state.urgent = false;
            let written = MutexGuard::unlocked(&mut state, || self.write(&batch));
            self.wrote.notify_all();
            let pause = match written {
                Ok(()) => {
                    if retrying {
                        tracing::info!("the audit trail is being written again");
                    }
                    batch.clear();
                    GATHER
                }
                Err(error) => {
                    if !retrying {
                        tracing::error!(%error, "cannot write the audit trail");
                    }
                    (state.failures, state.failure) = (state.failures + 1, error.to_string());
                    if state.closing {
                        return;
                    }
                    RETRY
                }
            };
            self.wake_writer.wait_while_for(
                &mut state,
                |state| !state.urgent && !state.closing,
                pause,
            );
        }
    }

    fn write(&self, batch: &[Entry]) -> Result<(), TrailError> {
        let old = self.head.read().clone();
        let new = self.files.append(&old, batch)?;
        *self.head.write() = new.clone();
        let dropped = |head: &Head| head.lanes.each_ref().map(|lane| lane.dropped);
        if dropped(&old) != dropped(&new)
            && let Err(error) = self.files.sweep(&new)
        {
            tracing::warn!(%error, "cannot delete an old segment of the audit trail");
        }
        self.synced.send_replace(new.newest);
        Ok(())
    }
}
