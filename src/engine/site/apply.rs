//! Bringing the local copy up to the site's head.

use super::desk::Exchange;
use crate::engine::{EngineError, memory, templates};
use crate::store::site::{Entry, Mark, Membership};
use crate::store::{Change, Person, PersonId, SampleId, SiteError, Store};

/// One local commit takes at most this many entries, and stops at the one that passes this many samples.
const PAGE: i64 = 256;
const SAMPLES_IN_A_PAGE: usize = 256;

/// What a page changes.
#[derive(Default)]
struct Plan {
    erased: Vec<PersonId>,
    /// Each with whether their samples have changed.
    people: Vec<(Person, bool)>,
    galleries: Vec<(crate::store::GalleryName, bool)>,
    wanted: Vec<(PersonId, SampleId)>,
}

impl Exchange<'_> {
    /// Applies the site's changes until there are no more.
    pub(super) fn catch_up(&mut self, store: &mut Store) -> Result<(), EngineError> {
        let (mut page, mut before_page) = (Vec::new(), Mark::default());
        loop {
            // The head is read after the page, so it vouches for all of it.
            let asked = self.core.calendar.now();
            let head = self.head()?;
            let member = self.site.membership.lock().clone();
            let Some(mut member) = member.filter(|_| head.continues) else {
                self.site.contact.lock().failed(
                    asked,
                    "the site is being joined".to_owned(),
                    false,
                );
                self.merge(store)?;
                page.clear();
                continue;
            };
            member.seen = head.mark;
            if member.applied == head.mark.version {
                *self.site.membership.lock() = Some(member);
                self.site.contact.lock().caught_up(asked);
                return Ok(());
            }
            self.site.contact.lock().found_changes(asked);
            if !page.is_empty() {
                self.apply(store, page, before_page, member)?;
            }
            let applied = self.site.member().applied;
            (page, before_page) = (self.link.entries(applied, PAGE)?, head.mark);
            if page.is_empty() && applied < head.mark.version {
                return Err(SiteError::Damaged("its newest records are missing").into());
            }
            if self.core.stopping.is_cancelled() {
                return Err(EngineError::Stopping);
            }
        }
    }

    fn apply(
        &mut self,
        store: &mut Store,
        page: Vec<(i64, Entry)>,
        before_page: Mark,
        mut member: Membership,
    ) -> Result<(), EngineError> {
        let core = self.core;
        let plan = self.plan(store, page, &mut member);
        for id in plan.erased {
            core.forget(store, id)?;
        }
        let samples = self.link.samples(&plan.wanted)?;
        if samples.len() < plan.wanted.len() {
            // Someone was erased since the page was read, and reading it again will show that.
            let moved = self.head()?.mark != before_page;
            return Ok(moved
                .then_some(())
                .ok_or(SiteError::Damaged("a person's samples are missing"))?);
        }
        let mut change = Change::default();
        for (person, _) in &plan.people {
            change.put_person(person);
        }
        for sample in samples {
            change.put_shared(sample, core.pipeline.fingerprint());
        }
        for (name, exists) in &plan.galleries {
            match exists {
                true => change.put_gallery(name),
                false => change.delete_gallery(name),
            }
        }
        member.contact = self.site.contact.lock().in_step;
        change.put_membership(&member)?;
        store.commit(change)?;

        let resampled = plan.people.iter().filter(|(_, changed)| *changed);
        let resampled: Vec<_> = resampled.map(|(person, _)| person).collect();
        let templates = templates::of_group(store, &core.pipeline, &resampled)?;
        let mut roster = core.roster.write();
        for (person, templates) in resampled.iter().zip(templates) {
            roster.put_templates(person.id, templates);
            core.trainer.people_changed();
        }
        for (person, _) in plan.people {
            roster.put(person);
        }
        for (name, exists) in plan.galleries {
            match exists {
                true => roster.add_gallery(name),
                false => roster.remove_gallery(&name),
            }
        }
        drop(roster);
        *self.site.membership.lock() = Some(member);
        if plan.wanted.len() >= SAMPLES_IN_A_PAGE / 2 {
            memory::trim();
        }
        Ok(())
    }

    /// Sets as much of a page as one commit should take against the roster, and counts it as applied.
    fn plan(&self, store: &Store, page: Vec<(i64, Entry)>, member: &mut Membership) -> Plan {
        let (roster, mut plan) = (self.core.roster.read(), Plan::default());
        for (version, entry) in page {
            if plan.wanted.len() >= SAMPLES_IN_A_PAGE {
                break;
            }
            member.applied = version;
            match entry {
                Entry::Erased(id) => {
                    member.unsent.remove(&id);
                    plan.erased.extend(roster.find(id).map(|_| id));
                }
                Entry::Gallery(name, exists) => plan.galleries.push((name, exists)),
                // Only a restored database has them, and it must be told again.
                Entry::Person(person, _) if store.has_erased(person.id) => {
                    member.unsent.insert(person.id);
                }
                Entry::Person(mut person, _) => {
                    person.suspended |= member.unsent.contains(&person.id);
                    let known = roster.find(person.id);
                    let held = known.map_or(&[][..], |known| &known.samples);
                    let lacking = person
                        .samples
                        .iter()
                        .filter(|sample| !held.contains(sample));
                    plan.wanted
                        .extend(lacking.map(|sample| (person.id, sample.id)));
                    if known.is_none_or(|known| **known != *person) {
                        let resampled = held != person.samples;
                        plan.people.push((*person, resampled));
                    }
                }
            }
        }
        plan
    }
}
