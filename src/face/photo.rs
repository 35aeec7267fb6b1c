//! The face in a picture that has no depth.

use nalgebra::Point2;

use super::imaging::resize_colour;
use super::quality::{check_within, is_dark};
use super::{Detection, FaceError, Refusal, YuNet};
use crate::frame::{Colour, Region};

/// The longer side of the picture as the first look sees it. YuNet misses faces that fill a large
/// input, and those that are tiny in a small one.
const SIDES: [f32; 2] = [320.0, 128.0];
const LEAST_CONFIDENCE: f32 = 0.75;
/// Another face counts when it is at least this share of the largest one's width.
const COMPANY: f32 = 0.4;
/// A narrower face, in pixels, does not show its features.
const NARROWEST: f32 = 32.0;
/// A wider face adds bytes and nothing else, so it is shrunk to this.
const WIDEST: f32 = 112.0;
/// How far a crop reaches from the middle of the face, in widths of the face.
const REACH: f32 = 1.1;

/// What enrolment keeps of a photo.
#[derive(Clone)]
pub struct PhotoCrop {
    /// The head.
    pub colour: Colour,
    /// The eyes, nose tip and mouth corners in its pixels, the image's left first.
    pub landmarks: [Point2<f32>; 5],
}

/// Prints no pixels, so that a stray log line cannot hold a face.
impl std::fmt::Debug for PhotoCrop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "PhotoCrop({}x{})",
            self.colour.ncols(),
            self.colour.nrows()
        )
    }
}

impl PhotoCrop {
    /// Degrees towards the image's right, judged roughly from how far the nose is off centre.
    pub fn yaw(&self) -> f32 {
        let [left, right, nose, mouth_left, mouth_right] = self.landmarks;
        let eyes = nalgebra::center(&left, &right);
        let down = nalgebra::center(&mouth_left, &mouth_right) - eyes;
        // The nose tip stands about 0.4 of the way from eyes to mouth in front of both.
        let aside = (nose - eyes).perp(&down) / down.norm_squared().max(1e-6);
        (aside / 0.4).clamp(-1.0, 1.0).asin().to_degrees()
    }

    /// The size of a pixel on a face of usual size.
    pub fn pixel_mm(&self) -> f32 {
        let [left, right, _, mouth_left, mouth_right] = self.landmarks;
        66.0 / ((mouth_left - left + (mouth_right - right)) / 2.0)
            .norm()
            .max(1.0)
    }
}

/// The one face of a photo, or why it will not do.
pub fn find_in_photo(
    network: &YuNet,
    photo: &Colour,
) -> Result<Result<PhotoCrop, Refusal>, FaceError> {
    let mut faces = Vec::new();
    for side in SIDES {
        if faces.is_empty() {
            let scale = (side / photo.nrows().max(photo.ncols()) as f32).min(2.0);
            faces = network.detect(photo, scale, LEAST_CONFIDENCE)?;
        }
    }
    faces.sort_by(|a, b| b.size.total_cmp(&a.size));
    let face = match faces[..] {
        [] if is_dark(photo) => return Ok(Err(Refusal::TooDark)),
        [] => return Ok(Err(Refusal::NoFace)),
        [first, second, ..] if second.size > COMPANY * first.size => {
            return Ok(Err(Refusal::SeveralFaces));
        }
        [first, ..] if first.size < NARROWEST => return Ok(Err(Refusal::TooFar)),
        [first, ..] => first,
    };
    let Some(crop) = cut(network, photo, face)? else {
        return Ok(Err(Refusal::NoFace));
    };
    Ok(check(&crop).map(|()| crop))
}

/// Cuts out a face and finds its points again, at the size at which YuNet places them best.
fn cut(network: &YuNet, photo: &Colour, face: Detection) -> Result<Option<PhotoCrop>, FaceError> {
    let Some(region) = Region::around(face.centre.x, face.centre.y, face.size * REACH, photo.dim())
    else {
        return Ok(None);
    };
    let zoom = (WIDEST / face.size).min(1.0);
    let scaled = |len: usize| ((len as f32 * zoom).round() as usize).max(1);
    let colour = resize_colour(
        &region.cut(photo),
        (scaled(region.height), scaled(region.width)),
    )?;
    let corner = Point2::new(region.x as f32, region.y as f32);
    let rough = face.moved(zoom, |at| {
        ((at - corner).add_scalar(0.5) * zoom)
            .add_scalar(-0.5)
            .into()
    });
    let again = network.detect(&colour, 72.0 / rough.size, 0.5)?;
    let same = |found: &Detection| (found.centre - rough.centre).norm() < rough.size / 3.0;
    let landmarks = again.into_iter().find(same).unwrap_or(rough).landmarks;
    Ok(landmarks.map(|landmarks| PhotoCrop { colour, landmarks }))
}

fn check(crop: &PhotoCrop) -> Result<(), Refusal> {
    let nose = crop.landmarks[2];
    let middle = Region::around(nose.x, nose.y, 40.0 / crop.pixel_mm(), crop.colour.dim());
    if middle.is_some_and(|region| is_dark(&region.cut(&crop.colour))) {
        return Err(Refusal::TooDark);
    }
    let whole = Region::whole(crop.colour.dim());
    check_within(&crop.landmarks, whole, 10.0 / crop.pixel_mm())?;
    match crop.yaw() {
        yaw if yaw > 55.0 => Err(Refusal::TurnRight),
        yaw if yaw < -55.0 => Err(Refusal::TurnLeft),
        _ => Ok(()),
    }
}
