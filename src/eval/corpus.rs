//! The described faces of a set, and the pairs that they make.

use super::{Dataset, EvalError, Origin};
use crate::features::Template;
use crate::pipeline::{Describer, Description, Encoder};

/// The most captures of one person that are fitted to.
const MOST_CAPTURES: usize = 18;

/// Each person's usable faces.
pub(super) type People = Vec<Vec<Description>>;

/// Describes every capture that passes the checks, calling `progress` for each that is tried.
pub(super) fn describe(
    describer: &Describer,
    set: &Dataset,
    progress: &(dyn Fn() + Sync),
) -> Result<People, EvalError> {
    usable(set, |origin| {
        let seen = describer.inspect(&origin.frame()?)?;
        progress();
        let face = seen.face.filter(|_| seen.refusal.is_none());
        Ok(face.map(|face| describer.describe(&face)).transpose()?)
    })
}

/// The same with each capture's colour taken as a photo; nothing if the recipe cannot use one.
pub(super) fn describe_photos(describer: &Describer, set: &Dataset) -> Result<People, EvalError> {
    usable(set, |origin| {
        if !describer.takes_photos() {
            return Ok(None);
        }
        let crop = describer.inspect_photo(&origin.photo()?)?.ok();
        Ok(crop
            .map(|crop| describer.describe_photo(&crop))
            .transpose()?)
    })
}

/// The result of `work` on each person's captures, where it has one.
pub(super) fn usable<T: Send>(
    set: &Dataset,
    work: impl Fn(&Origin) -> Result<Option<T>, EvalError> + Sync,
) -> Result<Vec<Vec<T>>, EvalError> {
    let people = set.thinned(MOST_CAPTURES).map(|_, origin| work(origin))?;
    Ok(people
        .into_iter()
        .map(|captures| captures.into_iter().flatten().collect())
        .collect())
}

/// The templates of the people whose number satisfies `keep`, each with that number.
pub(super) fn templates(
    people: &People,
    encoder: &Encoder,
    keep: impl Fn(usize) -> bool,
) -> Vec<(usize, Template)> {
    let kept = people
        .iter()
        .enumerate()
        .filter(|(person, _)| keep(*person));
    kept.flat_map(|(person, faces)| faces.iter().map(move |face| (person, encoder.encode(face))))
        .collect()
}
