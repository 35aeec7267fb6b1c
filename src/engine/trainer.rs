//! Remakes a small gallery's forest or a large one's sketch, in the background, as the people change.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::roster::Roster;
use super::{EngineError, work};

/// Training waits for this long without a change, so that an import trains once.
const QUIET: Duration = Duration::from_millis(250);

pub(super) struct Trainer {
    wake: SyncSender<()>,
    abandon: Arc<Abandon>,
    /// Held for as long as the thread has a copy of anybody's descriptors.
    copying: Arc<Mutex<()>>,
}

/// Any change outdates a forest. A sketch catches up with changes, but must not keep the erased.
#[derive(Default)]
struct Abandon {
    forest: AtomicBool,
    sketch: AtomicBool,
}

impl Trainer {
    pub(super) fn start(roster: Arc<RwLock<Roster>>) -> Result<Self, EngineError> {
        // On the global pool, training would hold up every call's vision.
        let pool = ThreadPoolBuilder::new()
            .num_threads(rayon::current_num_threads().div_ceil(2))
            .thread_name(|number| format!("train-{number}"))
            .build()
            .map_err(|error| EngineError::Thread(error.to_string()))?;
        let (wake, woken) = mpsc::sync_channel(1);
        let abandon = Arc::new(Abandon::default());
        let copying = Arc::new(Mutex::new(()));
        let trainer = Self {
            copying: copying.clone(),
            wake,
            abandon: abandon.clone(),
        };
        work::thread("trainer", move || {
            let run = |job: fn(&RwLock<Roster>, &ThreadPool, &AtomicBool), stop| {
                if let Err(error) = work::guarded(|| {
                    let _copying = copying.lock();
                    job(&roster, &pool, stop);
                    Ok(())
                }) {
                    tracing::error!(%error, "training failed");
                }
            };
            while woken.recv().is_ok() {
                // The sketch waits for no quiet, or a long import would never get one.
                loop {
                    abandon.sketch.store(false, Ordering::SeqCst);
                    run(sketch, &abandon.sketch);
                    abandon.forest.store(false, Ordering::SeqCst);
                    match woken.recv_timeout(QUIET) {
                        Ok(()) => {}
                        Err(RecvTimeoutError::Timeout) => break,
                        Err(RecvTimeoutError::Disconnected) => return,
                    }
                }
                run(train, &abandon.forest);
            }
        })?;
        trainer.people_changed();
        Ok(trainer)
    }

    /// Abandons any training under way, whose result would be out of date, and asks for another.
    pub(super) fn people_changed(&self) {
        self.abandon.forest.store(true, Ordering::SeqCst);
        // A full channel already holds the same request.
        self.wake.try_send(()).ok();
    }

    /// As [`Self::people_changed`], and waits until the copy that was being trained on is gone.
    /// The caller must not hold the roster.
    pub(super) fn forget(&self) {
        self.abandon.sketch.store(true, Ordering::SeqCst);
        self.abandon.forest.store(true, Ordering::SeqCst);
        drop(self.copying.lock());
        self.people_changed();
    }
}

impl Drop for Trainer {
    fn drop(&mut self) {
        self.abandon.forest.store(true, Ordering::SeqCst);
        self.abandon.sketch.store(true, Ordering::SeqCst);
    }
}

fn sketch(roster: &RwLock<Roster>, pool: &ThreadPool, abandon: &AtomicBool) {
    let sketching = roster.read().index.sketching();
    if let Some(sketched) = sketching.and_then(|people| pool.install(|| people.run(abandon))) {
        roster.write().index.install_sketch(sketched);
        tracing::info!("the search has its shortlist");
    }
}

fn train(roster: &RwLock<Roster>, pool: &ThreadPool, abandon: &AtomicBool) {
    let training = roster.read().index.training();
    if let Some(trained) = training.and_then(|training| pool.install(|| training.run(abandon))) {
        roster.write().index.install(trained);
        tracing::debug!("retrained the classifier");
    }
}
