//! RGB-D frames, the camera model and capture files. Nothing here knows about faces.
//!
//! Images are indexed `[row, column]`. Camera space is in millimetres: x right, y down, z away
//! from the lens. A pixel's centre lies at its whole-number coordinates.

mod camera_file;
mod capture;
mod decode;
pub mod disparity;
mod error;
mod folder;
mod intrinsics;
mod picture;
mod rgbd;

pub use camera_file::CameraFile;
pub use capture::{EncodedCapture, read_capture, write_capture};
pub use decode::decode_colour;
pub use error::{CaptureError, Part};
pub use folder::{PersonFolder, depth_beside, is_depth_name, list_captures, list_people};
pub use intrinsics::Intrinsics;
pub use picture::MAX_FILE_BYTES;
pub use rgbd::{Colour, FilledDepth, Frame, FrameError, RawDepth, Region, is_grey, luma};
