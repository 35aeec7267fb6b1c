//! Sets a list against the store, and commits it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Entry, Fault, MAX_FAULTS, PeopleList};
use crate::engine::roster::Roster;
use crate::engine::{Core, Engine, EngineError, Expiry, acceptance, memory, people};
use crate::store::{Actor, Alias, CardNumber, Change, Event, GalleryName, Person};
use crate::text::table::quote;

/// sled keeps some kilobytes for each row of a commit. From here that is worth reopening it for.
const MANY_EDITS: usize = 4000;

/// What an import did, or would do. With any fault it did nothing, and the counts are 0.
#[derive(Debug, Clone, Default)]
pub struct Imported {
    /// People who are new.
    pub created: usize,
    /// People whose records changed.
    pub updated: usize,
    /// People who were stored just so.
    pub unchanged: usize,
    /// The first faults, by row.
    pub faults: Vec<Fault>,
    /// How many rows have a fault, listed or not.
    pub faulty_rows: usize,
    /// The titles of the columns that were not read.
    pub ignored_columns: Vec<String>,
}

/// A record to store, and the event that will say so.
struct Edit {
    person: Person,
    event: Event,
    sets_expiry: bool,
}

impl Engine {
    /// Stores a list of people in one commit, unless it has a fault or this is a `dry_run`.
    /// Everyone in it joins `gallery`; without one, new people go in the default.
    pub async fn import_people(
        &self,
        csv: Vec<u8>,
        gallery: Option<GalleryName>,
        dry_run: bool,
    ) -> Result<Imported, EngineError> {
        let actor = self.actor();
        self.blocking(move |core| {
            let list = PeopleList::parse(&csv, &TimeZone::system())?;
            let imported = core.import(list, gallery.as_ref(), dry_run, actor);
            memory::trim();
            imported
        })
        .await
    }
}

impl Core {
    fn import(
        &self,
        mut list: PeopleList,
        gallery: Option<&GalleryName>,
        dry_run: bool,
        actor: Actor,
    ) -> Result<Imported, EngineError> {
        let mut store = self.desk()?;
        let edits = self.plan(&mut list, gallery);
        let mut imported = Imported {
            ignored_columns: list.ignored_columns,
            ..Imported::default()
        };
        if !list.faults.is_empty() {
            list.faults.sort_by_key(|fault| fault.row);
            imported.faulty_rows = list.faults.chunk_by(|a, b| a.row == b.row).count();
            imported.faults = list.faults.into_iter().take(MAX_FAULTS).collect();
            return Ok(imported);
        }
        let is_new = |edit: &&Edit| matches!(edit.event, Event::Listed { .. });
        imported.created = edits.iter().filter(is_new).count();
        imported.updated = edits.len() - imported.created;
        imported.unchanged = list.entries.len() - edits.len();
        if dry_run || edits.is_empty() {
            return Ok(imported);
        }

        if edits.iter().any(|edit| edit.sets_expiry) {
            self.trust_clock(&mut store)?;
        }
        let mut change = Change::default();
        for edit in &edits {
            change.put_person(&edit.person);
        }
        store.commit(change)?;
        tracing::info!(imported.created, imported.updated, "imported a list");
        let (mut roster, mut events) = (self.roster.write(), Vec::new());
        for edit in edits {
            roster.put(edit.person);
            self.meters.happened(&edit.event);
            events.push(edit.event);
        }
        drop(roster);
        self.trail.record_all(actor, events)?;
        if imported.created + imported.updated >= MANY_EDITS {
            store.empty_cache();
        }
        Ok(imported)
    }

    /// The records that differ from those stored. What stands in their way joins the list's faults.
    fn plan(&self, list: &mut PeopleList, gallery: Option<&GalleryName>) -> Vec<Edit> {
        let (roster, now) = (self.roster.read(), Timestamp::now());
        list.faults.extend(clashes(&list.entries, &roster));
        let mut edits = Vec::new();
        for entry in &list.entries {
            let before = (roster.person(&entry.alias).ok()).map(|known| self.current(known));
            let mut person = (before.clone()).map_or_else(
                || Person::new(entry.alias.clone(), now),
                Arc::unwrap_or_clone,
            );
            let earlier_expiry = person.expires;
            entry.apply(&mut person, gallery);
            person.updated = now;
            if let Err(error) = acceptance::check_limits(&person) {
                let (row, message) = (entry.row, error.to_string());
                list.faults.push(Fault { row, message });
            }
            let event = match before {
                Some(before) => people::changes(&before, &person),
                None => Some(Event::Listed { person: person.id }),
            };
            edits.extend(event.map(|event| Edit {
                sets_expiry: person.expires != earlier_expiry,
                person,
                event,
            }));
        }
        edits
    }
}

impl Entry {
    fn apply(&self, person: &mut Person, gallery: Option<&GalleryName>) {
        person.name = self.name.clone().or(person.name.take());
        if let Some(card) = &self.card
            && !has_lost_zeros(card.as_ref(), person.card.as_ref())
        {
            person.card.clone_from(card);
        }
        if let Some(Expiry(expires)) = self.expires
            && expires != person.expires
        {
            (person.expires, person.expired) = (expires, false);
        }
        person.galleries.extend(gallery.cloned());
        if person.galleries.is_empty() {
            person.galleries.insert(GalleryName::default());
        }
    }
}

/// Whether `listed` is the stored card after a spreadsheet has dropped its leading zeros.
fn has_lost_zeros(listed: Option<&CardNumber>, stored: Option<&CardNumber>) -> bool {
    listed.zip(stored).is_some_and(|(listed, stored)| {
        listed.key() == stored.key() && listed.as_str().len() < stored.as_str().len()
    })
}

/// Rows that take the card of someone who keeps it, or whose id has lost its leading zeros.
fn clashes(entries: &[Entry], roster: &Roster) -> Vec<Fault> {
    let listed: HashSet<&Alias> = entries.iter().map(|entry| &entry.alias).collect();
    let with_card = entries.iter().filter(|entry| entry.card.is_some());
    let card_is_set: HashSet<&Alias> = with_card.map(|entry| &entry.alias).collect();
    let padded: HashMap<&str, &str> = (roster.people())
        .filter(|person| person.alias.as_str().starts_with('0') && !listed.contains(&person.alias))
        .map(|person| person.alias.as_str())
        .map(|id| (id.trim_start_matches('0'), id))
        .collect();

    let mut faults = Vec::new();
    for entry in entries {
        let (row, id) = (entry.row, entry.alias.as_str());
        if let Some(stored) = padded.get(id)
            && roster.person(&entry.alias).is_err()
        {
            let (id, stored) = (quote(id), quote(stored));
            let message = format!(
                "the id {id} looks like the stored {stored} without its leading zeros; restore them, or list both"
            );
            faults.push(Fault { row, message });
        } else if let Some(Some(card)) = &entry.card
            && let Some(holder) = roster.card_holder(card)
            && !card_is_set.contains(&holder.alias)
        {
            let (card, holder) = (quote(card.as_str()), quote(holder.alias.as_str()));
            let message = format!(
                "the card number {card} belongs to {holder}; give them another in this list, or \"none\""
            );
            faults.push(Fault { row, message });
        }
    }
    faults
}
