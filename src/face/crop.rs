//! What enrolment keeps of a capture.

use nalgebra::{Point2, Point3};
use opencv::core::Vec3b;
use serde::{Deserialize, Serialize};

use super::imaging::{resize, warp_depth};
use super::patch::region_about;
use super::{Detection, FaceError};
use crate::frame::Frame;

/// How far a crop reaches from the middle of the face.
const REACH_MM: f32 = 160.0;
/// Finer pixels than this add bytes and nothing else.
const FINEST_MM: f32 = 1.3;

/// The head's part of a frame, with where the face is in it. Every template derives from this.
#[derive(Debug, Clone)]
pub struct FaceCrop {
    pub(super) frame: Frame,
    /// The middle of the face, in camera space.
    pub(super) centre: Point3<f32>,
    /// Viola-Jones's box, in the crop's pixels.
    pub(super) detection: Option<Detection>,
}

/// The stored forms. A new one is a new variant, so that the old ones stay readable.
#[derive(Serialize, Deserialize)]
enum Stored {
    V1 {
        frame: Frame,
        centre: [f32; 3],
        face_box: Option<[f32; 3]>,
    },
}

impl FaceCrop {
    /// Cuts out the face at `centre`, which `detection` shows in the frame's pixels.
    pub(super) fn new(
        source: &Frame,
        centre: Point3<f32>,
        detection: Option<Detection>,
    ) -> Result<Option<Self>, FaceError> {
        let Some(region) = region_about(source, centre, REACH_MM) else {
            return Ok(None);
        };
        let mut frame = source.crop(region);
        let shrink = centre.z / frame.intrinsics().fx / FINEST_MM;
        if shrink < 0.9 {
            frame = shrunk(&frame, shrink)?;
        }
        let (from, to) = (source.intrinsics(), frame.intrinsics());
        let detection = detection.map(|found| Detection {
            centre: to.project(from.unproject(found.centre.x, found.centre.y, centre.z)),
            size: found.size * to.fx / from.fx,
            ..found
        });
        Ok(Some(Self {
            frame,
            centre,
            detection,
        }))
    }

    /// The pixels.
    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    /// The stored form, which carries its own version.
    pub fn to_bytes(&self) -> Vec<u8> {
        let stored = Stored::V1 {
            frame: self.frame.clone(),
            centre: self.centre.into(),
            face_box: self
                .detection
                .map(|found| [found.centre.x, found.centre.y, found.size]),
        };
        postcard::to_stdvec(&stored).expect("plain numbers always serialise")
    }

    /// Reads the stored form.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, postcard::Error> {
        let Stored::V1 {
            frame,
            centre,
            face_box,
        } = postcard::from_bytes(bytes)?;
        let detection = face_box.map(|[x, y, size]| Detection {
            centre: Point2::new(x, y),
            size,
            confidence: 1.0,
            landmarks: None,
        });
        Ok(Self {
            frame,
            centre: centre.into(),
            detection,
        })
    }
}

fn shrunk(frame: &Frame, factor: f32) -> Result<Frame, FaceError> {
    let (rows, columns) = frame.dim();
    let scaled = |len: usize| ((len as f32 * factor).round() as usize).max(1);
    let dim = (scaled(rows), scaled(columns));
    let colour = resize(&frame.colour().mapv(Vec3b::from), dim)?.mapv(|rgb| rgb.0);
    let (from, to) = (
        frame.intrinsics(),
        frame.intrinsics().scaled(frame.dim(), dim),
    );
    let depth = warp_depth(frame.depth(), dim, |x, y| {
        from.project(to.unproject(x, y, 1.0))
    });
    Ok(Frame::new(colour, depth, to)?)
}
