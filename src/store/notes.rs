//! Small sealed records that belong to the store and to no one person.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::change::Edit;
use super::records::{self, Key};
use super::{Change, Secret, Store, StoreError, purpose_key};

/// Names a note. Its number is its key on disk.
#[derive(Debug, Clone, Copy)]
pub enum Note {
    /// What the clock read at the latest commit.
    LastWrite = 0,
    /// The enrolment requests of people who have been erased.
    BuriedRequests = 1,
    /// How long each person has been away.
    Absences = 2,
    /// The site that the store has joined.
    Site = 3,
}

impl Store {
    /// A note, or its type's default if it was never written.
    pub fn note<T: DeserializeOwned + Default>(&self, note: Note) -> Result<T, StoreError> {
        let found = records::read(self.disk.tree()?, &self.notes_key(), Key::Note(note))?;
        Ok(found.unwrap_or_default())
    }

    /// What the clock read at the latest commit.
    pub fn last_write(&self) -> Result<Timestamp, StoreError> {
        self.note(Note::LastWrite)
    }

    pub(super) fn notes_key(&self) -> Secret {
        notes_key(self.keyring.root())
    }
}

pub(super) fn notes_key(root: &Secret) -> Secret {
    purpose_key(root, "notes")
}

impl Change {
    /// Adds or replaces a note.
    pub fn put_note(&mut self, note: Note, value: &impl Serialize) -> Result<(), StoreError> {
        self.0
            .push(Edit::PutNote(note, records::encode(value)?.to_vec()));
        Ok(())
    }
}
