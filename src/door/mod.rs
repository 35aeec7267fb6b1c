//! What tells a panel, a broker or a server who is at the door. Each output has a queue and a task
//! of its own, so none can hold up another or the camera.

mod message;
pub mod mqtt;
pub mod osdp;
mod peer;
pub mod webhook;

use tokio::task::JoinHandle;

pub use self::message::Kind;
pub use self::peer::{LinkError, SecretUrl};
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
    /// MQTT or a webhook, by its name, is set up wrongly.
    #[error("{0}: {1}")]
    Link(String, LinkError),
}

/// The outputs' settings.
#[derive(Debug, Default)]
pub struct OutputConfigs {
    /// The card reader.
    pub osdp: Option<osdp::OsdpConfig>,
    /// The broker.
    pub mqtt: Option<mqtt::MqttConfig>,
    /// The webhooks.
    pub webhooks: Vec<webhook::WebhookConfig>,
}

impl OutputConfigs {
    /// Whether any output is set.
    pub fn any(&self) -> bool {
        self.osdp.is_some() || self.mqtt.is_some() || !self.webhooks.is_empty()
    }
}

/// The running outputs.
pub struct Outputs {
    osdp: Option<osdp::Osdp>,
    links: Vec<JoinHandle<()>>,
}

impl Outputs {
    /// Starts each output that is set.
    pub fn start(configs: &OutputConfigs, watch: &Watch) -> Result<Self, DoorError> {
        let osdp = configs
            .osdp
            .as_ref()
            .map(|config| osdp::start(config, watch));
        let osdp = osdp.transpose()?;
        let mut links = Vec::new();
        if let Some(config) = &configs.mqtt {
            links.push(
                mqtt::start(config, watch).map_err(|why| DoorError::Link("mqtt".into(), why))?,
            );
        }
        for (number, config) in (1..).zip(&configs.webhooks) {
            let name = format!("webhook-{number}");
            links.push(
                webhook::start(config, &name, watch).map_err(|why| DoorError::Link(name, why))?,
            );
        }
        Ok(Self { osdp, links })
    }

    /// Waits briefly for the outputs to take leave of their peers, once the engine has stopped.
    pub async fn finish(self) {
        if let Some(osdp) = self.osdp {
            osdp.finish().await;
        }
        for link in self.links {
            let _ = link.await;
        }
    }
}
