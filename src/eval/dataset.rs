//! People and their capture files.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::splits::Place;
use super::{EvalError, Listed, manifest};
use crate::face::RiseInput;
use crate::frame::{CaptureError, Colour, EncodedCapture, Frame, decode_colour, list_people};
use crate::simulator::{Person, Stance};
use crate::text::table::is_digits;

/// One person's captures.
#[derive(Clone)]
pub struct Subject {
    /// What the folder or the manifest calls them.
    pub name: String,
    /// Where each comes from: in name order in a folder, in row order in a manifest.
    pub captures: Vec<Origin>,
}

/// Where a capture comes from.
#[derive(Clone)]
pub enum Origin {
    /// A colour file, with its depth beside it.
    File(PathBuf),
    /// A row of a manifest.
    Listed(Listed),
    /// The simulated person with this seed, facing the camera.
    Simulated(u64),
}

impl Origin {
    /// Its colour file.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) | Self::Listed(Listed { colour: path, .. }) => Some(path),
            Self::Simulated(_) => None,
        }
    }

    /// Its colour file's name.
    pub fn name(&self) -> String {
        let name = self.path().and_then(Path::file_name);
        name.map_or_else(|| "simulated".into(), |name| name.display().to_string())
    }

    /// The sitting that a manifest gives it.
    pub fn sitting(&self) -> Option<&str> {
        match self {
            Self::Listed(listed) => listed.sitting.as_deref(),
            Self::File(_) | Self::Simulated(_) => None,
        }
    }

    /// The variation that a manifest gives it, or what follows the number in a name like `01-up`.
    pub fn variation(&self) -> Option<&str> {
        match self {
            Self::File(path) => {
                let (number, rest) = path.file_stem()?.to_str()?.split_once(['-', '_', ' '])?;
                let is_named = is_digits(number) && rest.contains(char::is_alphabetic);
                is_named.then_some(rest)
            }
            Self::Listed(listed) => listed.variation.as_deref(),
            Self::Simulated(_) => None,
        }
    }

    /// Its colour alone.
    pub fn photo(&self) -> Result<Colour, EvalError> {
        match self.path() {
            Some(path) => Ok(decode_colour(&EncodedCapture::read_photo(path)?.colour)
                .map_err(|error| error.at(path))?),
            None => Ok(self.frame()?.colour().clone()),
        }
    }

    /// Its colour and depth.
    pub fn frame(&self) -> Result<Frame, EvalError> {
        match self {
            Self::Simulated(seed) => Ok(simulate(*seed)),
            _ => self.decode(EncodedCapture::decode),
        }
    }

    /// The whole of each image as the 100x100 crop, with its holes unfilled. The two may differ in
    /// size, and 8-bit depth is taken as nominal millimetres.
    pub fn precropped(&self) -> Result<RiseInput, EvalError> {
        let (colour, depth) = self.decode(EncodedCapture::decode_unregistered)?;
        Ok(RiseInput::precropped(&colour, &depth)?)
    }

    /// Whether its depth is a measurement, and not an 8-bit picture of one.
    pub fn has_millimetres(&self) -> Result<bool, EvalError> {
        self.decode(EncodedCapture::has_millimetres)
    }

    fn decode<T>(
        &self,
        decode: fn(&EncodedCapture) -> Result<T, CaptureError>,
    ) -> Result<T, EvalError> {
        Ok(match self {
            Self::File(path) => decode(&EncodedCapture::read(path)?).map_err(|e| e.at(path))?,
            Self::Listed(row) => {
                let files = EncodedCapture::read_pair(&row.colour, &row.depth, row.camera)?;
                decode(&files).map_err(|error| error.at(&row.colour))?
            }
            Self::Simulated(seed) => decode(&EncodedCapture::encode(&simulate(*seed)))?,
        })
    }
}

fn simulate(seed: u64) -> Frame {
    Person::new(seed).capture(Stance::default(), seed)
}

/// People who are all different from one another.
#[derive(Clone)]
pub struct Dataset {
    /// The people, in name order.
    pub people: Vec<Subject>,
}

impl Dataset {
    /// Lists `path/PERSON/captures`, or reads a CSV manifest.
    pub fn open(path: &Path) -> Result<Self, EvalError> {
        if !path.is_dir() {
            let people = manifest::read(path).map_err(|why| EvalError::Manifest {
                path: path.to_owned(),
                why,
            })?;
            return Ok(Self { people });
        }
        let people = list_people(path)?.into_iter().map(|person| Subject {
            name: person.name,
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
                    name: format!("simulated-{seed}"),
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
                .retain(|origin| !origin.path().is_some_and(named));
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

    /// The result of `work` on each capture and its place, in parallel.
    /// Frames are not kept, so a set can be larger than memory.
    pub fn map<T: Send>(
        &self,
        work: impl Fn(Place, &Origin) -> Result<T, EvalError> + Sync,
    ) -> Result<Vec<Vec<T>>, EvalError> {
        let each = |(person, subject): (usize, &Subject)| {
            let captures = subject.captures.par_iter().enumerate();
            captures
                .map(|(place, origin)| work((person, place), origin))
                .collect()
        };
        self.people.par_iter().enumerate().map(each).collect()
    }
}
