//! Camera sources and the thread that captures from them. Nothing here knows about faces.
//!
//! A [`Camera`] keeps only its newest [`Shot`]: a slow reader skips frames and never sees a backlog.

mod capture;
mod config;
mod error;
mod handle;
mod kinect;
mod record;
mod replay;
mod shared;
mod simulated;
mod source;
mod status;
pub mod usb;
mod watchdog;

pub use config::{CameraConfig, SourceSpec};
pub use error::{CameraDown, CameraError};
pub use handle::Camera;
pub use kinect::check_library;
pub use record::{RecordError, Recording, record};
pub use simulated::Stage;
pub use status::{Alignment, CameraState, CameraStatus, Led, Shot, SourceKind};
