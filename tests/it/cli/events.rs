//! `events`.

use rustix::process::Signal;
use serde_json::Value;

use super::*;
use crate::support::daemon::{Daemon, Process, wait_for};

fn events(daemon: &Daemon, flags: &[&str]) -> Vec<Value> {
    daemon.json(&["events"], flags).exits(0).objects()
}

fn kinds(events: &[Value]) -> Vec<&str> {
    events
        .iter()
        .map(|event| event["kind"].as_str().unwrap())
        .collect()
}

#[test]
fn a_follower_resumes_after_a_kill_and_a_stop_with_no_gap_or_repeat() {
    let mut daemon = Daemon::start("none");
    let follower = Process::start(&mut daemon.command(&["events", "--follow", "--json"]));
    let act = |daemon: &Daemon, name: &str| {
        daemon.run(&["identify"]).exits(1);
        daemon.run(&["galleries", "create", name]).exits(0);
    };
    let seen = |name: &str| wait_for(name, || follower.stdout().contains(name).then_some(()));
    act(&daemon, "first");
    seen("first");
    // It sleeps through events of both daemons.
    follower.signal(Signal::STOP);
    act(&daemon, "second");
    daemon = daemon.restart("none");
    act(&daemon, "third");
    follower.signal(Signal::CONT);
    seen("third");
    assert!(daemon.stop(Signal::TERM).success());
    daemon = daemon.restart("none");
    act(&daemon, "fourth");
    seen("fourth");
    follower.signal(Signal::INT);

    let (followed, all) = (follower.finish().exits(0), events(&daemon, &[]));
    assert_eq!(followed.objects(), all);
    assert_eq!(followed.stderr.matches("the daemon is back").count(), 2);
    assert!(all.iter().zip(1..).all(|(event, seq)| event["seq"] == seq));
    let runs = events(&daemon, &["--kind", "started,stopped"]);
    assert_eq!(kinds(&runs), ["started", "started", "stopped", "started"]);
    assert_eq!(
        [0, 1, 3].map(|i| &runs[i]["details"]["unclean"]),
        ["false", "true", "false"]
    );
}

#[test]
fn events_are_filtered_and_exported_as_text() {
    const NAME: &str = "=Zoë,\"1\"";
    let (daemon, files) = (Daemon::start("simulated"), Files::new());
    let (own, stranger) = (files.capture("a", &face(2)), files.capture("b", &face(5)));
    daemon.enroll(NAME, &own).exits(0);
    daemon.json(&["identify"], [&own]).exits(0);
    daemon.json(&["identify"], [&stranger]).exits(1);

    let theirs = events(&daemon, &["--person", NAME]);
    assert_eq!(kinds(&theirs), ["enrolled", "identified", "refused"]);
    assert_eq!(
        (&theirs[1]["person"], theirs[2].get("person")),
        (&NAME.into(), None)
    );
    assert_eq!(theirs[2]["closest"], NAME);
    assert_eq!(
        events(&daemon, &["--since", &theirs[1]["seq"].to_string()]),
        theirs[2..]
    );
    let time = theirs[2]["time"].as_str().unwrap();
    assert_eq!(events(&daemon, &["--from", time]), theirs[2..]);
    assert_eq!(
        events(&daemon, &["--before", time, "--person", NAME]),
        theirs[..2]
    );
    daemon
        .run(&["events", "--kind", "grnated"])
        .fails_with("granted");
    daemon
        .run(&["events", "--since", "99"])
        .fails_with("no event 99 yet");
    assert!(
        daemon
            .run(&["events"])
            .exits(0)
            .stdout
            .contains("reason=below_threshold")
    );

    let csv = daemon
        .run(&["events", "--csv", "--kind", "identified"])
        .exits(0)
        .stdout;
    assert!(csv.starts_with("\u{feff}seq,time,kind,") && csv.ends_with("\r\n"));
    let row = csv::Reader::from_reader(csv.as_bytes())
        .records()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(row[4], format!("'{NAME}"));

    daemon.run(&["people", "erase", NAME, "--yes"]).exits(0);
    let erased = events(
        &daemon,
        &["--person", theirs[0]["person_id"].as_str().unwrap()],
    );
    assert_eq!(
        kinds(&erased),
        ["enrolled", "identified", "refused", "erased"]
    );
    assert!(!daemon.run(&["events"]).exits(0).stdout.contains("Zoë"));
}

#[test]
fn damage_is_reported_stops_a_start_and_can_be_set_aside() {
    let mut daemon = Daemon::start("none");
    daemon.run(&["galleries", "create", "lab"]).exits(0);
    assert_eq!(
        daemon
            .run(&["events", "--verify", "--json"])
            .exits(0)
            .object()["events"],
        2
    );
    let folder = daemon.data_dir().join("events");
    let segment = folder.join("acts-00000000000000000001.log");
    let mut bytes = fs::read(&segment).unwrap();
    let at = bytes.windows(3).position(|text| text == b"lab").unwrap();
    bytes[at] = b'c';
    fs::write(&segment, bytes).unwrap();

    assert!(
        daemon
            .run(&["events", "--verify"])
            .exits(1)
            .stdout
            .contains("was changed")
    );
    assert!(
        daemon
            .run(&["events"])
            .fails_with("damaged")
            .stdout
            .contains("started")
    );
    daemon.stop(Signal::TERM);
    let serve = Process::start(&mut daemon.command(&["serve", "--camera", "none"]));
    serve.finish().fails_with("move the folder");

    fs::rename(&folder, folder.with_extension("damaged")).unwrap();
    let daemon = daemon.restart("none");
    let resumed = daemon.run(&["events", "--since", "2", "--json"]).exits(0);
    assert_eq!(kinds(&resumed.objects()), ["trail_restarted", "started"]);
    assert!(resumed.stderr.contains("no longer kept"));
}

#[test]
fn numbers_go_on_through_a_restore_and_a_new_master_key() {
    let (mut daemon, files) = (Daemon::start("none"), Files::new());
    let backup = files.path("backup");
    daemon.json(&["backup"], [&backup]).exits(0);
    daemon.run(&["galleries", "create", "lab"]).exits(0);
    daemon.stop(Signal::TERM);
    daemon.json(&["restore"], [&backup]).exits(0);
    daemon.run(&["key", "rotate"]).exits(0);
    let daemon = daemon.restart("none");
    let later = events(&daemon, &["--since", "1"]);
    assert_eq!(
        kinds(&later),
        [
            "backed_up",
            "gallery_created",
            "stopped",
            "restored",
            "key_rotated",
            "started"
        ]
    );
    assert_eq!(
        (&later[5]["seq"], &later[5]["details"]["unclean"]),
        (&7.into(), &"false".into())
    );
}
