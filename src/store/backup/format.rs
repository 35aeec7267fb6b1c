//! A backup file: a header, then items, each sealed to its position, of which the last says so.

use std::io::{self, Read};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::RestoreError;
use crate::store::ledger::Entry;
use crate::store::{KeyId, PersonId, Secret, StoreError};

const MAGIC: &[u8; 6] = b"DGBACK";
const VERSION: &[u8; 2] = b"01";
const HEADER_BYTES: usize = 48;

/// Rows or ledger entries in one item. A row is little over 4 KiB.
pub(super) const ITEM_LEN: usize = 128;
const MAX_ITEM_BYTES: usize = 1 << 20;

/// A key and its value.
#[derive(Serialize, Deserialize)]
pub(super) struct Row(
    #[serde(with = "serde_bytes")] pub(super) Vec<u8>,
    #[serde(with = "serde_bytes")] pub(super) Vec<u8>,
);

#[derive(Serialize, Deserialize)]
pub(super) enum Item {
    /// The first, with the store's root key.
    Begin(#[serde(with = "key")] Secret),
    /// A person's key. Their rows follow, and replace any earlier in the file.
    Person(PersonId, #[serde(with = "key")] Secret),
    /// Rows of sled as they are stored, so an older format is migrated like any store.
    Rows(Vec<Row>),
    Ledger(Vec<Entry>),
    /// The last, with the moment whose state the file holds.
    End(Timestamp),
}

mod key {
    use serde::{Deserialize, Deserializer, Serializer, de};

    use crate::store::Secret;

    pub(super) fn serialize<S: Serializer>(key: &Secret, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(key.expose())
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Secret, D::Error> {
        Secret::from_bytes(<&[u8]>::deserialize(from)?).ok_or_else(|| de::Error::custom("a key"))
    }
}

/// The start of a backup: what it is, the master key that it needs, and a random salt.
pub(super) struct Header([u8; HEADER_BYTES]);

impl Header {
    pub(super) fn read(file: &mut impl Read) -> Result<Self, RestoreError> {
        let mut header = [0; HEADER_BYTES];
        match fill(file, &mut header) {
            Err(RestoreError::Cut) => Err(RestoreError::NotABackup),
            Err(other) => Err(other),
            Ok(()) => match header.strip_prefix(MAGIC) {
                Some(rest) if rest.starts_with(VERSION) => Ok(Self(header)),
                Some(_) => Err(RestoreError::OtherVersion),
                None => Err(RestoreError::NotABackup),
            },
        }
    }

    pub(super) fn key_id(&self) -> KeyId {
        KeyId(std::array::from_fn(|i| self.0[8 + i]))
    }

    fn key(&self, master: &Secret) -> Secret {
        master.derive(&format!("backup {}", hex::encode(self.0)))
    }
}

pub(super) struct Writer {
    key: Secret,
    items: u64,
    /// What has been written and not yet taken.
    pub(super) bytes: Vec<u8>,
}

impl Writer {
    pub(super) fn new(master: &Secret) -> Self {
        let salt: [u8; 32] = rand::random();
        let bytes = [&MAGIC[..], VERSION, &KeyId::of(master).0, &salt].concat();
        Self {
            key: Header(std::array::from_fn(|i| bytes[i])).key(master),
            items: 0,
            bytes,
        }
    }

    pub(super) fn put(&mut self, item: &Item) -> Result<(), StoreError> {
        // With room for a key from the start, growing leaves no copy of one behind.
        let plain = postcard::to_extend(item, Vec::with_capacity(64));
        let plain = Zeroizing::new(plain.map_err(StoreError::Encode)?);
        let sealed = self.key.seal(&self.items.to_be_bytes(), &plain);
        self.items += 1;
        self.bytes.extend((sealed.len() as u32).to_be_bytes());
        self.bytes.extend(sealed);
        Ok(())
    }
}

pub(super) struct Reader<R> {
    file: R,
    key: Secret,
    items: u64,
}

impl<R: Read> Reader<R> {
    /// Reads on from just after the header.
    pub(super) fn new(file: R, header: &Header, master: &Secret) -> Self {
        Self {
            file,
            key: header.key(master),
            items: 0,
        }
    }

    pub(super) fn item(&mut self) -> Result<Item, RestoreError> {
        let mut length = [0; 4];
        fill(&mut self.file, &mut length)?;
        let length = u32::from_be_bytes(length) as usize;
        if length > MAX_ITEM_BYTES {
            return Err(RestoreError::Altered);
        }
        let mut sealed = vec![0; length];
        fill(&mut self.file, &mut sealed)?;
        let plain = self.key.open(&self.items.to_be_bytes(), &sealed);
        self.items += 1;
        let item = plain.and_then(|plain| postcard::from_bytes(&plain).ok());
        item.ok_or(RestoreError::Altered)
    }
}

fn fill(file: &mut impl Read, buffer: &mut [u8]) -> Result<(), RestoreError> {
    file.read_exact(buffer).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => RestoreError::Cut,
        _ => RestoreError::Unreadable(error),
    })
}

/// Reads a whole backup, and returns the moment whose state it holds.
pub fn parse(mut bytes: &[u8], master: &Secret) -> Result<Timestamp, RestoreError> {
    let header = Header::read(&mut bytes)?;
    let mut reader = Reader::new(bytes, &header, master);
    loop {
        if let Item::End(time) = reader.item()? {
            return Ok(time);
        }
    }
}

/// Whether these bytes, as if unsealed, are an item. Random input never gets this far in [`parse`].
pub fn parse_item(plain: &[u8]) -> bool {
    postcard::from_bytes::<Item>(plain).is_ok()
}
