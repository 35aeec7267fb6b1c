//! People and their capture files.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::EvalError;
use crate::frame::{Colour, EncodedCapture, Frame, decode_colour, list_people, read_capture};
use crate::simulator::{Person, Stance};

/// One person's captures, in name order.
#[derive(Clone)]
pub struct Subject {
    /// Where each comes from.
    pub captures: Vec<Origin>,
}

/// Where a capture comes from.
#[derive(Clone)]
pub enum Origin {
    /// A colour file.
    File(PathBuf),
    /// The simulated person with this seed, facing the camera.
    Simulated(u64),
}

impl Origin {
    /// Its colour alone.
    pub fn photo(&self) -> Result<Colour, EvalError> {
        match self {
            Self::File(path) => Ok(decode_colour(&EncodedCapture::read_photo(path)?.colour)
                .map_err(|error| error.at(path))?),
            Self::Simulated(_) => Ok(self.frame()?.colour().clone()),
        }
    }

    /// Its colour and depth.
    pub fn frame(&self) -> Result<Frame, EvalError> {
        Ok(match self {
            Self::File(path) => read_capture(path)?,
            Self::Simulated(seed) => Person::new(*seed).capture(Stance::default(), *seed),
        })
    }
}

/// People who are all different from one another.
#[derive(Clone)]
pub struct Dataset {
    /// The people, in name order.
    pub people: Vec<Subject>,
}

impl Dataset {
    /// Lists `folder/PERSON/captures`.
    pub fn open(folder: &Path) -> Result<Self, EvalError> {
        let people = list_people(folder)?.into_iter().map(|person| Subject {
            captures: person.captures.into_iter().map(Origin::File).collect(),
        });
        Ok(Self {
            people: people.collect(),
        })
    }

    /// The simulator's people with these seeds, all in one stance, where they are most alike.
    pub fn simulated(seeds: std::ops::Range<u64>) -> Self {
        Self {
            people: seeds
                .map(|seed| Subject {
                    captures: vec![Origin::Simulated(seed)],
                })
                .collect(),
        }
    }

    /// How many captures there are.
    pub fn captures(&self) -> usize {
        self.people.iter().map(|person| person.captures.len()).sum()
    }

    /// The people whose position satisfies `keep`.
    pub fn select(&self, keep: impl Fn(usize) -> bool) -> Self {
        let kept = self
            .people
            .iter()
            .enumerate()
            .filter(|(position, _)| keep(*position));
        Self {
            people: kept.map(|(_, person)| person.clone()).collect(),
        }
    }

    /// The set without the files at or under any of `paths`, each given by its last components.
    pub fn without(mut self, paths: &[impl AsRef<Path>]) -> Self {
        let named = |file: &Path| {
            file.ancestors()
                .any(|part| paths.iter().any(|path| part.ends_with(path)))
        };
        for person in &mut self.people {
            person
                .captures
                .retain(|origin| !matches!(origin, Origin::File(file) if named(file)));
        }
        self
    }

    /// The set with an even spread of at most `most` captures of each person, so that nobody
    /// outweighs the rest.
    pub fn thinned(&self, most: usize) -> Self {
        let mut thinned = self.clone();
        for person in thinned
            .people
            .iter_mut()
            .filter(|person| person.captures.len() > most)
        {
            let count = person.captures.len();
            // The offset grows, so that a repeating series of poses is not sampled in step.
            let pick = |i: usize| i * count / most + i % (count / most);
            person.captures = (0..most)
                .map(|i| person.captures[pick(i)].clone())
                .collect();
        }
        thinned
    }

    /// The result of `work` on each capture and its position among its person's, in parallel.
    /// Frames are not kept, so a set can be larger than memory.
    pub fn map<T: Send>(
        &self,
        work: impl Fn(usize, &Origin) -> Result<T, EvalError> + Sync,
    ) -> Result<Vec<Vec<T>>, EvalError> {
        let each = |person: &Subject| {
            person
                .captures
                .par_iter()
                .enumerate()
                .map(|(position, origin)| work(position, origin))
                .collect()
        };
        self.people.par_iter().map(each).collect()
    }
}
