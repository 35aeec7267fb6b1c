//! Every person's key, outside sled, in slots that are overwritten in place.
//!
//! The first slot holds the store's root key, and each other a person's or zeros. All are sealed
//! under the master key. A slot never straddles a sector, so writing one cannot tear another.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::files::{self, at};
use super::secret::SEAL_BYTES;
use super::{KeyId, PersonId, Secret, StoreError, master, migrations};

const SLOT_BYTES: usize = 128;
const MAGIC: &[u8; 8] = b"DGKEYS01";
/// A slot is a label of 16 bytes, the sealed key, zeros, and the label's checksum.
const LABEL_BYTES: usize = 16;
const CHECKSUM_AT: usize = SLOT_BYTES - 32;

type Slot = [u8; SLOT_BYTES];

/// What a key file holds.
#[derive(Debug)]
pub struct Keys {
    /// Signs the store and derives other keys. Unlike the master key, it never changes.
    root: Secret,
    people: HashMap<PersonId, (usize, Secret)>,
    free: Vec<usize>,
    /// Slots that hold neither zeros nor a key.
    spoilt: Vec<usize>,
    slots: usize,
}

fn wrap(wrapper: &Secret, label: &[u8], key: &Secret) -> Slot {
    let mut slot = [0; SLOT_BYTES];
    let used = [label, &wrapper.seal(label, key.expose())].concat();
    slot[..used.len()].copy_from_slice(&used);
    slot[CHECKSUM_AT..].copy_from_slice(&Sha256::digest(label));
    slot
}

fn unwrap(wrapper: &Secret, slot: &Slot) -> Option<Secret> {
    let (label, sealed) = slot.split_at(LABEL_BYTES);
    Secret::from_bytes(&wrapper.open(label, &sealed[..32 + SEAL_BYTES])?)
}

fn has_sound_label(slot: &Slot) -> bool {
    Sha256::digest(&slot[..LABEL_BYTES])[..] == slot[CHECKSUM_AT..]
}

fn label(slot: &Slot) -> PersonId {
    PersonId(std::array::from_fn(|i| slot[i]))
}

/// Which master key a key file is under. The checksum tells damage from a wrong key.
pub fn parse_key_id(bytes: &[u8]) -> Option<KeyId> {
    let first: &Slot = bytes.first_chunk()?;
    let id = first.strip_prefix(MAGIC)?.first_chunk()?;
    has_sound_label(first).then_some(KeyId(*id))
}

/// Reads a key file.
pub fn parse(bytes: &[u8], master: &Secret) -> Option<Keys> {
    let wrapper = master.derive("keys");
    let (slots, _torn) = bytes.as_chunks();
    let mut keys = Keys {
        root: unwrap(&wrapper, slots.first()?)?,
        people: HashMap::new(),
        free: Vec::new(),
        spoilt: Vec::new(),
        slots: slots.len(),
    };
    for (number, slot) in slots.iter().enumerate().skip(1) {
        if *slot == [0; SLOT_BYTES] {
            keys.free.push(number);
        } else if let Some(key) = unwrap(&wrapper, slot) {
            let twin = keys.people.insert(label(slot), (number, key));
            keys.spoilt.extend(twin.map(|(number, _)| number));
        } else {
            keys.spoilt.push(number);
        }
    }
    Some(keys)
}

/// Whose keys a key file holds, which needs no master key.
pub(super) fn owners(bytes: &[u8]) -> impl Iterator<Item = PersonId> {
    let slots = bytes.as_chunks().0.iter().skip(1);
    slots.filter(|slot| has_sound_label(slot)).map(label)
}

/// A whole key file.
pub(super) fn encode<'a>(
    master: &Secret,
    root: &Secret,
    people: impl IntoIterator<Item = (&'a PersonId, &'a Secret)>,
) -> Vec<u8> {
    let wrapper = master.derive("keys");
    let label = [*MAGIC, KeyId::of(master).0].concat();
    let mut bytes = wrap(&wrapper, &label, root).to_vec();
    for (id, key) in people {
        bytes.extend(wrap(&wrapper, &id.0, key));
    }
    bytes
}

