//! The running camera, as the rest of the daemon sees it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::kinect::Kinect;
use super::replay::Replay;
use super::shared::{Phase, Shared};
use super::simulated::{Simulated, Stage};
use super::source::Source;
use super::{
    CameraConfig, CameraDown, CameraError, CameraState, CameraStatus, Led, Shot, SourceSpec,
    capture, watchdog,
};

/// A capture thread and its watchdog. Share it in an `Arc`; dropping it stops both.
pub struct Camera {
    shared: Arc<Shared>,
    stage: Option<Stage>,
}

impl Camera {
    /// Starts capturing. Bad settings and a bad replay folder are errors. A missing Kinect is
    /// not: the camera is `Down` until one appears.
    pub fn start(config: CameraConfig) -> Result<Self, CameraError> {
        let camera = Self::start_held(config)?;
        camera.release();
        Ok(camera)
    }

    /// Like [`start`](Self::start), but a replay waits for [`release`](Self::release).
    pub fn start_held(config: CameraConfig) -> Result<Self, CameraError> {
        config.check()?;
        let mut camera = Self {
            shared: Arc::new(Shared::new(config.source.kind())),
            stage: None,
        };
        match &config.source {
            SourceSpec::None => {}
            SourceSpec::Kinect => camera.spawn(&config, Kinect::new)?,
            SourceSpec::Replay(folder) => {
                let replay = Replay::new(folder)?;
                camera.spawn(&config, |_| replay)?;
            }
            SourceSpec::Simulated => {
                let stage = camera.stage.insert(Stage::new()).clone();
                camera.spawn(&config, |_| Simulated::new(stage))?;
            }
        }
        Ok(camera)
    }

    /// The source is made on its thread, as a Kinect's handles must never leave it.
    fn spawn<S: Source>(
        &self,
        config: &CameraConfig,
        source: impl FnOnce(CameraConfig) -> S + Send + 'static,
    ) -> Result<(), CameraError> {
        let silence = Duration::from_secs_f64(2.0 * config.stall_seconds);
        let (shared, settings) = (self.shared.clone(), config.clone());
        spawn_named("camera", move || {
            let run = || capture::run(source(settings), &shared, silence);
            if catch_unwind(AssertUnwindSafe(run)).is_err() {
                shared.end(CameraState::Down, Some("the capture thread crashed"));
                shared.lost.cancel();
            }
            shared.advance(Phase::Finished);
        })?;
        let (shared, settings) = (self.shared.clone(), config.clone());
        spawn_named("camera-watchdog", move || watchdog::run(&shared, &settings))
    }

    /// Lets a held replay play.
    pub fn release(&self) {
        self.shared.advance(Phase::Running);
    }

    /// The control over who stands before the camera, if it is simulated.
    pub fn stage(&self) -> Option<Stage> {
        self.stage.clone()
    }

    /// The camera's condition now.
    pub fn status(&self) -> CameraStatus {
        self.shared.slot.borrow().status.clone()
    }

    /// Waits until the status satisfies `wanted`, and returns it.
    pub async fn status_when(&self, mut wanted: impl FnMut(&CameraStatus) -> bool) -> CameraStatus {
        let mut slot = self.shared.slot.subscribe();
        let found = slot.wait_for(|slot| wanted(&slot.status)).await;
        found.expect("the camera owns the sender").status.clone()
    }

    /// The newest shot; `None` unless the camera is streaming.
    pub fn latest(&self) -> Option<Arc<Shot>> {
        self.shared.slot.borrow().shot.clone()
    }

    /// When the newest frame was taken, even if the camera has since been lost.
    pub fn last_captured(&self) -> Option<Instant> {
        self.shared.slot.borrow().captured
    }

    /// The newest shot, once there is one taken later than `after`: pass the time a call arrived,
    /// then each shot's own `captured`.
    ///
    /// Fails at once when no frame is to be expected, or as soon as that becomes so.
    pub async fn next_shot(&self, after: Instant) -> Result<Arc<Shot>, CameraDown> {
        let fresh = |shot: &&Arc<Shot>| shot.captured > after;
        let mut slot = self.shared.slot.subscribe();
        let slot = slot
            .wait_for(|slot| {
                slot.shot.as_ref().filter(fresh).is_some() || !slot.status.state.expects_frames()
            })
            .await
            .expect("the camera owns the sender");
        slot.shot.clone().ok_or_else(|| {
            let state = slot.status.state;
            let why = match (state, &slot.status.last_error) {
                (CameraState::Ended, _) => "the replay has ended",
                (_, Some(fault)) => fault,
                (_, None) => "no camera is configured",
            };
            CameraDown {
                state,
                why: why.to_owned(),
            }
        })
    }

    /// Sets what the Kinect's LED shows, if the config has `led` on. It starts green.
    pub fn set_led(&self, led: Led) {
        *self.shared.led.lock() = led;
    }

    /// Resolves if the capture thread is lost for good. Only ending the process frees the device,
    /// so the daemon should then exit with an error for its supervisor to restart it.
    pub async fn lost_for_good(&self) {
        self.shared.lost.cancelled().await;
    }

    /// Stops capturing, and blocks for at most `patience` while the device closes.
    ///
    /// Returns whether it did. If not, the thread is left behind for the process's exit to end.
    pub fn stop(&self, patience: Duration) -> bool {
        if self.status().state != CameraState::None {
            let why = "the camera has been stopped";
            self.shared.end(CameraState::Down, Some(why));
        }
        self.shared.advance(Phase::Stopping);
        self.shared.reaches(Phase::Finished, patience)
    }
}

impl Drop for Camera {
    fn drop(&mut self) {
        self.stop(Duration::ZERO);
    }
}

fn spawn_named(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), CameraError> {
    let spawned = thread::Builder::new().name(name.to_owned()).spawn(work);
    spawned.map(drop).map_err(CameraError::Thread)
}
