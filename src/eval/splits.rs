//! Protocols: which captures are enrolled, which are probes, and which may be learned from.

use std::collections::BTreeSet;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::{Dataset, EvalError, Origin};

const REPEATS: usize = 5;
/// The most captures of each training person that are learned from.
const MOST_TRAINING: usize = 8;

/// A person's place in the set, and a capture's among theirs.
pub(super) type Place = (usize, usize);

/// A way to split a set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
pub enum Scheme {
    /// Enrol each person's first captures and probe with the rest
    #[default]
    First,
    /// The paper's: 40% of the people train and 60% are tested, in five random repeats
    #[value(name = "40-60", alias = "40/60", alias = "split")]
    Split,
    /// Enrol one sitting and probe with the others
    Sitting,
    /// Enrol one variation and probe with the others
    Variation,
    /// A random third of the people are strangers, in five repeats
    OpenSet,
}

/// A scheme and its settings.
#[derive(Debug, Clone, Default)]
pub struct Protocol {
    /// How the set is split.
    pub scheme: Scheme,
    /// How many captures of each person to enrol: by default one, or all of a sitting or variation.
    pub enrolled: Option<usize>,
    /// The sitting or variation to enrol; by default the first in the set.
    pub gallery: Option<String>,
    /// The one to probe with; by default every other.
    pub probe: Option<String>,
    /// Fixes every random choice.
    pub seed: u64,
}

/// One repeat of a protocol.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Split {
    /// The people in the gallery, in order, and their enrolled captures.
    pub(super) gallery: Vec<(usize, Vec<usize>)>,
    /// By person. Those of someone who is not in the gallery are a stranger's.
    pub(super) probes: Vec<Place>,
    /// Captures of people who are neither.
    training: Vec<Place>,
}

impl Split {
    /// How many captures it enrols or probes with.
    pub fn captures(&self) -> usize {
        self.enrolled().count() + self.probes.len()
    }

    pub(super) fn enrolled(&self) -> impl Iterator<Item = Place> {
        (self.gallery.iter())
            .flat_map(|(person, places)| places.iter().map(|place| (*person, *place)))
    }

    /// What a method may learn from, which is never a probe.
    pub(super) fn learnable(&self) -> impl Iterator<Item = Place> {
        self.enrolled().chain(self.training.iter().copied())
    }

    pub(super) fn is_stranger(&self, person: usize) -> bool {
        self.gallery
            .binary_search_by_key(&person, |entry| entry.0)
            .is_err()
    }

    /// The same probes against at most `most` captures of each person.
    pub(super) fn truncated(mut self, most: usize) -> Self {
        self.gallery
            .iter_mut()
            .for_each(|(_, places)| places.truncate(most));
        self
    }

    fn add(&mut self, person: usize, enrolled: &[usize], probes: &[usize]) {
        if !enrolled.is_empty() {
            self.gallery.push((person, enrolled.to_vec()));
        }
        self.probes
            .extend(probes.iter().map(|&place| (person, place)));
    }
}

impl Protocol {
    /// How many captures of each person are enrolled at most, where that is fixed.
    pub fn enrols(&self) -> Option<usize> {
        self.enrolled.or(self.label().is_none().then_some(1))
    }

    /// What it does to this set, in words.
    pub fn describe(&self, set: &Dataset) -> String {
        let (count, seed) = (self.enrols().unwrap_or(1), self.seed);
        let first = format!("the first {count} of each person's captures enrolled");
        match (self.label(), self.scheme) {
            (Some(kind), _) => format!(
                "{kind} {} enrolled{}; probes from {}",
                self.gallery_name(set).unwrap_or_default(),
                (self.enrolled).map_or(String::new(), |most| format!(", at most {most} a person")),
                self.probe.as_deref().unwrap_or("the others"),
            ),
            (_, Scheme::Split) => format!(
                "40% of the people train and 60% are tested, each with {count} enrolled at random; {REPEATS} repeats from seed {seed}"
            ),
            (_, Scheme::OpenSet) => format!(
                "open set: {first}, and a third of the people left out as strangers; {REPEATS} repeats from seed {seed}"
            ),
            _ => first,
        }
    }

    /// Its repeats. One in which nobody who is enrolled has a probe is left out.
    pub fn splits(&self, set: &Dataset) -> Result<Vec<Split>, EvalError> {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        let repeats = if self.scheme == Scheme::First {
            1
        } else {
            REPEATS
        };
        let mut splits = match self.label() {
            Some(kind) => vec![self.by_label(set, kind)?],
            None if repeats > 1 && set.people.len() < 3 => {
                return Err(EvalError::Protocol(
                    "this protocol needs at least three people".into(),
                ));
            }
            None => (0..repeats)
                .map(|_| self.by_count(set, &mut random))
                .collect(),
        };
        splits.retain(|split| split.probes.iter().any(|probe| !split.is_stranger(probe.0)));
        match self.label() {
            _ if !splits.is_empty() => Ok(splits),
            Some(kind) => Err(EvalError::Protocol(format!(
                "nobody has captures both in the {kind} to enrol and in one to probe with"
            ))),
            None => Err(EvalError::NoProbes(self.enrols().unwrap_or(1))),
        }
    }

