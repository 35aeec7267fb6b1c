//! What a camera reports.

use std::fmt;
use std::time::Instant;

use crate::frame::Frame;

/// A frame from the camera.
#[derive(Debug)]
pub struct Shot {
    /// Colour and registered depth.
    pub frame: Frame,
    /// Its number since start-up, from 1. A gap means that the reader skipped frames.
    pub sequence: u64,
    /// When it was taken. Later for every shot.
    pub captured: Instant,
}

/// The kind of source that frames come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SourceKind {
    /// No camera.
    None,
    /// A Kinect v1.
    Kinect,
    /// A folder of captures.
    Replay,
    /// Procedural people.
    Simulated,
}

impl SourceKind {
    /// The stable lower-case name.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Kinect => "kinect",
            Self::Replay => "replay",
            Self::Simulated => "simulated",
        }
    }
}

/// Whether frames are arriving.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CameraState {
    /// No camera is configured.
    None,
    /// Starting for the first time; the first frame is yet to come.
    Connecting,
    /// Frames are arriving.
    Streaming,
    /// The device is there, but sends nothing.
    Stalled,
    /// The device is missing or failed, and is being looked for; or the camera was stopped.
    Down,
    /// The replay has played its last frame.
    Ended,
}

impl CameraState {
    /// The stable lower-case name.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Connecting => "connecting",
            Self::Streaming => "streaming",
            Self::Stalled => "stalled",
            Self::Down => "down",
            Self::Ended => "ended",
        }
    }

    /// Whether a frame is worth waiting for.
    pub fn expects_frames(self) -> bool {
        matches!(self, Self::Connecting | Self::Streaming)
    }
}

/// How a Kinect's depth is put on the colour camera's pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Alignment {
    /// By libfreenect, with the device's factory calibration.
    Registered,
    /// By a typical Kinect's figures, so it may be some pixels out.
    Nominal,
}

impl Alignment {
    /// The stable lower-case name.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Registered => "registered",
            Self::Nominal => "nominal",
        }
    }
}

macro_rules! display_as_str {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    )*};
}
display_as_str!(SourceKind, CameraState, Alignment);

/// What the Kinect's LED can show. The numbers are libfreenect's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Led {
    /// Dark.
    Off = 0,
    /// Steady green.
    Green = 1,
    /// Steady red.
    Red = 2,
    /// Steady yellow.
    Yellow = 3,
    /// Blinking green.
    BlinkGreen = 4,
    /// Alternating red and yellow.
    BlinkRedYellow = 6,
}

/// A camera's condition at one moment.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CameraStatus {
    /// Where frames come from.
    pub source: SourceKind,
    /// Whether they are arriving.
    pub state: CameraState,
    /// Pairs of colour and depth since start-up.
    pub frames: u64,
    /// The Kinect's serial number, once one has been opened.
    pub serial: Option<String>,
    /// How its depth is aligned, once one has been opened.
    pub alignment: Option<Alignment>,
    /// The latest fault in words. It is cleared when a lost camera returns.
    pub last_error: Option<String>,
}
