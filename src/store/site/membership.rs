//! What a store remembers of its site.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::SiteError;
use crate::store::notes::notes_key;
use crate::store::records::{self, Key};
use crate::store::tree::{Batch, Tree};
use crate::store::{Change, Note, PersonId, Secret, Store, StoreError};

/// Tells one site from another, and its key from any other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SiteId {
    pub(super) id: [u8; 16],
    pub(super) key_check: [u8; 32],
}

impl SiteId {
    pub(super) fn new(key: &Secret) -> Self {
        let id: [u8; 16] = rand::random();
        let key_check = key.derive("site check").sign(&[&id]);
        Self { id, key_check }
    }

    /// Refuses any key but the site's.
    pub fn check(&self, key: &Secret) -> Result<(), SiteError> {
        let right = key
            .derive("site check")
            .signed(&[&self.id], &self.key_check);
        right.then_some(()).ok_or(SiteError::WrongKey)
    }
}

/// A head that the site has had. The default is an empty site's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// The newest version of any record then.
    pub version: i64,
    pub(super) mark: i64,
}

/// How far a store has followed its site. It is committed with the changes that it counts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Membership {
    /// Which site.
    pub site: SiteId,
    /// Every record up to this version has been applied.
    pub applied: i64,
    /// A head no older than any of those records.
    pub seen: Mark,
    /// A time at which the store was in step.
    pub contact: Timestamp,
    /// People who were suspended or erased here, and of whom the site has yet to be told.
    pub unsent: BTreeSet<PersonId>,
}

impl Store {
    /// Its place in a site, if it has joined one.
    pub fn membership(&self) -> Result<Option<Membership>, StoreError> {
        self.note(Note::Site)
    }

    /// Makes the store stand alone with the people that it has, and says whether it had a site.
    pub fn leave_site(&mut self) -> Result<bool, StoreError> {
        let was_member = self.membership()?.is_some();
        let mut change = Change::default();
        change.put_note(Note::Site, &None::<Membership>)?;
        self.commit(change)?;
        Ok(was_member)
    }

    /// Whether a person has been erased from it, and so may never come back.
    pub fn has_erased(&self, person: PersonId) -> bool {
        self.ledger.barred().erased.contains(&person)
    }

    /// Everyone who has been.
    pub fn erased(&self) -> impl Iterator<Item = PersonId> {
        self.ledger.barred().erased.iter().copied()
    }
}

impl Change {
    /// Records how far the store will have followed its site.
    pub fn put_membership(&mut self, membership: &Membership) -> Result<(), StoreError> {
        self.put_note(Note::Site, &Some(membership))
    }
}

/// The rows that make a restored store tell its site, if it has one, that these people are suspended.
pub(in crate::store) fn mark_unsent(
    tree: &Tree,
    root: &Secret,
    people: impl IntoIterator<Item = PersonId>,
) -> Result<Batch, StoreError> {
    let (secret, key, mut batch) = (notes_key(root), Key::Note(Note::Site), Batch::new());
    if let Some(mut member) = records::read::<Option<Membership>>(tree, &secret, key)?.flatten() {
        member.unsent.extend(people);
        let plain = records::encode(&Some(member))?;
        records::write(tree, &mut batch, &secret, key, &plain)?;
    }
    Ok(batch)
}
