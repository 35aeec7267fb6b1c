//! The door on an MQTT broker. `docs/mqtt.md` describes its topics.

mod claims;
mod config;
mod discovery;
mod link;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rumqttc::v5::mqttbytes::QoS;
use rumqttc::v5::mqttbytes::v5::{Packet, Publish, PublishProperties};
use tokio::task::JoinHandle;
use tokio::time::{interval, sleep, sleep_until, timeout};

use self::claims::Claims;
pub use self::config::MqttConfig;
use self::config::Settings;
use self::discovery::{announcement, state_word};
use self::link::Link;
use super::message::{self, pass, why_void};
use super::peer::LinkError;
use crate::engine::{DoorMode, DoorState, Outlet, Ruling, Watch};

/// The wait before connecting again doubles from the first to the second.
const WAITS: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(5));
/// How many rulings wait for the broker, and for how long. A grant also expires.
const BACKLOG: (usize, Duration) = (64, Duration::from_secs(60));
/// How long the broker gets to hear that the daemon is stopping.
const GOODBYE: Duration = Duration::from_secs(1);

/// Starts the output. Its task ends soon after the door stops.
pub fn start(config: &MqttConfig, watch: &Watch) -> Result<JoinHandle<()>, LinkError> {
    let settings = config.load(&watch.config().name)?;
    let output = Output {
        outlet: watch.outlet("mqtt")?,
        watch: watch.clone(),
        backlog: VecDeque::new(),
        wait: Duration::ZERO,
    };
    let watch = watch.clone();
    Ok(tokio::spawn(async move {
        let mut run = std::pin::pin!(output.run(settings));
        tokio::select! {
            () = &mut run => {}
            // If the broker is not answering, the will says goodbye.
            _ = watch.stopped() => drop(timeout(GOODBYE, run).await),
        }
    }))
}

struct Output {
    outlet: Outlet,
    watch: Watch,
    backlog: VecDeque<Arc<Ruling>>,
    /// Before the next connection.
    wait: Duration,
}

impl Output {
    async fn run(mut self, settings: Settings) {
        let takes_claims = matches!(self.watch.config().mode, DoorMode::CardAndFace);
        let mut claims = takes_claims.then(|| Claims::start(self.watch.clone()));
        loop {
            let wait = self.wait;
            let open = async {
                sleep(wait).await;
                Link::open(&settings, claims.as_mut()).await
            };
            let opened = tokio::select! {
                opened = open => opened,
                () = self.hold() => return,
            };
            let since = Instant::now();
            let ended = match opened {
                Ok(link) => self.serve(link, &settings).await,
                Err(why) => Err(why),
            };
            let Err(why) = ended else { return };
            self.outlet.down(why);
            // Only a link that lasted starts afresh, or two doors with one client id would spin.
            self.wait = if since.elapsed() > WAITS.1 {
                WAITS.0
            } else {
                (wait * 2).clamp(WAITS.0, WAITS.1)
            };
        }
    }

    /// Keeps rulings while there is no link, and reports each as soon as it is past sending.
    /// It ends when the door stops.
    async fn hold(&mut self) {
        let mut tick = interval(WAITS.0);
        loop {
            tokio::select! {
                ruling = self.outlet.next() => match ruling {
                    Some(ruling) => self.backlog.push_back(ruling),
                    None => return,
                },
                _ = tick.tick() => {}
            }
            let mut excess = self.backlog.len().saturating_sub(BACKLOG.0);
            self.backlog.retain(|ruling| {
                let keep =
                    excess == 0 && ruling.made.elapsed() < BACKLOG.1 && self.outlet.stands(ruling);
                excess = excess.saturating_sub(1);
                if !keep {
                    self.outlet.dropped(ruling, "link_down");
                }
                keep
            });
        }
    }

    /// Runs one connection until it fails or the door stops.
    async fn serve(&mut self, mut link: Link<'_>, settings: &Settings) -> Result<(), String> {
        let mut states = self.watch.state();
        let (mut said_state, mut said_availability) = ("", "");
        let mut announce = true;
        loop {
            if let Some(prefix) = settings.discovery.as_ref().filter(|_| announce) {
                let (topic, payload) = announcement(prefix, settings);
                link.publish(&topic, payload, true).await?;
            }
            let state = *states.borrow_and_update();
            let availability = if state == DoorState::Blind {
                "offline"
            } else {
                "online"
            };
            for (topic, said, word) in [
                (&settings.availability, &mut said_availability, availability),
                (&settings.state, &mut said_state, state_word(state)),
            ] {
                if std::mem::replace(said, word) != word {
                    link.publish(topic, word, true).await?;
                }
            }
            if announce {
                self.outlet.up();
            }
            self.flush(&mut link, settings).await?;
            let (greeted, ping_due) = (link.greeted, link.ping_due);
            tokio::select! {
                ruling = self.outlet.next() => match ruling {
                    Some(ruling) => self.backlog.push_back(ruling),
                    None => return link.close().await,
                },
                Ok(()) = states.changed() => {}
                heard = link.listen(), if !greeted => heard?,
                () = std::future::ready(()), if greeted => {}
                () = sleep_until(ping_due.into()) => link.ping().await?,
            }
            announce = std::mem::take(&mut link.greeted);
        }
    }

    /// Sends the backlog. A ruling is written once at most, whatever becomes of the link.
    async fn flush(&mut self, link: &mut Link<'_>, settings: &Settings) -> Result<(), String> {
        while let Some(ruling) = self.backlog.front().cloned() {
            // A frozen broker's kernel still accepts a grant, and the broker would pass it on
            // whenever it woke. So the broker must first show that it is awake.
            if pass(&ruling).is_some() {
                link.ping().await?;
            }
            self.backlog.pop_front();
            if !self.outlet.stands(&ruling) {
                self.outlet.dropped(&ruling, why_void(&ruling));
                continue;
            }
            (send(link, settings, &ruling).await)
                .inspect_err(|_| self.outlet.dropped(&ruling, "link_down"))?;
            self.outlet.delivered();
        }
        Ok(())
    }
}

async fn send(link: &mut Link<'_>, settings: &Settings, ruling: &Ruling) -> Result<(), String> {
    let payload = message::json(&settings.door, ruling);
    let Some(pass) = pass(ruling) else {
        return link.publish(&settings.event, payload, false).await;
    };
    // At QoS 0 a broker never resends it, and by default keeps it for no absent subscriber. The
    // expiry is for one that does. Brokers count whole seconds, and so may run up to one over.
    let left = pass.lapses.saturating_duration_since(Instant::now());
    let properties = PublishProperties {
        message_expiry_interval: Some(left.as_secs().saturating_sub(1).max(1) as u32),
        ..PublishProperties::default()
    };
    let grant = Publish::new(&settings.event, QoS::AtMostOnce, payload, Some(properties));
    link.send(Packet::Publish(grant)).await?;
    link.ping().await
}
