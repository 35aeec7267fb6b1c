//! From a frame to the one face in it.

use std::sync::Arc;

use nalgebra::{Point2, Point3, Vector2};

use super::patch::{region_about, repaired_colour};
use super::quality::{FARTHEST_MM, NEAREST_MM, is_dark};
use super::{
    Detection, FaceCrop, FaceError, Fit, Frontal, MeanFace, Patch, Refusal, ViolaJones, find_heads,
    register,
};
use crate::frame::{Frame, Region, luma};

/// The sides that Viola-Jones's box has on real faces, and its usual one.
pub(super) const BOX_MM: std::ops::Range<f32> = 112.0..225.0;
const USUAL_BOX_MM: f32 = 160.0;
/// Someone further back than this behind the farthest usable place is not at the camera.
const BYSTANDER_MM: f32 = 400.0;

/// A face, registered in 3D.
pub struct Face {
    /// Its part of the frame.
    pub crop: FaceCrop,
    /// Its pose, and how well the mean face fits.
    pub fit: Fit,
    /// The face turned frontal.
    pub frontal: Frontal,
    /// YuNet's five points in the crop's pixels, if it ran and saw the face.
    pub landmarks: Option<[Point2<f32>; 5]>,
}

/// What a frame shows.
pub enum Sighting {
    /// No face that could be registered, and why.
    Nothing(Refusal),
    /// One face.
    One(Face),
    /// The nearest of several.
    Several(Face),
}

/// What decides that a head shows a face.
#[derive(Clone)]
pub enum Detector {
    /// Viola-Jones alone, which sees only faces that are nearly frontal.
    ViolaJones,
    /// The fit of the mean face to the head's depth and texture, and Viola-Jones when that is poor.
    Depth,
}

/// Finds faces.
pub struct Finder {
    detector: Detector,
    cascade: ViolaJones,
    mean: Arc<MeanFace>,
}

impl Finder {
    /// A finder that registers faces to `mean`.
    pub fn new(mean: Arc<MeanFace>, detector: Detector) -> Result<Self, FaceError> {
        Ok(Self {
            detector,
            cascade: ViolaJones::new()?,
            mean,
        })
    }

    /// The mean face that it registers to.
    pub fn mean(&self) -> &MeanFace {
        &self.mean
    }

    /// Looks where depth shows heads; failing that everywhere, so that a refusal has a reason.
    pub fn find(&self, frame: &Frame) -> Result<Sighting, FaceError> {
        let heads = find_heads(frame);
        let mut detections = Vec::new();
        for &head in &heads {
            detections.extend(self.detect_at(frame, head)?);
        }
        if let (true, Detector::Depth, Some(&head)) =
            (detections.is_empty(), &self.detector, heads.first())
            && let Some(crop) = FaceCrop::new(frame, head, None)?
            && let Some(face) = self.examine(crop)?.filter(|face| face.fit.cost() < 0.6)
        {
            return Ok(Sighting::One(face));
        }
        if detections.is_empty() {
            let head = heads
                .first()
                .and_then(|&head| region_about(frame, head, 60.0));
            if head.map_or_else(
                || is_dark(frame.colour()),
                |region| is_dark(&region.cut(frame.colour())),
            ) {
                return Ok(Sighting::Nothing(Refusal::TooDark));
            }
            detections = self.detect_anywhere(frame)?;
        }
        let Some(&first) = detections.first() else {
            return Ok(Sighting::Nothing(Refusal::NoFace));
        };
        let mut placed: Vec<_> = detections
            .iter()
            .filter_map(|&found| Some((middle_of(frame, found)?, found)))
            .collect();
        placed.sort_by(|a, b| a.0.z.total_cmp(&b.0.z));
        let Some(&(centre, detection)) = placed.first() else {
            // The sensor sees nothing that is too near, and only the face's size can tell.
            let too_near = USUAL_BOX_MM * frame.intrinsics().fx / first.size < NEAREST_MM + 70.0;
            return Ok(Sighting::Nothing(if too_near {
                Refusal::TooNear
            } else {
                Refusal::NoDepth
            }));
        };
        let another = |(other, _): &(Point3<f32>, _)| {
            (other - centre).norm() > 100.0 && other.z < FARTHEST_MM + BYSTANDER_MM
        };
        let face = FaceCrop::new(frame, centre, Some(detection))?
            .map(|crop| self.examine(crop))
            .transpose()?
            .flatten();
        Ok(match (face, placed.iter().any(another)) {
            (Some(face), false) => Sighting::One(face),
            (Some(face), true) => Sighting::Several(face),
            (None, false) => Sighting::Nothing(Refusal::NoDepth),
            (None, true) => Sighting::Nothing(Refusal::SeveralFaces),
        })
    }

    /// Registers the face of a crop. The same crop always gives the same face.
    pub fn examine(&self, crop: FaceCrop) -> Result<Option<Face>, FaceError> {
        let Some(patch) = Patch::new(&crop.frame, crop.centre)? else {
            return Ok(None);
        };
        let (reach, turn) = if crop.detection.is_some() {
            (45.0, 50.0)
        } else {
            (100.0, 90.0)
        };
        Ok(register(&patch, &self.mean, reach, turn).map(|fit| Face {
            frontal: Frontal::new(&patch, &self.mean, &fit.pose),
            crop,
            fit,
            landmarks: None,
        }))
    }

    /// The face on a head, searched for only at the sizes that it can have there.
    fn detect_at(&self, frame: &Frame, head: Point3<f32>) -> Result<Option<Detection>, FaceError> {
        let Some(region) = region_about(frame, head, 150.0) else {
            return Ok(None);
        };
        let grey = repaired_colour(&frame.crop(region), head.z).mapv(luma);
        let pixels = |mm: f32| mm * frame.intrinsics().fx / head.z;
        let found = self
            .cascade
            .detect(&grey, (pixels(125.0), pixels(205.0)), 42.0)?;
        let corner = Vector2::new(region.x as f32, region.y as f32);
        Ok(found.first().map(|&found| Detection {
            centre: found.centre + corner,
            ..found
        }))
    }

    fn detect_anywhere(&self, frame: &Frame) -> Result<Vec<Detection>, FaceError> {
        let largest = frame.dim().0.min(frame.dim().1) as f32;
        let mut found = self.cascade.detect(
            &frame.colour().mapv(luma),
            ((largest / 10.0).max(24.0), largest),
            22.0,
        )?;
        // Without depth to vouch for it, a box needs more support.
        found.retain(|found| found.confidence >= 3.0);
        Ok(found)
    }
}

/// The point at the middle of a box, at the median depth there; `None` if little was measured.
fn middle_of(frame: &Frame, found: Detection) -> Option<Point3<f32>> {
    let region = Region::around(
        found.centre.x,
        found.centre.y,
        found.size * 0.3,
        frame.dim(),
    )?;
    let mut depths: Vec<u16> = region
        .cut(&frame.depth().0)
        .into_iter()
        .filter(|&mm| mm > 0)
        .collect();
    if depths.len() * 4 < region.width * region.height {
        return None;
    }
    let middle = depths.len() / 2;
    let z = f32::from(*depths.select_nth_unstable(middle).1);
    Some(
        frame
            .intrinsics()
            .unproject(found.centre.x, found.centre.y, z),
    )
}

impl Face {
    /// The size of one of the crop's pixels on the face.
    pub fn pixel_mm(&self) -> f32 {
        self.crop.centre.z / self.crop.frame.intrinsics().fx
    }
}
