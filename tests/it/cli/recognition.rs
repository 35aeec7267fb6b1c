//! Enrolling, identifying and verifying. The `paper` profile is weak and strict, so a match is
//! expected only of a capture that was itself enrolled; `eval` measures the rest.

use std::path::PathBuf;

use depthgate::frame::{Frame, RawDepth, list_people};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use super::{Files, LIVE, dark, face, recoloured};
use crate::support::daemon::{Daemon, Process};
use crate::support::real_data;

/// Enrols people under their number until `wanted` have been accepted, and returns those numbers.
fn enrol_some(daemon: &Daemon, gallery: &str, people: &[PathBuf], wanted: usize) -> Vec<usize> {
    let accepted = |&i: &usize| {
        let args = [
            "enroll",
            &i.to_string(),
            "--consent",
            "a test",
            "--gallery",
            gallery,
        ];
        daemon.json(&args, [&people[i]]).code == Some(0)
    };
    let enrolled: Vec<_> = (0..people.len()).filter(accepted).take(wanted).collect();
    assert_eq!(enrolled.len(), wanted, "too few could be enrolled");
    enrolled
}

/// The frontal capture of each real person.
fn frontal_captures() -> Option<Vec<PathBuf>> {
    let people = list_people(&real_data("kiosk")?).unwrap();
    Some(people.iter().map(|p| p.captures[0].clone()).collect())
}

#[track_caller]
fn assert_match(answer: &Value, person: usize, source: &str) {
    assert_eq!(answer["outcome"], "match", "{answer}");
    assert_eq!(answer["person"], person.to_string());
    assert_eq!(answer["candidates"][0]["person"], person.to_string());
    assert_eq!(answer["source"], source);
    assert_eq!(answer["liveness"], "passed");
}

#[test]
fn real_uploads_are_enrolled_identified_and_verified() {
    let Some(people) = frontal_captures() else {
        return;
    };
    let daemon = Daemon::start("none");
    let enrolled = enrol_some(&daemon, "default", &people, 6);

    // More probes than are sent at once, so that order has to be restored.
    let asked: Vec<_> = enrolled.iter().rev().cycle().take(40).collect();
    let run = daemon.json(
        &["identify", "--top", "3"],
        asked.iter().map(|&&i| &people[i]),
    );
    let answers = run.exits(0).objects();
    assert_eq!(answers.len(), asked.len());
    for (answer, &person) in answers.iter().zip(asked) {
        assert_match(answer, person, "upload");
        let candidates = answer["candidates"].as_array().unwrap();
        assert_eq!(candidates.len(), 3);
        assert!(candidates.is_sorted_by(|a, b| a["score"].as_f64() >= b["score"].as_f64()));
        for score in ["score", "rise", "adm"] {
            assert!(candidates.iter().all(|c| c[score].is_number()), "{answer}");
        }
    }

    let (claimed, other) = (enrolled[0], enrolled[1]);
    let verify = ["verify", &claimed.to_string()];
    let run = daemon.json(&verify, [&people[claimed], &people[other]]);
    let answers = run.exits(1).objects();
    assert_match(&answers[0], claimed, "upload");
    assert_eq!(answers[1]["outcome"], "unknown");
    assert_eq!(answers[1].get("person"), None);
    daemon
        .json(&["verify", "nobody"], [&people[claimed]])
        .exits(2);
}

#[test]
fn a_real_replay_is_enrolled_identified_and_verified() {
    let Some(people) = frontal_captures() else {
        return;
    };
    let daemon = Daemon::start("none");
    let enrolled = enrol_some(&daemon, "default", &people, 3);
    let (visitor, other) = (enrolled[0], enrolled[1].to_string());
    let name = visitor.to_string();
    daemon.run(&["people", "erase", &name, "--yes"]).exits(0);

    let files = Files::new();
    let daemon = daemon.restart(&files.replay_of(&people[visitor]));
    let enroll = ["enroll", &name, "--consent", "a test", "--samples", "1"];
    assert_eq!(
        daemon.json(&enroll, LIVE).exits(0).object()["source"],
        "replay"
    );
    for command in [&["identify"][..], &["verify", &name]] {
        let answer = daemon.json(command, ["--timeout", "30"]).exits(0).object();
        assert_match(&answer, visitor, "replay");
    }
    let answer = daemon.json(&["verify", &other], LIVE).exits(1).object();
    assert_eq!(answer["outcome"], "unknown");
    assert!(daemon.status()["camera"]["frames"].as_u64().unwrap() >= 4);
}

