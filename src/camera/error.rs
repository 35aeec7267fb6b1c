//! What can go wrong with a camera.

use std::path::PathBuf;

use super::CameraState;
use crate::frame::CaptureError;

/// Why a camera cannot start, or was lost. Each message includes its cause.
#[derive(Debug, thiserror::Error)]
pub enum CameraError {
    /// Not one of the source names.
    #[error("unknown camera {0:?}; use kinect, replay:DIR, simulated or none")]
    UnknownSource(String),
    /// A setting is out of range.
    #[error("{0}")]
    Setting(String),
    /// The replay folder cannot be played.
    #[error("cannot replay {0}")]
    Replay(CaptureError),
    /// The replay folder has nothing to play.
    #[error("cannot replay {}: it holds no captures (NAME.png beside NAME.depth.png)", .0.display())]
    EmptyReplay(PathBuf),
    /// The system has no thread to spare.
    #[error("cannot start the camera's thread: {0}")]
    Thread(std::io::Error),
    /// libfreenect is missing, or is some other library.
    #[error("cannot load libfreenect (on Debian, install libfreenect0.5): {0}")]
    Library(String),
    /// Nothing is plugged in.
    #[error("no Kinect v1 is attached; check its USB cable and its power supply")]
    NoDevice,
    /// A Kinect is plugged in, but does not give its serial number.
    #[error("a Kinect is attached but cannot be read; check the permissions that udev gives it")]
    NoAccess,
    /// The chosen Kinect is not among those plugged in.
    #[error("the Kinect with serial {wanted} is not attached; attached: {attached:?}")]
    SerialMissing {
        /// The serial that was configured, or first opened.
        wanted: String,
        /// The serials that are there.
        attached: Vec<String>,
    },
    /// libfreenect offers no mode that can be used.
    #[error("libfreenect offers no 640x480 {0} mode")]
    NoMode(&'static str),
    /// A call into libfreenect failed.
    #[error("{meaning} (libfreenect returned {code})")]
    Driver {
        /// What the failure means.
        meaning: &'static str,
        /// What the call returned.
        code: i32,
    },
    /// The device is open but silent.
    #[error("the camera sends no frames")]
    Stalled,
}

/// There is no frame, and none is to be expected soon.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{why}")]
pub struct CameraDown {
    /// The camera's state.
    pub state: CameraState,
    /// The cause, in words.
    pub why: String,
}
