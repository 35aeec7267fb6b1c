//! Starting, configuring, logging and stopping.

use std::process::Command;

use depthgate::api::proto::depthgate_client::DepthgateClient;
use depthgate::api::proto::{Capture, EnrollRequest, Enrollee, Outcome, StatusRequest};
use depthgate::frame::EncodedCapture;
use rustix::process::Signal;

use super::{Files, LIVE, dark, face};
use crate::support::daemon::{Daemon, Process, Run, depthgate, wait_for};
use crate::support::skip;

#[test]
fn a_client_says_how_to_start_the_daemon() {
    let mut daemon = Daemon::start("none");
    // One leaves its socket behind and the other does not.
    for signal in [Signal::KILL, Signal::TERM] {
        daemon.stop(signal);
        daemon.run(&["status"]).fails_with("depthgate serve");
        daemon = daemon.restart("none");
    }
}

#[test]
fn a_second_daemon_leaves_the_first_alone() {
    let daemon = Daemon::start("none");
    Process::start(&mut daemon.command(&["serve", "--camera", "none"]))
        .finish()
        .exits(2);
    assert_eq!(daemon.status()["profile"], "classic");
}

#[test]
fn an_acknowledged_enrolment_survives_a_kill() {
    let (mut daemon, files) = (Daemon::start("none"), Files::new());
    let mut captures = Vec::new();
    for (number, seed) in [(1, 2), (2, 5), (3, 9)] {
        let person = number.to_string();
        captures.push(files.capture(&person, &face(seed)));
        daemon.enroll(&person, captures.last().unwrap()).exits(0);
        daemon.stop(Signal::KILL);
        daemon = daemon.restart("none");
        assert_eq!(daemon.status()["people"], number);
    }
    let answers = daemon.json(&["identify"], captures).exits(0).objects();
    assert!(
        answers
            .iter()
            .map(|a| &a["person"])
            .eq(["1", "2", "3"].iter())
    );
}

#[test]
fn a_signal_ends_a_live_call_with_a_reason_and_exits_cleanly() {
    let files = Files::new();
    let camera = files.replay_of(&files.capture("dark", &dark()));
    for signal in [Signal::TERM, Signal::INT] {
        let mut daemon = Daemon::start(&camera);
        let enroll = [
            "enroll",
            "ada",
            "--consent",
            "a test",
            "--json",
            "--timeout",
            "3600",
        ];
        let call = Process::start(&mut daemon.command(&enroll));
        wait_for("the call's first hint", || {
            call.stderr().contains("too dark").then_some(())
        });
        assert_eq!(daemon.stop(signal).code(), Some(0), "{}", daemon.log());
        call.finish().fails_with("stopping");
        assert!(!daemon.socket().exists());
    }
}

#[tokio::test]
async fn sigterm_lets_a_running_enrolment_finish() {
    let config = Files::new();
    let patient = config.write(
        "config.toml",
        "drain_seconds = 100\n[camera]\nsource = 'none'",
    );
    let mut daemon = Daemon::start_with(|serve| serve.arg("--config").arg(patient));
    let address = format!("unix://{}", daemon.socket().display());
    let mut client = DepthgateClient::connect(address).await.unwrap();
    let EncodedCapture { colour, depth, .. } = EncodedCapture::encode(&face(1));
    let capture = Capture {
        colour,
        depth: depth.unwrap(),
        ..Capture::default()
    };
    let enrollee = Enrollee {
        person: "ada".into(),
        consent: "a test".into(),
        ..Enrollee::default()
    };
    let request = EnrollRequest {
        enrollee: Some(enrollee),
        captures: vec![capture; 60],
    };

    // A connection opens its calls in order, so once the second is answered the first has begun.
    let mut second = client.clone();
    let (enrolled, ()) = tokio::join!(biased; client.enroll(request), async {
        second.status(StatusRequest {}).await.unwrap();
        daemon.process.signal(Signal::TERM);
    });
    assert_eq!(enrolled.unwrap().into_inner().outcome(), Outcome::Enrolled);
    drop((client, second));
    let ended = tokio::task::spawn_blocking(move || (daemon.process.wait(), daemon));
    let (status, daemon) = ended.await.unwrap();
    assert_eq!(status.code(), Some(0));
    assert_eq!(daemon.restart("none").status()["people"], 1);
}

