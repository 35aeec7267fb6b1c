//! One MQTT 5 connection, with one request under way at a time.
//!
//! It uses rumqttc's packets but not its event loop, which queues what it is given and writes it
//! later. A grant must be checked at the moment that it is written, and be written only once.

use std::time::{Duration, Instant};

use futures_util::{SinkExt, StreamExt};
use rumqttc::v5::mqttbytes::QoS;
use rumqttc::v5::mqttbytes::v5::{
    Codec, Connect, ConnectProperties, ConnectReturnCode, Disconnect, DisconnectReasonCode, Filter,
    LastWill, Login, Packet, PingReq, PubAckReason, Publish, Subscribe, SubscribeReasonCode,
};
use tokio::time::timeout;
use tokio_util::codec::Framed;

use super::claims::Claims;
use super::config::Settings;
use crate::door::peer::Stream;

/// How long the broker gets to answer.
const PATIENCE: Duration = Duration::from_secs(5);
/// Seconds. After one and a half of these in silence, the broker publishes the will.
const KEEP_ALIVE: u16 = 10;
/// The broker is told to discard anything larger.
const MOST_BYTES: u32 = 16 << 10;
/// With one request at a time, one packet id is enough.
const ID: u16 = 1;
const SILENT: &str = "the broker did not answer in time";

/// Errors are text for the log.
pub struct Link<'a> {
    wire: Framed<Stream, Codec>,
    settings: &'a Settings,
    claims: Option<&'a mut Claims>,
    ping_every: Duration,
    /// When the broker must next hear from us.
    pub ping_due: Instant,
    /// Set when Home Assistant says that it has started.
    pub greeted: bool,
}

impl<'a> Link<'a> {
    pub async fn open(
        settings: &'a Settings,
        claims: Option<&'a mut Claims>,
    ) -> Result<Self, String> {
        let mut link = Self::connect(settings, claims).await?;
        let will = LastWill::new(
            &settings.availability,
            "offline",
            QoS::AtLeastOnce,
            true,
            None,
        );
        link.log_in(Some(will)).await?;
        if link.claims.is_some() {
            link.subscribe(&settings.claim).await?;
        }
        if let Some(prefix) = &settings.discovery {
            link.subscribe(&format!("{prefix}/status")).await?;
        }
        Ok(link)
    }

    /// Logs in and out, and leaves nothing on the broker.
    pub async fn visit(settings: &'a Settings) -> Result<(), String> {
        let mut link = Self::connect(settings, None).await?;
        link.log_in(None).await?;
        link.hang_up().await
    }

    async fn connect(
        settings: &'a Settings,
        claims: Option<&'a mut Claims>,
    ) -> Result<Self, String> {
        let stream = (timeout(PATIENCE, settings.peer.connect()).await).map_err(|_| SILENT)??;
        let codec = Codec {
            max_incoming_size: Some(MOST_BYTES),
            max_outgoing_size: None,
        };
        Ok(Self {
            wire: Framed::new(stream, codec),
            settings,
            claims,
            ping_every: Duration::from_secs(KEEP_ALIVE.into()) / 2,
            ping_due: Instant::now(),
            greeted: false,
        })
    }

    async fn log_in(&mut self, will: Option<LastWill>) -> Result<(), String> {
        // A clean start, with no session to outlive the connection: no old claim is kept for us.
        let connect = Connect {
            keep_alive: KEEP_ALIVE,
            client_id: self.settings.client_id.clone(),
            clean_start: true,
            properties: Some(ConnectProperties {
                max_packet_size: Some(MOST_BYTES),
                ..ConnectProperties::new()
            }),
        };
        let login = self.settings.login.as_ref();
        let login = login.map(|(user, password)| Login::new(user, password.as_str()));
        match self.ask(Packet::Connect(connect, will, login)).await? {
            Packet::ConnAck(answer) if answer.code == ConnectReturnCode::Success => {
                if let Some(seconds @ 1..) = answer.properties.and_then(|p| p.server_keep_alive) {
                    self.ping_every = self.ping_every.min(Duration::from_secs(seconds.into()) / 2);
                }
                Ok(())
            }
            Packet::ConnAck(answer) => {
                Err(format!("the broker refused the login: {:?}", answer.code))
            }
            _ => Err(out_of_turn()),
        }
    }

