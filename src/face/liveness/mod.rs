//! Whether the measured surface is a face.
//!
//! A surface passes by showing every trait of a face; there is no list of forgeries. Each limit
//! is a round number just outside what real faces gave, and `docs/liveness.md` has the counts.
//! Every comparison is written so that NaN does not pass.

mod evidence;
mod relief;

use evidence::{Coverage, Placement, Shape};

use super::finder::BOX_MM;
use super::{Face, MeanFace, Refusal};

/// Checks the face against depth that the sensor measured; bridged holes count for nothing.
///
/// Between proof and disproof lies a refusal for quality, which accuses nobody.
pub fn check_liveness(face: &Face, mean: &MeanFace) -> Result<(), Refusal> {
    let coverage = Coverage::new(face, mean);
    let enough_depth = coverage.holes < 0.45 && coverage.nose > 0.4;
    let shape = Shape::new(face, mean).ok_or(Refusal::NoDepth)?;
    if enough_depth
        && coverage.face > 0.42
        && coverage.astray < 0.17
        && is_face_shaped(&shape)
        && is_life_size(face)
        && shows_in_colour(face)
    {
        Ok(())
    } else if enough_depth || coverage.holes < 0.2 {
        Err(disproof(face, &shape).unwrap_or(Refusal::Unclear))
    } else {
        Err(Refusal::NoDepth)
    }
}

fn is_face_shaped(shape: &Shape) -> bool {
    let traits = [
        // The least gain, and the least correlation.
        (shape.whole, 0.56, 0.68),
        (shape.slopes, 0.57, 0.63),
        (shape.relief, 0.42, 0.5),
        (shape.unbent, 0.35, 0.35),
        (shape.nose, 0.42, 0.62),
        (shape.surround, 0.33, 0.28),
        (shape.undomed, 0.27, 0.27),
    ];
    traits
        .iter()
        .all(|(found, gain, correlation)| found.gain > *gain && found.correlation > *correlation)
        && shape.misfit_mm < 6.8
        // A face far from the mean has stronger features than it, where a model has weaker ones.
        && shape.surround.gain > 0.3 * shape.misfit_mm - 0.72
}

fn is_life_size(face: &Face) -> bool {
    (0.89..1.12).contains(&face.fit.pose.scale)
        && box_is_life_size(face)
        && Placement::of_landmarks(face).is_none_or(|found| (0.75..1.3).contains(&found.size))
}

fn box_is_life_size(face: &Face) -> bool {
    let side_mm = face
        .crop
        .detection
        .map(|found| found.size * face.pixel_mm());
    side_mm.is_none_or(|side| BOX_MM.contains(&side))
}

/// Whether the colour image has its eyes, nose and mouth where the surface has them.
fn shows_in_colour(face: &Face) -> bool {
    let landmarks = Placement::of_landmarks(face);
    // Texture unlike the mean face's, as in infrared, is enough when a detector vouches for it.
    let vouched = landmarks
        .or_else(|| Placement::of_box(face))
        .is_some_and(|found| found.apart_mm < 8.0);
    face.fit.likeness > if vouched { 0.2 } else { 0.35 }
        && landmarks.is_none_or(|found| found.apart_mm < 16.0)
}

/// What shows that a surface which did not pass is no face, rather than a face badly seen.
fn disproof(face: &Face, shape: &Shape) -> Option<Refusal> {
    // A fit that has slipped on to a cheek or an ear finds no relief either, but no eyes there.
    let well_placed = face.fit.likeness > 0.5 && face.fit.pose.turn() < 35.0;
    if shape.depth_mm < 2.5 || (well_placed && shape.whole.gain < 0.15 && shape.depth_mm < 4.0) {
        Some(Refusal::Flat)
    } else if !box_is_life_size(face) {
        Some(Refusal::WrongSize)
    } else if well_placed && (shape.relief.gain < 0.3 || shape.undomed.gain < 0.1) {
        Some(Refusal::NotFaceShaped)
    } else {
        None
    }
}