    fn by_count(&self, set: &Dataset, random: &mut ChaCha8Rng) -> Split {
        let people = set.people.len();
        let set_aside = match self.scheme {
            Scheme::Split => (2 * people + 2) / 5,
            Scheme::OpenSet => people / 3,
            _ => 0,
        };
        let mut lots: Vec<usize> = (0..people).collect();
        lots.shuffle(random);
        let mut split = Split::default();
        for (person, subject) in set.people.iter().enumerate() {
            let mut places: Vec<usize> = (0..subject.captures.len()).collect();
            if self.scheme == Scheme::Split {
                places.shuffle(random);
            }
            let (enrolled, probes) = places.split_at(self.enrolled.unwrap_or(1).min(places.len()));
            match (lots[person] < set_aside, self.scheme) {
                (false, _) => split.add(person, enrolled, probes),
                (true, Scheme::OpenSet) => split.add(person, &[], &places),
                (true, _) => (split.training).extend(
                    places
                        .iter()
                        .take(MOST_TRAINING)
                        .map(|&place| (person, place)),
                ),
            }
        }
        split
    }

    fn by_label(&self, set: &Dataset, kind: &str) -> Result<Split, EvalError> {
        let refuse = |problem| Err(EvalError::Protocol(problem));
        let known: BTreeSet<_> = self.labels(set).collect();
        let Some(gallery) = self.gallery_name(set).filter(|_| !known.is_empty()) else {
            return refuse(format!(
                "no capture has a {kind}; list them in a CSV manifest with a {kind} column"
            ));
        };
        let probe = self.probe.as_deref();
        let same = |a: &str, b: &str| a.to_lowercase() == b.to_lowercase();
        for name in [gallery].into_iter().chain(probe) {
            if !known.iter().any(|label| same(label, name)) {
                let known = Vec::from_iter(known).join(", ");
                return refuse(format!(
                    "no capture has the {kind} {name:?}; there are: {known}"
                ));
            }
        }
        if probe.is_some_and(|probe| same(probe, gallery)) {
            return refuse(format!(
                "the {kind} {gallery:?} cannot be both enrolled and probed"
            ));
        }
        let mut split = Split::default();
        for (person, subject) in set.people.iter().enumerate() {
            let has = |place: &usize, name| {
                self.label_of(&subject.captures[*place])
                    .is_some_and(|label| same(label, name))
            };
            let (mut enrolled, mut probes): (Vec<_>, Vec<_>) =
                (0..subject.captures.len()).partition(|place| has(place, gallery));
            enrolled.truncate(self.enrolled.unwrap_or(usize::MAX));
            probes
                .retain(|place| !enrolled.is_empty() && probe.is_none_or(|name| has(place, name)));
            split.add(person, &enrolled, &probes);
        }
        Ok(split)
    }

    /// What it splits by, if that is a label of the captures.
    pub fn label(&self) -> Option<&'static str> {
        match self.scheme {
            Scheme::Sitting => Some("sitting"),
            Scheme::Variation => Some("variation"),
            _ => None,
        }
    }

    fn label_of<'a>(&self, origin: &'a Origin) -> Option<&'a str> {
        match self.scheme {
            Scheme::Sitting => origin.sitting(),
            _ => origin.variation(),
        }
    }

    fn labels<'a>(&'a self, set: &'a Dataset) -> impl Iterator<Item = &'a str> {
        let captures = set.people.iter().flat_map(|person| &person.captures);
        captures.filter_map(|origin| self.label_of(origin))
    }

    fn gallery_name<'a>(&'a self, set: &'a Dataset) -> Option<&'a str> {
        self.gallery.as_deref().or_else(|| self.labels(set).next())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn splits(scheme: Scheme, seed: u64) -> Vec<Split> {
        let mut set = Dataset::simulated(0..10);
        for (person, subject) in set.people.iter_mut().enumerate() {
            subject.captures = vec![subject.captures[0].clone(); 1 + person % 5];
        }
        let protocol = Protocol {
            scheme,
            enrolled: Some(2),
            seed,
            ..Protocol::default()
        };
        protocol.splits(&set).unwrap()
    }

    #[test]
    fn nothing_is_learned_from_a_probe_or_a_stranger() {
        for (scheme, people, repeats) in [
            (Scheme::First, 10, 1),
            (Scheme::Split, 6, 5),
            (Scheme::OpenSet, 7, 5),
        ] {
            let splits = splits(scheme, 1);
            assert_eq!(splits.len(), repeats);
            for split in splits {
                assert_eq!(split.gallery.len(), people);
                assert!(
                    split
                        .learnable()
                        .all(|place| !split.probes.contains(&place))
                );
                assert!(
                    split
                        .training
                        .iter()
                        .all(|place| split.is_stranger(place.0))
                );
                let strangers = split.probes.iter().any(|probe| split.is_stranger(probe.0));
                assert_eq!(strangers, scheme == Scheme::OpenSet);
            }
        }
    }

    #[test]
    fn the_seed_fixes_repeats_that_differ() {
        let first = splits(Scheme::Split, 1);
        assert_eq!(first, splits(Scheme::Split, 1));
        assert_ne!(first, splits(Scheme::Split, 2));
        assert_ne!(first[0], first[1]);
    }
}
