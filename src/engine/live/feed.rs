//! The camera's frames, each put through the pipeline once however many calls are waiting.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use tokio::sync::{Mutex, Semaphore, SemaphorePermit};

use crate::camera::{Camera, Shot};
use crate::engine::meters::Meters;
use crate::engine::{EngineError, Reason, work};
use crate::face::Zone;
use crate::pipeline::{Observation, Pipeline};

/// What one frame showed.
#[derive(Clone)]
pub(in crate::engine) struct Seen {
    pub(in crate::engine) observation: Arc<Observation>,
    pub(in crate::engine) shot: Arc<Shot>,
    /// Whether only the door's zone was looked at.
    pub(in crate::engine) zoned: bool,
}

pub(super) enum Next {
    Frame(Seen),
    /// No more frames will come for this call.
    Ended(Reason),
}

/// It does nothing while no call or door is waiting.
pub(in crate::engine) struct Feed {
    camera: Arc<Camera>,
    pipeline: Arc<Pipeline>,
    meters: Arc<Meters>,
    /// Whoever holds this fetches the next frame. The lock is fair, so those who queued meanwhile
    /// take that frame before anyone fetches another.
    newest: Mutex<Option<Seen>>,
    /// One permit, held by a live enrolment.
    free: Semaphore,
    sittings: AtomicU64,
    /// Has a clone for each live call.
    calls: Arc<()>,
}

impl Feed {
    pub(in crate::engine) fn new(
        camera: Arc<Camera>,
        pipeline: Arc<Pipeline>,
        meters: Arc<Meters>,
    ) -> Self {
        Self {
            camera,
            pipeline,
            meters,
            newest: Mutex::new(None),
            free: Semaphore::new(1),
            sittings: AtomicU64::new(0),
            calls: Arc::new(()),
        }
    }

    pub(in crate::engine) fn camera(&self) -> &Arc<Camera> {
        &self.camera
    }

    /// Takes the camera for an enrolment, until the permit is dropped.
    pub(super) fn reserve(&self) -> Result<SemaphorePermit<'_>, EngineError> {
        let permit = self
            .free
            .try_acquire()
            .map_err(|_| EngineError::CameraBusy)?;
        self.sittings.fetch_add(1, Ordering::SeqCst);
        Ok(permit)
    }

    /// How many enrolments have taken the camera.
    pub(in crate::engine) fn sittings(&self) -> u64 {
        self.sittings.load(Ordering::SeqCst)
    }

    /// While this is held, the door has whole frames examined, so that a call can share them.
    pub(super) fn join(&self) -> Arc<()> {
        self.calls.clone()
    }

    pub(in crate::engine) fn check_free(&self) -> Result<(), EngineError> {
        match self.free.available_permits() {
            0 => Err(EngineError::CameraBusy),
            _ => Ok(()),
        }
    }

    /// A whole frame captured later than `after`.
    pub(super) async fn next(&self, after: Instant) -> Result<Next, EngineError> {
        let mut newest = self.newest.lock().await;
        let fresh = |seen: &&Seen| seen.shot.captured > after && !seen.zoned;
        if let Some(seen) = newest.as_ref().filter(fresh) {
            return Ok(Next::Frame(seen.clone()));
        }
        let shot = match self.camera.next_shot(after).await {
            Ok(shot) => shot,
            Err(down) => return Ok(Next::Ended(Reason::CameraDown(down.why))),
        };
        self.meters.took(&shot, after);
        let seen = self.examine(shot, None).await?;
        Ok(Next::Frame(newest.insert(seen).clone()))
    }

    /// What `shot`, or a later one, shows of `zone` at least.
    pub(in crate::engine) async fn within(
        &self,
        shot: Arc<Shot>,
        zone: Zone,
    ) -> Result<Seen, EngineError> {
        let mut newest = self.newest.lock().await;
        if let Some(seen) = newest
            .as_ref()
            .filter(|seen| seen.shot.captured >= shot.captured)
        {
            return Ok(seen.clone());
        }
        let alone = Arc::strong_count(&self.calls) == 1;
        let seen = self.examine(shot, alone.then_some(zone)).await?;
        Ok(newest.insert(seen).clone())
    }

    async fn examine(&self, shot: Arc<Shot>, zone: Option<Zone>) -> Result<Seen, EngineError> {
        let (pipeline, meters) = (self.pipeline.clone(), self.meters.clone());
        work::vision(move || {
            let mut observation = pipeline.observe_within(&shot.frame, zone.as_ref())?;
            observation.timing.captured = Some(shot.captured);
            meters.observed(&observation.timing);
            Ok(Seen {
                observation: Arc::new(observation),
                shot,
                zoned: zone.is_some(),
            })
        })
        .await
    }
}
