//! How the store fails.

use std::io;
use std::path::PathBuf;

/// Why the store could not be opened, read or written. It never holds a name.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// Another process holds the data directory.
    #[error(
        "another depthgate is already running on {}; stop it, or choose another --data-dir",
        .0.display()
    )]
    InUse(PathBuf),
    /// A later version wrote the store.
    #[error(
        "the store has format {found}, but this depthgate reads formats up to {supported}; \
         run the newer depthgate that wrote it"
    )]
    NewerFormat {
        /// The store's format.
        found: u32,
        /// The newest that this version knows.
        supported: u32,
    },
    /// A record is missing or unreadable.
    #[error("the store is damaged ({0}); restore the data directory from a copy")]
    Damaged(String),
    /// An earlier write failed, so what is on the disk is not known.
    #[error("an earlier write to the store failed; free disk space or fix the disk, then restart")]
    ReadOnly,
    /// A file or folder could not be used.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// Which.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
    /// sled failed.
    #[error("the store failed: {0}")]
    Sled(sled::Error),
    /// A record could not be serialised.
    #[error("a record could not be encoded: {0}")]
    Encode(postcard::Error),
}

impl From<sled::Error> for StoreError {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Corruption { .. } => Self::Damaged(error.to_string()),
            other => Self::Sled(other),
        }
    }
}
