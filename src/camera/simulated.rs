//! The simulator as a camera: one visitor at a time.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::CameraError;
use super::source::{Pace, Polled, Source};
use crate::frame::Frame;
use crate::simulator::{Visitor, render};

/// Chooses who stands before a simulated camera. Clones control the same camera.
///
/// Person 1 stands there at first. Every shot captured after a change shows the change.
#[derive(Debug, Clone)]
pub struct Stage(Arc<Mutex<Scene>>);

#[derive(Debug, Clone)]
enum Scene {
    /// The simulated person with this seed, or nobody.
    Person(Option<u64>),
    Still(Arc<Frame>),
}

impl Stage {
    pub(super) fn new() -> Self {
        Self(Arc::new(Mutex::new(Scene::Person(Some(1)))))
    }

    /// Puts the simulated person with this seed there, or nobody.
    pub fn show(&self, seed: Option<u64>) {
        *self.0.lock() = Scene::Person(seed);
    }

    /// Shows this frame in every shot, at no cost of rendering or decoding.
    pub fn hold(&self, frame: Arc<Frame>) {
        *self.0.lock() = Scene::Still(frame);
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
        let scene = self.stage.0.lock().clone();
        let wanted = match scene {
            Scene::Person(seed) => seed,
            Scene::Still(frame) => return Ok(Polled::Frame(Frame::clone(&frame), captured)),
        };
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
