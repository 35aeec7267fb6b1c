//! Whether a capture is good enough to decide on.

use super::patch::region_about;
use super::{Face, Refusal};
use crate::frame::{Colour, luma};

/// A Kinect measures little that is nearer.
pub(super) const NEAREST_MM: f32 = 450.0;
/// Beyond this a Kinect's depth steps are as large as the relief of a face.
pub(super) const FARTHEST_MM: f32 = 1550.0;
/// Coarser pixels than this do not show the features.
const COARSEST_MM: f32 = 4.2;
/// A picture is dark when under a twentieth of it is this bright.
const LIT: u8 = 22;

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
    } else {
        Ok(())
    }
}
