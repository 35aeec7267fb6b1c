//! Whether a capture is good enough to decide on.

use nalgebra::{Point2, Vector3};
use ndarray::Axis;

use super::landmarks::five_points;
use super::patch::region_about;
use super::{Face, MeanFace, Refusal};
use crate::frame::{Colour, Region, luma};

/// A Kinect measures little that is nearer.
pub(super) const NEAREST_MM: f32 = 450.0;
/// Beyond this a Kinect's depth steps are as large as the relief of a face.
pub(super) const FARTHEST_MM: f32 = 1550.0;
/// Coarser pixels than this do not show the features.
const COARSEST_MM: f32 = 4.2;
/// A picture is dark when under a twentieth of it is this bright.
pub(super) const LIT: u8 = 22;
/// Recognition is not calibrated beyond these degrees of yaw and pitch.
const MOST_TURN: (f32, f32) = (78.0, 56.0);
/// A fit that costs more than this says little about where the features are.
const TRUSTED_COST: f32 = 0.45;
/// Glasses, a nose or a beard stand less far than this before the mean face.
const IN_FRONT_MM: f32 = 22.0;
/// A face is covered when something stands before this share of its middle.
const MOST_HIDDEN: f32 = 0.3;

pub(super) fn is_dark(colour: &Colour) -> bool {
    colour.iter().filter(|&&rgb| luma(rgb) >= LIT).count() * 20 < colour.len()
}

/// What the person should put right, if anything.
pub fn check_quality(face: &Face) -> Result<(), Refusal> {
    let (frame, centre) = (&face.crop.frame, face.crop.centre);
    if centre.z < NEAREST_MM {
        Err(Refusal::TooNear)
    } else if centre.z > FARTHEST_MM || face.pixel_mm() > COARSEST_MM {
        Err(Refusal::TooFar)
    } else if region_about(frame, centre, 50.0)
        .is_none_or(|region| is_dark(&region.cut(frame.colour())))
    {
        Err(Refusal::TooDark)
    } else if face.fit.cost() > TRUSTED_COST && face.fit.pose.turn() < 45.0 {
        // Most likely a print, which is for the liveness check to name.
        check_framing(face)
    } else {
        check_framing(face)?;
        check_turn(face)?;
        check_cover(face)
    }
}

/// The eyes, nose and mouth must be where the camera has depth, which a Kinect lacks at its edges.
fn check_framing(face: &Face) -> Result<(), Refusal> {
    let frame = &face.crop.frame;
    let span = |axis| {
        let lines = frame.depth().0.axis_iter(Axis(axis));
        let measured: Vec<_> = lines.map(|line| line.iter().any(|&mm| mm > 0)).collect();
        let first = measured.iter().position(|&any| any)?;
        Some((first, measured.iter().rposition(|&any| any)? + 1 - first))
    };
    let ((y, height), (x, width)) = span(0).zip(span(1)).ok_or(Refusal::NoDepth)?;
    let fitted = five_points(&MeanFace::shipped())
        .map(|point| frame.intrinsics().project(face.fit.pose.place(point)));
    let [left_eye, right_eye, _, left_corner, right_corner] = face.landmarks.unwrap_or(fitted);
    let mut points = vec![
        nalgebra::center(&left_eye, &right_eye),
        nalgebra::center(&left_corner, &right_corner),
    ];
    // A turned face has its far eye on its own outline, where depth ends too.
    if face.fit.pose.yaw().abs() < 25.0 {
        points.extend([left_eye, right_eye]);
    } else {
        points = if face.fit.pose.yaw() > 0.0 {
            vec![left_eye, left_corner]
        } else {
            vec![right_eye, right_corner]
        };
    }
    check_within(
        &points,
        Region {
            x,
            y,
            width,
            height,
        },
        6.0 / face.pixel_mm(),
    )
}

