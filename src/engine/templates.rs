//! Templates are a cache of the stored crops: read where current, derived again where not.

use rayon::prelude::*;

use super::roster::Roster;
use super::{EngineError, memory, work};
use crate::face::Crop;
use crate::features::Template;
use crate::pipeline::Pipeline;
use crate::store::{Change, Person, PersonId, SampleId, Store, StoreError};

/// Derived templates are committed this often, so that an interrupted start-up keeps its work.
const PEOPLE_PER_COMMIT: usize = 256;

/// With more people than this, the memory that reading them took is worth reopening the store for.
const MANY_PEOPLE: usize = 20_000;

/// Reads the whole store into memory.
pub(super) fn load(store: &mut Store, pipeline: &Pipeline) -> Result<Roster, EngineError> {
    let mut roster = Roster::new(pipeline.matcher());
    for gallery in store.galleries()? {
        roster.add_gallery(gallery);
    }
    let mut people = store.people()?.into_iter();
    let (everyone, mut unmatchable) = (people.len(), 0);
    while people.len() > 0 {
        let group: Vec<_> = people.by_ref().take(PEOPLE_PER_COMMIT).collect();
        let templates = of_group(store, pipeline, &group.iter().collect::<Vec<_>>())?;
        for (person, kept) in group.into_iter().zip(templates) {
            if kept.is_empty() {
                unmatchable += usize::from(!person.samples.is_empty());
            } else {
                roster.put_templates(person.id, kept);
            }
            roster.put(person);
        }
    }
    drop(people);
    if everyone > MANY_PEOPLE {
        store.empty_cache();
    }
    memory::trim();
    if unmatchable > 0 {
        tracing::warn!(
            people = unmatchable,
            "some people stay enrolled but cannot be matched under this profile; photos need `full`"
        );
    }
    Ok(roster)
}

/// Each of these stored people's templates. Those that had to be derived are committed.
pub(super) fn of_group(
    store: &mut Store,
    pipeline: &Pipeline,
    group: &[&Person],
) -> Result<Vec<Vec<Template>>, StoreError> {
    let loaded: Vec<Loaded> = (group.par_iter())
        .map(|person| load_person(store, pipeline, person))
        .collect::<Result<_, _>>()?;
    let (mut change, mut templates) = (Change::default(), Vec::new());
    for (person, Loaded { mut kept, derived }) in group.iter().zip(loaded) {
        for (sample, templates) in derived {
            cache(&mut change, pipeline, person.id, sample, &templates)?;
            kept.extend(templates);
        }
        templates.push(kept);
    }
    if !change.is_empty() {
        store.commit(change)?;
        tracing::info!(people = group.len(), "derived people's templates again");
    }
    Ok(templates)
}

struct Loaded {
    kept: Vec<Template>,
    derived: Vec<(SampleId, Vec<Template>)>,
}

fn load_person(store: &Store, pipeline: &Pipeline, person: &Person) -> Result<Loaded, StoreError> {
    let (mut kept, mut stale) = (Vec::new(), Vec::new());
    for sample in &person.samples {
        match cached(store, pipeline, person.id, sample.id)? {
            Some(templates) => kept.extend(templates),
            None => stale.push(sample.id),
        }
    }
    let derive = |sample| {
        let crop = decode_crop(person.id, &store.crop(person.id, sample)?)?;
        // One crop that this pipeline cannot describe must not lock everyone else out.
        let templates = work::guarded(|| Ok(pipeline.enrolment_templates(&crop)?)).inspect_err(
            |error| tracing::warn!(id = ?person.id, %error, "a sample is kept but not used"),
        );
        Ok(templates.ok().map(|templates| (sample, templates)))
    };
    let derived = stale
        .into_par_iter()
        .map(derive)
        .filter_map(Result::transpose);
    Ok(Loaded {
        kept,
        derived: derived.collect::<Result<_, StoreError>>()?,
    })
}

pub(super) fn decode_crop(person: PersonId, stored: &[u8]) -> Result<Crop, StoreError> {
    Crop::from_bytes(stored)
        .map_err(|_| StoreError::Damaged(format!("a crop of {person} is unreadable")))
}

/// One sample's templates, if this pipeline's are stored.
pub(super) fn cached(
    store: &Store,
    pipeline: &Pipeline,
    person: PersonId,
    sample: SampleId,
) -> Result<Option<Vec<Template>>, StoreError> {
    let bytes = store.templates(person, sample, pipeline.fingerprint())?;
    Ok(bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok()))
}

/// Adds one sample's templates to a change.
pub(super) fn cache(
    change: &mut Change,
    pipeline: &Pipeline,
    person: PersonId,
    sample: SampleId,
    templates: &[Template],
) -> Result<(), StoreError> {
    let bytes = postcard::to_stdvec(templates).map_err(StoreError::Encode)?;
    change.put_templates(person, sample, pipeline.fingerprint(), bytes);
    Ok(())
}
