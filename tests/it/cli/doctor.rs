//! `doctor`, with the daemon stopped and running, and calibrating from enrolments.

use std::collections::BTreeMap;
use std::io::Read;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use depthgate::engine::DoorConfig;
use depthgate::engine::checkup::{Grade, Shift, check_picture, measure_shift};
use depthgate::simulator::render;
use ndarray::Array2;
use rustix::process::Signal;

use super::*;
use crate::support::compose;
use crate::support::daemon::{Daemon, wait_for};
use crate::support::doctor::Report;
use crate::support::stand_in::{Fault, StandIn};

const NO_CAMERA: &str = "[camera]\nsource = 'none'\n";

/// Every file under a folder, with its mode and bytes.
fn contents(folder: &Path) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let mut all = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()) {
        if path.is_dir() {
            all.extend(contents(&path));
        }
        let mode = path.metadata().unwrap().permissions().mode();
        all.insert(path.clone(), (mode, fs::read(path).unwrap_or_default()));
    }
    all
}

fn shifted(frame: &Frame, Shift { right, down }: Shift) -> Frame {
    let (rows, columns) = frame.dim();
    let back = |at: usize, by: i32, len: usize| at.saturating_add_signed(-by as isize).min(len - 1);
    let colour = Array2::from_shape_fn(frame.dim(), |(y, x)| {
        frame.colour()[[back(y, down, rows), back(x, right, columns)]]
    });
    Frame::new(colour, frame.depth().clone(), frame.intrinsics()).unwrap()
}

/// The frame passes every check, and a known shift of its colour is measured.
fn is_good_until_shifted(frame: &Frame) {
    let zone = DoorConfig::default().zone();
    let findings = check_picture(&[frame], &zone);
    assert!(
        findings.iter().all(|f| f.status == Grade::Ok),
        "{findings:?}"
    );
    for (right, down) in [(9, 0), (0, -10), (-14, 20)] {
        let moved = shifted(frame, Shift { right, down });
        let found = measure_shift(&moved).unwrap();
        assert!(
            (found.right - right).abs() <= 3 && (found.down - down).abs() <= 3,
            "{found:?}"
        );
        assert!(check_picture(&[&moved], &zone)[1].remedy.is_some());
    }
}

#[test]
fn alignment_is_measured_or_said_to_be_unknown() {
    for seed in [2, 5, 9] {
        is_good_until_shifted(&face(seed));
    }
    let far_out = shifted(&face(2), Shift { right: 0, down: 90 });
    assert!(measure_shift(&far_out).is_none_or(|shift| shift.pixels() > 12.0));
    assert!(measure_shift(&render(&[], 0)).is_none_or(|shift| shift.pixels() < 3.0));
    for blank in [
        compose::wall((480, 640), 2000),
        compose::wall((3, 3), 900),
        dark(),
    ] {
        assert_eq!(measure_shift(&blank), None);
    }
}

#[test]
fn real_rooms_pass_until_their_colour_is_shifted() {
    for name in ["office", "table", "backs"] {
        let Some(room) = compose::room(name) else {
            return;
        };
        is_good_until_shifted(&room);
    }
}

#[test]
fn a_first_run_measures_the_camera_and_makes_nothing() {
    let (files, kinect) = (Files::new(), StandIn::new());
    kinect.show("A", &[face(2)]);
    kinect.attach(&["A"]);
    let config = format!(
        "data_dir = 'data'\nmaster_key = 'key'\n[camera]\ntilt_degrees = 9\nstall_seconds = 20\nlibrary = {:?}",
        kinect.config().library
    );
    let report = Report::of(&files.write("c.toml", config));
    (report
        .says("camera", "ok", "serial A")
        .says("alignment", "ok", "px"))
    .says("depth", "ok", "%")
    .says("light", "ok", "in the zone")
    .says("models", "warning", "`depthgate models fetch --config")
    .says("thresholds", "warning", "another sensor")
    .says("thresholds", "warning", "`depthgate calibrate --config")
    .says("store", "skipped", "none yet");
    assert!(
        report
            .finding("frame_rate")
            .to_string()
            .contains("frames a second")
    );
    assert_eq!(contents(&files.path("")).len(), 1);
    assert!(!kinect.calls().iter().any(|call| call.starts_with("tilt")));
}

#[test]
fn a_hung_driver_and_silent_peers_are_faults_and_no_request_is_sent() {
    let (files, kinect) = (Files::new(), StandIn::new());
    kinect.show("A", &[dark()]);
    kinect.attach(&["A"]);
    kinect.fault(Some(Fault::HangOpening));
    let peers = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [silent, receiver] = peers.each_ref().map(|peer| peer.local_addr().unwrap());
    files.write("secret", format!("whsec_{}", "abcd".repeat(8)));
    files.write("site.key", "ab".repeat(32));
    let config = format!(
        "data_dir = 'data'\nlisten = '{silent}'\n[door]\nwatch = true\n[camera]\nlibrary = {:?}\n\
         [site]\nurl = 'postgres://a@{silent}/b?sslmode=disable'\nkey_file = 'site.key'\n\
         [mqtt]\nurl = 'mqtt://{silent}'\n[osdp]\nport = 'tty'\nkey_file = 'absent'\n\
         [[webhook]]\nurl = 'http://{receiver}'\nsecret_file = 'secret'\n\
         [[webhook]]\nurl = 'http://{receiver}'\nsecret_file = 'absent'",
        kinect.config().library
    );
    (Report::of(&files.write("c.toml", config)).says("camera", "fault", "no frames"))
        .says("light", "skipped", "no frames")
        .says("listen", "fault", "in use")
        .says("site", "fault", "in time")
        .says("mqtt", "fault", "in time")
        .says("osdp", "fault", "osdp keygen")
        .says("webhook-1", "ok", "no request")
        .says("webhook-2", "fault", "absent");
    let mut sent = Vec::new();
    // The connection may end with a reset.
    peers[1].accept().unwrap().0.read_to_end(&mut sent).ok();
    assert!(sent.is_empty());
}

