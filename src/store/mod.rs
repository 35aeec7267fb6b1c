//! People, their samples and galleries, on disk. Nothing here knows how faces match: crops and
//! templates are opaque bytes. `docs/store.md` describes the format.

mod anchor;
mod backup;
mod change;
mod commit;
mod disk;
mod error;
pub mod events;
mod files;
mod inspect;
mod keyring;
mod ledger;
mod master;
#[path = "../../migrations/store/mod.rs"]
mod migrations;
mod model;
mod names;
mod notes;
mod records;
mod rotate;
mod secret;
pub mod site;
mod staging;
#[cfg(test)]
mod tests;
mod tokens;
mod tree;

use std::collections::{HashMap, HashSet};
use std::path::Path;

pub use backup::{Backup, RestoreError, RestoreOptions, Restored, restore};
pub use change::Change;
pub use error::StoreError;
pub use events::{Actor, Event};
pub use inspect::{Contents, Inspected, inspect, is_in_use};
pub use master::{KeyId, MASTER_KEY_NAME};
pub use model::{Consent, Person, PersonId, Request, RequestTag, SampleId, SampleInfo, TokenId};
pub use names::{
    Alias, CardNumber, ConsentText, DisplayName, GalleryName, NameError, Notice, RequestId,
};
pub use notes::Note;
pub use rotate::{Rotation, rotate_master_key};
pub use secret::Secret;
pub use site::{Link, SiteConfig, SiteError, make_site_key};
pub use tokens::{Rights, Role, Token};

use disk::Disk;
use keyring::Keyring;
use ledger::Ledger;
use records::{CachedTemplates, Key};

/// The reader of each of the store's formats, from bytes, for fuzzing.
pub mod parsers {
    pub use super::anchor::parse as anchor;
    pub use super::backup::format::{parse as backup, parse_item as backup_item};
    pub use super::keyring::{parse as key_file, parse_key_id as key_file_id};
    pub use super::ledger::parse as ledger;
    pub use super::master::parse as master_key;
    pub use super::records::parse_person as person;
}

/// The store in one data directory, which it holds locked against other daemons.
pub struct Store {
    disk: Disk,
    keyring: Keyring,
    ledger: Ledger,
    /// The last commit that touched each person since opening, for a backup to catch up by.
    changed: HashMap<PersonId, u64>,
    _lock: files::Lock,
}

impl Store {
    /// Whether a store has been made in `data_dir`.
    pub fn exists(data_dir: &Path) -> bool {
        data_dir.join(files::SLED).exists()
    }

    /// As [`Self::open_with`], with the master key in the data directory.
    pub fn open(data_dir: &Path) -> Result<Self, StoreError> {
        Self::open_with(data_dir, None)
    }

    /// Opens the store in `data_dir` and brings its format up to date. If there is none it is made,
    /// and so is a missing `master_key` file. A store that is damaged or has gone back is refused.
    pub fn open_with(data_dir: &Path, master_key: Option<&Path>) -> Result<Self, StoreError> {
        let lock = files::lock(data_dir)?;
        let master_path = master::path(data_dir, master_key);
        staging::settle(data_dir)?;
        if !staging::any_part(data_dir)? {
            staging::create(data_dir, &master_path)?;
        }
        let keyring = Keyring::open(data_dir.join(files::KEYS), &master_path)?;
        let ledger = Ledger::open(data_dir.join(files::LEDGER), keyring.root())?;
        let mut store = Self::assemble(data_dir, keyring, ledger, lock)?;
        store.reconcile()?;
        Ok(store)
    }

    /// Opens the sled in `folder`, and brings its format up to date.
    fn assemble(
        folder: &Path,
        keyring: Keyring,
        ledger: Ledger,
        lock: files::Lock,
    ) -> Result<Self, StoreError> {
        let mut disk = Disk::open(folder, keyring.root())?;
        if ledger.len() < disk.anchor().ledger {
            let why = "the ledger is older than the rest";
            return Err(StoreError::Damaged(why.to_owned()));
        }
        migrations::run(&mut disk, migrations::STEPS)?;
        Ok(Self {
            disk,
            keyring,
            ledger,
            changed: HashMap::new(),
            _lock: lock,
        })
    }

