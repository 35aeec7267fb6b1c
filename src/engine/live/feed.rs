//! The camera's frames, each put through the pipeline once however many calls are waiting.

use std::sync::Arc;
use std::time::Instant;

use tokio::sync::{Mutex, Semaphore, SemaphorePermit};

use crate::camera::Camera;
use crate::engine::{EngineError, Reason, work};
use crate::pipeline::{Observation, Pipeline};

/// What one frame showed.
#[derive(Clone)]
pub(super) struct Seen {
    pub(super) observation: Arc<Observation>,
    pub(super) captured: Instant,
}

pub(super) enum Next {
    Frame(Seen),
    /// No more frames will come for this call.
    Ended(Reason),
}

/// It does nothing while no call is waiting.
pub(in crate::engine) struct Feed {
    camera: Arc<Camera>,
    pipeline: Arc<Pipeline>,
    /// Whoever holds this fetches the next frame. The lock is fair, so those who queued meanwhile
    /// take that frame before anyone fetches another.
    newest: Mutex<Option<Seen>>,
    /// One permit, held by a live enrolment.
    free: Semaphore,
}

impl Feed {
    pub(in crate::engine) fn new(camera: Arc<Camera>, pipeline: Arc<Pipeline>) -> Self {
        Self {
            camera,
            pipeline,
            newest: Mutex::new(None),
            free: Semaphore::new(1),
        }
    }

    pub(in crate::engine) fn camera(&self) -> &Arc<Camera> {
        &self.camera
    }

    /// Takes the camera for an enrolment, until the permit is dropped.
    pub(super) fn reserve(&self) -> Result<SemaphorePermit<'_>, EngineError> {
        self.free.try_acquire().map_err(|_| EngineError::CameraBusy)
    }

    pub(super) fn check_free(&self) -> Result<(), EngineError> {
        match self.free.available_permits() {
            0 => Err(EngineError::CameraBusy),
            _ => Ok(()),
        }
    }

    /// A frame captured later than `after`.
    pub(super) async fn next(&self, after: Instant) -> Result<Next, EngineError> {
        let mut newest = self.newest.lock().await;
        if let Some(seen) = newest.as_ref().filter(|seen| seen.captured > after) {
            return Ok(Next::Frame(seen.clone()));
        }
        let shot = match self.camera.next_shot(after).await {
            Ok(shot) => shot,
            Err(down) => return Ok(Next::Ended(Reason::CameraDown(down.why))),
        };
        let pipeline = self.pipeline.clone();
        let seen = work::vision(move || {
            Ok(Seen {
                observation: Arc::new(pipeline.observe(&shot.frame)?),
                captured: shot.captured,
            })
        })
        .await?;
        Ok(Next::Frame(newest.insert(seen).clone()))
    }
}
