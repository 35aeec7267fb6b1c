//! Listing, changing and suspending people.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::expiry::has_expired;
use super::terms::Occasion;
use super::{Core, Engine, EngineError, PeopleSearch, Reason, Terms, acceptance};
use crate::store::{Alias, Change, DisplayName, Event, GalleryName, Person};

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
    /// Their card number and expiry.
    pub terms: Terms,
}

impl Engine {
    /// Up to `size` people whom `search` finds and whose aliases sort after `after`, from one gallery or all.
    /// With `within`, only those who are in one of its galleries.
    pub async fn people(
        &self,
        gallery: Option<GalleryName>,
        within: Option<BTreeSet<GalleryName>>,
        search: PeopleSearch,
        after: String,
        size: usize,
    ) -> Result<Page<Arc<Person>>, EngineError> {
        self.blocking(move |core| {
            let roster = core.roster.read();
            let members = gallery.map(|name| roster.members(&name)).transpose()?;
            let found = |after| {
                let people = roster.people_after(after, &search);
                people.filter(|person| {
                    members.is_none_or(|members| members.contains(&person.id))
                        && within
                            .as_ref()
                            .is_none_or(|own| !own.is_disjoint(&person.galleries))
                })
            };
            let rest = found(&after).map(|person| core.current(person));
            let total = if search.finds_everyone() && within.is_none() {
                members.map_or(roster.len(), |members| members.len())
            } else {
                found("").count()
            };
            Ok(Page::of(rest, size, total))
        })
        .await
    }

    /// One person's record.
    pub async fn person(&self, alias: Alias) -> Result<Arc<Person>, EngineError> {
        self.blocking(move |core| core.person(&alias)).await
    }

    /// Changes a person's name, galleries, card number or expiry.
    pub async fn update_person(
        &self,
        alias: Alias,
        update: PersonUpdate,
    ) -> Result<Arc<Person>, EngineError> {
        let actor = self.actor();
        self.blocking(move |core| {
            let mut store = core.desk()?;
            let before = core.person(&alias)?;
            let mut person = Person::clone(&before);
            let sets_expiry = update.terms.expires.is_some() && update.terms.by_admin;
            (update.terms).apply(&mut person, Occasion::Update, &core.roster.read())?;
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
            if sets_expiry {
                core.trust_clock(&mut store)?;
            }
            let mut change = Change::default();
            change.put_person(&person);
            store.commit(change)?;
            tracing::info!(id = ?person.id, "changed a person");
            let person = core.roster.write().put(person);
            let person = core.current(&person);
            if let Some(event) = changes(&before, &person) {
                core.record(actor, event)?;
            }
            Ok(person)
        })
        .await
    }

    /// Suspends a person, or resumes them. They stay in the index, so that their face is neither
    /// taken for a neighbour's nor enrolled under another alias.
    pub async fn set_suspended(
        &self,
        alias: Alias,
        suspended: bool,
    ) -> Result<Arc<Person>, EngineError> {
        let actor = self.actor();
        self.blocking(move |core| {
            let mut store = match suspended {
                true => core.desk_to_suspend(),
                false => core.desk()?,
            };
            let mut person = Arc::unwrap_or_clone(core.person(&alias)?);
            (person.suspended, person.updated) = (suspended, Timestamp::now());
            let mut change = Change::default();
            change.put_person(&person);
            let event = if suspended {
                Event::Suspended { person: person.id }
            } else {
                Event::Resumed { person: person.id }
            };
            let committed = match suspended {
                true => store.suspend(person.id, change),
                false => store.commit(change),
            };
            if let Err(error) = committed {
                // The ledger may have taken it, and a later write of the old record would undo that.
                if suspended {
                    core.roster.write().put(person);
                }
                return Err(error);
            }
            tracing::info!(id = ?person.id, suspended, "changed a suspension");
            let person = core.roster.write().put(person);
            if suspended {
                store.send_suspensions();
            }
            core.record(actor, event)?;
            Ok(person)
        })
        .await
    }
}

impl Core {
    fn person(&self, alias: &Alias) -> Result<Arc<Person>, EngineError> {
        Ok(self.current(self.roster.read().person(alias)?))
    }

    /// The last check of every match, made on the record as it is at that moment.
    pub(super) fn admit(&self, person: &Person) -> (Reason, Option<Alias>) {
        if let Some(reason) = self.bar(person) {
            return (reason, None);
        }
        self.sightings.lock().insert(person.id, Timestamp::now());
        (Reason::Match, Some(person.alias.clone()))
    }

    /// Why a person may not be matched now, if they may not.
    pub(super) fn bar(&self, person: &Person) -> Option<Reason> {
        if person.suspended {
            Some(Reason::Suspended)
        } else {
            let expired = has_expired(person, self.calendar.now()).then_some(Reason::Expired);
            expired.or_else(|| self.site_refusal())
        }
    }
}

/// The event for the fields that differ between two records of a person, if any do.
pub(super) fn changes(before: &Person, after: &Person) -> Option<Event> {
    let fields = [
        ("name", before.name != after.name),
        ("galleries", before.galleries != after.galleries),
        ("card", before.card != after.card),
        (
            "expires",
            (before.expires, before.expired) != (after.expires, after.expired),
        ),
        ("consent", before.consents != after.consents),
    ];
    let changed = fields.into_iter().filter(|(_, changed)| *changed);
    let fields: Vec<_> = changed.map(|(field, _)| field.to_owned()).collect();
    let person = after.id;
    (!fields.is_empty()).then_some(Event::Updated { person, fields })
}
