//! People and their capture files.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::EvalError;
use crate::frame::{Frame, list_people, read_capture};

/// One person's captures, in name order.
#[derive(Debug, Clone)]
pub struct Subject {
    /// Their colour files.
    pub captures: Vec<PathBuf>,
}

/// People who are all different from one another.
#[derive(Debug, Clone)]
pub struct Dataset {
    /// The people, in name order.
    pub people: Vec<Subject>,
}

impl Dataset {
    /// Lists `folder/PERSON/captures`.
    pub fn open(folder: &Path) -> Result<Self, EvalError> {
        let people = list_people(folder)?.into_iter().map(|person| Subject {
            captures: person.captures,
        });
        Ok(Self {
            people: people.collect(),
        })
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

    /// The result of `work` on each capture and its position among its person's, in parallel.
    /// Frames are not kept, so a set can be larger than memory.
    pub fn map<T: Send>(
        &self,
        work: impl Fn(usize, &Frame) -> Result<T, EvalError> + Sync,
    ) -> Result<Vec<Vec<T>>, EvalError> {
        let each = |person: &Subject| {
            person
                .captures
                .par_iter()
                .enumerate()
                .map(|(position, path)| work(position, &read_capture(path)?))
                .collect()
        };
        self.people.par_iter().map(each).collect()
    }
}
