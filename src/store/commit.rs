//! Changing the store. The order of writes is keys, ledger, sled, anchor: whichever of them a kill
//! falls between, what has been written is either complete or ignored.

use std::collections::HashMap;

use jiff::Timestamp;

use super::change::{Change, Edit};
use super::ledger::{Act, Entry};
use super::records::{self, Key};
use super::tree::Batch;
use super::{Note, PersonId, Secret, Store, StoreError};

/// A change, as what it writes to each file.
#[derive(Default)]
struct Plan {
    keys: HashMap<PersonId, Secret>,
    entries: Vec<Entry>,
    batch: Batch,
    people: Vec<PersonId>,
}

impl Store {
    /// Makes all of a change or none of it, and returns once it is synced to the disk.
    ///
    /// Suspensions, resumptions and revocations are written first, and hold from the next start
    /// even if the disk then fails under the rest.
    pub fn commit(&mut self, mut change: Change) -> Result<(), StoreError> {
        change.put_note(Note::LastWrite, &Timestamp::now())?;
        self.disk.recover()?;
        let mut plan = Plan::default();
        for edit in change.0 {
            self.plan(&mut plan, edit)?;
        }
        let bars = |entry: &Entry| !matches!(entry.act, Act::Resumed(_));
        if !plan.entries.iter().any(bars) {
            self.disk.check_room(&plan.batch)?;
        }
        self.keyring.add(plan.keys)?;
        self.ledger.append(&plan.entries)?;
        self.disk.commit(plan.batch, self.ledger.len())?;
        let commit = self.disk.anchor().commits;
        (self.changed).extend(plan.people.into_iter().map(|person| (person, commit)));
        Ok(())
    }

    /// Bars a person for good and destroys their key, after which no copy of their records in the
    /// data directory can be read. It gives the time that the ledger has for it.
    pub fn erase(&mut self, person: PersonId) -> Result<Timestamp, StoreError> {
        let entry = Entry::now(Act::Erased(person));
        self.ledger.append(&[entry])?;
        self.changed.remove(&person);
        self.keyring.destroy(person)?;
        if let Err(error) = self.remove_rows(&[person]) {
            tracing::warn!(%error, "an erased person's unreadable rows stay until the next start");
        }
        Ok(entry.time())
    }

    pub(super) fn remove_rows(&mut self, people: &[PersonId]) -> Result<(), StoreError> {
        self.disk.recover()?;
        let mut batch = Batch::new();
        for prefix in people.iter().copied().flat_map(records::prefixes) {
            records::remove(self.disk.tree()?, &mut batch, &prefix)?;
        }
        self.disk.commit(batch, self.ledger.len())
    }

    fn plan(&self, plan: &mut Plan, edit: Edit) -> Result<(), StoreError> {
        let (tree, barred) = (self.disk.tree()?, self.ledger.barred());
        match edit {
            Edit::PutPerson(person) => {
                let id = person.id;
                if barred.erased.contains(&id) {
                    return Err(StoreError::NotStored(id));
                }
                if self.keyring.get(id).is_none() {
                    plan.keys.entry(id).or_insert_with(Secret::random);
                }
                match (barred.suspended.contains(&id), person.suspended) {
                    (false, true) => plan.entries.push(Entry::now(Act::Suspended(id))),
                    (true, false) => plan.entries.push(Entry::now(Act::Resumed(id))),
                    _ => {}
                }
                self.seal(plan, id, Key::Person(id), &records::encode(&person)?)?;
            }
            Edit::PutCrop(id, sample, crop) => self.seal(plan, id, Key::Crop(id, sample), &crop)?,
            Edit::PutTemplates(id, sample, cached) => {
                let plain = records::encode(&cached)?;
                self.seal(plan, id, Key::Templates(id, sample), &plain)?;
            }
            Edit::PutGallery(name) => {
                (plan.batch).insert(records::gallery_key(&name), Some(Vec::new()));
            }
            Edit::DeleteGallery(name) => drop(plan.batch.insert(records::gallery_key(&name), None)),
            Edit::PutToken(id, record) => {
                let secret = self.derive_key("token records");
                records::write(tree, &mut plan.batch, &secret, Key::Token(id), &record)?;
            }
            Edit::PutNote(note, plain) => {
                records::write(
                    tree,
                    &mut plan.batch,
                    &self.notes_key(),
                    Key::Note(note),
                    &plain,
                )?;
            }
            Edit::RevokeToken(id) => {
                plan.entries.push(Entry::now(Act::Revoked(id)));
                records::remove(tree, &mut plan.batch, &Key::Token(id).prefix())?;
            }
        }
        Ok(())
    }

    fn seal(
        &self,
        plan: &mut Plan,
        id: PersonId,
        key: Key,
        plain: &[u8],
    ) -> Result<(), StoreError> {
        let secret = plan.keys.get(&id).map_or_else(|| self.key_of(id), Ok)?;
        plan.people.push(id);
        records::write(self.disk.tree()?, &mut plan.batch, secret, key, plain)
    }
}
