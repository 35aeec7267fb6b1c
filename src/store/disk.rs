//! sled's files: locked, private and really synced.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::StoreError;

const CACHE_BYTES: u64 = 16 << 20;

/// sled moves a page of more than a quarter of this to a file of its own. It is part of the format.
const SEGMENT_BYTES: usize = 1 << 20;

pub(super) struct Disk {
    db: sled::Db,
    folder: PathBuf,
    failed: bool,
    _lock: File,
}

impl Disk {
    pub(super) fn open(data_dir: &Path) -> Result<Self, StoreError> {
        // The group may enter the data directory to reach the socket, but not the store.
        let folder = data_dir.join("store");
        at(data_dir, |path| {
            DirBuilder::new().recursive(true).mode(0o750).create(path)
        })?;
        let lock = lock(data_dir)?;
        at(&folder, |path| {
            DirBuilder::new().recursive(true).mode(0o700).create(path)?;
            fs::set_permissions(path, Permissions::from_mode(0o700))
        })?;
        let db = sled::Config::new()
            .path(&folder)
            .cache_capacity(CACHE_BYTES)
            .segment_size(SEGMENT_BYTES)
            .flush_every_ms(None)
            .open()?;
        at(&folder, secure_folder)?;
        at(data_dir, sync)?;
        Ok(Self {
            db,
            folder,
            failed: false,
            _lock: lock,
        })
    }

    pub(super) fn tree(&self) -> &sled::Tree {
        &self.db
    }

    pub(super) fn commit(&mut self, batch: sled::Batch) -> Result<(), StoreError> {
        // After a failed sync the kernel may drop the pages and report the next sync as a success.
        if self.failed {
            return Err(StoreError::ReadOnly);
        }
        self.failed = true;
        self.db.apply_batch(batch)?;
        // This is only `sync_file_range`, which leaves out metadata and the drive's own cache.
        self.db.flush()?;
        // sled never syncs these. Records are cut into chunks so that there are normally none.
        at(&self.folder.join("blobs"), secure_folder)?;
        at(&self.folder.join("db"), sync)?;
        self.failed = false;
        Ok(())
    }
}

fn lock(data_dir: &Path) -> Result<File, StoreError> {
    let path = data_dir.join("depthgate.lock");
    let file = at(&path, |path| {
        File::options()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(path)
    })?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(StoreError::InUse(data_dir.to_owned())),
        Err(TryLockError::Error(cause)) => Err(StoreError::Io { path, cause }),
    }
}

/// Makes all that is in a folder private, and syncs it.
fn secure_folder(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let file = match File::open(entry.path()) {
            // sled deletes old blobs from its own threads.
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            other => other?,
        };
        let mode = if entry.file_type()?.is_dir() {
            0o700
        } else {
            0o600
        };
        file.set_permissions(Permissions::from_mode(mode))?;
        file.sync_all()?;
    }
    sync(folder)
}

fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

fn at<T>(path: &Path, act: impl FnOnce(&Path) -> io::Result<T>) -> Result<T, StoreError> {
    act(path).map_err(|cause| StoreError::Io {
        path: path.to_owned(),
        cause,
    })
}
