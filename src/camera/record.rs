//! Writes a camera's frames to a folder that replays.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::{Camera, CameraDown, CameraState};
use crate::frame::{CaptureError, list_captures, write_capture};

/// What a recording holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Recording {
    /// Frames written.
    pub frames: u64,
    /// Frames that came and went while the disk was busy.
    pub dropped: u64,
}

/// Why a recording failed. Frames already written stay, and replay.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    /// Two recordings in one folder would play as one.
    #[error("{} already holds captures; record into a new folder", .0.display())]
    Occupied(PathBuf),
    /// There was no camera, or it went.
    #[error("{cause}; {written} frames were recorded")]
    Camera {
        /// What happened to the camera.
        cause: CameraDown,
        /// Frames written before then.
        written: u64,
    },
    /// The disk refused.
    #[error("cannot record to {0}")]
    Write(#[from] CaptureError),
}

/// Records up to `frames` frames into `folder`, which is made if missing and must hold no captures.
///
/// It ends early, and well, when `stop` resolves or a replay ends. `progress` hears of each frame
/// written. A camera from [`Camera::start_held`] is released here, so a replay loses no frame.
pub async fn record(
    camera: &Camera,
    folder: &Path,
    frames: u64,
    stop: impl Future<Output = ()>,
    mut progress: impl FnMut(Recording),
) -> Result<Recording, RecordError> {
    if folder.exists() && !list_captures(folder)?.is_empty() {
        return Err(RecordError::Occupied(folder.to_owned()));
    }
    let mut stop = std::pin::pin!(stop);
    let mut recording = Recording::default();
    let (mut after, mut previous) = (Instant::now(), None);
    camera.release();
    while recording.frames < frames {
        let shot = tokio::select! {
            biased;
            () = &mut stop => break,
            shot = camera.next_shot(after) => shot,
        };
        let shot = match shot {
            Ok(shot) => shot,
            Err(cause) if cause.state == CameraState::Ended && recording.frames > 0 => break,
            Err(cause) => {
                let written = recording.frames;
                return Err(RecordError::Camera { cause, written });
            }
        };
        after = shot.captured;
        if let Some(previous) = previous.replace(shot.sequence) {
            recording.dropped += shot.sequence - previous - 1;
        }
        // Eight digits keep name order for a month of frames.
        let path = folder.join(format!("{:08}.png", recording.frames));
        tokio::task::spawn_blocking(move || write_capture(&path, &shot.frame))
            .await
            .map_err(|crash| CaptureError::Io(crash.into()).at(folder))??;
        recording.frames += 1;
        progress(recording);
    }
    Ok(recording)
}
