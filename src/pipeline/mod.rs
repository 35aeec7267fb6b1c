//! Recipes and profiles: a frame in, a face sample out.

mod describer;
mod fitted;
mod method;
mod method_run;
mod method_text;
mod models;
mod recipe;
mod site;
mod timing;

use sha2::{Digest, Sha256};

pub use describer::{Describer, Description, Inspection};
pub use fitted::{Encoder, Fitted};
pub use method::{AnyRecipe, Feature, Image, Look, Method, Strand, Texture};
pub use method_run::{Extractor, Pictured};
pub use method_text::RecipeError;
pub use models::{FetchError, ModelError, ModelFile, Models, OwnEmbedding, open_resnet};
pub use recipe::{Detection, Profile, Recipe, View};
pub(crate) use site::Pairs;
pub use site::{Basis, SiteCalibration, Thresholds, adapted};
pub use timing::Timing;

use crate::face::{Crop, FaceError, Jitter, Liveness, MeanFace, Pose, Refusal, Zone};
use crate::features::{Channel, Projection, Template};
use crate::frame::{Colour, Frame};
use crate::inference::NetworkError;
use crate::matching::Matcher;
use timing::timed;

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
    /// The recipe's networks are not installed.
    #[error("the full profile's models are not installed; `depthgate models fetch` gets them")]
    NeedsModels,
    /// The recipe's ResNet-18 is not installed.
    #[error("ResNet-18 is not installed; `depthgate models fetch` gets it")]
    NeedsResNet,
    /// One of the papers' other methods failed.
    #[error(transparent)]
    Method(#[from] crate::features::MethodError),
    /// The embedding network failed.
    #[error("the embedding failed: {0}")]
    Embedding(#[from] NetworkError),
    /// A site's calibration is for other templates.
    #[error(
        "it was fitted for another profile, model or release; run `depthgate calibrate` again, or delete it to use the shipped thresholds"
    )]
    StaleCalibration,
}

/// A face that could be described.
#[derive(Clone)]
pub struct Sample {
    /// What is matched.
    pub template: Template,
    /// What enrolment stores.
    pub crop: Crop,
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
    /// How long each stage took.
    pub timing: Timing,
}

/// Turns frames into samples. One pipeline serves every thread.
pub struct Pipeline {
    describer: Describer,
    fitted: Fitted,
    thresholds: Thresholds,
    fingerprint: String,
}

impl Pipeline {
    /// A profile as it ships.
    pub fn new(profile: Profile, models: Option<&Models>) -> Result<Self, PipelineError> {
        Self::from_recipe(profile.recipe(), models)
    }

    /// A variation of a profile, on that profile's fitted numbers. They calibrate it only while
    /// it differs in nothing but its ranking, and has the embedding that ships.
    pub fn from_recipe(recipe: Recipe, models: Option<&Models>) -> Result<Self, PipelineError> {
        let describer = Describer::new(recipe, MeanFace::shipped(), models)?;
        let mut fitted = Fitted::shipped(recipe.profile);
        let own_embedding = describer
            .models
            .as_ref()
            .is_some_and(Models::has_own_embedding);
        if own_embedding {
            fitted.encoder.0[Channel::Embedding as usize] = Projection::default();
        }
        let as_shipped = Recipe {
            fusion: recipe.fusion,
            forest: recipe.forest,
            ..recipe.profile.recipe()
        } == recipe;
        Ok(Self {
            thresholds: if as_shipped && !own_embedding {
                Thresholds::Shipped
            } else {
                Thresholds::None
            },
            ..Self::assemble(describer, fitted)
        })
    }

    /// A pipeline on numbers fitted for this describer.
    pub fn assemble(describer: Describer, fitted: Fitted) -> Self {
        let shapes_templates = (
            TEMPLATE_VERSION,
            Recipe {
                fusion: Default::default(),
                ..describer.recipe
            }
            .name(),
            describer
                .models
                .as_ref()
                .map(|models| models.embedder().id()),
            describer.finder.mean().maps(),
            &fitted.encoder,
        );
        let bytes = postcard::to_stdvec(&shapes_templates).expect("plain numbers always serialise");
        Self {
            fingerprint: hex::encode(&Sha256::digest(bytes)[..8]),
            describer,
            fitted,
            thresholds: Thresholds::Shipped,
        }
    }

    /// The pipeline with the higher thresholds that simulated people need.
    pub fn for_simulator(mut self) -> Self {
        self.fitted.calibrations = self.fitted.simulated.clone();
        if self.thresholds != Thresholds::None {
            self.thresholds = Thresholds::Simulator;
        }
        self
    }

    /// The pipeline with a site's own thresholds.
    pub fn for_site(mut self, site: SiteCalibration) -> Result<Self, PipelineError> {
        site.check(&self)?;
        self.fitted.calibrations = site.calibrations;
        self.thresholds = Thresholds::Site;
        Ok(self)
    }