    async fn subscribe(&mut self, topic: &str) -> Result<(), String> {
        let filter = Filter {
            // Otherwise a claim that is being retained would arrive looking like any other.
            preserve_retain: true,
            ..Filter::new(topic, QoS::AtMostOnce)
        };
        let request = Subscribe {
            pkid: ID,
            ..Subscribe::new(filter, None)
        };
        match self.ask(Packet::Subscribe(request)).await? {
            Packet::SubAck(answer) => match answer.return_codes[..] {
                [SubscribeReasonCode::Success(_)] => Ok(()),
                ref codes => Err(format!(
                    "the broker refused to let us read {topic}: {codes:?}"
                )),
            },
            _ => Err(out_of_turn()),
        }
    }

    /// Publishes at QoS 1, and waits for the broker to accept it.
    pub async fn publish(
        &mut self,
        topic: &str,
        payload: impl Into<Vec<u8>>,
        retain: bool,
    ) -> Result<(), String> {
        let message = Publish {
            pkid: ID,
            retain,
            ..Publish::new(topic, QoS::AtLeastOnce, payload.into(), None)
        };
        match self.ask(Packet::Publish(message)).await? {
            Packet::PubAck(answer) => match answer.reason {
                PubAckReason::Success | PubAckReason::NoMatchingSubscribers => Ok(()),
                reason => Err(format!(
                    "the broker refused a message to {topic}: {reason:?}"
                )),
            },
            _ => Err(out_of_turn()),
        }
    }

    /// Returns once the broker has read all that was sent before.
    pub async fn ping(&mut self) -> Result<(), String> {
        match self.ask(Packet::PingReq(PingReq)).await? {
            Packet::PingResp(_) => Ok(()),
            _ => Err(out_of_turn()),
        }
    }

    /// Says that the door is offline, and hangs up.
    pub async fn close(mut self) -> Result<(), String> {
        self.publish(&self.settings.availability, "offline", true)
            .await?;
        self.hang_up().await
    }

    async fn hang_up(mut self) -> Result<(), String> {
        let goodbye = Disconnect::new(DisconnectReasonCode::NormalDisconnection);
        self.send(Packet::Disconnect(goodbye)).await
    }

    pub async fn send(&mut self, packet: Packet) -> Result<(), String> {
        self.ping_due = Instant::now() + self.ping_every;
        let sent = timeout(PATIENCE, self.wire.send(packet)).await;
        sent.map_err(|_| SILENT)?.map_err(broken)
    }

    async fn ask(&mut self, packet: Packet) -> Result<Packet, String> {
        self.send(packet).await?;
        let answer = async {
            loop {
                if let Some(answer) = self.receive().await? {
                    return Ok(answer);
                }
            }
        };
        timeout(PATIENCE, answer).await.map_err(|_| SILENT)?
    }

    /// Deals with one message while no request is under way. Cancelling it loses nothing.
    pub async fn listen(&mut self) -> Result<(), String> {
        (self.receive().await?).map_or(Ok(()), |_| Err(out_of_turn()))
    }

    /// The next packet, or `None` if it was a message, which has been dealt with.
    async fn receive(&mut self) -> Result<Option<Packet>, String> {
        match self.wire.next().await.transpose().map_err(broken)? {
            None => Err("the broker hung up".into()),
            Some(Packet::Disconnect(notice)) => {
                Err(format!("the broker hung up: {:?}", notice.reason_code))
            }
            Some(Packet::Publish(message)) => {
                match &mut self.claims {
                    Some(claims) if message.topic == self.settings.claim => {
                        claims.take(&message, Instant::now())
                    }
                    _ => self.greeted |= message.payload == "online",
                }
                Ok(None)
            }
            answer => Ok(answer),
        }
    }
}

fn broken(cause: rumqttc::v5::mqttbytes::Error) -> String {
    format!("the MQTT 5 connection failed: {cause}")
}

fn out_of_turn() -> String {
    "the broker sent a packet out of turn".into()
}