#[test]
fn a_stopped_store_is_read_unchanged_and_each_kind_of_damage_is_named() {
    let (files, mut daemon) = (Files::new(), Daemon::start("none"));
    let (data, capture) = (daemon.data_dir(), files.capture("ada", &face(2)));
    daemon.enroll("ada", &capture).exits(0);
    daemon.stop(Signal::TERM);
    let check = |keys: &str| {
        Report::of(&files.write(
            "c.toml",
            format!("data_dir = {data:?}\n{keys}\n{NO_CAMERA}"),
        ))
    };
    fs::set_permissions(data.join("master.key"), PermissionsExt::from_mode(0o644)).unwrap();
    let before = contents(&data);
    (check("colour = 1").says("config", "fault", "line 2"))
        .says("store", "ok", "people: 1")
        .says("master_key", "warning", "chmod 600")
        .says(
            "thresholds",
            "warning",
            "needs 20 people enrolled at this camera, and this store has 1",
        );
    assert!(before == contents(&data));

    files.write("other.key", "ab".repeat(32));
    fs::write(data.join("calibration-classic.json"), "{").unwrap();
    (check("master_key = 'other.key'").says("store", "fault", "holds key")).says(
        "thresholds",
        "fault",
        "Delete that file",
    );
    fs::write(data.join("store/db"), "").unwrap();
    (check("profile = 'full'").says("store", "fault", "depthgate restore"))
        .says("models", "fault", "models fetch")
        .says("thresholds", "skipped", "does not load");
}

#[test]
fn a_running_daemon_checks_itself_and_calibrates_from_its_enrolments() {
    let files = Files::new();
    let daemon = Daemon::start("none");
    let config = files.write("c.toml", format!("data_dir = {:?}", daemon.data_dir()));
    daemon.run(&["calibrate"]).fails_with("needs 20 people");
    for seed in 100..122 {
        let person = seed.to_string();
        let capture = files.capture(&person, &face(seed));
        let enrol = [
            "enroll",
            &person,
            "--consent",
            "a test",
            "--override",
            "duplicate",
        ];
        daemon.json(&enrol, [capture]).exits(0);
    }
    assert_eq!(daemon.status()["thresholds"], "shipped");
    (Report::of(&config).says("daemon", "ok", "classic"))
        .says("master_key", "warning", "beside the store")
        .says("thresholds", "warning", "this store has 22");
    let strangers: Vec<_> = (0..4)
        .map(|seed| files.capture(&seed.to_string(), &face(seed)))
        .collect();
    let top_score = |daemon: &Daemon| {
        let answers = daemon.json(&["identify"], &strangers).objects();
        let scores = answers
            .iter()
            .map(|a| a["candidates"][0]["score"].as_f64().unwrap());
        scores.fold(f64::MIN, f64::max)
    };
    let shipped = top_score(&daemon);

    (daemon.run(&["calibrate", "--profile", "paper"])).fails_with("runs the classic");
    assert_eq!(
        daemon.run(&["calibrate", "--json"]).exits(0).object()["people"],
        22
    );
    let event = daemon.run(&["events", "--kind", "calibrated", "--json"]);
    assert_eq!(event.object()["details"]["people"], "22");
    Report::of(&config).says("thresholds", "warning", "Restart");
    let daemon = daemon.restart("none");
    assert_eq!(daemon.status()["thresholds"], "site");
    Report::of(&config).says("thresholds", "ok", "22 people");
    assert!(top_score(&daemon) < shipped);
    assert_eq!(
        daemon.json(&["identify"], [files.path("121.png")]).object()["person"],
        "121"
    );
}

#[test]
fn a_running_daemon_is_asked_for_its_frames_and_outputs() {
    let (files, kinect) = (Files::new(), StandIn::new());
    kinect.show("A", &[shifted(&face(2), Shift { right: 20, down: 0 })]);
    kinect.attach(&["A"]);
    files.write("osdp.key", "0123456789abcdef".repeat(2));
    let config = format!(
        "[door]\nwatch = true\n[osdp]\nport = 'tty'\nkey_file = 'osdp.key'\n[camera]\nstall_seconds = 20\nlibrary = {:?}",
        kinect.config().library
    );
    fs::set_permissions(files.path("osdp.key"), PermissionsExt::from_mode(0o600)).unwrap();
    let served = files.write("served.toml", &config);
    let daemon = Daemon::start_with(|serve| serve.arg("--config").arg(served));
    wait_for("frames", || {
        (daemon.status()["camera"]["state"] == "streaming").then_some(())
    });
    let calls = kinect.calls();
    let config = files.write(
        "c.toml",
        format!("data_dir = {:?}\n{config}", daemon.data_dir()),
    );
    (Report::of(&config).says("alignment", "fault", "across"))
        .says("store", "ok", "taking changes")
        .says("osdp", "fault", "RS-485");
    assert_eq!(kinect.calls(), calls);
}