    /// The profile that it is, or is a variation of.
    pub fn profile(&self) -> Profile {
        self.describer.recipe.profile
    }

    /// Whose thresholds it has.
    pub fn thresholds(&self) -> Thresholds {
        self.thresholds
    }

    /// Its first half.
    pub fn describer(&self) -> &Describer {
        &self.describer
    }

    /// Its fitted numbers.
    pub fn fitted(&self) -> &Fitted {
        &self.fitted
    }

    /// Finds, checks and describes the face in a frame.
    pub fn observe(&self, frame: &Frame) -> Result<Observation, PipelineError> {
        self.observe_within(frame, None)
    }

    /// Whether someone stands too near for depth, perhaps in front of the face that was observed.
    pub fn shows_someone_too_near(&self, frame: &Frame) -> Result<bool, PipelineError> {
        Ok(self.describer.finder.sees_too_near(frame)?)
    }

    /// As [`Self::observe`], passing over faces that are clear of `zone`.
    pub fn observe_within(
        &self,
        frame: &Frame,
        zone: Option<&Zone>,
    ) -> Result<Observation, PipelineError> {
        self.observe_inspected(self.describer.inspect_within(frame, zone)?)
    }

    /// As [`Self::observe`] for a frame that this recipe's detector has inspected already.
    pub fn observe_inspected(&self, inspection: Inspection) -> Result<Observation, PipelineError> {
        let Inspection {
            face,
            refusal,
            liveness,
            mut timing,
        } = inspection;
        let (sample, describe) = timed(|| {
            face.map(|face| {
                let description = self.describer.describe(&face)?;
                Ok::<_, PipelineError>(self.sample(
                    &description,
                    Some(face.fit.pose),
                    Crop::Capture(face.crop),
                ))
            })
        });
        timing.describe = sample.is_some().then_some(describe);
        Ok(Observation {
            sample: sample.transpose()?,
            refusal,
            liveness,
            timing,
        })
    }

    /// As [`Self::observe`] for a picture without depth, whose liveness is never assessed.
    pub fn observe_photo(&self, photo: &Colour) -> Result<Observation, PipelineError> {
        let (found, find) = timed(|| self.describer.inspect_photo(photo));
        let found = found?;
        let refusal = found.as_ref().err().copied();
        let (sample, describe) = timed(|| {
            found.ok().map(|crop| {
                let description = self.describer.describe_photo(&crop);
                description.map(|description| self.sample(&description, None, Crop::Photo(crop)))
            })
        });
        Ok(Observation {
            timing: Timing {
                find,
                describe: sample.is_some().then_some(describe),
                ..Timing::default()
            },
            sample: sample.transpose()?,
            refusal,
            liveness: Liveness::NotAssessed,
        })
    }

    fn sample(&self, description: &Description, pose: Option<Pose>, crop: Crop) -> Sample {
        let turn_degrees = pose.map_or(description.conditions.yaw.abs(), |pose| pose.turn());
        Sample {
            template: self.fitted.encoder.encode(description),
            crop,
            turn_degrees,
            pose,
        }
    }

    /// As [`Self::enrolment_templates`] for a face that has just been described.
    pub fn sample_templates(&self, sample: &Sample) -> Result<Vec<Template>, PipelineError> {
        if self.describer.recipe.forest {
            return self.enrolment_templates(&sample.crop);
        }
        Ok(vec![sample.template.clone()])
    }

    /// The templates to put in the index for one enrolled crop, whichever recipe enrolled it.
    /// A photo has none under a recipe that needs depth.
    pub fn enrolment_templates(&self, crop: &Crop) -> Result<Vec<Template>, PipelineError> {
        let (describer, encoder) = (&self.describer, &self.fitted.encoder);
        let face = match crop {
            Crop::Capture(crop) => describer
                .finder
                .examine(crop.clone())?
                .ok_or(PipelineError::EmptyCrop)?,
            Crop::Photo(_) if !describer.takes_photos() => return Ok(Vec::new()),
            Crop::Photo(photo) => {
                return Ok(vec![encoder.encode(&describer.describe_photo(photo)?)]);
            }
        };
        let mut template = encoder.encode(&describer.describe(&face)?);
        if describer.recipe.forest {
            let variant = |&jitter: &Jitter| {
                encoder.0[Channel::Rise as usize].apply(&describer.rise(&face, jitter))
            };
            template.variants = Jitter::AROUND.iter().map(variant).collect();
        }
        Ok(vec![template])
    }

    /// Changes whenever templates would. Templates kept under another one must be derived again.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// How this pipeline's templates are scored.
    pub fn matcher(&self) -> Matcher {
        Matcher {
            comparer: self.fitted.comparer.clone(),
            calibrations: self.fitted.calibrations.clone(),
            calibrated: self.thresholds != Thresholds::None,
            fusion: self.describer.recipe.fusion,
            forest: self.describer.recipe.forest,
        }
    }
}
