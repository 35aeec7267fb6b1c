//! Recipes and profiles: a frame in, a face sample out.

use crate::face::{FaceCrop, Liveness, Refusal};
use crate::features::Template;
use crate::frame::Frame;
use crate::matching::Matcher;

/// A recipe that ships with its calibration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    /// RISE and ADM as published.
    Paper,
}

impl Profile {
    /// The name that users type.
    pub fn name(self) -> &'static str {
        "paper"
    }
}

/// Why the pipeline could not start or run. A frame without a usable face is not an error.
#[derive(Debug, thiserror::Error)]
pub enum PipelineError {
    /// OpenCV failed.
    #[error("OpenCV failed: {0}")]
    OpenCv(#[from] opencv::Error),
}

/// A face that could be described.
#[derive(Clone)]
pub struct Sample {
    /// What is matched.
    pub template: Template,
    /// What enrolment stores.
    pub crop: FaceCrop,
    /// Degrees between where the face points and the line to the camera.
    pub turn_degrees: f32,
}

/// What one frame shows.
#[derive(Clone)]
pub struct Observation {
    /// The face, whenever it could be scored, even if it is refused.
    pub sample: Option<Sample>,
    /// Why it may not be enrolled or matched. `None` only with a sample that passed every check.
    pub refusal: Option<Refusal>,
    /// What the liveness check found.
    pub liveness: Liveness,
}

/// Turns frames into samples. One pipeline serves every thread.
pub struct Pipeline {}

impl Pipeline {
    /// Loads what the profile needs.
    pub fn new(_profile: Profile) -> Result<Self, PipelineError> {
        Ok(Self {})
    }

    /// Finds, checks and describes the face in a frame.
    pub fn observe(&self, _frame: &Frame) -> Result<Observation, PipelineError> {
        todo!()
    }

    /// The templates to put in the index for one enrolled crop, whichever recipe enrolled it.
    pub fn enrolment_templates(&self, _crop: &FaceCrop) -> Result<Vec<Template>, PipelineError> {
        todo!()
    }

    /// Changes whenever templates would. Templates kept under another one must be derived again.
    pub fn fingerprint(&self) -> &str {
        "paper"
    }

    /// How this pipeline's templates are scored.
    pub fn matcher(&self) -> Matcher {
        Matcher {}
    }
}
