//! Putting a stopped store under a new master key.

use std::path::{Path, PathBuf};

use super::events::{Event, OfflineTrail};
use super::files::{self, KEYS};
use super::keyring::Keyring;
use super::{KeyId, StoreError, master, staging};

/// What a rotation did.
#[derive(Debug)]
pub struct Rotation {
    /// The key that earlier backups need, and its file.
    pub old: (KeyId, PathBuf),
    /// The key that the store is now under, and its file.
    pub new: (KeyId, PathBuf),
}

/// Seals every key in the store under a new master key. That is the one in `new_file`, made if
/// missing; without a `new_file` it is a fresh one, which takes the old one's place.
///
/// A kill at any moment leaves a store that opens, under one key or the other.
pub fn rotate_master_key(
    data_dir: &Path,
    master_key: Option<&Path>,
    new_file: Option<&Path>,
) -> Result<Rotation, StoreError> {
    if !staging::any_part(data_dir)? {
        return Err(StoreError::NoStore(data_dir.to_owned()));
    }
    let _lock = files::lock(data_dir)?;
    staging::settle(data_dir)?;
    let path = master::path(data_dir, master_key);
    let keyring = Keyring::open(data_dir.join(KEYS), &path)?;
    let old = KeyId::of(keyring.master());
    let trail = OfflineTrail::open(data_dir, keyring.root())?;

    let next = new_file.map_or_else(|| master::next(&path), Path::to_owned);
    let key = master::read_or_make(&next)?;
    let new = KeyId::of(&key);
    if new == old {
        return Err(StoreError::SameKey(next));
    }
    master::keep_private(&next)?;
    if new_file.is_some() {
        staging::replace_keys(data_dir, &keyring.encode_under(&key))?;
        trail.record(Event::KeyRotated)?;
        let (old, new) = ((old, path), (new, next));
        return Ok(Rotation { old, new });
    }
    let retired = master::retired(&path, old);
    if !files::exists(&retired)? {
        master::write(&retired, keyring.master())?;
    }
    staging::replace_keys(data_dir, &keyring.encode_under(&key))?;
    files::rename(&next, &path)?;
    trail.record(Event::KeyRotated)?;
    let (old, new) = ((old, retired), (new, path));
    Ok(Rotation { old, new })
}
