//! Everyone in memory: their records, galleries and templates, which change together.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Bound;
use std::sync::Arc;

use jiff::Timestamp;

use super::search::Searchable;
use super::{EngineError, PeopleSearch};
use crate::features::Template;
use crate::matching::{Index, MOST_CLASSES, Matcher};
use crate::store::{Alias, CardNumber, GalleryName, Person, PersonId};

/// Only a forest needs a template's variants, which are most of its size. People beyond this many
/// are held without them; the margin is for a site that shrinks back to a forest's size.
const MOST_WITH_VARIANTS: usize = 2 * MOST_CLASSES;

pub(super) struct Roster {
    pub(super) index: Index<PersonId>,
    /// How many people the index has.
    matchable: usize,
    by_alias: BTreeMap<Alias, (Arc<Person>, Searchable)>,
    /// Each card's key, and whose it is.
    cards: HashMap<String, PersonId>,
    by_id: HashMap<PersonId, Arc<Person>>,
    galleries: BTreeMap<GalleryName, HashSet<PersonId>>,
    /// The expiries of those who are not yet marked as expired.
    expiries: BTreeSet<(Timestamp, PersonId)>,
}

impl Roster {
    pub(super) fn new(matcher: Matcher) -> Self {
        Self {
            index: Index::new(matcher),
            matchable: 0,
            by_alias: BTreeMap::new(),
            cards: HashMap::new(),
            by_id: HashMap::new(),
            galleries: BTreeMap::new(),
            expiries: BTreeSet::new(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.by_id.len()
    }

    pub(super) fn gallery_count(&self) -> usize {
        self.galleries.len()
    }

    pub(super) fn person(&self, alias: &Alias) -> Result<&Arc<Person>, EngineError> {
        self.by_alias
            .get(alias)
            .map(|(person, _)| person)
            .ok_or_else(|| EngineError::NoSuchPerson(alias.clone()))
    }

    /// The person behind an id that came from this roster's index or galleries.
    pub(super) fn by_id(&self, id: PersonId) -> &Arc<Person> {
        &self.by_id[&id]
    }

    /// The person behind any id, unless they have been erased.
    pub(super) fn find(&self, id: PersonId) -> Option<&Arc<Person>> {
        self.by_id.get(&id)
    }

    pub(super) fn members(&self, gallery: &GalleryName) -> Result<&HashSet<PersonId>, EngineError> {
        self.galleries
            .get(gallery)
            .ok_or_else(|| EngineError::NoSuchGallery(gallery.clone()))
    }

    pub(super) fn card_holder(&self, card: &CardNumber) -> Option<&Arc<Person>> {
        self.find(*self.cards.get(&card.key())?)
    }

    pub(super) fn people(&self) -> impl Iterator<Item = &Arc<Person>> {
        self.by_id.values()
    }

    /// Those whose expiry has come by `now`, and whose records do not say so yet.
    pub(super) fn newly_expired(&self, now: Timestamp) -> impl Iterator<Item = PersonId> {
        let passed = self.expiries.iter().take_while(move |(at, _)| *at <= now);
        passed.map(|(_, id)| *id)
    }

    pub(super) fn people_after<'a>(
        &'a self,
        alias: &str,
        search: &'a PeopleSearch,
    ) -> impl Iterator<Item = &'a Arc<Person>> {
        let people = after(&self.by_alias, alias).map(|(_, entry)| entry);
        people.filter_map(|(person, text)| search.finds(text).then_some(person))
    }

    pub(super) fn galleries_after(
        &self,
        name: &str,
    ) -> impl Iterator<Item = (&GalleryName, &HashSet<PersonId>)> {
        after(&self.galleries, name)
    }

    /// Adds or replaces a record, and leaves the index as it is.
    pub(super) fn put(&mut self, person: Person) -> Arc<Person> {
        self.unlist(person.id);
        for gallery in &person.galleries {
            let members = self.galleries.entry(gallery.clone()).or_default();
            members.insert(person.id);
        }
        let pending = person.expires.filter(|_| !person.expired);
        self.expiries.extend(pending.map(|at| (at, person.id)));
        let person = Arc::new(person);
        let entry = (person.clone(), Searchable::from(&*person));
        self.by_alias.insert(person.alias.clone(), entry);
        let card = person.card.as_ref();
        self.cards.extend(card.map(|card| (card.key(), person.id)));
        self.by_id.insert(person.id, person.clone());
        person
    }

    /// Puts all of a person's templates in the index, in place of any that it has.
    pub(super) fn put_templates(&mut self, id: PersonId, mut templates: Vec<Template>) {
        self.matchable -= usize::from(self.index.contains(id));
        if self.matchable >= MOST_WITH_VARIANTS {
            for template in &mut templates {
                template.variants = Vec::new();
            }
        }
        templates.shrink_to_fit();
        self.index.insert(id, templates);
        self.matchable += usize::from(self.index.contains(id));
    }

    pub(super) fn remove(&mut self, id: PersonId) {
        self.matchable -= usize::from(self.index.contains(id));
        self.index.remove(id);
        self.unlist(id);
    }

    pub(super) fn add_gallery(&mut self, gallery: GalleryName) {
        self.galleries.entry(gallery).or_default();
    }

    pub(super) fn remove_gallery(&mut self, gallery: &GalleryName) {
        self.galleries.remove(gallery);
    }

    fn unlist(&mut self, id: PersonId) {
        let Some(person) = self.by_id.remove(&id) else {
            return;
        };
        self.by_alias.remove(&person.alias);
        if let Some(at) = person.expires {
            self.expiries.remove(&(at, id));
        }
        // When cards change hands in one commit, the new holder may have been put first.
        if let Some(card) = &person.card
            && self.cards.get(&card.key()) == Some(&id)
        {
            self.cards.remove(&card.key());
        }
        for gallery in &person.galleries {
            if let Some(members) = self.galleries.get_mut(gallery) {
                members.remove(&id);
            }
        }
    }
}

fn after<'a, K: Ord + std::borrow::Borrow<str>, V>(
    map: &'a BTreeMap<K, V>,
    key: &str,
) -> std::collections::btree_map::Range<'a, K, V> {
    map.range::<str, _>((Bound::Excluded(key), Bound::Unbounded))
}
