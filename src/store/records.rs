//! Keys and values in sled. Every byte stored about a person passes through [`write`] and [`read`].

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::tree::{Batch, Tree};
use super::{GalleryName, Note, Person, PersonId, SampleId, Secret, StoreError, TokenId};

/// A page of sled's splits at 17 values, so chunks of this size keep it under the 256 KiB at which
/// it would move to a file of its own, and a commit has one file to sync. They also bound memory:
/// the cache holds on to some hundreds of pages, however large they are.
const CHUNK_BYTES: usize = 4 << 10;

// The kind comes first in a key, so that start-up reads no page that holds a crop.
const FORMAT: u8 = b'#';
const PERSON: u8 = b'p';
const CROP: u8 = b'c';
const TEMPLATES: u8 = b't';
const GALLERY: u8 = b'g';
const TOKEN: u8 = b'k';
const NOTE: u8 = b'n';

/// The rows in the anchor's digest. A crop never changes, templates follow from it, and both are
/// sealed to a place that the person's record names, so an older one would be no different.
pub(super) const SIGNED_KINDS: [u8; 5] = [FORMAT, GALLERY, TOKEN, NOTE, PERSON];

/// The rows that are nobody's own.
pub(super) const SITE_KINDS: [u8; 4] = [FORMAT, GALLERY, TOKEN, NOTE];

/// Names one sealed record.
#[derive(Debug, Clone, Copy)]
pub(super) enum Key {
    Person(PersonId),
    Crop(PersonId, SampleId),
    Templates(PersonId, SampleId),
    Token(TokenId),
    Note(Note),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct CachedTemplates {
    pub(super) fingerprint: String,
    #[serde(with = "serde_bytes")]
    pub(super) templates: Vec<u8>,
}

impl Key {
    /// What the keys of all its chunks begin with, and the place that it is sealed to.
    pub(super) fn prefix(self) -> Vec<u8> {
        match self {
            Self::Person(person) => [&[PERSON][..], &person.0].concat(),
            Self::Crop(person, sample) => [&[CROP][..], &person.0, &sample.0].concat(),
            Self::Templates(person, sample) => [&[TEMPLATES][..], &person.0, &sample.0].concat(),
            Self::Note(note) => vec![NOTE, note as u8],
            Self::Token(token) => [&[TOKEN][..], &token].concat(),
        }
    }
}

/// What the keys of all a person's rows begin with.
pub(super) fn prefixes(person: PersonId) -> [Vec<u8>; 3] {
    [PERSON, CROP, TEMPLATES].map(|kind| [&[kind][..], &person.0].concat())
}

pub(super) fn gallery_key(name: &GalleryName) -> Vec<u8> {
    [&[GALLERY], name.as_str().as_bytes()].concat()
}

/// Reads a person's record, once it is unsealed.
pub fn parse_person(plain: &[u8]) -> Option<Person> {
    postcard::from_bytes(plain).ok()
}

/// A record's plain bytes.
pub(super) fn unseal(
    tree: &Tree,
    secret: &Secret,
    key: Key,
) -> Result<Option<Zeroizing<Vec<u8>>>, StoreError> {
    let (prefix, mut sealed) = (key.prefix(), Vec::new());
    tree.scan(&prefix, |_, chunk| sealed.extend_from_slice(chunk))?;
    if sealed.is_empty() {
        return Ok(None);
    }
    (secret.open(&prefix, &sealed).map(Some)).ok_or_else(|| unreadable(key))
}

pub(super) fn read<T: DeserializeOwned>(
    tree: &Tree,
    secret: &Secret,
    key: Key,
) -> Result<Option<T>, StoreError> {
    let decode = |plain: Zeroizing<Vec<u8>>| postcard::from_bytes(&plain).ok();
    let plain = unseal(tree, secret, key)?;
    (plain.map(|plain| decode(plain).ok_or_else(|| unreadable(key)))).transpose()
}

pub(super) fn person(tree: &Tree, secret: &Secret, id: PersonId) -> Result<Person, StoreError> {
    let plain = unseal(tree, secret, Key::Person(id))?;
    (plain.and_then(|plain| parse_person(&plain))).ok_or_else(|| unreadable(Key::Person(id)))
}

pub(super) fn encode(value: &impl Serialize) -> Result<Zeroizing<Vec<u8>>, StoreError> {
    (postcard::to_stdvec(value).map(Zeroizing::new)).map_err(StoreError::Encode)
}

pub(super) fn write(
    tree: &Tree,
    batch: &mut Batch,
    secret: &Secret,
    key: Key,
    plain: &[u8],
) -> Result<(), StoreError> {
    let prefix = key.prefix();
    remove(tree, batch, &prefix)?;
    for (number, chunk) in (0u32..).zip(secret.seal(&prefix, plain).chunks(CHUNK_BYTES)) {
        let key = [&prefix[..], &number.to_be_bytes()].concat();
        batch.insert(key, Some(chunk.to_vec()));
    }
    Ok(())
}

/// Removes the rows under `prefix`, those earlier in the batch included.
pub(super) fn remove(tree: &Tree, batch: &mut Batch, prefix: &[u8]) -> Result<(), StoreError> {
    let pending = batch.range_mut(prefix.to_vec()..);
    for (_, value) in pending.take_while(|(key, _)| key.starts_with(prefix)) {
        *value = None;
    }
    tree.scan(prefix, |key, _| drop(batch.insert(key.to_vec(), None)))
}

pub(super) fn people(tree: &Tree) -> Result<Vec<PersonId>, StoreError> {
    Ok(ids(tree, PERSON)?.into_iter().map(PersonId).collect())
}

pub(super) fn tokens(tree: &Tree) -> Result<Vec<TokenId>, StoreError> {
    ids(tree, TOKEN)
}

fn ids<const N: usize>(tree: &Tree, kind: u8) -> Result<Vec<[u8; N]>, StoreError> {
    let mut ids = Vec::new();
    tree.scan(&[kind], |key, _| ids.push(key[1..].first_chunk().copied()))?;
    ids.dedup();
    ids.into_iter().map(|id| id.ok_or_else(bad_key)).collect()
}

pub(super) fn galleries(tree: &Tree) -> Result<Vec<GalleryName>, StoreError> {
    let mut names = Vec::new();
    tree.scan(&[GALLERY], |key, _| {
        names.push(str::from_utf8(&key[1..]).ok().and_then(|n| n.parse().ok()));
    })?;
    names.into_iter().map(|n| n.ok_or_else(bad_key)).collect()
}

pub(super) fn unreadable(key: Key) -> StoreError {
    StoreError::Damaged(format!("{key:?} is missing or unreadable"))
}

fn bad_key() -> StoreError {
    StoreError::Damaged("a row's key is unreadable".to_owned())
}
