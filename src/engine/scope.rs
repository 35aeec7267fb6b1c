//! The site as it looks from some of its galleries.

use std::collections::{BTreeSet, HashSet};

use super::{Engine, EngineError, Gallery, Page};
use crate::store::{GalleryName, Person};

/// How far an enrolment may go with someone who is already enrolled. The default is all the way.
#[derive(Debug, Clone)]
pub struct Authority {
    /// Without it, each sample added must match them as a probe at a door would have to.
    pub admin: bool,
    /// If present, they must be in no other gallery.
    pub galleries: Option<BTreeSet<GalleryName>>,
}

impl Default for Authority {
    fn default() -> Self {
        Self {
            admin: true,
            galleries: None,
        }
    }
}

impl Authority {
    /// Checks that an enrolment may add to `known`.
    pub(super) fn covers(&self, known: &Person) -> Result<(), EngineError> {
        match &self.galleries {
            Some(own) if !known.galleries.is_subset(own) => Err(EngineError::Forbidden(
                "this token may not enrol under that id; choose another, or ask an admin",
            )),
            _ => Ok(()),
        }
    }
}

/// The gallery that is meant when none is named, by a caller who may be bound to some.
pub fn usual_gallery(own: Option<&BTreeSet<GalleryName>>) -> Result<GalleryName, EngineError> {
    let default = GalleryName::default();
    match own.filter(|own| !own.contains(&default)) {
        None => Ok(default),
        Some(own) => (own.first().filter(|_| own.len() == 1).cloned()).ok_or_else(|| {
            EngineError::Invalid("this token has several galleries: name the one to use".into())
        }),
    }
}

impl Engine {
    /// How many people are in any of `galleries`, and how many of those exist.
    pub async fn count_within(
        &self,
        galleries: BTreeSet<GalleryName>,
    ) -> Result<(usize, usize), EngineError> {
        self.blocking(move |core| {
            let roster = core.roster.read();
            let found = || galleries.iter().flat_map(|name| roster.members(name));
            let members: HashSet<_> = found().flatten().collect();
            Ok((members.len(), found().count()))
        })
        .await
    }

    /// As [`Engine::galleries`], for those of `galleries` that exist.
    pub async fn galleries_within(
        &self,
        galleries: BTreeSet<GalleryName>,
        after: String,
        size: usize,
    ) -> Result<Page<Gallery>, EngineError> {
        self.blocking(move |core| {
            let roster = core.roster.read();
            let found = galleries.into_iter().filter_map(|name| {
                let people = roster.members(&name).ok()?.len();
                Some(Gallery { name, people })
            });
            let found: Vec<_> = found.collect();
            let total = found.len();
            let rest = found
                .into_iter()
                .filter(|g| g.name.as_str() > after.as_str());
            Ok(Page::of(rest, size, total))
        })
        .await
    }
}