#[test]
fn the_log_holds_no_names_even_at_its_most_detailed() {
    let files = Files::new();
    let capture = files.capture("secret-file", &face(1));
    let corrupt = files.capture("secret-corrupt", &face(1));
    std::fs::write(&corrupt, "junk").unwrap();
    let mut daemon = Daemon::start_with(|serve| {
        serve
            .args(["--camera", "none"])
            .env("DEPTHGATE_LOG", "trace")
    });
    let enroll = [
        "enroll",
        "secret-alias",
        "--name",
        "Secret Name",
        "--consent",
        "secret form",
    ];
    daemon.json(&enroll, [&capture]).exits(0);
    daemon.json(&enroll, [&corrupt]).exits(2);
    daemon.json(&["identify"], [&capture]).exits(0);
    daemon
        .json(&["verify", "secret-alias"], [&capture])
        .exits(0);
    daemon
        .json(&["verify", "secret-stranger"], [&capture])
        .exits(2);
    daemon.json(&["people", "list"], LIVE).exits(0);
    daemon
        .json(&["people", "erase", "secret-alias", "--yes"], LIVE)
        .exits(0);
    daemon.stop(Signal::TERM);
    let log = daemon.log().to_lowercase();
    assert!(log.contains("ready") && log.contains("enrol"), "{log}");
    assert!(!log.contains("secret"), "{log}");
}

#[test]
fn a_bad_config_is_refused_with_its_cause() {
    let files = Files::new();
    for (text, cause) in [
        (
            &b"profile = 'paper'\nflase_match_rate = 0.001"[..],
            "line 2: unknown field `flase_match_rate`",
        ),
        (b"[camera]\nserail = 'A'", "unknown field `serail`"),
        (b"false_match_rate = 1", "false_match_rate must be"),
        (b"# caf\xe9", "encoding"),
    ] {
        let mut serve = depthgate();
        serve
            .args(["serve", "--camera", "none", "--data-dir"])
            .arg(files.path("data"));
        serve.arg("--config").arg(files.write("config.toml", text));
        Process::start(&mut serve)
            .finish()
            .fails_with(cause)
            .fails_with("config.toml");
        assert!(!files.path("data").exists());
    }
}

#[test]
fn a_config_finds_paths_beside_itself_and_yields_to_flags() {
    let files = Files::new();
    files.capture("take/0", &dark());
    let text = "\u{feff}data_dir = 'unused'\r\n[camera]\r\nsource = 'replay:take'\r\n";
    let config = files.write("config.toml", text);
    for (flags, source) in [(&[][..], "replay"), (&["--camera", "none"], "none")] {
        let daemon = Daemon::start_with(|serve| serve.args(flags).arg("--config").arg(&config));
        assert_eq!(daemon.status()["camera"]["source"], source);
    }
    assert!(!files.path("unused").exists());
}

#[test]
fn grpcurl_lists_and_calls_the_service() {
    if Command::new("grpcurl").arg("-version").output().is_err() {
        skip::<()>("grpcurl is not installed");
        return;
    }
    let (daemon, files) = (Daemon::start("none"), Files::new());
    daemon
        .enroll("ada", &files.capture("ada", &face(1)))
        .exits(0);
    let grpcurl = |request: &str, what: &str| {
        let address = format!("unix://{}", daemon.socket().display());
        Run::of(Command::new("grpcurl").args(["-plaintext", "-d", request, &address, what]))
            .exits(0)
            .stdout
    };
    assert!(grpcurl("", "list").contains("depthgate.v1.Depthgate\n"));
    assert!(grpcurl("", "grpc.health.v1.Health/Check").contains("\"SERVING\""));
    let person = grpcurl(r#"{"person": "ada"}"#, "depthgate.v1.Depthgate/GetPerson");
    assert!(person.contains(r#""samples": 1"#), "{person}");
    assert!(grpcurl("", "depthgate.v1.Depthgate/Identify").contains("OUTCOME_CAMERA_DOWN"));
}
