//! How a restore fails.

use std::io;
use std::path::PathBuf;

use crate::store::{KeyId, StoreError};

/// Why a backup was not restored.
#[derive(Debug, thiserror::Error)]
pub enum RestoreError {
    /// The file is something else.
    #[error("this is not a depthgate backup")]
    NotABackup,
    /// The file is of a format that this version does not know.
    #[error("this backup is damaged, or was made by a newer depthgate")]
    OtherVersion,
    /// The file ends early.
    #[error("the backup has been cut short; nothing was changed")]
    Cut,
    /// The file fails its authentication.
    #[error("the backup is damaged or has been altered; nothing was changed")]
    Altered,
    /// The file could not be read.
    #[error("cannot read the backup: {0}")]
    Unreadable(io::Error),
    /// The key that opens it was not found.
    #[error(
        "the backup was made under master key {wanted}, which is not in {}; name your copy of \
         that key with --backup-key FILE",
        tried.display()
    )]
    NeedsKey {
        /// The backup's key.
        wanted: KeyId,
        /// Where it was looked for.
        tried: PathBuf,
    },
    /// It is not known who has been barred since the backup.
    #[error(
        "the ledger {} {why}, so people who were erased or suspended since the backup, and \
         revoked tokens, could come back. Name the newest copy with --ledger FILE, or accept that \
         with --without-ledger; nothing was changed",
        path.display()
    )]
    NeedsLedger {
        /// The ledger.
        path: PathBuf,
        /// What is wrong with it.
        why: &'static str,
    },
    /// The present store has people that the backup lacks.
    #[error(
        "the backup lacks {0} of the people in the present store, and restoring it would destroy \
         their data. Accept that with --discard-newer, or restore into another --data-dir; \
         nothing was changed"
    )]
    WouldDiscard(usize),
    /// The data directory could not be used.
    #[error(transparent)]
    Store(#[from] StoreError),
}
