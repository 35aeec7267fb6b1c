//! A site's own thresholds, as `depthgate calibrate` writes them.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Fitted, Pipeline, PipelineError, Profile};
use crate::features::Template;
use crate::matching::{Calibration, Calibrations, Pair};
use crate::text::read_text;

/// Each capture is paired with at most this many, so that the work grows in step with the set.
const MOST_PARTNERS: usize = 600;

/// Whose thresholds a pipeline has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Thresholds {
    /// Those that ship, which were fitted on a Kinect v2.
    Shipped,
    /// The site's own.
    Site,
    /// Those for the simulator's people.
    Simulator,
    /// None: it ranks, and never matches.
    None,
}

impl Thresholds {
    /// The stable word that programs rely on.
    pub fn code(self) -> &'static str {
        match self {
            Self::Shipped => "shipped",
            Self::Site => "site",
            Self::Simulator => "simulator",
            Self::None => "none",
        }
    }
}

/// Calibrations, and what they were fitted to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SiteCalibration {
    /// The version of this layout.
    pub format: u32,
    /// The [fingerprint](super::Pipeline::fingerprint) of the pipeline that they hold for.
    pub pipeline: String,
    /// How many people they were fitted to.
    pub people: usize,
    /// How many captures of those.
    pub captures: usize,
    /// The numbers.
    pub calibrations: Calibrations,
}

impl SiteCalibration {
    /// The layout that this release writes.
    pub const FORMAT: u32 = 1;
    /// Fewer people than this say too little about strangers.
    pub const FEWEST_PEOPLE: usize = 20;

    /// Where a profile's is kept, unless the config names a file.
    pub fn usual_path(data_dir: &Path, profile: Profile) -> PathBuf {
        data_dir.join(format!("calibration-{}.json", profile.name()))
    }

    /// Reads a file. The error does not repeat the path.
    pub fn read(path: &Path) -> io::Result<Self> {
        Ok(serde_json::from_str(&read_text(path)?)?)
    }

    /// Replaces the file whole or not at all.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
        DirBuilder::new()
            .recursive(true)
            .mode(0o750)
            .create(folder)?;
        let file = tempfile::NamedTempFile::new_in(folder)?;
        std::fs::write(&file, serde_json::to_vec_pretty(self)?)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    }

    /// Refuses a pipeline that it was not fitted for.
    pub fn check(&self, pipeline: &Pipeline) -> Result<(), PipelineError> {
        let holds = self.format == Self::FORMAT && self.pipeline == pipeline.fingerprint();
        holds.then_some(()).ok_or(PipelineError::StaleCalibration)
    }
}

/// Where the captures of a calibration come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// Visits in whatever poses people take. They set the thresholds, and what one person scores.
    Visits,
    /// Enrolments, which can only raise the thresholds. They are mostly frontal, one person's are
    /// seconds apart, and whoever looked too like another was refused.
    Enrolments,
}

/// The fitted calibrations, with their thresholds set by these templates. Each has its person's
/// number, and one person's stand together.
pub fn adapted(
    fitted: &Fitted,
    captures: &[(usize, Template)],
    photos: &[(usize, Template)],
    basis: Basis,
) -> Calibrations {
    let adapt = |calibration: &Calibration, templates: &[(usize, Template)]| {
        let people = templates.chunk_by(|a, b| a.0 == b.0).count();
        (people >= SiteCalibration::FEWEST_PEOPLE).then(|| {
            let mut pairs = Pairs::default();
            pairs.add(templates, |(i, a), (j, b)| {
                (basis == Basis::Visits || i != j)
                    .then(|| fitted.comparer.compare(a, b, b.adm.as_ref()))
            });
            match basis {
                Basis::Visits => (calibration.clone()).adapted(&pairs.genuine, &pairs.strangers),
                Basis::Enrolments => calibration.clone().tightened(&pairs.strangers),
            }
        })
    };
    let Calibrations { depth, photo } = &fitted.calibrations;
    Calibrations {
        depth: adapt(depth, captures).unwrap_or_else(|| depth.clone()),
        // Without a calibration of their own, photos never match.
        photo: photo.as_ref().and_then(|photo| adapt(photo, photos)),
    }
}

/// Something about two captures, sorted by whether they are of one person.
pub(crate) struct Pairs<T = Pair> {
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
