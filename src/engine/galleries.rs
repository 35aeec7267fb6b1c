//! Listing, making and deleting galleries.

use jiff::Timestamp;

use super::roster::Roster;
use super::{Engine, EngineError, Page};
use crate::store::{Change, Event, GalleryName, Person};

/// A named set of people.
#[derive(Debug, Clone)]
pub struct Gallery {
    /// Its name.
    pub name: GalleryName,
    /// How many people are in it.
    pub people: usize,
}

impl Engine {
    /// Up to `size` galleries whose names sort after `after`.
    pub async fn galleries(
        &self,
        after: String,
        size: usize,
    ) -> Result<Page<Gallery>, EngineError> {
        self.blocking(move |core| {
            let roster = core.roster.read();
            let rest = roster
                .galleries_after(&after)
                .map(|(name, members)| Gallery {
                    name: name.clone(),
                    people: members.len(),
                });
            Ok(Page::of(rest, size, roster.gallery_count()))
        })
        .await
    }

    /// One gallery.
    pub async fn gallery(&self, name: GalleryName) -> Result<Gallery, EngineError> {
        self.blocking(move |core| {
            let people = core.roster.read().members(&name)?.len();
            Ok(Gallery { name, people })
        })
        .await
    }

    /// Makes a gallery, if it is missing.
    pub async fn create_gallery(&self, name: GalleryName) -> Result<Gallery, EngineError> {
        let actor = self.actor();
        self.blocking(move |core| {
            let mut store = core.desk()?;
            if let Ok(members) = core.roster.read().members(&name) {
                return Ok(Gallery {
                    name,
                    people: members.len(),
                });
            }
            let mut change = Change::default();
            change.put_gallery(&name);
            store.commit(change)?;
            core.roster.write().add_gallery(name.clone());
            core.record(
                actor,
                Event::GalleryCreated {
                    gallery: name.clone(),
                },
            )?;
            Ok(Gallery { name, people: 0 })
        })
        .await
    }

    /// Deletes a gallery. Members who are in no other go to `move_to`; returns how many did.
    pub async fn delete_gallery(
        &self,
        name: GalleryName,
        move_to: Option<GalleryName>,
    ) -> Result<usize, EngineError> {
        if name == GalleryName::default() {
            let why = "the default gallery cannot be deleted";
            return Err(EngineError::NotAllowed(why.to_owned()));
        }
        if move_to.as_ref() == Some(&name) {
            let why = "people cannot be moved to the gallery that is being deleted";
            return Err(EngineError::Invalid(why.to_owned()));
        }
        let actor = self.actor();
        self.blocking(move |core| {
            let mut store = core.desk()?;
            let (members, moved) = without(&core.roster.read(), &name, move_to)?;
            let mut change = Change::default();
            for person in &members {
                change.put_person(person);
            }
            change.delete_gallery(&name);
            store.commit(change)?;
            let mut roster = core.roster.write();
            for person in members {
                roster.put(person);
            }
            roster.remove_gallery(&name);
            drop(roster);
            core.record(
                actor,
                Event::GalleryDeleted {
                    gallery: name,
                    moved: moved as u32,
                },
            )?;
            tracing::info!(moved, "deleted a gallery");
            Ok(moved)
        })
        .await
    }
}

/// A gallery's members as they will be without it, and how many of them had to move.
fn without(
    roster: &Roster,
    gallery: &GalleryName,
    move_to: Option<GalleryName>,
) -> Result<(Vec<Person>, usize), EngineError> {
    if let Some(target) = &move_to {
        roster.members(target)?;
    }
    let (now, mut members, mut stranded) = (Timestamp::now(), Vec::new(), 0);
    for id in roster.members(gallery)? {
        let mut person = Person::clone(roster.by_id(*id));
        person.updated = now;
        person.galleries.remove(gallery);
        if person.galleries.is_empty() {
            person.galleries.extend(move_to.clone());
            stranded += 1;
        }
        members.push(person);
    }
    if stranded > 0 && move_to.is_none() {
        return Err(EngineError::NotAllowed(format!(
            "{stranded} of its people would be left in no gallery; \
             name a gallery to move them to, or erase them first"
        )));
    }
    Ok((members, stranded))
}
