//! What a site shares, and how each is sealed. Changing a type changes the site's format.

use std::collections::HashSet;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::SiteError;
use crate::store::change::Edit;
use crate::store::records::{self, CachedTemplates, Key};
use crate::store::{Change, GalleryName, Person, PersonId, SampleId, Secret, Store, StoreError};

/// The newest word on one person or gallery.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Entry {
    /// A person, and whether they are suspended, which their record does not store.
    Person(Box<Person>, bool),
    /// All that is left of an erased person. Nothing ever replaces it.
    Erased(PersonId),
    /// A gallery, and whether it still exists.
    Gallery(GalleryName, bool),
}

impl Entry {
    /// The entry for a person as they are.
    pub fn of(person: &Person) -> Self {
        Self::Person(Box::new(person.clone()), person.suspended)
    }

    /// Its row's opaque id.
    pub(super) fn id(&self, key: &Secret) -> Vec<u8> {
        match self {
            Self::Person(person, _) => person.id.0.to_vec(),
            Self::Erased(id) => id.0.to_vec(),
            Self::Gallery(name, _) => key
                .derive("site galleries")
                .sign(&[name.as_str().as_bytes()])[..16]
                .to_vec(),
        }
    }
}

/// A sample, with the templates of the daemon that sent it, which spare those of its profile the work.
#[derive(Serialize, Deserialize)]
pub struct SharedSample {
    pub(super) person: PersonId,
    pub(super) sample: SampleId,
    #[serde(with = "serde_bytes")]
    crop: Vec<u8>,
    templates: Option<CachedTemplates>,
}

/// Seals a row's value to the two columns that place it.
pub(super) fn seal(
    key: &Secret,
    place: [&[u8]; 2],
    value: &impl Serialize,
) -> Result<Vec<u8>, SiteError> {
    Ok(key.seal(&place.concat(), &records::encode(value)?))
}

pub(super) fn open<T: DeserializeOwned>(
    key: &Secret,
    place: [&[u8]; 2],
    sealed: &[u8],
) -> Result<T, SiteError> {
    let plain = key.open(&place.concat(), sealed);
    (plain.and_then(|plain| postcard::from_bytes(&plain).ok()))
        .ok_or(SiteError::Damaged("a row does not open under the site key"))
}

impl Store {
    /// A stored sample, to be sent to the site.
    pub fn shared_sample(
        &self,
        person: PersonId,
        sample: SampleId,
    ) -> Result<SharedSample, StoreError> {
        let place = Key::Templates(person, sample);
        Ok(SharedSample {
            person,
            sample,
            crop: self.crop(person, sample)?,
            templates: records::read(self.disk.tree()?, self.key_of(person)?, place)?,
        })
    }

    /// What of a change belongs to the whole site.
    pub fn shared_part(
        &self,
        change: &Change,
    ) -> Result<(Vec<Entry>, Vec<SharedSample>), StoreError> {
        let mut galleries: HashSet<_> = self.galleries()?.into_iter().collect();
        let (mut entries, mut samples) = (Vec::new(), Vec::new());
        for edit in &change.0 {
            match edit {
                Edit::PutPerson(person) => entries.push(Entry::of(person)),
                Edit::PutGallery(name) if galleries.insert(name.clone()) => {
                    entries.push(Entry::Gallery(name.clone(), true))
                }
                Edit::DeleteGallery(name) => entries.push(Entry::Gallery(name.clone(), false)),
                Edit::PutCrop(person, sample, crop) => samples.push(SharedSample {
                    person: *person,
                    sample: *sample,
                    crop: crop.clone(),
                    templates: change.0.iter().find_map(|edit| match edit {
                        Edit::PutTemplates(_, of, cached) if of == sample => Some(cached.clone()),
                        _ => None,
                    }),
                }),
                _ => {}
            }
        }
        Ok((entries, samples))
    }
}

impl Change {
    /// Stores a sample from the site, with its templates if a pipeline of this `fingerprint` made them.
    pub fn put_shared(&mut self, shared: SharedSample, fingerprint: &str) {
        let (person, sample) = (shared.person, shared.sample);
        self.put_crop(person, sample, shared.crop);
        let usable = shared
            .templates
            .filter(|cached| cached.fingerprint == fingerprint);
        self.0
            .extend(usable.map(|cached| Edit::PutTemplates(person, sample, cached)));
    }
}
