//! Who is barred: erasures, suspensions and revoked tokens, in a signed file outside sled.
//!
//! Each entry's signature covers the one before. The header holds the number of entries and signs
//! the last, so a shortened file gives itself away. Rewriting the header is what commits an entry.

use std::collections::HashSet;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files::{self, at};
use super::{PersonId, Secret, StoreError, TokenId, migrations};

const MAGIC: &[u8; 24] = b"depthgate ledger 1\n\0\0\0\0\0";
/// The header and each entry are 32 bytes and their signature.
const ROW_BYTES: usize = 64;

type Half = [u8; ROW_BYTES / 2];

/// What was done.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Act {
    Erased(PersonId),
    Suspended(PersonId),
    Resumed(PersonId),
    Revoked(TokenId),
}

/// One line of the ledger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) act: Act,
    /// Since 1970.
    micros: i64,
}

impl Entry {
    pub(super) fn now(act: Act) -> Self {
        let micros = Timestamp::now().as_microsecond();
        Self { act, micros }
    }

    pub(super) fn time(self) -> Timestamp {
        Timestamp::from_microsecond(self.micros).unwrap_or_default()
    }
}

/// The entries of a ledger file, as far as their signatures hold.
#[derive(Debug, Default)]
pub struct Entries {
    pub(super) list: Vec<Entry>,
    /// Whether that is all of them.
    pub(super) whole: bool,
    last: Half,
}

/// Reads a ledger file that the store with this `root` key wrote.
pub fn parse(bytes: &[u8], root: &Secret) -> Entries {
    let key = root.derive("ledger");
    let mut entries = Entries::default();
    let Some((first, rows)) = bytes.as_chunks::<ROW_BYTES>().0.split_first() else {
        return entries;
    };
    let mut rows = rows.iter();
    // The count is not trusted to stop at: a damaged one must not hide entries from a restore.
    let count = u64::from_be_bytes(std::array::from_fn(|i| first[MAGIC.len() + i]));
    loop {
        if entries.list.len() as u64 == count && *first == header(&key, count, &entries.last) {
            entries.whole = true;
            return entries;
        }
        let Some((body, signature)) = rows.next().map(|row| row.split_at(ROW_BYTES / 2)) else {
            return entries;
        };
        match postcard::from_bytes(body) {
            Ok(entry) if key.signed(&[&entries.last, body], signature) => entries.list.push(entry),
            _ => return entries,
        }
        entries.last.copy_from_slice(signature);
    }
}

fn header(key: &Secret, count: u64, last: &Half) -> [u8; ROW_BYTES] {
    let count = count.to_be_bytes();
    let row = [&MAGIC[..], &count, &key.sign(&[MAGIC, &count, last])].concat();
    std::array::from_fn(|i| row[i])
}

/// The rows that follow the signature `last`, which becomes that of the last of them.
fn rows(key: &Secret, last: &mut Half, entries: &[Entry]) -> Vec<u8> {
    let mut rows = Vec::new();
    for entry in entries {
        let mut body = Half::default();
        postcard::to_slice(entry, &mut body).expect("an entry is at most 27 bytes");
        *last = key.sign(&[last, &body]);
        rows.extend(body.iter().chain(&*last));
    }
    rows
}

/// A whole ledger file.
pub(super) fn encode(root: &Secret, entries: &[Entry]) -> Vec<u8> {
    let (key, mut last) = (root.derive("ledger"), Half::default());
    let rows = rows(&key, &mut last, entries);
    [&header(&key, entries.len() as u64, &last)[..], &rows].concat()
}

/// Where the entries leave everyone.
#[derive(Default)]
pub(super) struct Barred {
    pub(super) erased: HashSet<PersonId>,
    pub(super) suspended: HashSet<PersonId>,
    pub(super) revoked: HashSet<TokenId>,
}

impl Barred {
    pub(super) fn by(entries: &[Entry]) -> Self {
        let mut barred = Self::default();
        barred.apply(entries);
        barred
    }

    fn apply(&mut self, entries: &[Entry]) {
        for entry in entries {
            match entry.act {
                Act::Erased(person) => self.erased.insert(person),
                Act::Suspended(person) => self.suspended.insert(person),
                Act::Resumed(person) => self.suspended.remove(&person),
                Act::Revoked(token) => self.revoked.insert(token),
            };
        }
    }
}

/// The ledger file, open.
pub(super) struct Ledger {
    file: File,
    path: PathBuf,
    key: Secret,
    entries: Entries,
    barred: Barred,
}

impl Ledger {
    pub(super) fn open(path: PathBuf, root: &Secret) -> Result<Self, StoreError> {
        Self::new(files::open(&path)?, path, root)
    }

    pub(super) fn open_to_read(path: PathBuf, root: &Secret) -> Result<Self, StoreError> {
        Self::new(files::open_to_read(&path)?, path, root)
    }

    fn new(
        (file, bytes): (File, Vec<u8>),
        path: PathBuf,
        root: &Secret,
    ) -> Result<Self, StoreError> {
        migrations::check_file("ledger", b"depthgate ledger ", &bytes)?;
        let entries = parse(&bytes, root);
        if !entries.whole {
            let why = "the ledger has been cut short or altered";
            return Err(StoreError::Damaged(why.to_owned()));
        }
        Ok(Self {
            file,
            path,
            key: root.derive("ledger"),
            barred: Barred::by(&entries.list),
            entries,
        })
    }

    pub(super) fn entries(&self) -> &[Entry] {
        &self.entries.list
    }

    pub(super) fn len(&self) -> u64 {
        self.entries.list.len() as u64
    }

    pub(super) fn barred(&self) -> &Barred {
        &self.barred
    }

    /// Adds all of the entries or none, and syncs them.
    pub(super) fn append(&mut self, new: &[Entry]) -> Result<(), StoreError> {
        if new.is_empty() {
            return Ok(());
        }
        let mut last = self.entries.last;
        let rows = rows(&self.key, &mut last, new);
        let header = header(&self.key, self.len() + new.len() as u64, &last);
        let end = (1 + self.len()) * ROW_BYTES as u64;
        at(&self.path, |_| {
            self.file.write_all_at(&rows, end)?;
            self.file.sync_data()?;
            self.file.write_all_at(&header, 0)?;
            self.file.sync_data()
        })?;
        self.entries.last = last;
        self.entries.list.extend(new);
        self.barred.apply(new);
        Ok(())
    }
}