    /// Finishes the erasures that a kill or a restore left, and drops the keys of enrolments that
    /// never committed. No key is destroyed until everyone else's has been found.
    fn reconcile(&mut self) -> Result<(), StoreError> {
        let (erased, kept): (Vec<_>, Vec<_>) = records::people(self.disk.tree()?)?
            .into_iter()
            .partition(|id| self.ledger.barred().erased.contains(id));
        if let Some(id) = kept.iter().find(|id| self.keyring.get(**id).is_none()) {
            return Err(StoreError::Damaged(format!("the key of {id} is lost")));
        }
        let kept: HashSet<_> = kept.into_iter().collect();
        self.keyring.retain(|id| kept.contains(id))?;
        if !erased.is_empty() || self.ledger.len() > self.disk.anchor().ledger {
            self.remove_rows(&erased)?;
        }
        Ok(())
    }

    /// Everyone, in no useful order.
    pub fn people(&self) -> Result<Vec<Person>, StoreError> {
        let read = |id| {
            let mut person = records::person(self.disk.tree()?, self.key_of(id)?, id)?;
            person.suspended = self.ledger.barred().suspended.contains(&id);
            Ok(person)
        };
        self.ids()?.into_iter().map(read).collect()
    }

    /// Every gallery, empty ones included.
    pub fn galleries(&self) -> Result<Vec<GalleryName>, StoreError> {
        records::galleries(self.disk.tree()?)
    }

    /// The record of every token that has not been revoked.
    pub fn tokens(&self) -> Result<Vec<(TokenId, Vec<u8>)>, StoreError> {
        let (tree, secret) = (self.disk.tree()?, self.derive_key("token records"));
        let mut ids = records::tokens(tree)?;
        ids.retain(|id| !self.ledger.barred().revoked.contains(id));
        let read = |id| Ok((id, self.require(&secret, Key::Token(id))?));
        ids.into_iter().map(read).collect()
    }

    /// The crop of a sample that the person's record lists.
    pub fn crop(&self, person: PersonId, sample: SampleId) -> Result<Vec<u8>, StoreError> {
        self.require(self.key_of(person)?, Key::Crop(person, sample))
    }

    /// A sample's cached templates, unless they were derived under another `fingerprint`.
    pub fn templates(
        &self,
        person: PersonId,
        sample: SampleId,
        fingerprint: &str,
    ) -> Result<Option<Vec<u8>>, StoreError> {
        let (tree, secret) = (self.disk.tree()?, self.key_of(person)?);
        let cached: Option<CachedTemplates> =
            records::read(tree, secret, Key::Templates(person, sample))?;
        Ok(cached
            .filter(|cached| cached.fingerprint == fingerprint)
            .map(|cached| cached.templates))
    }

    /// Frees the pages that sled holds. After a read of everything they are several times the
    /// size of its cache, as each of its 256 shards evicts only once in 64 accesses.
    pub fn empty_cache(&mut self) {
        self.disk.checkpoint();
    }

    /// A key for one `purpose`. It is the same after a rotation of the master key, or a restore.
    pub fn derive_key(&self, purpose: &str) -> Secret {
        purpose_key(self.keyring.root(), purpose)
    }

    fn ids(&self) -> Result<Vec<PersonId>, StoreError> {
        let mut ids = records::people(self.disk.tree()?)?;
        ids.retain(|id| !self.ledger.barred().erased.contains(id));
        Ok(ids)
    }

    fn key_of(&self, person: PersonId) -> Result<&Secret, StoreError> {
        (self.keyring.get(person)).ok_or(StoreError::NotStored(person))
    }

    fn require(&self, secret: &Secret, key: Key) -> Result<Vec<u8>, StoreError> {
        let plain = records::unseal(self.disk.tree()?, secret, key)?;
        let mut plain = plain.ok_or_else(|| records::unreadable(key))?;
        Ok(std::mem::take(&mut plain))
    }
}

fn purpose_key(root: &Secret, purpose: &str) -> Secret {
    root.derive("purposes").derive(purpose)
}
