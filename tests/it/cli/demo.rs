//! `depthgate demo`.

use std::fs;
use std::process::Command;

use rustix::process::Signal;

use super::Files;
use crate::support::daemon::{Process, Run, depthgate, wait_for};

#[test]
fn the_demo_recognises_its_people_stays_on_request_and_leaves_nothing() {
    let files = Files::new();
    let mut demo = depthgate();
    demo.args(["demo", "--stay"]).env("TMPDIR", files.path(""));
    let mut demo = Process::start(demo.env("DEPTHGATE_DATA_DIR", files.path("the user's")));
    let printed = wait_for("the demo to finish its steps", || {
        assert_eq!(demo.ended(), None, "{}{}", demo.stdout(), demo.stderr());
        Some(demo.stdout()).filter(|printed| printed.contains("Ctrl-C"))
    });
    for words in [
        "are simulated",
        "enrolled with",
        "match: grace",
        "match: ada",
        "unknown",
    ] {
        assert!(printed.contains(words), "no {words:?} in {printed}");
    }

    // What it suggests has to work as pasted.
    let suggested: Vec<_> = printed
        .lines()
        .filter_map(|l| l.strip_prefix("    "))
        .collect();
    let run = Run::of(Command::new("sh").args(["-c", &suggested.join("\n")]));
    assert_eq!(run.stderr, "");
    assert!(run.stdout.contains("camera (simulated): "), "{run:#?}");

    let agent = ureq::Agent::config_builder()
        .proxy(None)
        .build()
        .new_agent();
    for (label, role) in [("  Kiosk:", "ROLE_KIOSK"), ("  Console:", "ROLE_ADMIN")] {
        let link = printed.lines().find_map(|line| line.strip_prefix(label));
        let (page, token) = link.unwrap().trim().split_once("#token=").unwrap();
        assert_eq!(agent.get(page).call().unwrap().status(), 200);
        let call = agent.post(format!("{}/api/WhoAmI", page.rsplit_once('/').unwrap().0));
        let reply = call
            .header("authorization", format!("Bearer {token}"))
            .send("{}");
        assert!(
            reply
                .unwrap()
                .body_mut()
                .read_to_string()
                .unwrap()
                .contains(role)
        );
    }

    demo.signal(Signal::INT);
    demo.finish().exits(0);
    assert_eq!(fs::read_dir(files.path("")).unwrap().count(), 0);
}

#[test]
fn the_demo_ends_by_itself_and_speaks_json() {
    let steps = Run::of(depthgate().args(["demo", "--json"]))
        .exits(0)
        .objects();
    assert!(steps.iter().all(|step| step["source"] == "simulated"));
    let outcomes: Vec<_> = steps.iter().map(|step| &step["outcome"]).collect();
    assert_eq!(
        outcomes,
        [
            "enrolled", "enrolled", "enrolled", "match", "match", "unknown"
        ]
    );
}
