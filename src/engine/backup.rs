//! Backing up while running. The store is held for one piece at a time, and never while a caller
//! is waited for, so a slow one delays nobody.

use parking_lot::MutexGuard;

use super::{Engine, EngineError};
use crate::store::{Backup, Event};

impl Engine {
    /// Begins a backup, whose bytes come from [`Self::backup_piece`].
    pub async fn begin_backup(&self) -> Result<Backup, EngineError> {
        let actor = self.actor();
        self.blocking(move |core| {
            let store = core.store.lock();
            // Recorded first: a caller who hangs up early still has part of it.
            core.record(actor, Event::BackedUp)?;
            Ok(Backup::begin(&store)?)
        })
        .await
    }

    /// The backup again, and its next bytes unless it is complete.
    pub async fn backup_piece(
        &self,
        mut backup: Backup,
    ) -> Result<(Backup, Option<Vec<u8>>), EngineError> {
        self.blocking(move |core| {
            if core.stopping.is_cancelled() {
                return Err(EngineError::Stopping);
            }
            let mut store = core.store.lock();
            let piece = backup.piece(&mut store)?;
            MutexGuard::unlock_fair(store);
            Ok((backup, piece))
        })
        .await
    }
}
