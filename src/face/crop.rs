//! What enrolment keeps of a capture.

use nalgebra::{Point2, Point3};
use serde::{Deserialize, Serialize};

use super::imaging::{resize_colour, warp_depth};
use super::patch::region_about;
use super::{Detection, FaceError, PhotoCrop};
use crate::frame::{Colour, Frame};

/// How far a crop reaches from the middle of the face.
const REACH_MM: f32 = 160.0;
/// Finer pixels than this add bytes and nothing else.
const FINEST_MM: f32 = 1.3;

/// The head's part of a frame, with where the face is in it. Every template derives from this.
#[derive(Debug, Clone)]
pub struct FaceCrop {
    pub(super) frame: Frame,
    /// The point that it was cut about, where the search for the face starts.
    pub(super) anchor: Point3<f32>,
    /// The face, in the crop's pixels, if only a sweep of the frame's colour showed it.
    pub(super) sighted: Option<Detection>,
    /// The middle of the face in camera space, once examined.
    pub(super) centre: Point3<f32>,
    /// Viola-Jones's box in the crop's pixels, once examined, if that detector ran and saw it.
    pub(super) detection: Option<Detection>,
}

/// What enrolment keeps of a capture or a photo.
#[derive(Debug, Clone)]
pub enum Crop {
    /// Colour and depth.
    Capture(FaceCrop),
    /// Colour alone.
    Photo(PhotoCrop),
}

type Points = [[f32; 2]; 5];

/// The stored forms. A new one is a new variant, so that the old ones stay readable.
#[derive(Serialize, Deserialize)]
enum Stored {
    CaptureV1 {
        frame: Frame,
        anchor: [f32; 3],
        sighted: Option<([f32; 2], f32, Option<Points>)>,
    },
    PhotoV1 {
        colour: Colour,
        landmarks: Points,
    },
}

impl Crop {
    /// The stored form, which carries its own version.
    pub fn to_bytes(&self) -> Vec<u8> {
        let plain = |points: [Point2<f32>; 5]| points.map(Into::into);
        let stored = match self.clone() {
            Self::Capture(crop) => Stored::CaptureV1 {
                frame: crop.frame,
                anchor: crop.anchor.into(),
                sighted: crop
                    .sighted
                    .map(|found| (found.centre.into(), found.size, found.landmarks.map(plain))),
            },
            Self::Photo(crop) => Stored::PhotoV1 {
                colour: crop.colour,
                landmarks: plain(crop.landmarks),
            },
        };
        postcard::to_stdvec(&stored).expect("plain numbers always serialise")
    }

    /// Reads the stored form.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, postcard::Error> {
        let points = |plain: Points| plain.map(Point2::from);
        Ok(match postcard::from_bytes(bytes)? {
            Stored::CaptureV1 {
                frame,
                anchor,
                sighted,
            } => {
                let sighted = sighted.map(|(centre, size, landmarks)| Detection {
                    centre: centre.into(),
                    size,
                    confidence: 1.0,
                    landmarks: landmarks.map(points),
                });
                Self::Capture(FaceCrop::unexamined(frame, anchor.into(), sighted))
            }
            Stored::PhotoV1 { colour, landmarks } => Self::Photo(PhotoCrop {
                colour,
                landmarks: points(landmarks),
            }),
        })
    }
}

impl FaceCrop {
    /// Cuts out the head at `anchor`, whose face `sighted` shows in the frame's pixels.
    pub(super) fn new(
        source: &Frame,
        anchor: Point3<f32>,
        sighted: Option<Detection>,
    ) -> Result<Option<Self>, FaceError> {
        let Some(region) = region_about(source, anchor, REACH_MM) else {
            return Ok(None);
        };
        let mut frame = source.crop(region);
        let shrink = anchor.z / frame.intrinsics().fx / FINEST_MM;
        if shrink < 0.9 {
            frame = shrunk(&frame, shrink)?;
        }
        let (from, to) = (source.intrinsics(), frame.intrinsics());
        let sighted = sighted.map(|found| {
            found.moved(to.fx / from.fx, |at| {
                to.project(from.unproject(at.x, at.y, 1.0))
            })
        });
        Ok(Some(Self::unexamined(frame, anchor, sighted)))
    }

    fn unexamined(frame: Frame, anchor: Point3<f32>, sighted: Option<Detection>) -> Self {
        Self {
            frame,
            anchor,
            sighted,
            centre: anchor,
            detection: None,
        }
    }

    /// The pixels.
    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    /// The middle of the face, in camera space.
    pub fn centre(&self) -> Point3<f32> {
        self.centre
    }
}

fn shrunk(frame: &Frame, factor: f32) -> Result<Frame, FaceError> {
    let (rows, columns) = frame.dim();
    let scaled = |len: usize| ((len as f32 * factor).round() as usize).max(1);
    let dim = (scaled(rows), scaled(columns));
    let colour = resize_colour(frame.colour(), dim)?;
    let (from, to) = (
        frame.intrinsics(),
        frame.intrinsics().scaled(frame.dim(), dim),
    );
    let depth = warp_depth(frame.depth(), dim, |x, y| {
        from.project(to.unproject(x, y, 1.0))
    });
    Ok(Frame::new(colour, depth, to)?)
}
