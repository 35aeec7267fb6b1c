//! Recipes and profiles: a frame in, a face sample out.

mod describer;
mod fitted;
mod models;
mod recipe;

use sha2::{Digest, Sha256};

pub use describer::{Describer, Description, Inspection};
pub use fitted::{Encoder, Fitted};
pub use models::{FetchError, ModelError, ModelFile, Models, OwnEmbedding};
pub use recipe::{Profile, Recipe};

use crate::face::{FaceCrop, FaceError, Jitter, Liveness, MeanFace, Pose, Refusal};
use crate::features::Template;
use crate::frame::{Colour, Frame};
use crate::matching::Matcher;

/// Raised with any change to the code that alters templates, so that stored ones are made again.
const TEMPLATE_VERSION: u32 = 1;

/// Why the pipeline could not start or run. A frame without a usable face is not an error.
#[derive(Debug, thiserror::Error)]
pub enum PipelineError {
    /// The frame could not be examined.
    #[error(transparent)]
    Face(#[from] FaceError),
    /// A stored crop holds no face.
    #[error("no face can be registered in a stored sample")]
    EmptyCrop,
    /// The recipe has nothing that works without depth.
    #[error("photos without depth need the full profile; `depthgate models fetch` gets its models")]
    NeedsDepth,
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
    /// Where the face is and which way it points; a photo has none.
    pub pose: Option<Pose>,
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
pub struct Pipeline {
    describer: Describer,
    fitted: Fitted,
    fingerprint: String,
}

impl Pipeline {
    /// A profile as it ships.
    pub fn new(profile: Profile) -> Result<Self, PipelineError> {
        Self::from_recipe(profile.recipe())
    }

    /// A variation of a profile, on that profile's fitted numbers. They calibrate it only while
    /// it differs in nothing but its ranking.
    pub fn from_recipe(recipe: Recipe) -> Result<Self, PipelineError> {
        let mut fitted = Fitted::shipped(recipe.profile);
        if (Recipe {
            fusion: recipe.fusion,
            forest: recipe.forest,
            ..recipe.profile.recipe()
        }) != recipe
        {
            fitted.calibration = fitted.calibration.ranking_only();
            fitted.simulated = fitted.simulated.ranking_only();
        }
        Ok(Self::assemble(
            Describer::new(recipe, MeanFace::shipped())?,
            fitted,
        ))
    }

    /// A pipeline on numbers fitted for this describer.
    pub fn assemble(describer: Describer, fitted: Fitted) -> Self {
        let shapes_templates = (
            TEMPLATE_VERSION,
            describer.recipe.name(),
            describer.finder.mean().maps(),
            &fitted.encoder,
        );
        let bytes = postcard::to_stdvec(&shapes_templates).expect("plain numbers always serialise");
        Self {
            fingerprint: hex::encode(&Sha256::digest(bytes)[..8]),
            describer,
            fitted,
        }
    }

    /// The pipeline with the higher thresholds that simulated people need.
    pub fn for_simulator(mut self) -> Self {
        self.fitted.calibration = self.fitted.simulated.clone();
        self
    }

    /// Its first half.
    pub fn describer(&self) -> &Describer {
        &self.describer
    }

    /// Finds, checks and describes the face in a frame.
    pub fn observe(&self, frame: &Frame) -> Result<Observation, PipelineError> {
        let Inspection {
            face,
            refusal,
            liveness,
        } = self.describer.inspect(frame)?;
        let sample = face.map(|face| {
            let template = self.fitted.encoder.encode(&self.describer.describe(&face)?);
            Ok::<_, PipelineError>(Sample {
                template,
                turn_degrees: face.fit.pose.turn(),
                pose: Some(face.fit.pose),
                crop: face.crop,
            })
        });
        Ok(Observation {
            sample: sample.transpose()?,
            refusal,
            liveness,
        })
    }

    /// As [`Self::observe`] for a picture without depth, whose liveness is never assessed.
    pub fn observe_photo(&self, _photo: &Colour) -> Result<Observation, PipelineError> {
        Err(PipelineError::NeedsDepth)
    }

    /// The templates to put in the index for one enrolled crop, whichever recipe enrolled it.
    pub fn enrolment_templates(&self, crop: &FaceCrop) -> Result<Vec<Template>, PipelineError> {
        let face = self
            .describer
            .finder
            .examine(crop.clone())?
            .ok_or(PipelineError::EmptyCrop)?;
        let mut template = self.fitted.encoder.encode(&self.describer.describe(&face)?);
        if self.describer.recipe.forest {
            template.variants = Jitter::AROUND
                .iter()
                .map(|&jitter| {
                    self.fitted
                        .encoder
                        .rise(&self.describer.rise(&face, jitter))
                })
                .collect();
        }
        Ok(vec![template])
    }

    /// Changes whenever templates would. Templates kept under another one must be derived again.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// How this pipeline's templates are scored.
    pub fn matcher(&self) -> Matcher {
        let Recipe { fusion, forest, .. } = self.describer.recipe;
        Matcher {
            comparer: self.fitted.comparer.clone(),
            calibration: self.fitted.calibration.clone(),
            fusion,
            forest,
        }
    }
}
