//! Listing, changing and deleting people.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::{Engine, EngineError, acceptance};
use crate::store::{Alias, Change, DisplayName, GalleryName, Person};

/// Part of a list.
#[derive(Debug, Clone)]
pub struct Page<T> {
    /// The items, in order of name.
    pub items: Vec<T>,
    /// Whether more follow.
    pub more: bool,
    /// How many there are on all pages.
    pub total: usize,
}

impl<T> Page<T> {
    pub(super) fn of(mut rest: impl Iterator<Item = T>, size: usize, total: usize) -> Self {
        Self {
            items: rest.by_ref().take(size).collect(),
            more: rest.next().is_some(),
            total,
        }
    }
}

/// Changes to a person's record.
#[derive(Debug, Clone, Default)]
pub struct PersonUpdate {
    /// If present, their name or the lack of one.
    pub name: Option<Option<DisplayName>>,
    /// Galleries to join.
    pub join: BTreeSet<GalleryName>,
    /// Galleries to leave.
    pub leave: BTreeSet<GalleryName>,
}

impl Engine {
    /// Up to `size` people whose aliases sort after `after`, from one gallery or all.
    pub async fn people(
        &self,
        gallery: Option<GalleryName>,
        after: String,
        size: usize,
    ) -> Result<Page<Arc<Person>>, EngineError> {
        self.blocking(move |core| {
            let roster = core.roster.read();
            let members = gallery.map(|name| roster.members(&name)).transpose()?;
            let total = members.map_or(roster.len(), |members| members.len());
            let rest = roster
                .people_after(&after)
                .filter(|person| members.is_none_or(|members| members.contains(&person.id)));
            Ok(Page::of(rest.cloned(), size, total))
        })
        .await
    }

    /// One person's record.
    pub async fn person(&self, alias: Alias) -> Result<Arc<Person>, EngineError> {
        self.blocking(move |core| core.roster.read().person(&alias).cloned())
            .await
    }

    /// Changes a person's name or galleries.
    pub async fn update_person(
        &self,
        alias: Alias,
        update: PersonUpdate,
    ) -> Result<Arc<Person>, EngineError> {
        self.blocking(move |core| {
            let mut store = core.store.lock();
            let mut person = Person::clone(core.roster.read().person(&alias)?);
            person.updated = Timestamp::now();
            person.name = update.name.unwrap_or(person.name);
            person.galleries.extend(update.join);
            for gallery in update.leave {
                // A misspelt gallery must not look as if the person's access had been withdrawn.
                if !person.galleries.remove(&gallery) {
                    return Err(EngineError::NotInGallery(alias, gallery));
                }
            }
            acceptance::check_limits(&person)?;
            let mut change = Change::default();
            change.put_person(&person);
            store.commit(change)?;
            tracing::info!(id = ?person.id, "changed a person");
            Ok(core.roster.write().put(person))
        })
        .await
    }

    /// Deletes a person from the store, the index and the classifier, and returns their record.
    pub async fn delete_person(&self, alias: Alias) -> Result<Arc<Person>, EngineError> {
        self.blocking(move |core| {
            let mut store = core.store.lock();
            let person = core.roster.read().person(&alias)?.clone();
            store.erase(person.id)?;
            core.roster.write().remove(person.id);
            core.trainer.people_changed();
            tracing::info!(id = ?person.id, "deleted a person");
            Ok(person)
        })
        .await
    }
}
