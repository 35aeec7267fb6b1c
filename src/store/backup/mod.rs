//! Backups. `docs/backup.md` describes them.

mod error;
pub(super) mod format;
mod merge;
mod restore;
mod take;

pub use error::RestoreError;
pub use restore::{RestoreOptions, Restored, restore};
pub use take::Backup;
