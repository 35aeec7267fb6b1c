//! Keys and values in sled. Every byte stored about a person passes through [`write`] and [`read`].

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sled::{Batch, Tree};

use super::change::{Change, Edit};
use super::{GalleryName, PersonId, SampleId, StoreError};

/// A page of sled's splits at 17 values, so chunks of this size keep it under the 256 KiB at which
/// it would move to a file of its own, and a commit has one file to sync. They also bound memory:
/// the cache holds on to some hundreds of pages, however large they are.
const CHUNK_BYTES: usize = 4 << 10;

// The kind comes first in a key, so that start-up reads no page that holds a crop.
const PERSON: u8 = b'p';
const CROP: u8 = b'c';
const TEMPLATES: u8 = b't';
const GALLERY: u8 = b'g';

/// Names one record of one person.
#[derive(Debug, Clone, Copy)]
pub(super) enum Key {
    Person(PersonId),
    Crop(PersonId, SampleId),
    Templates(PersonId, SampleId),
}

#[derive(Serialize, Deserialize)]
pub(super) struct CachedTemplates {
    pub(super) fingerprint: String,
    pub(super) templates: Vec<u8>,
}

impl Key {
    /// What the keys of all its chunks begin with.
    fn prefix(self) -> Vec<u8> {
        match self {
            Self::Person(person) => [&[PERSON][..], &person.0].concat(),
            Self::Crop(person, sample) => [&[CROP][..], &person.0, &sample.0].concat(),
            Self::Templates(person, sample) => [&[TEMPLATES][..], &person.0, &sample.0].concat(),
        }
    }
}

pub(super) fn read<T: DeserializeOwned>(tree: &Tree, key: Key) -> Result<Option<T>, StoreError> {
    let mut bytes = Vec::new();
    for chunk in tree.scan_prefix(key.prefix()).values() {
        bytes.extend_from_slice(&chunk?);
    }
    if bytes.is_empty() {
        return Ok(None);
    }
    postcard::from_bytes(&bytes)
        .map(Some)
        .map_err(|_| StoreError::Damaged(format!("{key:?} is unreadable")))
}

fn write(
    tree: &Tree,
    batch: &mut Batch,
    key: Key,
    value: &impl Serialize,
) -> Result<(), StoreError> {
    let bytes = postcard::to_stdvec(value).map_err(StoreError::Encode)?;
    let prefix = key.prefix();
    remove(tree, batch, &prefix)?;
    for (number, chunk) in (0u32..).zip(bytes.chunks(CHUNK_BYTES)) {
        batch.insert([&prefix[..], &number.to_be_bytes()].concat(), chunk);
    }
    Ok(())
}

fn remove(tree: &Tree, batch: &mut Batch, prefix: &[u8]) -> Result<(), StoreError> {
    for key in tree.scan_prefix(prefix).keys() {
        batch.remove(key?);
    }
    Ok(())
}

pub(super) fn batch(tree: &Tree, change: Change) -> Result<Batch, StoreError> {
    let gallery_key = |name: &GalleryName| [&[GALLERY], name.as_str().as_bytes()].concat();
    let mut batch = Batch::default();
    for edit in change.0 {
        match edit {
            Edit::PutPerson(person) => write(tree, &mut batch, Key::Person(person.id), &person)?,
            Edit::PutCrop(person, sample, crop) => {
                write(tree, &mut batch, Key::Crop(person, sample), &crop)?;
            }
            Edit::PutTemplates(person, sample, cached) => {
                write(tree, &mut batch, Key::Templates(person, sample), &cached)?;
            }
            Edit::DeletePerson(person) => {
                for kind in [PERSON, CROP, TEMPLATES] {
                    remove(tree, &mut batch, &[&[kind][..], &person.0].concat())?;
                }
            }
            Edit::PutGallery(name) => batch.insert(gallery_key(&name), &[]),
            Edit::DeleteGallery(name) => batch.remove(gallery_key(&name)),
        }
    }
    Ok(batch)
}

pub(super) fn people(tree: &Tree) -> Result<Vec<PersonId>, StoreError> {
    let mut people = Vec::new();
    for key in tree.scan_prefix([PERSON]).keys() {
        let id = key?[1..].first_chunk().copied();
        people.push(PersonId(id.ok_or_else(|| bad_key("person"))?));
    }
    people.dedup();
    Ok(people)
}

pub(super) fn galleries(tree: &Tree) -> Result<Vec<GalleryName>, StoreError> {
    tree.scan_prefix([GALLERY])
        .keys()
        .map(|key| {
            let key = key?;
            let name = str::from_utf8(&key[1..]).map_err(|_| bad_key("gallery"))?;
            name.parse().map_err(|_| bad_key("gallery"))
        })
        .collect()
}

fn bad_key(of: &str) -> StoreError {
    StoreError::Damaged(format!("a {of}'s key is unreadable"))
}
