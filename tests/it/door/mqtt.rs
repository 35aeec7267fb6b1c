//! MQTT, against Mosquitto.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use depthgate::door::mqtt::{self, MqttConfig};
use depthgate::engine::{DoorConfig, DoorMode, DoorState};
use rumqttc::v5::mqttbytes::QoS;
use rumqttc::v5::mqttbytes::v5::{Filter, Packet, Publish};
use rumqttc::v5::{AsyncClient, Event, EventLoop, MqttOptions};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::peers::{Files, ODD_NAME, outlive, private_address, until};
use super::webhook::Receiver;
use super::{Rig, soon};
use crate::support::daemon::{Daemon, Process, Run};
use crate::support::doctor::Report;

const MOSQUITTO: &str = "/usr/sbin/mosquitto";
const AVAILABILITY: &str = "depthgate/door/availability";
const STATE: &str = "depthgate/door/state";
const EVENT: &str = "depthgate/door/event";
const CLAIM: &str = "depthgate/door/claim";
const DISCOVERY: &str = "homeassistant/device/depthgate_door/config";

/// The door needs TLS, a client certificate and a password. The tests' clients need none.
struct Broker {
    process: Process,
    secure: SocketAddr,
    plain: SocketAddr,
    files: Files,
}

impl Broker {
    async fn start() -> Option<Self> {
        if !Path::new(MOSQUITTO).exists() {
            return crate::support::skip("Mosquitto is not installed");
        }
        let (secure, plain) = (private_address(), private_address());
        let files = Files::new(secure);
        files.write("password", "\u{feff}open sesame\r\n");
        let users = files.write("users", "door:open sesame\n");
        Run::of(Command::new("mosquitto_passwd").arg("-U").arg(users)).exits(0);
        let listener = |at: SocketAddr| format!("listener {} {}", at.port(), at.ip());
        let settings = format!(
            "per_listener_settings true\nuser root\nlog_type all\n\
             {}\ncafile ca.pem\ncertfile cert.pem\nkeyfile key.pem\nrequire_certificate true\n\
             password_file users\n{}\nallow_anonymous true\n",
            listener(secure),
            listener(plain),
        );
        files.write("mosquitto.conf", &settings);
        Some(Self {
            process: Self::run(&files).await,
            secure,
            plain,
            files,
        })
    }

    async fn run(files: &Files) -> Process {
        let mut command = Command::new(MOSQUITTO);
        command
            .current_dir(files.path(""))
            .args(["-c", "mosquitto.conf"]);
        let mut process = Process::start(&mut command);
        until(|| {
            assert_eq!(process.ended(), None, "{}", process.stderr());
            process.stderr().contains(" running").then_some(())
        })
        .await;
        process
    }

    fn table(&self) -> String {
        format!(
            "url = 'mqtts://{}'\nusername = 'door'\npassword_file = 'password'\n\
             ca = 'ca.pem'\ncert = 'cert.pem'\nkey = 'key.pem'\n",
            self.secure
        )
    }

    fn config(&self) -> MqttConfig {
        let mut config: MqttConfig = toml::from_str(&self.table()).unwrap();
        for path in config.paths() {
            *path = self.files.path(path.to_str().unwrap());
        }
        config
    }

    /// By the broker's own log, so that it counts whether or not anyone was subscribed.
    fn events_received(&self) -> usize {
        let is_event = |line: &&str| line.contains("Received PUBLISH") && line.contains(EVENT);
        self.process.stderr().lines().filter(is_event).count()
    }

    /// A client with a persistent session, subscribed to everything at QoS 1.
    async fn client(&self, id: &str) -> Client {
        let mut options = MqttOptions::new(id, self.plain.ip().to_string(), self.plain.port());
        options.set_clean_start(false);
        options.set_session_expiry_interval(Some(600));
        options.set_max_packet_size(Some(1 << 20));
        let (requests, events) = AsyncClient::new(options, 1000);
        let filter = Filter {
            preserve_retain: true,
            nolocal: true,
            ..Filter::new("#", QoS::AtLeastOnce)
        };
        requests.subscribe_many([filter]).await.unwrap();
        let mut client = Client {
            requests,
            events,
            heard: Vec::new(),
            read: 0,
        };
        while !matches!(client.packet().await, Packet::SubAck(_)) {}
        client
    }
}