/// A face that points to the image's right is turned to the person's own left.
fn check_turn(face: &Face) -> Result<(), Refusal> {
    let (yaw, pitch) = (face.fit.pose.yaw(), face.fit.pose.pitch());
    let (across, up) = (yaw / MOST_TURN.0, pitch / MOST_TURN.1);
    if across.abs().max(up.abs()) <= 1.0 && face.fit.cost() <= TRUSTED_COST {
        return Ok(());
    }
    Err(match (across.abs() > up.abs(), yaw > 0.0, pitch > 0.0) {
        (true, true, _) => Refusal::TurnRight,
        (true, false, _) => Refusal::TurnLeft,
        (false, _, true) => Refusal::ChinDown,
        (false, _, false) => Refusal::ChinUp,
    })
}

fn check_cover(face: &Face) -> Result<(), Refusal> {
    let (hidden, eyes, cheeks) = cover(face);
    // A mask follows the face's shape, but leaves the nose and cheeks unlike the skin by the eyes.
    let redness = |rgb: Vector3<f32>| (rgb.x - rgb.z) / (rgb.sum() + 30.0);
    let unlike_skin = redness(cheeks) < 0.02 && redness(eyes) - redness(cheeks) > 0.07;
    let masked = face.fit.pose.turn() < 35.0 && (unlike_skin || cheeks.sum() < 0.3 * eyes.sum());
    if hidden > MOST_HIDDEN || masked {
        Err(Refusal::Covered)
    } else {
        Ok(())
    }
}

/// The share of the face's middle that something stands before, and the mean colours about the
/// eyes and across the nose and cheeks, above any beard.
fn cover(face: &Face) -> (f32, Vector3<f32>, Vector3<f32>) {
    let (frame, pose, mean) = (&face.crop.frame, face.fit.pose, MeanFace::shipped());
    let view = pose.origin.coords.normalize();
    let (mut seen, mut hidden) = (0.0_f32, 0.0);
    let mut bands = [(Vector3::zeros(), 0.0_f32); 2];
    for marker in &mean.markers[1] {
        let (x, y) = (marker.point.x, marker.point.y);
        let facing = -(pose.rotation * marker.normal).dot(&view);
        if x.abs() > 46.0 || !(-24.0..76.0).contains(&y) || facing < 0.4 {
            continue;
        }
        let point = pose.place(marker.point);
        let at = frame.intrinsics().project(point);
        let pixel = [(at.y + 0.5) as usize, (at.x + 0.5) as usize];
        seen += 1.0;
        let Some(&mm) = frame.depth().0.get(pixel).filter(|&&mm| mm > 0) else {
            continue;
        };
        hidden += f32::from((point.z - f32::from(mm)) * facing > IN_FRONT_MM);
        let (sum, count) = match y {
            ..4.0 => &mut bands[0],
            22.0..42.0 => &mut bands[1],
            _ => continue,
        };
        *sum += Vector3::from(frame.colour()[pixel].map(f32::from));
        *count += 1.0;
    }
    // A band without depth, as behind glasses, gives NaN, which no comparison takes for a mask.
    let [eyes, cheeks] = bands.map(|(sum, count)| sum / count);
    (hidden / seen.max(1.0), eyes, cheeks)
}

/// Says which way to move if a point is not `margin` pixels inside `view`. The image's left is the
/// person's right.
pub(super) fn check_within(
    points: &[Point2<f32>],
    view: Region,
    margin: f32,
) -> Result<(), Refusal> {
    let beyond = points.iter().flat_map(|at| {
        let (x, y) = (at.x - view.x as f32, at.y - view.y as f32);
        [
            (-x, Refusal::MoveLeft),
            (x - view.width as f32, Refusal::MoveRight),
            (-y, Refusal::MoveDown),
            (y - view.height as f32, Refusal::MoveUp),
        ]
    });
    match beyond.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((pixels, hint)) if pixels > -margin => Err(hint),
        _ => Ok(()),
    }
}
