//! The described faces of a set, and the pairs that they make.

use super::{Dataset, EvalError, Origin};
use crate::features::Template;
use crate::matching::{Comparer, Pair};
use crate::pipeline::{Describer, Description, Encoder};

/// The most captures of one person that are fitted to.
const MOST_CAPTURES: usize = 18;
/// Each capture is paired with at most this many, so that the work grows in step with the set.
const MOST_PARTNERS: usize = 600;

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

/// Something about two captures, sorted by whether they are of one person.
pub(super) struct Pairs<T = Pair> {
    pub genuine: Vec<T>,
    pub strangers: Vec<T>,
}

impl<T> Default for Pairs<T> {
    fn default() -> Self {
        Self {
            genuine: Vec::new(),
            strangers: Vec::new(),
        }
    }
}

impl<T> Pairs<T> {
    /// Adds `relate` of every two captures, each with the number of its person, where it has a value.
    pub fn add<C>(
        &mut self,
        captures: &[(usize, C)],
        relate: impl Fn(&(usize, C), &(usize, C)) -> Option<T>,
    ) {
        for (i, a) in captures.iter().enumerate() {
            for b in &captures[i.saturating_sub(MOST_PARTNERS)..i] {
                let sorted = if a.0 == b.0 {
                    &mut self.genuine
                } else {
                    &mut self.strangers
                };
                sorted.extend(relate(a, b));
            }
        }
    }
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

/// Every two captures, compared.
pub(super) fn compared(people: &People, encoder: &Encoder, comparer: &Comparer) -> Pairs {
    let mut pairs = Pairs::default();
    pairs.add(&templates(people, encoder, |_| true), |(_, a), (_, b)| {
        Some(comparer.compare(a, b, b.adm.as_ref()))
    });
    pairs
}