/// Galleries of 1, 2 and 20, each probed with everyone who is not in it.
fn assert_strangers_are_unknown(camera: &str, people: &[PathBuf]) {
    let daemon = Daemon::start(camera);
    for size in [1, 2, 20] {
        let gallery = format!("of {size}");
        let enrolled = enrol_some(&daemon, &gallery, people, size);
        let strangers = (0..people.len()).filter(|i| !enrolled.contains(i));
        let run = daemon.json(
            &["identify", "--gallery", &gallery],
            strangers.map(|i| &people[i]),
        );
        let answers = run.exits(1).objects();
        assert_eq!(answers.len(), people.len() - size);
        for answer in &answers {
            assert_eq!(answer.get("person"), None, "gallery {gallery}: {answer}");
        }
        let unknown = answers.iter().filter(|a| a["outcome"] == "unknown").count();
        assert!(2 * unknown > answers.len(), "most were never compared");
    }
}

#[test]
fn real_strangers_are_unknown_whatever_the_size_of_the_gallery() {
    if let Some(people) = frontal_captures() {
        assert_strangers_are_unknown("none", &people);
    }
}

#[test]
fn thirty_simulated_strangers_are_unknown_whatever_the_size_of_the_gallery() {
    let files = Files::new();
    let people = (0..50).map(|seed| files.capture(&seed.to_string(), &face(seed)));
    assert_strangers_are_unknown("simulated", &people.collect::<Vec<_>>());
}

#[test]
fn blank_frames_and_a_face_without_depth_are_refused_with_a_reason() {
    let (daemon, files, ada) = (Daemon::start("none"), Files::new(), face(1));
    daemon.enroll("ada", &files.capture("ada", &ada)).exits(0);
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let no_depth = RawDepth(ada.depth().0.mapv(|_| 0));
    let no_depth = Frame::new(ada.colour().clone(), no_depth, ada.intrinsics()).unwrap();
    for (name, frame, reason) in [
        ("black", recoloured(&ada, |_| 0), "too_dark"),
        ("grey", recoloured(&ada, |_| 128), "no_face"),
        ("noise", recoloured(&ada, |_| rng.random()), "no_face"),
        ("no depth", no_depth, "no_depth"),
    ] {
        let capture = files.capture(name, &frame);
        for run in [
            daemon.enroll("bob", &capture),
            daemon.json(&["verify", "ada"], [&capture]),
        ] {
            let answer = run.exits(1).object();
            assert_eq!(answer["reason"], reason, "{name}: {answer}");
            assert_ne!(answer["message"], "");
        }
    }
    assert_eq!(daemon.status()["people"], 1);
}

#[test]
fn in_the_dark_a_live_call_says_so_by_its_deadline() {
    let files = Files::new();
    let daemon = Daemon::start(&files.replay_of(&files.capture("dark", &dark())));
    // The client gives up at the deadline with status 2, so an answer was in time.
    for command in [&["identify"][..], &["enroll", "ada", "--consent", "a test"]] {
        let answer = daemon.json(command, ["--timeout", "4"]).exits(1).object();
        assert_eq!(answer["outcome"], "poor_quality");
        assert_eq!(answer["reason"], "too_dark");
    }
}

#[test]
fn without_a_camera_live_calls_say_so_and_uploads_work() {
    let files = Files::new();
    let ada = files.capture("ada", &face(1));
    let absent = files.write("absent.toml", "[camera]\nserial = \"NOSUCHKINECT\"");
    for source in ["none", "kinect"] {
        let daemon =
            Daemon::start_with(|serve| serve.args(["--camera", source, "--config"]).arg(&absent));
        daemon.enroll("ada", &ada).exits(0);
        daemon.json(&["verify", "ada"], [&ada]).exits(0);
        for command in [
            &["identify"][..],
            &["verify", "ada"],
            &["enroll", "bob", "--consent", "a test"],
        ] {
            // Waiting for the call to end gives up long before this deadline.
            let mut call = daemon.command(command);
            let answer = Process::start(call.args(["--json", "--timeout", "3600"]))
                .finish()
                .exits(1)
                .object();
            assert_eq!(answer["outcome"], "camera_down");
            assert_eq!(answer["source"], source);
        }
    }
}
