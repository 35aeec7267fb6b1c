//! The half of a pipeline that needs no fitting but the mean face: from a frame to descriptors.

use std::sync::Arc;

use super::timing::{Timing, timed};
use super::{Detection, Models, PipelineError, Recipe, View};
use crate::face::{
    Detector, Face, Finder, Jitter, Keypoints, Liveness, MeanFace, PhotoCrop, Refusal, RefusalKind,
    RiseInput, Sighting, Zone, check_liveness, check_quality, chip, find_in_photo,
};
use crate::features::{Adm, Channel, Conditions, Descriptor, VECTORS, rise, surface};
use crate::frame::{Colour, Frame, is_grey};

/// The descriptors of a face, before anything fitted is applied to them.
#[derive(Clone)]
pub struct Description {
    /// By channel, where the recipe and the capture have it.
    pub vectors: [Option<Descriptor>; VECTORS],
    /// ADM, which a photo lacks.
    pub adm: Option<Adm>,
    /// How the face was seen.
    pub conditions: Conditions,
}

/// A frame's face, if it has one, and the checks' findings.
pub struct Inspection {
    /// The face, even if it is refused.
    pub face: Option<Face>,
    /// The first check that failed.
    pub refusal: Option<Refusal>,
    /// What the liveness check found.
    pub liveness: Liveness,
    /// How long that took.
    pub timing: Timing,
}

/// Finds, checks and describes faces by one recipe.
pub struct Describer {
    pub(super) recipe: Recipe,
    pub(super) finder: Finder,
    /// Present if the recipe uses them.
    pub(super) models: Option<Models>,
}

impl Describer {
    /// Loads what the recipe needs.
    pub fn new(
        recipe: Recipe,
        mean: Arc<MeanFace>,
        models: Option<&Models>,
    ) -> Result<Self, PipelineError> {
        let networks = || models.ok_or(PipelineError::NeedsModels);
        let detector = match recipe.detection {
            Detection::ViolaJones => Detector::ViolaJones,
            Detection::Depth => Detector::Depth,
            Detection::YuNet => Detector::YuNet(networks()?.detector().clone()),
        };
        let models = recipe
            .channels
            .contains(&Channel::Embedding)
            .then(networks)
            .transpose()?
            .cloned();
        Ok(Self {
            recipe,
            finder: Finder::new(mean, detector)?,
            models,
        })
    }

    /// Its recipe.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// Whether it can describe a picture that has no depth.
    pub fn takes_photos(&self) -> bool {
        self.models.is_some()
    }

    /// Finds the face in a frame and runs every check on it.
    pub fn inspect(&self, frame: &Frame) -> Result<Inspection, PipelineError> {
        self.inspect_within(frame, None)
    }

    /// As [`Self::inspect`], passing over faces that are clear of `zone`.
    pub fn inspect_within(
        &self,
        frame: &Frame,
        zone: Option<&Zone>,
    ) -> Result<Inspection, PipelineError> {
        let (sighting, find) = timed(|| self.finder.find_within(frame, zone));
        let mut timing = Timing {
            find,
            ..Timing::default()
        };
        let (face, alone) = match sighting? {
            Sighting::Nothing(refusal) => {
                return Ok(Inspection {
                    face: None,
                    refusal: Some(refusal),
                    liveness: Liveness::NotAssessed,
                    timing,
                });
            }
            Sighting::One(face) => (face, Ok(())),
            Sighting::Several(face) => (face, Err(Refusal::SeveralFaces)),
        };
        // A real face that is badly seen would fail liveness too, and must get a hint instead.
        let (refusal, check) = timed(|| {
            let usable = alone.and_then(|()| check_quality(&face));
            usable
                .and_then(|()| check_liveness(&face, self.finder.mean()))
                .err()
        });
        timing.check = Some(check);
        let liveness = match refusal.map(Refusal::kind) {
            None => Liveness::Passed,
            Some(RefusalKind::Spoof) => Liveness::Failed,
            Some(_) => Liveness::NotAssessed,
        };
        Ok(Inspection {
            face: Some(face),
            refusal,
            liveness,
            timing,
        })
    }

    /// The one face of a photo, or why it will not do.
    pub fn inspect_photo(
        &self,
        photo: &Colour,
    ) -> Result<Result<PhotoCrop, Refusal>, PipelineError> {
        let models = self.models.as_ref().ok_or(PipelineError::NeedsDepth)?;
        Ok(find_in_photo(models.detector(), photo)?)
    }

    /// Computes a face's descriptors.
    pub fn describe(&self, face: &Face) -> Result<Description, PipelineError> {
        let mut vectors = [const { None }; VECTORS];
        for &channel in self.recipe.channels {
            let descriptor = match channel {
                Channel::Rise => self.rise(face, Jitter::default()),
                Channel::Texture => surface::texture(&face.frontal),
                Channel::Shape => surface::shape(&face.frontal, self.finder.mean()),
                Channel::Embedding => self.embed(&face.repaired_colour(), face.five_points())?,
                Channel::Adm => continue,
            };
            vectors[channel as usize] = Some(descriptor);
        }
        let pose = face.fit.pose;
        Ok(Description {
            vectors,
            adm: Some(Adm::new(&Keypoints::new(&face.frontal.completed()))),
            conditions: Conditions {
                yaw: pose.yaw(),
                pitch: pose.pitch(),
                pixel_mm: face.pixel_mm(),
                doubt: ((face.fit.misfit() + 0.7) / 1.2).clamp(0.0, 1.0),
                grey: is_grey(face.crop.frame().colour()),
            },
        })
    }

    /// Computes the one descriptor that needs no depth.
    pub fn describe_photo(&self, photo: &PhotoCrop) -> Result<Description, PipelineError> {
        let mut vectors = [const { None }; VECTORS];
        vectors[Channel::Embedding as usize] = Some(self.embed(&photo.colour, photo.landmarks)?);
        let conditions = Conditions {
            yaw: photo.yaw(),
            pitch: 0.0,
            pixel_mm: photo.pixel_mm(),
            doubt: 0.0,
            grey: is_grey(&photo.colour),
        };
        Ok(Description {
            vectors,
            adm: None,
            conditions,
        })
    }

    /// What RISE describes of a face.
    pub fn view(&self, face: &Face, jitter: Jitter) -> RiseInput {
        match self.recipe.view {
            View::Boxed(fill) => RiseInput::boxed(face, jitter, fill),
            View::Frontal => RiseInput::frontal(face),
        }
    }

    pub(super) fn rise(&self, face: &Face, jitter: Jitter) -> Descriptor {
        let view = self.view(face, jitter);
        rise(&view.colour, &view.filled).into()
    }

    fn embed(
        &self,
        image: &Colour,
        points: [nalgebra::Point2<f32>; 5],
    ) -> Result<Descriptor, PipelineError> {
        let embedder = self
            .models
            .as_ref()
            .ok_or(PipelineError::NeedsModels)?
            .embedder();
        Ok(embedder
            .embed(&chip(image, points, embedder.landmarks(), embedder.side()))?
            .into())
    }
}
