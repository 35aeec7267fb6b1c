//! Whether the daemon can do what it was started for. gRPC health, `/ready` and the metrics all ask here.

use super::{DoorState, Engine};
use crate::camera::{CameraState, CameraStatus};

/// Why the daemon is not ready.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unready {
    /// The configured camera gives no frames.
    #[error("the camera gives no frames")]
    Camera,
    /// A watched door cannot see.
    #[error("the door is blind")]
    Blind,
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
        } else if door == Some(DoorState::Blind) {
            Err(Unready::Blind)
        } else if !is_sound(&self.camera().status()) {
            Err(Unready::Camera)
        } else {
            Ok(())
        }
    }

    /// Resolves once the camera or the door has made being ready differ from `ready`.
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
            }
        }
    }
}
