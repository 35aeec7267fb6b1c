//! Puts a whole set of the store's files in place at once, be it a new store or a restored one.
//!
//! The set is built in a folder, and renaming that folder commits it. Whoever next locks the data
//! directory finishes a committed set, and destroys any other.

use std::path::{Path, PathBuf};

use super::anchor::Anchor;
use super::files::{self, ANCHOR, KEYS, LEDGER, SLED, at};
use super::{Secret, StoreError, keyring, ledger, master};

const BUILDING: &str = "store.building";
pub(super) const READY: &str = "store.ready";
const PARTS: [&str; 4] = [SLED, KEYS, LEDGER, ANCHOR];

/// Whether the data directory holds any part of a store.
pub(super) fn any_part(data_dir: &Path) -> Result<bool, StoreError> {
    let mut parts = PARTS.iter();
    parts.try_fold(false, |any, part| {
        Ok(any || files::exists(&data_dir.join(part))?)
    })
}

/// Makes the folder to build in, with the anchor of an empty sled.
pub(super) fn begin(data_dir: &Path, root: &Secret) -> Result<PathBuf, StoreError> {
    let folder = data_dir.join(BUILDING);
    at(&folder, files::make_folder)?;
    files::create(&folder.join(ANCHOR), &Anchor::default().encode(root))?;
    Ok(folder)
}

/// Puts what has been built in place of the data directory's store.
pub(super) fn install(data_dir: &Path) -> Result<(), StoreError> {
    files::rename(&data_dir.join(BUILDING), &data_dir.join(READY))?;
    settle(data_dir)
}

/// Finishes a committed set, and destroys an unfinished one.
pub(super) fn settle(data_dir: &Path) -> Result<(), StoreError> {
    let (building, ready) = (data_dir.join(BUILDING), data_dir.join(READY));
    files::shred(&building.join(KEYS), || files::remove(&building))?;
    for part in PARTS {
        let (new, old) = (ready.join(part), data_dir.join(part));
        if !files::exists(&new)? {
            continue;
        }
        let replace = || files::remove(&old).and_then(|()| files::rename(&new, &old));
        match part {
            KEYS => files::shred(&old, replace)?,
            _ => replace()?,
        }
    }
    files::remove(&ready)
}

/// Makes an empty store, and the master key if that is missing.
pub(super) fn create(data_dir: &Path, master_path: &Path) -> Result<(), StoreError> {
    let (master, root) = (master::read_or_make(master_path)?, Secret::random());
    let folder = begin(data_dir, &root)?;
    files::create(&folder.join(KEYS), &keyring::encode(&master, &root, []))?;
    files::create(&folder.join(LEDGER), &ledger::encode(&root, &[]))?;
    install(data_dir)
}

/// Replaces the key file alone, and overwrites the old one.
pub(super) fn replace_keys(data_dir: &Path, keys: &[u8]) -> Result<(), StoreError> {
    let folder = data_dir.join(BUILDING);
    at(&folder, files::make_folder)?;
    files::create(&folder.join(KEYS), keys)?;
    install(data_dir)
}
