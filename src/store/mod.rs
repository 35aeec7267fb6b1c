//! People, their samples and galleries, on disk. Nothing here knows how faces match: crops and
//! templates are opaque bytes. `docs/store.md` describes the format.

mod change;
mod disk;
mod error;
pub mod events;
#[path = "../../migrations/store/mod.rs"]
mod migrations;
mod model;
mod names;
mod records;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use change::Change;
pub use error::StoreError;
pub use events::{Actor, Event};
pub use model::{Consent, Person, PersonId, SampleId, SampleInfo};
pub use names::{Alias, ConsentText, DisplayName, GalleryName, NameError};

use disk::Disk;
use records::{CachedTemplates, Key};

/// The store in one data directory, which it holds locked against other daemons.
pub struct Store {
    disk: Disk,
}

impl Store {
    /// Opens the store in `data_dir`, making either if missing, and brings its format up to date.
    pub fn open(data_dir: &Path) -> Result<Self, StoreError> {
        let mut disk = Disk::open(data_dir)?;
        migrations::run(&mut disk, migrations::STEPS)?;
        Ok(Self { disk })
    }

    /// Everyone, in no useful order.
    pub fn people(&self) -> Result<Vec<Person>, StoreError> {
        records::people(self.disk.tree())?
            .into_iter()
            .map(|id| self.require(Key::Person(id)))
            .collect()
    }

    /// Every gallery, empty ones included.
    pub fn galleries(&self) -> Result<Vec<GalleryName>, StoreError> {
        records::galleries(self.disk.tree())
    }

    /// The crop of a sample that the person's record lists.
    pub fn crop(&self, person: PersonId, sample: SampleId) -> Result<Vec<u8>, StoreError> {
        self.require(Key::Crop(person, sample))
    }

    /// A sample's cached templates, unless they were derived under another `fingerprint`.
    pub fn templates(
        &self,
        person: PersonId,
        sample: SampleId,
        fingerprint: &str,
    ) -> Result<Option<Vec<u8>>, StoreError> {
        let cached: Option<CachedTemplates> =
            records::read(self.disk.tree(), Key::Templates(person, sample))?;
        Ok(cached
            .filter(|cached| cached.fingerprint == fingerprint)
            .map(|cached| cached.templates))
    }

    /// Makes all of a change or none of it, and returns once it is synced to the disk.
    pub fn commit(&mut self, change: Change) -> Result<(), StoreError> {
        let batch = records::batch(self.disk.tree(), change)?;
        self.disk.commit(batch)
    }

    fn require<T: serde::de::DeserializeOwned>(&self, key: Key) -> Result<T, StoreError> {
        records::read(self.disk.tree(), key)?
            .ok_or_else(|| StoreError::Damaged(format!("{key:?} is missing")))
    }
}
