//! Giving the site what only this store has: on joining, and after its database has been restored.

use std::collections::{HashMap, HashSet};

use super::desk::Exchange;
use crate::engine::roster::Roster;
use crate::engine::{EngineError, memory};
use crate::store::site::{Entry, Membership};
use crate::store::{Change, GalleryName, Person, PersonId, SampleId, SiteError, Store};

const PAGE: i64 = 4096;
/// How many clashing people an error names.
const NAMED: usize = 10;

/// All that the site has, but for its samples.
#[derive(Default)]
struct Theirs {
    people: HashMap<PersonId, Person>,
    erased: HashSet<PersonId>,
    galleries: HashMap<GalleryName, bool>,
}

impl Exchange<'_> {
    /// Sends what the site lacks in one commit, and begins to follow it from its start.
    pub(super) fn merge(&mut self, store: &mut Store) -> Result<(), EngineError> {
        self.take_turn()?;
        let mut seen = self.head()?.mark;
        let theirs = self.read_all()?;
        let galleries = store.galleries()?;
        let (entries, samples) = lacking(
            &theirs,
            &self.core.roster.read(),
            store.erased().collect(),
            galleries,
        )?;
        if !entries.is_empty() {
            let samples = samples
                .into_iter()
                .map(|(person, sample)| store.shared_sample(person, sample));
            seen = self.link.publish(seen, &entries, samples)?;
            memory::trim();
        }
        let rejoined = self.site.membership.lock().is_some();
        tracing::info!(sent = entries.len(), rejoined, "joined the site");
        let member = Membership {
            site: self.link.site().expect("the site has answered"),
            applied: 0,
            seen,
            contact: jiff::Timestamp::UNIX_EPOCH,
            unsent: Default::default(),
        };
        self.site.settle(store, Change::default(), member)
    }

    fn read_all(&mut self) -> Result<Theirs, SiteError> {
        let (mut theirs, mut read) = (Theirs::default(), 0);
        loop {
            let page = self.link.entries(read, PAGE)?;
            if page.is_empty() {
                return Ok(theirs);
            }
            for (version, entry) in page {
                read = version;
                match entry {
                    Entry::Person(person, _) => drop(theirs.people.insert(person.id, *person)),
                    Entry::Erased(id) => drop(theirs.erased.insert(id)),
                    Entry::Gallery(name, exists) => drop(theirs.galleries.insert(name, exists)),
                }
            }
        }
    }
}

type Lacking = (Vec<Entry>, Vec<(PersonId, SampleId)>);

/// An erasure or a suspension on either side holds. Otherwise the record that was changed last wins.
fn lacking(
    theirs: &Theirs,
    ours: &Roster,
    erased: HashSet<PersonId>,
    galleries: Vec<GalleryName>,
) -> Result<Lacking, SiteError> {
    let (mut people, mut samples) = (Vec::new(), Vec::new());
    for own in ours.people().filter(|own| !theirs.erased.contains(&own.id)) {
        let shared = theirs.people.get(&own.id);
        let newer = shared.filter(|shared| shared.updated >= own.updated);
        let mut person = newer.unwrap_or(own).clone();
        person.suspended = own.suspended || shared.is_some_and(|shared| shared.suspended);
        if shared != Some(&person) {
            let held = shared.map_or(&[][..], |shared| &shared.samples);
            let unsent = person
                .samples
                .iter()
                .filter(|sample| !held.contains(sample));
            samples.extend(unsent.map(|sample| (own.id, sample.id)));
            people.push(person);
        }
    }
    check_clashes(
        &people,
        theirs
            .people
            .values()
            .filter(|person| !erased.contains(&person.id)),
    )?;

    let unknown = galleries
        .iter()
        .filter(|name| !theirs.galleries.contains_key(*name));
    let needed = people.iter().flat_map(|person| &person.galleries);
    let needed = needed.filter(|name| theirs.galleries.get(*name) != Some(&true));
    let galleries: HashSet<_> = unknown.chain(needed).collect();
    let mut entries: Vec<_> = erased
        .difference(&theirs.erased)
        .map(|id| Entry::Erased(*id))
        .collect();
    entries.extend(
        galleries
            .into_iter()
            .map(|name| Entry::Gallery(name.clone(), true)),
    );
    entries.extend(people.iter().map(Entry::of));
    Ok((entries, samples))
}

fn check_clashes<'a>(
    sent: &[Person],
    theirs: impl Iterator<Item = &'a Person>,
) -> Result<(), SiteError> {
    let replaced: HashSet<_> = sent.iter().map(|person| person.id).collect();
    let (mut aliases, mut cards) = (HashSet::new(), HashSet::new());
    for person in theirs.filter(|person| !replaced.contains(&person.id)) {
        aliases.insert(&person.alias);
        cards.extend(person.card.as_ref().map(|card| card.key()));
    }
    let clashes = |person: &&Person| {
        aliases.contains(&person.alias)
            || (person.card.as_ref()).is_some_and(|card| cards.contains(&card.key()))
    };
    let names: Vec<_> = sent
        .iter()
        .filter(clashes)
        .map(|person| format!("\"{}\"", person.alias.as_str()))
        .collect();
    match names.len() {
        0 => Ok(()),
        1..=NAMED => Err(SiteError::Clash(names.join(", "))),
        count => Err(SiteError::Clash(format!(
            "{} and {} more",
            names[..NAMED].join(", "),
            count - NAMED
        ))),
    }
}
