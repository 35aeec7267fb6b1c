//! One person with an awkward id and name, from enrolment to erasure.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::Value;

use super::{Files, LIVE, face};
use crate::support::daemon::Daemon;

const TYPED: &str = "=../Zoe\u{308} O'Neil/王+#<";
const STORED: &str = "=../Zo\u{eb} O'Neil/王+#<";
const NAME: &str = "=Åsa <b>d'Été</b> 小明 +#";

#[test]
fn awkward_text_is_kept_whole_from_enrolment_to_erasure() {
    let (mut daemon, files) = (Daemon::start("simulated"), Files::new());
    let capture = files.capture("in/zoe", &face(2));
    let enroll = [
        "enroll",
        TYPED,
        "--name",
        NAME,
        "--card",
        "0042",
        "--expires",
        "2 May 2999",
        "--consent",
        "notice 3",
    ];
    daemon.json(&enroll, [&capture]).exits(0);
    assert_eq!(
        daemon.json(&["identify"], [&capture]).exits(0).object()["person"],
        STORED
    );
    daemon.stop(Signal::TERM);
    let daemon = daemon.restart("simulated");
    let people = |args: &[&str]| daemon.json(&[&["people"], args].concat(), LIVE);

    let shown = people(&["show", STORED]).exits(0).object();
    assert_eq!(
        [&shown["name"], &shown["card"], &shown["state"]],
        [NAME, "0042", "active"]
    );
    assert!(shown["last_seen"].is_string());
    assert!(
        shown["consents"][0]["by"]
            .as_str()
            .unwrap()
            .starts_with("uid:")
    );
    for search in ["ZOE", "asa d'ete", "小明", "00042", "+#<"] {
        assert_eq!(people(&["list", "--search", search]).object(), shown);
    }
    assert!(people(&["list", "--search", "bob"]).objects().is_empty());
    people(&["update", TYPED, "--expires", "03/04/2999"]).fails_with("ambiguous");

    assert_eq!(people(&["suspend", TYPED]).object()["state"], "suspended");
    let refused = daemon.json(&["identify"], [&capture]).exits(1).object();
    assert_eq!(
        [&refused["outcome"], &refused["reason"]],
        ["unknown", "suspended"]
    );
    assert_eq!(refused.get("person"), None);
    people(&["resume", TYPED]).exits(0);

    let export = |to: &str| {
        people(&[
            "export",
            TYPED,
            "--output",
            files.path(to).to_str().unwrap(),
        ])
    };
    export("out").exits(0);
    export("out.json").exits(0);
    export("out.json").fails_with("overwrites nothing");
    let inner = export("out").exits(0).object();
    assert!(
        inner["output"]
            .as_str()
            .unwrap()
            .contains("/out/depthgate-export-")
    );
    for file in ["out/person.json", "out.json"] {
        let record: Value = serde_json::from_slice(&fs::read(files.path(file)).unwrap()).unwrap();
        assert_eq!([&record["person"], &record["name"]], [STORED, NAME]);
        assert!(record["events"].to_string().contains("suspended"));
    }
    let crop = "sample-001/capture.png";
    for path in ["out", "out.json", "out/person.json", &format!("out/{crop}")] {
        assert_eq!(
            files.path(path).metadata().unwrap().permissions().mode() & 0o77,
            0
        );
    }
    daemon
        .json(&["verify", TYPED], [files.path("out").join(crop)])
        .exits(0);
    assert!(people(&["export", TYPED]).object()["files"][crop].is_string());

    let receipt = &people(&["erase", TYPED, "--yes"]).exits(0).object()["receipt"];
    assert_eq!(receipt["id"], shown["id"]);
    let events = daemon.json(&["events"], LIVE).objects();
    let erasure = events
        .iter()
        .find(|event| event["kind"] == "erased")
        .unwrap();
    assert_eq!(receipt["event"], erasure["seq"]);
    assert!(!daemon.log().contains("Neil"));
}