struct Client {
    requests: AsyncClient,
    events: EventLoop,
    heard: Vec<Publish>,
    read: usize,
}

impl Client {
    async fn packet(&mut self) -> Packet {
        loop {
            if let Event::Incoming(packet) = soon(self.events.poll()).await.unwrap() {
                if let Packet::Publish(message) = &packet {
                    self.heard.push(message.clone());
                }
                return packet;
            }
        }
    }

    /// Skips to the next message on `topic`.
    async fn next(&mut self, topic: &str) -> Publish {
        loop {
            while self.read == self.heard.len() {
                self.packet().await;
            }
            self.read += 1;
            if self.heard[self.read - 1].topic == topic {
                return self.heard[self.read - 1].clone();
            }
        }
    }

    async fn json(&mut self, topic: &str) -> Value {
        serde_json::from_slice(&self.next(topic).await.payload).unwrap()
    }

    async fn hears(&mut self, topic: &str, word: &str) {
        while self.next(topic).await.payload != word {}
    }

    async fn say(&mut self, topic: &str, payload: impl ToString, retain: bool) {
        let sent = (self.requests).publish(topic, QoS::AtLeastOnce, retain, payload.to_string());
        sent.await.unwrap();
        while !matches!(self.packet().await, Packet::PubAck(_)) {}
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn visits_are_published_whole_and_never_retained() {
    let Some(broker) = Broker::start().await else {
        return;
    };
    let rig = Rig::start(DoorConfig::default()).await;
    drop(broker.client("away").await);
    let mut client = broker.client("present").await;
    let output = mqtt::start(&broker.config(), &rig.watch).unwrap();

    let device = client.json(DISCOVERY).await;
    assert_eq!(device["origin"]["name"], "depthgate");
    assert_eq!(device["device"]["identifiers"], json!(["depthgate_door"]));
    assert_eq!(device["availability_topic"], AVAILABILITY);
    let parts = &device["components"];
    assert_eq!(parts["visit"]["state_topic"], EVENT);
    assert_eq!(
        parts["visit"]["event_types"],
        json!(["granted", "denied", "alert"])
    );
    client.hears(AVAILABILITY, "online").await;
    client.say("homeassistant/status", "online", false).await;
    assert_eq!(client.json(DISCOVERY).await, device);

    let ruling = rig.visit("stranger").await;
    let expected = json!({
        "id": ruling.id, "door": "door", "time": format!("{:.3}", ruling.time), "kind": "denied",
        "reason": ruling.kind.reason(), "source": "simulated",
    });
    assert_eq!(client.json(EVENT).await, expected);
    rig.enrol_the_stranger_oddly().await;
    let ruling = rig.visit("stranger").await;
    let grant = client.json(EVENT).await;
    assert_eq!(
        (&grant["id"], &grant["person"]),
        (&json!(ruling.id), &json!(ODD_NAME))
    );
    assert!(grant["expires"].as_str() > grant["time"].as_str());

    rig.engine.stop();
    soon(output).await.unwrap();
    client.hears(AVAILABILITY, "offline").await;
    for message in &client.heard {
        let topic = str::from_utf8(&message.topic).unwrap();
        let text = str::from_utf8(&message.payload).unwrap();
        assert!([DISCOVERY, AVAILABILITY, STATE, EVENT].contains(&topic));
        assert_eq!(message.retain, topic != EVENT);
        if topic == STATE {
            let options = parts["state"]["options"].as_array().unwrap();
            assert!(options.contains(&json!(text)) && text != "granted");
        }
    }

    let mut back = broker.client("away").await;
    assert_eq!(back.json(EVENT).await["kind"], "denied");
    back.hears(AVAILABILITY, "offline").await;
    assert_eq!(back.heard.iter().filter(|m| m.topic == EVENT).count(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_frozen_or_killed_broker_gets_no_stale_grant_and_stalls_no_webhook() {
    let Some(mut broker) = Broker::start().await else {
        return;
    };
    let rig = Rig::start(DoorConfig::default()).await;
    let receiver = Receiver::start(false);
    receiver.hook(&rig, "webhook-1", "");
    mqtt::start(&broker.config(), &rig.watch).unwrap();
    broker.client("first").await.hears(STATE, "idle").await;

    broker.process.signal(Signal::STOP);
    let grant = rig.visit("ada").await;
    assert_eq!(receiver.post(0).await.body["id"], grant.id);
    outlive(&grant).await;
    broker.process.signal(Signal::CONT);
    rig.link("mqtt", |it| it.up && it.dropped == 1).await;
    assert_eq!(broker.events_received(), 0);

    broker.process.signal(Signal::KILL);
    broker.process.wait();
    rig.visit("ada").await;
    rig.link("mqtt", |it| !it.up && it.dropped == 2).await;
    broker.process = Broker::run(&broker.files).await;
    let mut client = broker.client("second").await;
    client.hears(AVAILABILITY, "online").await;
    let fresh = rig.arrive("bo").await;
    assert_eq!(client.json(EVENT).await["id"], fresh.id);
    assert_eq!(broker.events_received(), 1);

    rig.engine.camera().stop(Duration::ZERO);
    rig.reaches(DoorState::Blind).await;
    client.hears(AVAILABILITY, "offline").await;
    client.hears(STATE, "blind").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn only_a_fresh_claim_of_fair_size_is_heard() {
    let Some(broker) = Broker::start().await else {
        return;
    };
    let config = DoorConfig {
        mode: DoorMode::CardAndFace,
        ..DoorConfig::default()
    };
    let rig = Rig::start(config).await;
    let mut client = broker.client("reader").await;
    // Each of these, if it were heard, would be denied at once.
    let unknown = r#"{"card": "1"}"#;
    client.say(CLAIM, unknown, true).await;
    mqtt::start(&broker.config(), &rig.watch).unwrap();
    client.hears(AVAILABILITY, "online").await;
    client.say(CLAIM, unknown, true).await;
    for padding in [3_000, 100_000] {
        client
            .say(CLAIM, unknown.to_owned() + &" ".repeat(padding), false)
            .await;
    }
    for (who, claim) in [
        ("ada", json!({"card": 4242})),
        ("bo", json!({"person": "bo"})),
    ] {
        rig.show(Some(who));
        client.hears(STATE, "needs_card").await;
        client.say(CLAIM, claim, false).await;
        assert_eq!(client.json(EVENT).await["person"], who);
        rig.leave().await;
    }
    assert_eq!(broker.events_received(), 2);
    assert_eq!(
        broker.process.stderr().matches("as depthgate-door").count(),
        1
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_daemon_verifies_the_broker_and_leaves_a_will() {
    let Some(broker) = Broker::start().await else {
        return;
    };
    let serve = |table: String| {
        let text = format!("[door]\ntest_camera = true\n[mqtt]\n{table}");
        let config = broker.files.write("depthgate.toml", &text);
        Daemon::start_with(|serve| {
            let flags = ["--watch", "--camera", "simulated", "--config"];
            serve.args(flags).arg(config)
        })
    };
    let other = Files::new(broker.secure);
    broker.files.write("wrong", "hush hush");
    for (from, to, words) in [
        (
            "ca.pem",
            other.path("ca.pem").to_str().unwrap(),
            "invalid peer certificate",
        ),
        ("'password'", "'wrong'", "refused the login"),
    ] {
        let daemon = serve(broker.table().replace(from, to));
        until(|| daemon.log().contains(words).then_some(())).await;
        assert!(!daemon.log().contains("hush") && !daemon.log().contains("sesame"));
    }

    let mut client = broker.client("watcher").await;
    for signal in [Signal::KILL, Signal::TERM] {
        let mut daemon = serve(broker.table());
        client.hears(AVAILABILITY, "online").await;
        daemon.stop(signal);
        let last = client.next(AVAILABILITY).await;
        assert!(last.retain && last.payload == "offline");
    }
}

#[tokio::test]
async fn doctor_logs_in_under_its_own_id_and_leaves_nothing() {
    let Some(broker) = Broker::start().await else {
        return;
    };
    let config = format!(
        "data_dir = 'data'\ncamera.source = 'none'\n[mqtt]\n{}",
        broker.table()
    );
    let config = broker.files.write("doctor.toml", &config);
    Report::of(&config).says("mqtt", "ok", "login");
    let log = broker.process.stderr();
    assert!(
        log.contains("as depthgate-doctor-") && log.contains("No will message"),
        "{log}"
    );
    assert!(
        !log.contains("PUBLISH") && !log.contains("SUBSCRIBE"),
        "{log}"
    );
    broker.files.write("password", "wrong");
    Report::of(&config).says("mqtt", "fault", "refused the login");
}
