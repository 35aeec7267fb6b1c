//! Whether the daemon can do what it was started for. gRPC health, `/ready` and the metrics all ask here.

use std::time::Duration;

use super::{DoorState, Engine, EngineError, work};
use crate::camera::{CameraState, CameraStatus};

/// How often the site's standing is looked at. A refusal can begin with no event but time passing.
const SITE_POLL: Duration = Duration::from_millis(250);

/// Why the daemon is not ready.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unready {
    /// The configured camera gives no frames.
    #[error("the camera gives no frames")]
    Camera,
    /// A watched door cannot see.
    #[error("the door is blind")]
    Blind,
    /// Its copy of the site's people may be out of date. This is the reason that faces are given.
    #[error("every face is refused: {0}")]
    Site(&'static str),
    /// It has been told to stop.
    #[error("the daemon is stopping")]
    Stopping,
}

fn is_sound(camera: &CameraStatus) -> bool {
    camera.state == CameraState::None || camera.state.expects_frames()
}

impl Engine {
    /// Whether it is ready. An output that is down does not count, as a restart would not mend it.
    pub fn readiness(&self) -> Result<(), Unready> {
        let door = self.watch().map(|watch| *watch.state().borrow());
        if self.0.stopping.is_cancelled() {
            Err(Unready::Stopping)
        } else if let Some(reason) = self.site_standing().and_then(|site| site.refusal) {
            Err(Unready::Site(reason.code()))
        } else if door == Some(DoorState::Blind) {
            Err(Unready::Blind)
        } else if !is_sound(&self.camera().status()) {
            Err(Unready::Camera)
        } else {
            Ok(())
        }
    }

    /// Resolves once the vision threads, the store and the roster have each come free, and so never
    /// in a daemon that is stuck.
    pub async fn pulse(&self) -> Result<(), EngineError> {
        work::vision(|| Ok(())).await?;
        self.blocking(|core| {
            drop(core.store.lock());
            drop(core.roster.read());
            Ok(())
        })
        .await
    }

    /// Resolves once the camera, the door or the site has made being ready differ from `ready`.
    pub async fn readiness_leaves(&self, ready: bool) {
        let mut door = self.watch().map(|watch| watch.state());
        loop {
            let sound = is_sound(&self.camera().status());
            if self.readiness().is_ok() != ready {
                return;
            }
            tokio::select! {
                _ = self.camera().status_when(|now| is_sound(now) != sound) => {}
                Some(()) = async { door.as_mut()?.changed().await.ok() } => {}
                () = tokio::time::sleep(SITE_POLL), if self.0.site.is_some() => {}
            }
        }
    }
}
