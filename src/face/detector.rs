//! Looking for faces in part of a frame's colour.

use std::sync::Arc;

use nalgebra::{Point2, Vector2};

use super::gaps::repaired_colour;
use super::landmarks::BOX_MM;
use super::{Detection, FaceError, ViolaJones, YuNet};
use crate::frame::{Colour, Frame, Region, luma};

/// What decides that a head shows a face.
#[derive(Clone)]
pub enum Detector {
    /// Viola-Jones alone, which sees only faces that are nearly frontal.
    ViolaJones,
    /// The fit of the mean face to the head's depth and texture, and Viola-Jones when that is poor.
    Depth,
    /// YuNet, whose points also start the fit, and the fit alone when YuNet misses.
    YuNet(Arc<YuNet>),
}

/// The sides of Viola-Jones's box that are tried on a head.
const TRIED_MM: (f32, f32) = (125.0, 205.0);
/// The size of YuNet's pixels on a head, and how far its view reaches: 96 of them across.
const YUNET_PIXEL_MM: f32 = 2.7;
const YUNET_REACH_MM: f32 = 128.0;
/// YuNet's confidence that counts on a head, and anywhere else.
const LEAST_CONFIDENCE: (f32, f32) = (0.6, 0.7);
/// A region searched for faces of every size is first scaled to at most this many pixels.
pub(super) const SWEEP_PIXELS: f32 = 28_000.0;

/// The colour detector that a [`Detector`] uses.
pub(super) enum Spotter {
    Cascade(ViolaJones),
    Network(Arc<YuNet>),
}

impl Spotter {
    pub fn new(detector: &Detector) -> Result<Self, FaceError> {
        Ok(match detector {
            Detector::YuNet(network) => Self::Network(network.clone()),
            _ => Self::Cascade(ViolaJones::new()?),
        })
    }

    /// Whether `found` is the kind of box that this detector gives.
    pub fn gives(&self, found: &Detection) -> bool {
        matches!(self, Self::Network(_)) == found.landmarks.is_some()
    }

    /// The face of real size within `slack_mm` of the pixel `at`, where a pixel is `pixel_mm`.
    pub fn at(
        &self,
        frame: &Frame,
        at: Point2<f32>,
        pixel_mm: f32,
        slack_mm: f32,
    ) -> Result<Option<Detection>, FaceError> {
        let reach_mm = match self {
            Self::Cascade(_) => TRIED_MM.1 / 2.0 + slack_mm,
            Self::Network(_) => YUNET_REACH_MM,
        };
        let Some(region) = Region::around(at.x, at.y, reach_mm / pixel_mm, frame.dim()) else {
            return Ok(None);
        };
        let colour = repaired_colour(&frame.crop(region), pixel_mm * frame.intrinsics().fx);
        let found = match self {
            Self::Cascade(cascade) => {
                let sizes = (TRIED_MM.0 / pixel_mm, TRIED_MM.1 / pixel_mm);
                cascade.detect(&colour.mapv(luma), sizes, 42.0)?
            }
            Self::Network(network) => {
                let side = (2.0 * YUNET_REACH_MM / YUNET_PIXEL_MM / 32.0).round() * 32.0;
                let scale = side / (2.0 * reach_mm / pixel_mm + 2.0);
                network.detect(&brightened(colour), scale, LEAST_CONFIDENCE.0)?
            }
        };
        // A neighbour's face can reach into the region.
        let off = |found: &Detection| (found.centre - at).norm() * pixel_mm;
        let found = found.into_iter().map(|found| placed(found, region));
        Ok(found
            .filter(|found| off(found) < 110.0)
            .min_by(|a, b| off(a).total_cmp(&off(b))))
    }

    /// The faces of any size in a region, down to about an eighth of its side.
    pub fn sweep(&self, frame: &Frame, region: Region) -> Result<Vec<Detection>, FaceError> {
        self.sweep_from(frame, region, 0.0)
    }

    /// As [`Self::sweep`], when faces under `least` pixels wide need not be looked for.
    pub fn sweep_from(
        &self,
        frame: &Frame,
        region: Region,
        least: f32,
    ) -> Result<Vec<Detection>, FaceError> {
        let scale = (SWEEP_PIXELS / (region.width * region.height) as f32)
            .sqrt()
            .min(1.0);
        let colour = repaired_colour(&frame.crop(region), 1000.0);
        let mut found = match self {
            Self::Cascade(cascade) => {
                let largest = region.width.min(region.height) as f32;
                let least = least.max(20.0 / scale);
                cascade.detect(&colour.mapv(luma), (least, largest), least * scale)?
            }
            Self::Network(network) => {
                network.detect(&brightened(colour), scale, LEAST_CONFIDENCE.1)?
            }
        };
        // Without a head to vouch for it, a box needs more support.
        found.retain(|found| found.landmarks.is_some() || found.confidence >= 3.0);
        Ok(found
            .into_iter()
            .map(|found| placed(found, region))
            .collect())
    }
}

impl Detection {
    /// The side that this detector's box has on a real face.
    pub(super) fn usual_mm(&self) -> f32 {
        if self.landmarks.is_some() {
            140.0
        } else {
            BOX_MM
        }
    }

    /// Whether the detector is much surer than it is of its mistakes.
    pub(super) fn is_clear(&self) -> bool {
        self.confidence >= if self.landmarks.is_some() { 0.88 } else { 10.0 }
    }

    /// The same face in another image, whose pixels `to` gives and are `zoom` times as many.
    pub(super) fn moved(self, zoom: f32, to: impl Fn(Point2<f32>) -> Point2<f32>) -> Self {
        Self {
            centre: to(self.centre),
            size: self.size * zoom,
            landmarks: self.landmarks.map(|points| points.map(&to)),
            ..self
        }
    }
}

/// A face found in `region`, in the whole image's pixels.
fn placed(found: Detection, region: Region) -> Detection {
    found.moved(1.0, |at| {
        at + Vector2::new(region.x as f32, region.y as f32)
    })
}

/// Raises a dim picture to the exposure that YuNet was trained on.
fn brightened(mut colour: Colour) -> Colour {
    let mut levels: Vec<u8> = colour.iter().step_by(7).map(|&rgb| luma(rgb)).collect();
    let rank = levels.len() * 9 / 10;
    let gain = (150.0 / f32::from(*levels.select_nth_unstable(rank).1)).min(4.0);
    if gain > 1.0 {
        colour.mapv_inplace(|rgb| rgb.map(|level| (f32::from(level) * gain) as u8));
    }
    colour
}
