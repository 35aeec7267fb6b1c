//! Finding a face in a frame and judging it. Nothing here knows about people.

mod average;
mod chip;
mod crop;
mod detector;
mod fill;
pub(crate) mod filter;
mod finder;
mod frontal;
mod gaps;
mod heads;
pub(crate) mod imaging;
mod keypoints;
mod landmarks;
mod lanes;
mod liveness;
mod mean_face;
mod patch;
mod photo;
mod pose;
mod quality;
mod refine;
mod refusal;
mod register;
mod search;
mod sweep;
mod track;
mod view;
mod viola_jones;
pub(crate) mod warp;
mod yunet;
mod zone;

use nalgebra::Point2;

pub use average::average_face;
pub use chip::{Similarity, chip};
pub use crop::{Crop, FaceCrop};
pub use detector::Detector;
pub use fill::HoleFill;
pub use finder::{Face, Finder, Sighting};
pub use frontal::Frontal;
pub use heads::find_heads;
pub use keypoints::Keypoints;
pub use liveness::check_liveness;
pub use mean_face::{FaceMaps, GRID, MeanFace, grid_to_mm, mm_to_grid};
pub use patch::Patch;
pub use photo::{PhotoCrop, find_in_photo};
pub use pose::Pose;
pub use quality::check_quality;
pub use refusal::{Liveness, Refusal, RefusalKind};
pub use register::{Fit, register};
pub use track::{TrackId, Tracker};
pub use view::{Jitter, RiseInput};
pub use viola_jones::ViolaJones;
pub use yunet::YuNet;
pub use zone::{Glance, Placing, Zone};

/// Why a frame could not be examined. A frame without a usable face is not an error.
#[derive(Debug, thiserror::Error)]
pub enum FaceError {
    /// The cascade is not installed.
    #[error("OpenCV's face cascade {0} is missing or unreadable; install the opencv-data package")]
    NoCascade(&'static str),
    /// Part of a frame was not a frame.
    #[error(transparent)]
    Frame(#[from] crate::frame::FrameError),
    /// A network failed.
    #[error(transparent)]
    Network(#[from] crate::inference::NetworkError),
    /// OpenCV failed.
    #[error("OpenCV failed: {0}")]
    OpenCv(#[from] opencv::Error),
}

/// A face in the colour image.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Detection {
    /// The middle of its box.
    pub centre: Point2<f32>,
    /// The side of its box, in pixels.
    pub size: f32,
    /// Higher is surer; each detector has its own scale.
    pub confidence: f32,
    /// The eyes, nose tip and mouth corners, the image's left first, if the detector gives them.
    pub landmarks: Option<[Point2<f32>; 5]>,
}
