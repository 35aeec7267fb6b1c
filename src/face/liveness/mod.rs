//! Whether the measured surface is a face.
//!
//! A surface passes by showing every trait of a face; there is no list of forgeries. Each limit
//! is a round number just outside what real faces gave, and `docs/liveness.md` has the counts.
//! Every comparison is written so that NaN does not pass.

mod evidence;
mod relief;

use evidence::{Coverage, Placement, Shape};

use super::landmarks::REAL_BOX_MM;
use super::{Face, MeanFace, Refusal};
use crate::frame::is_grey;

/// Past this many degrees a face shows less of itself, and a fit slips more easily.
const TURNED: f32 = 35.0;

/// Checks the face against depth that the sensor measured; bridged holes count for nothing.
///
/// Between proof and disproof lies a refusal for quality, which accuses nobody.
pub fn check_liveness(face: &Face, mean: &MeanFace) -> Result<(), Refusal> {
    let coverage = Coverage::new(face, mean);
    let shape = Shape::new(face, mean).ok_or(Refusal::NoDepth)?;
    let measured = coverage.holes < 0.45 && coverage.nose > 0.4;
    if measured
        && coverage.face > 0.42
        && coverage.astray < 0.25
        && is_face_shaped(&shape, &coverage)
        && is_life_size(face, &shape)
        && shows_in_colour(face, &shape, &coverage)
    {
        Ok(())
    } else if measured || coverage.holes < 0.2 {
        Err(disproof(face, &shape, &coverage).unwrap_or(Refusal::Unclear))
    } else {
        Err(Refusal::NoDepth)
    }
}

fn is_face_shaped(shape: &Shape, coverage: &Coverage) -> bool {
    let traits = [
        // The least gain, and the least correlation.
        (shape.whole, 0.56, 0.66),
        (shape.slopes, 0.57, 0.62),
        (shape.relief, 0.42, 0.5),
        (shape.unbent, 0.35, 0.27),
        (shape.nose, 0.46, 0.62),
        (shape.surround, 0.33, 0.27),
        (shape.undomed, 0.27, 0.27),
    ];
    // A flatter face is flatter all over, where a model has a full nose on little else. A turn
    // or glasses hide some of the rest.
    let balance = if coverage.face > 0.9 { 1.15 } else { 0.85 };
    let balanced = shape.surround.gain + shape.undomed.gain > balance * shape.nose.gain;
    traits
        .iter()
        .all(|(found, gain, correlation)| found.gain > *gain && found.correlation > *correlation)
        && (balanced || shape.surround.correlation > 0.7)
        // A side view has its outline in the picture itself, so its depth must show more.
        && (coverage.face > 0.8 || (shape.slopes.gain > 0.7 && shape.unbent.gain > 0.5))
        && shape.followed > 0.65
        && shape.misfit_mm < 6.8
}

fn is_life_size(face: &Face, shape: &Shape) -> bool {
    let pose = face.fit.pose;
    // The fit's scale stops short of a wrong size, the more so in a side view, and what it does
    // not take up is left as misfit.
    let (least, slack) = if pose.turn() < TURNED {
        (0.89, 0.185)
    } else {
        (0.935, 0.165)
    };
    (least..1.12).contains(&pose.scale)
        && (pose.scale - 1.0).abs() + shape.misfit_mm / 50.0 < slack
        && looks_life_size(face)
}

/// By what a colour detector saw, if one did.
fn looks_life_size(face: &Face) -> bool {
    let side_mm = face
        .crop
        .detection
        .map(|found| found.size * face.pixel_mm());
    side_mm.is_none_or(|side| REAL_BOX_MM.contains(&side))
        && Placement::of_landmarks(face).is_none_or(|found| (0.75..1.35).contains(&found.size))
}

/// Whether the colour image has its eyes, nose and mouth where the surface has them.
fn shows_in_colour(face: &Face, shape: &Shape, coverage: &Coverage) -> bool {
    // Infrared shows eyes and lips faintly. A print before a colour camera is never quite grey.
    let allowance = if is_grey(face.crop.frame.colour()) {
        0.12
    } else {
        0.0
    };
    let (likeness, turn) = (face.fit.likeness + allowance, face.fit.pose.turn());
    let landmarks = Placement::of_landmarks(face);
    // Texture unlike the mean face's is enough when a detector vouches for it.
    let vouched = landmarks
        .or_else(|| Placement::of_box(face))
        .is_some_and(|found| found.apart_mm < 10.0);
    likeness > if vouched { 0.26 } else { 0.33 }
        // A fit that is free to wander finds a poor likeness and a poor shape together by chance.
        && (likeness > 0.5 * (1.0 - coverage.holes) || shape.surround.correlation > 0.52)
        && turn < 90.0
        && landmarks.is_none_or(|found| found.apart_mm < 14.0 + 0.15 * turn)
}

/// What shows that a surface which did not pass is no face, rather than a face badly seen.
fn disproof(face: &Face, shape: &Shape, coverage: &Coverage) -> Option<Refusal> {
    // A fit that has slipped on to a cheek or an ear finds no relief either, but no eyes there.
    let well_placed = face.fit.likeness > 0.5 && face.fit.pose.turn() < TURNED;
    let featureless = shape.relief.gain < 0.3 || shape.undomed.gain < 0.1;
    if shape.depth_mm < 2.5 || (well_placed && shape.whole.gain < 0.15 && shape.depth_mm < 4.0) {
        Some(Refusal::Flat)
    } else if face.fit.pose.turn() < TURNED && !looks_life_size(face) {
        Some(Refusal::WrongSize)
    } else if well_placed && featureless && coverage.holes < 0.15 {
        Some(Refusal::NotFaceShaped)
    } else {
        None
    }
}
