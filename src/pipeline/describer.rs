//! The half of a pipeline that needs no fitting but the mean face: from a frame to descriptors.

use std::sync::Arc;

use super::{PipelineError, Recipe};
use crate::face::{
    BoxedFace, Detector, Face, Finder, Jitter, Keypoints, Liveness, MeanFace, Refusal, RefusalKind,
    Sighting, check_liveness, check_quality,
};
use crate::features::{Adm, Conditions, RiseConfig, rise};
use crate::frame::Frame;

/// The descriptors of a face, before anything fitted is applied to them.
#[derive(Clone)]
pub struct Description {
    /// RISE.
    pub rise: Vec<f32>,
    /// ADM.
    pub adm: Adm,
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
}

/// Finds, checks and describes faces by one recipe.
pub struct Describer {
    pub(super) recipe: Recipe,
    pub(super) finder: Finder,
}

impl Describer {
    /// Loads what the recipe needs.
    pub fn new(recipe: Recipe, mean: Arc<MeanFace>) -> Result<Self, PipelineError> {
        Ok(Self {
            recipe,
            finder: Finder::new(mean, Detector::ViolaJones)?,
        })
    }

    /// Its recipe.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// Finds the face in a frame and runs every check on it.
    pub fn inspect(&self, frame: &Frame) -> Result<Inspection, PipelineError> {
        let (face, alone) = match self.finder.find(frame)? {
            Sighting::Nothing(refusal) => {
                return Ok(Inspection {
                    face: None,
                    refusal: Some(refusal),
                    liveness: Liveness::NotAssessed,
                });
            }
            Sighting::One(face) => (face, Ok(())),
            Sighting::Several(face) => (face, Err(Refusal::SeveralFaces)),
        };
        // A real face that is badly seen would fail liveness too, and must get a hint instead.
        let usable = alone.and_then(|()| check_quality(&face));
        let refusal = usable
            .and_then(|()| check_liveness(&face, self.finder.mean()))
            .err();
        let liveness = match refusal.map(Refusal::kind) {
            None => Liveness::Passed,
            Some(RefusalKind::Spoof) => Liveness::Failed,
            Some(_) => Liveness::NotAssessed,
        };
        Ok(Inspection {
            face: Some(face),
            refusal,
            liveness,
        })
    }

    /// Computes a face's descriptors.
    pub fn describe(&self, face: &Face) -> Result<Description, PipelineError> {
        let pose = face.fit.pose;
        Ok(Description {
            rise: self.rise(face, Jitter::default()),
            adm: Adm::new(&Keypoints::new(&face.frontal.completed())?),
            conditions: Conditions {
                yaw: pose.yaw(),
                pitch: pose.pitch(),
                pixel_mm: face.pixel_mm(),
            },
        })
    }

    pub(super) fn rise(&self, face: &Face, jitter: Jitter) -> Vec<f32> {
        let boxed = BoxedFace::new(face, jitter, self.recipe.fill);
        rise(&boxed.colour, &boxed.filled, &RiseConfig::default())
    }
}
