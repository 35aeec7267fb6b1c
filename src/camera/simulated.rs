//! The simulator as a camera: one visitor at a time.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::CameraError;
use super::source::{Pace, Polled, Source};
use crate::simulator::{Visitor, render};

/// Chooses who stands before a simulated camera. Clones control the same camera.
///
/// Person 1 stands there at first. Every shot captured after a change shows the change.
#[derive(Debug, Clone)]
pub struct Stage(Arc<Mutex<Option<u64>>>);

impl Stage {
    pub(super) fn new() -> Self {
        Self(Arc::new(Mutex::new(Some(1))))
    }

    /// Puts the simulated person with this seed there, or nobody.
    pub fn show(&self, seed: Option<u64>) {
        *self.0.lock() = seed;
    }
}

pub struct Simulated {
    stage: Stage,
    /// Kept with its seed, as building a person takes several frames' time.
    visitor: Option<(u64, Visitor)>,
    tick: u64,
    pace: Pace,
}

impl Simulated {
    pub fn new(stage: Stage) -> Self {
        Self {
            stage,
            visitor: None,
            tick: 0,
            pace: Pace::default(),
        }
    }
}

impl Source for Simulated {
    fn poll(&mut self) -> Result<Polled, CameraError> {
        self.pace.wait();
        // Taken before the stage is read, so that a shot is never dated after a change it missed.
        let captured = Instant::now();
        let wanted = *self.stage.0.lock();
        if wanted != self.visitor.as_ref().map(|(seed, _)| *seed) {
            self.visitor = wanted.map(|seed| (seed, Visitor::new(seed)));
            self.tick = 0;
        }
        let frame = match &self.visitor {
            Some((_, visitor)) => visitor.frame(self.tick),
            None => render(&[], self.tick),
        };
        self.tick += 1;
        Ok(Polled::Frame(frame, captured))
    }
}
