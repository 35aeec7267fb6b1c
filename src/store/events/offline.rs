//! The trail, for commands that work on a stopped store and hold its lock.

use std::fs;
use std::path::Path;

use jiff::Timestamp;

use super::trail::FOLDER;
use super::{Actor, Event, Trail, TrailError};
use crate::store::{Secret, Store};

fn key(root: &Secret) -> Secret {
    root.derive("audit trail")
}

impl Store {
    /// The key of this store's audit trail.
    pub fn trail_key(&self) -> Secret {
        key(self.keyring.root())
    }
}

/// A trail whose events are the doing of whoever runs this process.
pub(in crate::store) struct OfflineTrail(Trail);

impl OfflineTrail {
    /// It drops nothing, as only the daemon knows the configured size.
    pub(in crate::store) fn open(data_dir: &Path, root: &Secret) -> Result<Self, TrailError> {
        Trail::open(data_dir, key(root), u64::MAX, false).map(Self)
    }

    /// As [`Self::open`], but a trail that is damaged, newer or another store's is moved out of the way.
    pub(in crate::store) fn open_or_set_aside(
        data_dir: &Path,
        root: &Secret,
    ) -> Result<Self, TrailError> {
        match Self::open(data_dir, root) {
            Err(TrailError::Damaged { .. } | TrailError::NewerFormat(_)) => {
                let folder = data_dir.join(FOLDER);
                let aside =
                    folder.with_extension(format!("damaged-{}", Timestamp::now().as_millisecond()));
                fs::rename(&folder, aside).map_err(TrailError::io(&folder))?;
                Self::open(data_dir, root)
            }
            other => other,
        }
    }

    pub(in crate::store) fn record(&self, event: Event) -> Result<(), TrailError> {
        self.0
            .record(Actor::Local(rustix::process::getuid().as_raw()), event)
            .map(drop)
    }
}
