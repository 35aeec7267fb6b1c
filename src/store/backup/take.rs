//! Taking a backup of a store that goes on changing.
//!
//! People are copied a few at a time, and again if they change meanwhile. The last piece holds the
//! last such changes and all else, so the file is the store as it was at that one moment.

use jiff::Timestamp;

use super::format::{ITEM_LEN, Item, Row, Writer};
use crate::store::{KeyId, PersonId, Store, StoreError, records};

/// A piece ends with the first person who takes it past this.
const PIECE_BYTES: usize = 1 << 20;

/// The most changed people that the last piece takes in.
const LAST_PEOPLE: usize = 8;

/// A backup under way. It needs the store only for one short piece at a time.
pub struct Backup {
    writer: Writer,
    key: KeyId,
    waiting: Vec<PersonId>,
    /// The commit at which `waiting` was listed.
    listed: u64,
    ended: bool,
}

impl Backup {
    /// Begins a backup, under the store's master key.
    pub fn begin(store: &Store) -> Result<Self, StoreError> {
        let mut writer = Writer::new(store.keyring.master());
        writer.put(&Item::Begin(store.keyring.root().clone()))?;
        let mut waiting = store.ids()?;
        waiting.reverse();
        Ok(Self {
            writer,
            key: KeyId::of(store.keyring.master()),
            waiting,
            listed: store.disk.anchor().commits,
            ended: false,
        })
    }

    /// The master key that restoring it needs.
    pub fn key(&self) -> KeyId {
        self.key
    }

    /// The file's next bytes, or none once it is complete. After an error it cannot go on.
    pub fn piece(&mut self, store: &mut Store) -> Result<Option<Vec<u8>>, StoreError> {
        if self.ended {
            return Ok(None);
        }
        // A change that was reported as failed must not be copied.
        store.disk.recover()?;
        while self.writer.bytes.len() < PIECE_BYTES && !self.ended {
            match self.waiting.pop() {
                Some(person) => self.put_person(store, person)?,
                None => self.catch_up(store)?,
            }
        }
        Ok(Some(std::mem::take(&mut self.writer.bytes)))
    }

    fn catch_up(&mut self, store: &Store) -> Result<(), StoreError> {
        let changed = store.changed.iter().filter(|(_, at)| **at > self.listed);
        self.waiting = changed.map(|(person, _)| *person).collect();
        self.listed = store.disk.anchor().commits;
        if self.waiting.len() > LAST_PEOPLE {
            return Ok(());
        }
        while let Some(person) = self.waiting.pop() {
            self.put_person(store, person)?;
        }
        for kind in records::SITE_KINDS {
            self.put_rows(store, &[kind])?;
        }
        for entries in store.ledger.entries().chunks(ITEM_LEN) {
            self.writer.put(&Item::Ledger(entries.to_vec()))?;
        }
        self.ended = true;
        self.writer.put(&Item::End(Timestamp::now()))
    }

    fn put_person(&mut self, store: &Store, person: PersonId) -> Result<(), StoreError> {
        // They have no key if they were erased while they waited.
        if let Some(key) = store.keyring.get(person) {
            self.writer.put(&Item::Person(person, key.clone()))?;
            for prefix in records::prefixes(person) {
                self.put_rows(store, &prefix)?;
            }
        }
        Ok(())
    }

    fn put_rows(&mut self, store: &Store, prefix: &[u8]) -> Result<(), StoreError> {
        let (tree, mut rows) = (store.disk.tree()?, Vec::new());
        tree.scan(prefix, |key, row| {
            rows.push(Row(key.to_vec(), row.to_vec()))
        })?;
        let mut rows = rows.into_iter();
        while rows.len() > 0 {
            let some = rows.by_ref().take(ITEM_LEN).collect();
            self.writer.put(&Item::Rows(some))?;
        }
        Ok(())
    }
}
