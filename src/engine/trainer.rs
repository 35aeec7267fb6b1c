//! Retrains the classifier in the background whenever the people change.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::roster::Roster;
use super::{EngineError, work};

/// Training waits for this long without a change, so that an import trains once.
const QUIET: Duration = Duration::from_millis(250);

pub(super) struct Trainer {
    wake: SyncSender<()>,
    abandon: Arc<AtomicBool>,
    /// Held for as long as the thread has a copy of anybody's descriptors.
    copying: Arc<Mutex<()>>,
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
        let abandon = Arc::new(AtomicBool::new(false));
        let copying = Arc::new(Mutex::new(()));
        let trainer = Self {
            copying: copying.clone(),
            wake,
            abandon: abandon.clone(),
        };
        thread::Builder::new()
            .name("trainer".to_owned())
            .spawn(move || {
                while woken.recv().is_ok() && settle(&woken, &abandon) {
                    if let Err(error) = work::guarded(|| {
                        let _copying = copying.lock();
                        train(&roster, &pool, &abandon);
                        Ok(())
                    }) {
                        tracing::error!(%error, "training failed");
                    }
                }
            })
            .map_err(|error| EngineError::Thread(error.to_string()))?;
        trainer.people_changed();
        Ok(trainer)
    }

    /// Abandons any training under way, whose result would be out of date, and asks for another.
    pub(super) fn people_changed(&self) {
        self.abandon.store(true, Ordering::SeqCst);
        // A full channel already holds the same request.
        self.wake.try_send(()).ok();
    }

    /// As [`Self::people_changed`], and waits until the copy that was being trained on is gone.
    /// The caller must not hold the roster.
    pub(super) fn forget(&self) {
        self.people_changed();
        drop(self.copying.lock());
    }
}

impl Drop for Trainer {
    fn drop(&mut self) {
        self.abandon.store(true, Ordering::SeqCst);
    }
}

/// Waits until changes stop coming. False if the engine has closed.
fn settle(woken: &Receiver<()>, abandon: &AtomicBool) -> bool {
    loop {
        abandon.store(false, Ordering::SeqCst);
        if let Err(ended) = woken.recv_timeout(QUIET) {
            return ended == RecvTimeoutError::Timeout;
        }
    }
}

fn train(roster: &RwLock<Roster>, pool: &ThreadPool, abandon: &AtomicBool) {
    let training = roster.read().index.training();
    if let Some(trained) = training.and_then(|training| pool.install(|| training.run(abandon))) {
        roster.write().index.install(trained);
        tracing::debug!("retrained the classifier");
    }
}