/// The key file, open.
pub(super) struct Keyring {
    file: File,
    path: PathBuf,
    master: Secret,
    keys: Keys,
}

impl Keyring {
    pub(super) fn open(path: PathBuf, master_path: &Path) -> Result<Self, StoreError> {
        Self::new(files::open(&path)?, path, |id| {
            master::find(master_path, id)
        })
    }

    pub(super) fn open_to_read(path: PathBuf, master_path: &Path) -> Result<Self, StoreError> {
        let find = |id| Ok(master::locate(master_path, id)?.0);
        Self::new(files::open_to_read(&path)?, path, find)
    }

    fn new(
        (file, bytes): (File, Vec<u8>),
        path: PathBuf,
        find: impl FnOnce(KeyId) -> Result<Secret, StoreError>,
    ) -> Result<Self, StoreError> {
        migrations::check_file("key file", b"DGKEYS", &bytes)?;
        let damaged = || StoreError::Damaged("the key file's first slot is unreadable".to_owned());
        let master = find(parse_key_id(&bytes).ok_or_else(damaged)?)?;
        let keys = parse(&bytes, &master).ok_or_else(damaged)?;
        Ok(Self {
            file,
            path,
            master,
            keys,
        })
    }

    pub(super) fn master(&self) -> &Secret {
        &self.master
    }

    pub(super) fn root(&self) -> &Secret {
        &self.keys.root
    }

    pub(super) fn get(&self, person: PersonId) -> Option<&Secret> {
        self.keys.people.get(&person).map(|(_, key)| key)
    }

    /// The same keys as a file under another master key.
    pub(super) fn encode_under(&self, master: &Secret) -> Vec<u8> {
        let people = self.keys.people.iter().map(|(id, (_, key))| (id, key));
        encode(master, self.root(), people)
    }

    /// Stores new people's keys, and syncs them.
    pub(super) fn add(&mut self, new: HashMap<PersonId, Secret>) -> Result<(), StoreError> {
        if new.is_empty() {
            return Ok(());
        }
        let wrapper = self.master.derive("keys");
        let mut written = Vec::new();
        for (person, key) in new {
            let number = self.keys.free.pop().unwrap_or(self.keys.slots);
            self.write(number, &wrap(&wrapper, &person.0, &key))?;
            self.keys.slots = self.keys.slots.max(number + 1);
            written.push((person, (number, key)));
        }
        at(&self.path, |_| self.file.sync_data())?;
        self.keys.people.extend(written);
        Ok(())
    }

    /// Overwrites a person's key, in memory and on the disk.
    pub(super) fn destroy(&mut self, person: PersonId) -> Result<(), StoreError> {
        let slot = self.keys.people.remove(&person);
        self.keys.spoilt.extend(slot.map(|(number, _)| number));
        self.wipe_spoilt()
    }

    /// Destroys all but these people's keys.
    pub(super) fn retain(&mut self, keep: impl Fn(&PersonId) -> bool) -> Result<(), StoreError> {
        let others = self.keys.people.extract_if(|person, _| !keep(person));
        self.keys.spoilt.extend(others.map(|(_, slot)| slot.0));
        self.wipe_spoilt()
    }

    fn wipe_spoilt(&mut self) -> Result<(), StoreError> {
        for number in &self.keys.spoilt {
            self.write(*number, &[0; SLOT_BYTES])?;
        }
        at(&self.path, |_| self.file.sync_data())?;
        self.keys.free.append(&mut self.keys.spoilt);
        Ok(())
    }

    fn write(&self, number: usize, slot: &Slot) -> Result<(), StoreError> {
        let offset = (number * SLOT_BYTES) as u64;
        at(&self.path, |_| self.file.write_all_at(slot, offset))
    }
}
