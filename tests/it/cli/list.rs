//! Importing a list of people, and enrolling them afterwards.

use serde_json::{Value, json};

use super::{Files, LIVE, face};
use crate::support::daemon::{Daemon, Run};

fn import(daemon: &Daemon, flags: &[&str], list: &str) -> Run {
    let (files, command) = (Files::new(), [&["people", "import"], flags].concat());
    daemon.json(&command, [files.write("list.csv", list)])
}

fn counts(run: Run) -> Value {
    let report = run.exits(0).object();
    json!([report["created"], report["updated"], report["unchanged"]])
}

fn show(daemon: &Daemon, person: &str) -> Value {
    let shown = daemon.json(&["people", "show", person], LIVE);
    shown.exits(0).object()
}

#[test]
fn a_list_is_stored_whole_or_not_at_all() {
    let daemon = Daemon::start("none");
    let list = "id,name,card,expiry\n01,Ada,007,2999-04-30\nb,Bo,008,\n";
    assert_eq!(
        counts(import(&daemon, &["--dry-run"], list)),
        json!([2, 0, 0])
    );
    import(&daemon, &[], &format!("{list}c,Cy,1.2E+11,\n")).fails_with("row 4: the card");
    assert_eq!(daemon.status()["people"], 0);
    assert_eq!(counts(import(&daemon, &[], list)), json!([2, 0, 0]));
    assert_eq!(counts(import(&daemon, &[], list)), json!([0, 0, 2]));
    assert_eq!(
        counts(import(&daemon, &[], "id,card\n01,7")),
        json!([0, 0, 1])
    );
    import(&daemon, &[], "id,card\nc,7").fails_with("belongs to \"01\"");
    import(&daemon, &[], "id,name\n1,Ada").fails_with("without its leading zeros");

    let swap = "id,name,card,expiry\n01,,008,\nb,,007,\n";
    assert_eq!(counts(import(&daemon, &[], swap)), json!([0, 2, 0]));
    import(&daemon, &[], "id,card\nc,7").fails_with("belongs to \"b\"");
    import(&daemon, &[], "id,card\nc,8").fails_with("belongs to \"01\"");

    let daemon = daemon.restart("none");
    let ada = show(&daemon, "01");
    assert_eq!([&ada["name"], &ada["card"]], ["Ada", "008"]);
    assert!(ada["expires"].is_string());
    let events = daemon.json(&["events"], LIVE).exits(0).objects();
    let count = |kind: &str| events.iter().filter(|e| e["kind"] == kind).count();
    assert_eq!([count("listed"), count("updated")], [2, 2]);
    assert!(!daemon.log().contains("cannot be matched"));
}

#[test]
fn a_long_list_is_imported_and_a_long_list_of_faults_is_cut_short() {
    let daemon = Daemon::start("none");
    let list = |expiry: &str| -> String {
        let rows = (1..=5000).map(|n| format!("{n},{expiry}\n"));
        "id,expiry\n".to_owned() + &rows.collect::<String>()
    };
    let report = import(&daemon, &[], &list("soon")).exits(2).object();
    assert_eq!(report["faulty_rows"], 5000);
    assert_eq!(report["faults"].as_array().unwrap().len(), 200);
    assert_eq!(
        counts(import(&daemon, &[], &list("never"))),
        json!([5000, 0, 0])
    );
}

#[test]
fn a_listed_person_is_matched_only_once_enrolled_and_keeps_their_card() {
    let (daemon, files) = (Daemon::start("simulated"), Files::new());
    let list = files.write("list.csv", "id,card,expiry\nada,007,2999-04-30\nbo,008,\n");
    daemon
        .json(&["import"], [&list])
        .fails_with("people import");
    daemon.json(&["people", "import"], [&list]).exits(0);
    let (listed, capture) = (show(&daemon, "ada"), files.capture("ada", &face(2)));
    assert_eq!(
        [&listed["samples"], &listed["consents"]],
        [&json!(0), &json!([])]
    );
    daemon.json(&["identify"], [&capture]).exits(1);
    daemon.json(&["verify", "ada"], [&capture]).exits(1);

    assert_eq!(
        daemon.enroll("ada", &capture).exits(0).object()["created"],
        true
    );
    let ada = show(&daemon, "ada");
    for field in ["id", "card", "expires"] {
        assert_eq!(ada[field], listed[field]);
    }
    assert_eq!(ada["consents"][0]["text"], "a test");
    daemon.json(&["verify", "ada"], [&capture]).exits(0);
    assert_eq!(
        daemon.enroll("bo", &capture).exits(1).object()["reason"],
        "duplicate"
    );
}
