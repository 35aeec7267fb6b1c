//! The OSDP reader against libosdp's panel.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;

use depthgate::door::osdp::{self, Key, OsdpConfig};
use depthgate::engine::{Audience, DoorConfig, EventQuery, OutputStatus};
use libosdp::{
    OsdpComSet, OsdpCommand, OsdpCommandBuzzer, OsdpCommandKeyset, OsdpCommandLed, OsdpEvent,
    OsdpEventCardRead, OsdpStatusReport, OsdpStatusReportType,
};
use tempfile::TempDir;

use super::panel::{ADDRESS, Cable, Panel};
use super::{Rig, soon};
use crate::support::daemon::{Daemon, Process, Run, depthgate, wait_for};

const OTHER_KEY: [u8; 16] = *b"another panel's!";
const DEFAULT_KEY: [u8; 16] = *b"0123456789:;<=>?";

// The codes of replies.
const ACK: u8 = 0x40;
const NAK: u8 = 0x41;
const RAW: u8 = 0x50;

/// Facility 12, number 4242: 1 00001100 0001000010010010 0.
fn adas_card() -> OsdpEvent {
    OsdpEvent::CardRead(OsdpEventCardRead::new_wiegand(26, vec![0x86, 0x08, 0x49, 0x00]).unwrap())
}

/// The manual's config, with a port and a key in a folder of their own.
struct Site {
    folder: TempDir,
    cable: Cable,
}

