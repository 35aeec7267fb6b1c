//! What tells a panel, a broker or a server who is at the door. Each output has a queue and a task
//! of its own, so none can hold up another or the camera.

pub mod osdp;

use crate::engine::{EngineError, Watch};

/// Why an output could not start. An absent peer is not such a case.
#[derive(Debug, thiserror::Error)]
pub enum DoorError {
    /// The door refuses it.
    #[error(transparent)]
    Engine(#[from] EngineError),
    /// The OSDP reader is set up wrongly.
    #[error(transparent)]
    Osdp(#[from] osdp::OsdpError),
}

/// The outputs' settings.
#[derive(Debug, Default)]
pub struct OutputConfigs {
    /// The card reader.
    pub osdp: Option<osdp::OsdpConfig>,
}

impl OutputConfigs {
    /// Whether any output is set.
    pub fn any(&self) -> bool {
        self.osdp.is_some()
    }
}

/// The running outputs.
pub struct Outputs {
    osdp: Option<osdp::Osdp>,
}

impl Outputs {
    /// Starts each output that is set.
    pub fn start(configs: &OutputConfigs, watch: &Watch) -> Result<Self, DoorError> {
        Ok(Self {
            osdp: (configs.osdp.as_ref())
                .map(|config| osdp::start(config, watch))
                .transpose()?,
        })
    }

    /// Waits briefly for the outputs to take leave of their peers, once the engine has stopped.
    pub async fn finish(self) {
        if let Some(osdp) = self.osdp {
            osdp.finish().await;
        }
    }
}
