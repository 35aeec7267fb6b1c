//! RGB-D frames, the camera model and capture files. Nothing here knows about faces.
//!
//! Images are indexed `[row, column]`. Camera space is in millimetres: x right, y down, z away
//! from the lens. A pixel's centre lies at its whole-number coordinates.

mod intrinsics;
mod rgbd;

pub use intrinsics::Intrinsics;
pub use rgbd::{Colour, FilledDepth, Frame, FrameError, RawDepth, Region, luma};
