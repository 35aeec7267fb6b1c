//! How the trail fails.

use std::io;
use std::path::{Path, PathBuf};

use super::Flaw;

/// Why the trail could not be opened, read or written. It never holds a name.
#[derive(Debug, thiserror::Error)]
pub enum TrailError {
    /// A file is not as it was written.
    #[error(
        "the audit trail is damaged or was tampered with: {}, byte {offset}: {flaw}. To begin a \
         new trail, stop the daemon, move the folder {} elsewhere, and keep it as evidence; \
         `depthgate restore` does that too",
        file.display(),
        file.parent().unwrap_or(file).display()
    )]
    Damaged {
        /// Which.
        file: PathBuf,
        /// Where the first bad record starts.
        offset: u64,
        /// What is wrong there.
        flaw: Flaw,
    },
    /// A file has the store's signature, but a format or a kind of event that is not known.
    #[error(
        "{} was written by a newer depthgate. Run that one or, to begin a new audit trail, move \
         the folder that holds the file elsewhere",
        .0.display()
    )]
    NewerFormat(PathBuf),
    /// A file or folder could not be used.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// Which.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
    /// An act's event is not on the disk, though the act itself may be.
    #[error(
        "the audit trail cannot be written ({0}). Any change that was asked for has been made; \
         free disk space or fix the disk"
    )]
    Unsynced(String),
    /// Too many events wait for the disk.
    #[error(
        "too many events are waiting for the audit trail's disk; free space on it, or try again"
    )]
    Backlog,
    /// A reader asked to resume after a number that has not been used.
    #[error(
        "there is no event {since} yet: the newest is {newest}. The number is from another \
         daemon, or this one's data directory was replaced by an older copy"
    )]
    Future {
        /// The number asked for.
        since: u64,
        /// The highest there is.
        newest: u64,
    },
    /// An event does not fit in a record.
    #[error("an event is too large for the audit trail")]
    TooLarge,
}

impl TrailError {
    pub(super) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io {
            path: path.to_owned(),
            cause,
        }
    }

    pub(super) fn damaged(file: &Path, offset: u64, flaw: Flaw) -> Self {
        let file = file.to_owned();
        match flaw {
            Flaw::Unreadable => Self::NewerFormat(file),
            _ => Self::Damaged { file, offset, flaw },
        }
    }
}
