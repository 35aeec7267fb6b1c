//! A folder of captures, played once in name order at 30 a second.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::CameraError;
use super::source::{Pace, Polled, Source};
use crate::frame::{depth_beside, list_captures, read_capture};

pub struct Replay {
    remaining: std::vec::IntoIter<PathBuf>,
    pace: Pace,
}

impl Replay {
    /// Checks what is quick to check: that every capture has its depth, and that the first decodes.
    pub fn new(folder: &Path) -> Result<Self, CameraError> {
        let captures = list_captures(folder).map_err(CameraError::Replay)?;
        let first = captures
            .first()
            .ok_or_else(|| CameraError::EmptyReplay(folder.to_owned()))?;
        read_capture(first).map_err(CameraError::Replay)?;
        for path in &captures {
            depth_beside(path).map_err(|error| CameraError::Replay(error.at(path)))?;
        }
        Ok(Self {
            remaining: captures.into_iter(),
            pace: Pace::default(),
        })
    }
}

impl Source for Replay {
    fn poll(&mut self) -> Result<Polled, CameraError> {
        let next = self.remaining.next().map(|path| read_capture(&path));
        // Waited for at the end too, so that the last frame has its turn in the slot.
        self.pace.wait();
        Ok(match next {
            Some(Ok(frame)) => Polled::Frame(frame, Instant::now()),
            Some(Err(error)) => Polled::Skipped(CameraError::Replay(error)),
            None => Polled::Ended,
        })
    }
}