impl Site {
    fn new() -> Self {
        let page = include_str!("../../../docs/osdp.md");
        let block = page.split("```toml").nth(1).unwrap().split("```").next();
        let (folder, cable) = (TempDir::new().unwrap(), Cable::default());
        let here = |name: &str| folder.path().join(name).display().to_string();
        let text = (block.unwrap().replace("/dev/ttyUSB0", &here("port")))
            .replace("osdp.key", &here("key"))
            .replace("address = 0", &format!("address = {ADDRESS}"));
        assert!(!text.contains("\"/dev/") && text.contains(&here("key")));
        fs::write(here("config"), text + "[door]\ntest_camera = true\n").unwrap();
        Self { folder, cable }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn plug(&self) {
        self.cable.plug(&self.path("port"));
    }

    fn key(&self) -> [u8; 16] {
        let digits = fs::read_to_string(self.path("key")).unwrap();
        hex::decode(digits.trim()).unwrap().try_into().unwrap()
    }

    /// A door with a new key, which starts with or without its port.
    async fn door(&self) -> Rig {
        Key::generate(&self.path("key")).unwrap();
        let text = fs::read_to_string(self.path("config")).unwrap();
        let mut tables: toml::Table = text.parse().unwrap();
        let config: OsdpConfig = tables.remove("osdp").unwrap().try_into().unwrap();
        let rig = Rig::start(DoorConfig::default()).await;
        osdp::start(&config, &rig.watch).unwrap();
        rig
    }

    /// A panel with the saved key, once it has polled in a session.
    fn panel(&self) -> Panel {
        let before = self.replies(ACK);
        let panel = Panel::secure(&self.cable, self.key());
        wait_for("a session", || (self.replies(ACK) > before).then_some(()));
        panel
    }

    fn replies(&self, code: u8) -> usize {
        let wiring = self.cable.0.lock();
        wiring.replies.iter().filter(|&&c| c == code).count()
    }

    /// Waits until the panel has had time to take any read that was waiting.
    fn polls(&self) {
        let enough = self.replies(ACK) + 4;
        wait_for("polls", || (self.replies(ACK) >= enough).then_some(()));
    }

    fn commission(&self, flags: &[&str]) -> std::process::Command {
        let mut command = depthgate();
        command.args(["osdp", "commission", "--config"]);
        command.arg(self.path("config")).args(flags);
        command
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.cable.unplug();
    }
}

fn until(rig: &Rig, what: &str, holds: impl Fn(&OutputStatus) -> bool) {
    wait_for(what, || holds(&rig.watch.outputs()[0]).then_some(()));
}

fn fault_says(words: &str) -> impl Fn(&OutputStatus) -> bool {
    move |status| status.fault.as_ref().is_some_and(|why| why.contains(words))
}

/// The reasons in the door's `undelivered` events, once there are `count`.
async fn undelivered(rig: &Rig, count: usize) -> Vec<String> {
    let query = EventQuery {
        since: Some(0),
        kinds: vec!["undelivered".to_owned()],
        ..EventQuery::default()
    };
    let audience = Audience {
        galleries: None,
        scores: false,
    };
    let mut events = rig.engine.events(query, audience).await.unwrap();
    let mut reasons = Vec::new();
    while reasons.len() < count {
        let page = soon(events.next()).await.unwrap();
        reasons.extend(page.events.into_iter().filter_map(|event| event.reason));
    }
    reasons
}

#[tokio::test(flavor = "multi_thread")]
async fn a_visit_gives_one_read_and_only_for_a_card() {
    let site = Site::new();
    site.plug();
    let rig = site.door().await;
    let panel = site.panel();
    rig.visit("ada").await;
    until(&rig, "the read", |s| s.up && s.delivered == 1);
    rig.visit("stranger").await;
    rig.visit("bo").await;
    assert_eq!(undelivered(&rig, 1).await, ["no_card"]);
    site.polls();
    assert_eq!(panel.events(), [adas_card()]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_panel_without_the_key_gets_nothing() {
    let site = Site::new();
    site.plug();
    let rig = site.door().await;
    let key = site.key();
    for (n, wrong) in (1..).zip([Some(OTHER_KEY), Some(DEFAULT_KEY), None]) {
        let panel = Panel::lenient(&site.cable, wrong);
        rig.visit("ada").await;
        until(&rig, "the drop", |s| s.dropped == n && s.delivered == 0);
        assert!(!panel.device.lock().is_sc_active(0));
        assert_eq!(panel.events(), []);
    }
    until(&rig, "the fault", fault_says("no secure channel"));
    assert_eq!((site.key(), site.replies(RAW)), (key, 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn no_stale_read_follows_an_outage_and_the_next_visit_works() {
    let site = Site::new();
    site.plug();
    let rig = site.door().await;

    // The panel is switched off.
    drop(site.panel());
    rig.arrive("ada").await;
    until(&rig, "the drop", |s| s.dropped == 1 && !s.up);
    let panel = site.panel();
    site.polls();
    rig.leave().await;
    assert_eq!(panel.events(), []);

    // The adapter is pulled out, and the same session goes on when it is back.
    site.cable.unplug();
    until(&rig, "the fault", fault_says("/port: "));
    site.plug();
    site.polls();
    rig.visit("ada").await;
    until(&rig, "the read", |s| s.up && s.delivered == 1);
    assert_eq!(panel.events(), [adas_card()]);

    // The read is lost on the wire, and the panel asks again too late.
    site.cable.0.lock().lose = Some(RAW);
    rig.visit("ada").await;
    assert_eq!(undelivered(&rig, 2).await[1], "unconfirmed");
    wait_for("the session to end", || {
        (!panel.device.lock().is_sc_active(0)).then_some(())
    });
    assert_eq!(site.replies(RAW), 2);
    drop(panel);
    site.cable.0.lock().lose = None;
    let panel = site.panel();
    rig.visit("ada").await;
    until(&rig, "the read", |s| s.up && s.delivered == 2);
    assert_eq!(panel.events(), [adas_card()]);
}

#[tokio::test(flavor = "multi_thread")]
async fn commands_are_answered_over_a_socket_and_a_new_key_is_saved_or_refused() {
    let site = Site::new();
    let listener = UnixListener::bind(site.path("port")).unwrap();
    let _rig = site.door().await;
    let (socket, _) = listener.accept().unwrap();
    socket.set_nonblocking(true).unwrap();
    site.cable.0.lock().stream = Some(Box::new(socket));
    let panel = site.panel();

    // A reply that is lost is sent again, in the same session.
    site.cable.0.lock().lose = Some(ACK);
    let lost = site.replies(ACK);
    wait_for("a loss", || (site.replies(ACK) > lost).then_some(()));
    site.cable.0.lock().lose = None;

    panel.send(OsdpCommand::Led(OsdpCommandLed::default()));
    panel.send(OsdpCommand::Buzzer(OsdpCommandBuzzer {
        control_code: 2,
        on_count: 1,
        reader: 0,
        off_count: 1,
        rep_count: 1,
    }));
    panel.send(OsdpCommand::ComSet(OsdpComSet {
        address: 9,
        baud_rate: 19_200,
    }));
    panel.send(OsdpCommand::Status(OsdpStatusReport {
        type_: OsdpStatusReportType::Local,
        nr_entries: 0,
        report: [0; 64],
    }));
    let status = wait_for("the status", || panel.events().pop());
    assert!(matches!(status, OsdpEvent::Status(status) if status.report[..2] == [0, 0]));

    panel.send(OsdpCommand::KeySet(OsdpCommandKeyset::new_scbk(OTHER_KEY)));
    wait_for("the new key", || (site.key() == OTHER_KEY).then_some(()));
    site.polls();
    assert_eq!(site.replies(NAK), 0);
    panel.send(OsdpCommand::KeySet(OsdpCommandKeyset::new_scbk(
        DEFAULT_KEY,
    )));
    wait_for("the refusal", || (site.replies(NAK) == 1).then_some(()));
    assert_eq!(site.key(), OTHER_KEY);

    // A key that cannot be saved is refused too, and the old one still works.
    drop(panel);
    let panel = site.panel();
    fs::remove_file(site.path("key")).unwrap();
    fs::create_dir(site.path("key")).unwrap();
    let unsaved = OsdpCommandKeyset::new_scbk(*b"not to be saved.");
    panel.send(OsdpCommand::KeySet(unsaved));
    wait_for("the refusal", || (site.replies(NAK) == 2).then_some(()));
    drop(panel);
    let _panel = Panel::secure(&site.cable, OTHER_KEY);
    site.polls();
}

#[test]
fn a_commissioned_daemon_opens_a_session_with_its_panel() {
    let site = Site::new();
    site.plug();
    let unheard = Run::of(&mut site.commission(&["--seconds", "1", "--json"])).exits(1);
    assert_eq!(unheard.object()["result"], "no_panel");
    assert!(!site.path("key").exists());

    let window = Process::start(&mut site.commission(&[]));
    wait_for("install mode", || window.stderr().find("install mode"));
    let panel = Panel::lenient(&site.cable, Some(OTHER_KEY));
    window.finish().exits(0);
    drop(panel);
    assert_eq!(site.key(), OTHER_KEY);
    let mode = fs::metadata(site.path("key")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    Run::of(&mut site.commission(&[])).fails_with("--replace");
    Run::of(depthgate().args(["osdp", "keygen"]).arg(site.path("key"))).fails_with("exists");

    let daemon = Daemon::start_with(|serve| {
        serve.args(["--watch", "--camera", "simulated", "--config"]);
        serve.arg(site.path("config"))
    });
    let _panel = site.panel();
    Run::of(&mut site.commission(&["--replace"])).fails_with("is using it");
    assert!(!daemon.log().contains(&hex::encode(OTHER_KEY)));
}
