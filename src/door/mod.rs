//! What tells a panel, a broker or a server who is at the door. Each output has a queue and a task
//! of its own, so none can hold up another or the camera.

use crate::engine::{EngineError, Watch};

/// Why an output could not start. An absent peer is not such a case.
#[derive(Debug, thiserror::Error)]
pub enum DoorError {
    /// The door refuses it.
    #[error(transparent)]
    Engine(#[from] EngineError),
}

/// The outputs' settings.
#[derive(Debug, Default)]
pub struct OutputConfigs {}

impl OutputConfigs {
    /// Whether any output is set.
    pub fn any(&self) -> bool {
        false
    }
}

/// The running outputs.
pub struct Outputs {}

impl Outputs {
    /// Starts each output that is set.
    pub fn start(_configs: &OutputConfigs, _watch: &Watch) -> Result<Self, DoorError> {
        Ok(Self {})
    }

    /// Waits briefly for the outputs to take leave of their peers, once the engine has stopped.
    pub async fn finish(self) {}
}
