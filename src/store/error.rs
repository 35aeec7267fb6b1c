//! How the store fails.

use std::io;
use std::path::{Path, PathBuf};

use super::{KeyId, PersonId};

const HOW_TO_RESTORE: &str = "with the daemon stopped, run `depthgate restore BACKUP`, and leave \
                              the file `ledger` in place so that nobody who was barred comes back";

/// Why the store could not be opened, read or written. It never holds a name.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The audit trail failed.
    #[error(transparent)]
    Trail(#[from] super::events::TrailError),
    /// Another process holds the data directory.
    #[error(
        "another depthgate is already running on {}; stop it, or choose another --data-dir",
        .0.display()
    )]
    InUse(PathBuf),
    /// A later version wrote the store, or one of its files.
    #[error(
        "the {part} has format {found}, but this depthgate reads formats up to {supported}; \
         run the newer depthgate that wrote it. If none did, it is damaged: {HOW_TO_RESTORE}"
    )]
    NewerFormat {
        /// Which.
        part: &'static str,
        /// Its format.
        found: u32,
        /// The newest that this version knows.
        supported: u32,
    },
    /// A record is missing or unreadable.
    #[error("the store is damaged ({0}); {HOW_TO_RESTORE}")]
    Damaged(String),
    /// The database has lost changes that were acknowledged.
    #[error(
        "the store has rolled back from change {expected} to change {found}, so it is damaged or \
         an old copy; {HOW_TO_RESTORE}"
    )]
    RolledBack {
        /// How many commits sled has.
        found: u64,
        /// How many the anchor has.
        expected: u64,
    },
    /// There is a store, but no master key.
    #[error(
        "the store is encrypted under master key {wanted}, but {} is missing; restore that file \
         from your copy, or name it with --master-key",
        path.display()
    )]
    NoMasterKey {
        /// Where it was looked for.
        path: PathBuf,
        /// The store's key.
        wanted: KeyId,
    },
    /// The master key is another store's, or an old one.
    #[error(
        "the store is encrypted under master key {wanted}, but {} holds key {found}; restore that \
         file from your copy, or name the right one with --master-key",
        path.display()
    )]
    WrongMasterKey {
        /// The file.
        path: PathBuf,
        /// The key in it.
        found: KeyId,
        /// The store's key.
        wanted: KeyId,
    },
    /// A file holds no master key.
    #[error(
        "{} is not a master key, which is 64 hexadecimal digits in ASCII or 32 raw bytes; if it \
         is damaged, restore it from your copy",
        .0.display()
    )]
    BadKeyFile(PathBuf),
    /// A rotation would change nothing.
    #[error("{} holds the master key that is already in use", .0.display())]
    SameKey(PathBuf),
    /// An offline command was pointed at the wrong folder.
    #[error("there is no store in {}; name its folder with --data-dir", .0.display())]
    NoStore(PathBuf),
    /// The person has no key.
    #[error("{0} has been erased, or was never stored")]
    NotStored(PersonId),
    /// The disk is full, or nearly.
    #[error("the disk that holds {} is full; free some space and try again", .0.display())]
    Full(PathBuf),
    /// An earlier write failed, so what is on the disk is not known.
    #[error("an earlier write to the store failed; check the disk, then restart")]
    ReadOnly,
    /// A file or folder could not be used.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// Which.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
    /// A record could not be serialised.
    #[error("a record could not be encoded: {0}")]
    Encode(postcard::Error),
}

impl StoreError {
    pub(super) fn io(path: &Path, cause: io::Error) -> Self {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        let path = path.to_owned();
        match cause.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => Self::Full(path),
            _ => Self::Io { path, cause },
        }
    }
}
