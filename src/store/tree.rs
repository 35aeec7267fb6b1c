//! sled, with its files private and really synced, and its panics turned into errors.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::StoreError;
use super::files::{self, at};

const CACHE_BYTES: u64 = 16 << 20;

/// sled moves a page of more than a quarter of this to a file of its own. It is part of the format.
const SEGMENT_BYTES: usize = 1 << 20;

/// A closed sled keeps its lock until its threads have let go of the file.
const LOCK_TRIES: u32 = 500;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

/// Rows to write, or with no value to remove.
pub(super) type Batch = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

pub(super) struct Tree {
    db: sled::Db,
    folder: PathBuf,
    met_full_disk: AtomicBool,
}

impl Tree {
    pub(super) fn open(folder: &Path) -> Result<Self, StoreError> {
        at(folder, files::make_folder)?;
        let config = || {
            sled::Config::new()
                .path(folder)
                .cache_capacity(CACHE_BYTES)
                .segment_size(SEGMENT_BYTES)
                .flush_every_ms(None)
        };
        let mut tries = 1..LOCK_TRIES;
        let db = guarded(folder, || {
            loop {
                match config().open() {
                    // sled gives this error no kind of its own.
                    Err(sled::Error::Io(error))
                        if error.to_string().starts_with("could not acquire lock")
                            && tries.next().is_some() =>
                    {
                        std::thread::sleep(LOCK_PAUSE);
                    }
                    other => return other,
                }
            }
        })?;
        at(folder, files::secure_folder)?;
        let folder = folder.to_owned();
        Ok(Self {
            db,
            folder,
            met_full_disk: AtomicBool::new(false),
        })
    }

    /// Whether it has to be opened again. Even a read can make sled write, and one write that
    /// fails makes all later ones fail.
    pub(super) fn met_full_disk(&self) -> bool {
        self.met_full_disk.load(Ordering::Relaxed)
    }

    fn run<T>(&self, job: impl FnOnce() -> sled::Result<T>) -> Result<T, StoreError> {
        let result = guarded(&self.folder, job);
        if matches!(result, Err(StoreError::Full(_))) {
            self.met_full_disk.store(true, Ordering::Relaxed);
        }
        result
    }

    pub(super) fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        let value = self.run(|| self.db.get(key))?;
        Ok(value.map(|value| value.to_vec()))
    }

    pub(super) fn is_empty(&self) -> Result<bool, StoreError> {
        Ok(self.run(|| self.db.first())?.is_none())
    }

    /// Visits the key and value of each row under `prefix`, in order.
    pub(super) fn scan(
        &self,
        prefix: &[u8],
        mut visit: impl FnMut(&[u8], &[u8]),
    ) -> Result<(), StoreError> {
        self.run(|| {
            let mut rows = self.db.scan_prefix(prefix);
            rows.try_for_each(|row| row.map(|(key, value)| visit(&key, &value)))
        })
    }

    /// Makes all of a batch or none of it, and syncs it.
    pub(super) fn write(&self, rows: Batch) -> Result<(), StoreError> {
        let mut batch = sled::Batch::default();
        for (key, value) in rows {
            match value {
                Some(value) => batch.insert(key, value),
                None => batch.remove(key),
            }
        }
        self.run(|| {
            self.db.apply_batch(batch)?;
            // This is only `sync_file_range`, which leaves out metadata and the drive's own cache.
            self.db.flush()
        })?;
        // sled never syncs these. Records are cut into chunks so that there are normally none.
        at(&self.folder.join("blobs"), files::secure_folder)?;
        at(&self.folder.join("db"), files::sync)
    }
}

thread_local! {
    static IN_SLED: Cell<bool> = const { Cell::new(false) };
}

/// sled asserts things about what it reads, so a damaged file can make it panic.
fn guarded<T>(folder: &Path, job: impl FnOnce() -> sled::Result<T>) -> Result<T, StoreError> {
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IN_SLED.get() {
                report(panic);
            }
        }));
    });
    let outer = IN_SLED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(job));
    IN_SLED.set(outer);
    match result {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(sled::Error::Io(cause))) if cause.kind() != io::ErrorKind::UnexpectedEof => {
            Err(StoreError::io(folder, cause))
        }
        Ok(Err(other)) => Err(StoreError::Damaged(format!("sled says: {other}"))),
        Err(_) => Err(StoreError::Damaged("sled cannot read its files".to_owned())),
    }
}
