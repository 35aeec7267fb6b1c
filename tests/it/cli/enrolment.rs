//! Enrolment's checks, photos, and a store that outlives its profile.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use depthgate::frame::list_people;
use depthgate::pipeline::Profile;
use serde_json::json;

use super::{Files, face};
use crate::support::daemon::{Daemon, Run};
use crate::support::{models, real_data};

const IMPORT: [&str; 3] = ["import", "--consent", "a test"];

fn serving(profile: &str) -> Vec<OsString> {
    let flags = ["--camera", "none", "--profile", profile, "--models"].map(OsString::from);
    flags
        .into_iter()
        .chain(models().map(OsString::from))
        .collect()
}

/// The names and captures of the first people in a real set, if the models are there too.
fn people(set: &str, count: usize) -> Option<Vec<(String, Vec<PathBuf>)>> {
    models()?;
    let people = list_people(&real_data(set)?).unwrap().into_iter();
    Some(people.take(count).map(|p| (p.name, p.captures)).collect())
}

#[test]
fn a_refusal_says_how_to_override_it_and_the_override_is_logged_without_names() {
    let (daemon, files) = (Daemon::start("none"), Files::new());
    let capture = files.capture("ada", &face(5));
    daemon.enroll("secret-ada", &capture).exits(0);
    let twin = ["enroll", "secret-twin", "--consent", "a test"];
    let refused = Run::of(daemon.command(&twin).arg(&capture)).exits(1).stdout;
    assert!(refused.contains("matches secret-ada") && refused.contains("--override duplicate"));
    assert!(!daemon.log().contains("overridden"));

    let twin = [&twin[..], &["--override", "duplicate,not_this_person"]].concat();
    let enrolled = daemon.json(&twin, [&capture]).exits(0).object();
    assert_eq!(enrolled["overridden"], json!(["duplicate"]));
    let log = daemon.log();
    assert!(
        log.contains("overridden") && !log.contains("secret"),
        "{log}"
    );
}

#[test]
fn depth_is_needed_without_the_photo_flag_and_refused_with_it() {
    let (daemon, files) = (Daemon::start("none"), Files::new());
    let capture = files.capture("ada", &face(5));
    let photo = ["identify", "--photo"];
    daemon
        .json(&photo, [&capture])
        .fails_with("depth file beside it");
    daemon.run(&photo).fails_with("CAPTURE");
    fs::remove_file(capture.with_extension("depth.png")).unwrap();
    daemon.json(&["identify"], [&capture]).fails_with("--photo");
    daemon.enroll("ada", &capture).fails_with("--photo");
    daemon.json(&IMPORT, [files.path("")]).fails_with("--photo");
}

#[test]
fn everyone_is_still_recognised_after_any_change_of_profile() {
    let Some(people) = people("kiosk", 3) else {
        return;
    };
    let profiles = || crate::support::profiles().map(Profile::name);
    for first in profiles() {
        let mut daemon = Daemon::start_with(|serve| serve.args(serving(first)));
        for (person, captures) in &people {
            daemon.enroll(person, &captures[0]).exits(0);
        }
        for next in profiles().filter(|next| *next != first).chain([first]) {
            daemon = daemon.restart_with(|serve| serve.args(serving(next)));
            let run = daemon.json(&["identify"], people.iter().map(|p| &p.1[0]));
            assert_eq!(run.objects().len(), people.len());
            for (answer, (person, _)) in run.objects().iter().zip(&people) {
                assert_eq!(answer["person"], *person, "{first} to {next}: {answer}");
            }
        }
    }
}

#[test]
fn a_folder_of_photos_is_imported_and_identified_but_only_under_full() {
    let Some(people) = people("photos", 4) else {
        return;
    };
    let files = Files::new();
    let names = ["a/photo.jpg", "b/ID 2.JPG", "c.d.jpg", "e.JPEG"];
    for (name, (_, photos)) in names.iter().zip(&people) {
        files.write(name, fs::read(&photos[0]).unwrap());
    }
    let daemon = Daemon::start_with(|serve| serve.args(serving("full")));
    let import = [&IMPORT[..], &["--photo"]].concat();
    let enrolled = daemon.json(&import, [files.path("")]).exits(0).objects();
    let smiling = || people.iter().map(|person| &person.1[1]);
    let identify = |daemon: &Daemon| daemon.json(&["identify", "--photo"], smiling()).objects();
    let answers = identify(&daemon);
    assert_eq!((enrolled.len(), answers.len()), (4, 4));
    for ((enrolled, answer), id) in enrolled.iter().zip(&answers).zip(["a", "b", "c.d", "e"]) {
        assert!(enrolled["person"] == id && answer["candidates"][0]["person"] == id);
        for result in [enrolled, answer] {
            assert!(result["photo"] == true && result["liveness"] == "not_assessed");
        }
    }
    // So small a store has a raised threshold, which one smile misses.
    assert!(answers.iter().filter(|a| a["outcome"] == "match").count() >= 3);
    assert!(answers[0]["candidates"][0]["embedding"].is_number());
    let verified = daemon.json(&["verify", "a", "--photo"], smiling().take(2));
    let verified = verified.exits(1).objects();
    assert!(
        verified
            .iter()
            .map(|r| &r["outcome"])
            .eq(["match", "unknown"].iter())
    );
    let again = ["enroll", "again", "--consent", "a test", "--photo"];
    let refused = daemon.json(&again, smiling().take(1)).exits(1).object();
    assert_eq!(refused["duplicate_of"], "a");

    let daemon = daemon.restart_with(|serve| serve.args(serving("classic")));
    assert_eq!(daemon.status()["people"], 4);
    assert!(
        daemon.log().contains("cannot be matched"),
        "{}",
        daemon.log()
    );
    daemon
        .json(&["identify", "--photo"], smiling())
        .fails_with("full profile");
    let daemon = daemon.restart_with(|serve| serve.args(serving("full")));
    assert_eq!(identify(&daemon), answers);
}
