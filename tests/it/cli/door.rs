//! Running a watched door: its metrics, readiness, status, claims and events.

use rustix::process::Signal;

use super::*;
use crate::support::daemon::{Daemon, Process, wait_for};

const METRICS: &str = "[metrics]\nlisten = '127.0.0.1:0'\n";

/// The status and the body of a GET from the daemon's port for monitoring.
fn get(daemon: &Daemon, path: &str) -> (u16, String) {
    let log = daemon.log();
    let line = log.lines().find(|line| line.contains("serving metrics"));
    let url = line.unwrap().split('"').nth(1).unwrap();
    let request = ureq::get(format!("{url}{path}")).config();
    let request = request.proxy(None).http_status_as_error(false).build();
    let mut reply = request.call().unwrap();
    let body = reply.body_mut().read_to_string().unwrap();
    (reply.status().as_u16(), body)
}

#[track_caller]
fn value(metrics: &str, series: &str) -> f64 {
    let start = format!("depthgate_{series} ");
    let found = metrics.lines().find_map(|line| line.strip_prefix(&start));
    let found = found.unwrap_or_else(|| panic!("no {series} in {metrics}"));
    found.parse().unwrap()
}

#[test]
fn a_daemon_with_no_camera_is_ready_unless_it_watches_a_door() {
    let files = Files::new();
    let config = files.write("config.toml", METRICS);
    let flags = ["--camera", "none", "--config", config.to_str().unwrap()];
    let daemon = Daemon::start_with(|serve| serve.args(flags));
    assert_eq!(get(&daemon, "/ready").0, 200);
    assert_eq!(get(&daemon, "/api/Status").0, 404);
    assert!(daemon.status()["door"].is_null());
    daemon.run(&["door", "watch"]).fails_with("--watch");
    daemon.json(&["identify"], [files.capture("a", &dark())]);
    let metrics = get(&daemon, "/metrics").1;
    assert_eq!(value(&metrics, r#"events_total{kind="refused"}"#), 1.0);
    assert_eq!(value(&metrics, r#"stage_seconds_count{stage="find"}"#), 1.0);
    assert_eq!(value(&metrics, "frame_to_decision_seconds_count"), 0.0);

    let daemon = daemon.restart_with(|serve| serve.args(flags).arg("--watch"));
    assert_eq!(get(&daemon, "/ready"), (503, "the door is blind\n".into()));
    assert_eq!(value(&get(&daemon, "/metrics").1, "ready"), 0.0);
    assert_eq!(daemon.status()["door"]["state"], "blind");
}

#[test]
fn claims_are_ruled_counted_and_followed_across_a_restart() {
    let files = Files::new();
    let config =
        format!("{METRICS}[door]\nname = 'front'\nmode = 'card-and-face'\nclaim_seconds = 60");
    let config = files.write("config.toml", config);
    let config = config.to_str().unwrap();
    let flags = ["--camera", "simulated", "--watch", "--config", config];
    let daemon = Daemon::start_with(|serve| serve.args(flags));
    daemon.enroll("Zoë", &files.capture("a", &face(1))).exits(0);
    (daemon.run(&["people", "update", "Zoë", "--card", "987654"])).exits(0);
    let follow = ["events", "--follow", "--json", "--kind", "granted,denied"];
    let follower = Process::start(&mut daemon.command(&follow));
    let claim = |daemon: &Daemon, card: &str, ruling: &str| {
        wait_for("the door to see", || {
            (daemon.status()["door"]["state"] != "blind").then_some(())
        });
        daemon.run(&["door", "claim", "--card", card]).exits(0);
        wait_for(ruling, || follower.stdout().contains(ruling).then_some(()));
    };
    claim(&daemon, "0987654", "granted");

    assert_eq!(get(&daemon, "/ready").0, 200);
    let status = daemon.run(&["status"]).stdout;
    assert!(status.contains("front (card-and-face)"), "{status}");
    let metrics = get(&daemon, "/metrics").1;
    let granted = r#"decisions_total{kind="granted",outcome="match",reason="match"}"#;
    assert_eq!(value(&metrics, granted), 1.0);
    assert_eq!(value(&metrics, "people"), 1.0);
    let blind = r#"door_state{door="front",state="blind"}"#;
    assert_eq!(value(&metrics, blind), 0.0);
    for stage in ["find", "check", "describe", "search"] {
        assert!(value(&metrics, &format!("stage_seconds_sum{{stage=\"{stage}\"}}")) > 0.0);
    }
    assert!(value(&metrics, "frame_to_decision_seconds_count") >= 1.0);
    assert!(value(&metrics, "frames_examined_total") >= 1.0);
    assert!(value(&metrics, "frame_age_seconds") < value(&metrics, "uptime_seconds"));
    assert!(!metrics.contains("Zo") && !metrics.contains("987654\""));

    let daemon = daemon.restart_with(|serve| serve.args(flags));
    claim(&daemon, "1111", "unknown_claim");
    follower.signal(Signal::INT);
    let followed = follower.finish().exits(0);
    let all = daemon.json(&["events"], ["--kind", "granted,denied"]);
    // The visitor may since have been denied for showing no card.
    assert!(all.objects().starts_with(&followed.objects()));
    assert!(followed.objects().len() >= 2);
    assert!(followed.stderr.contains("the daemon is back"));
}
