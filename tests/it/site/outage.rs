//! Doors without their database, and what they do once they have it again.

use rustix::process::Signal;

use super::{Site, aliases, enrol_as, settled};
use crate::support::daemon::{Daemon, wait_for};

const UNREACHABLE: &str = "cannot be reached";

#[test]
fn in_an_outage_a_door_matches_and_suspends_but_changes_nothing_else() {
    let Some(mut site) = Site::new() else { return };
    let (kiosk, door) = (site.join(), site.join());
    site.enrol(&kiosk, &["ada", "bob"]);
    let before = settled(&[&kiosk, &door]);
    site.database.stop();

    assert!(site.matches(&door, "ada"));
    enrol_as(&door, "cy", &site.face("cy")).fails_with(UNREACHABLE);
    for change in [
        &["people", "update", "ada", "--name", "Ada"][..],
        &["people", "erase", "ada", "--yes"],
        &["galleries", "create", "lab"],
    ] {
        door.run(change).fails_with(UNREACHABLE);
    }
    assert_eq!(settled(&[&door]), before);

    door.run(&["people", "suspend", "bob"]).exits(0);
    assert_eq!(site.answer(&door, "bob")["reason"], "suspended");
    (door.run(&["people", "resume", "bob"])).fails_with(UNREACHABLE);
    let mut door = site.rejoin(door);
    assert_eq!(site.answer(&door, "bob")["reason"], "suspended");
    assert!(site.matches(&door, "ada") && site.matches(&kiosk, "bob"));

    // The site changes the same person before the door is heard again.
    door.stop(Signal::KILL);
    site.database.resume();
    let rename = || kiosk.run(&["people", "update", "bob", "--name", "Bob"]);
    wait_for("a change", || (rename().code == Some(0)).then_some(()));
    let door = site.rejoin(door);
    assert_eq!(site.answer(&door, "bob")["reason"], "suspended");
    site.await_reason(&kiosk, "bob", "suspended");
    let people = settled(&[&kiosk, &door]);
    let bob = people.iter().find(|it| it["person"] == "bob").unwrap();
    assert_eq!([&bob["name"], &bob["state"]], ["Bob", "suspended"]);

    kiosk.run(&["people", "resume", "bob"]).exits(0);
    site.await_match(&door, "bob");
}

#[test]
fn a_suspension_made_in_an_outage_outlives_a_restore_of_the_door() {
    let Some(mut site) = Site::new() else { return };
    let (kiosk, mut door) = (site.join(), site.join());
    site.enrol(&kiosk, &["ada", "bob"]);
    settled(&[&kiosk, &door]);
    let backup = site.path("door.backup");
    let backup = backup.to_str().unwrap();
    door.run(&["backup", backup]).exits(0);
    site.database.stop();
    door.run(&["people", "suspend", "bob"]).exits(0);
    door.stop(Signal::KILL);
    door.run(&["restore", backup]).exits(0);

    site.database.resume();
    let rename = || kiosk.run(&["people", "update", "bob", "--name", "Bob"]);
    wait_for("a change", || (rename().code == Some(0)).then_some(()));
    let door = site.rejoin(door);
    assert_eq!(site.answer(&door, "bob")["reason"], "suspended");
    site.await_reason(&kiosk, "bob", "suspended");
    site.await_match(&door, "ada");
}

#[test]
fn past_its_time_offline_a_door_refuses_and_says_why() {
    let Some(mut site) = Site::new() else { return };
    let config = site.write("door.toml", "[site]\noffline_seconds = 2");
    let door = Daemon::start_with(|serve| site.flags(serve).arg("--config").arg(&config));
    site.enrol(&door, &["ada"]);
    site.await_match(&door, "ada");
    site.database.stop();

    let refusal = site.await_reason(&door, "ada", "site_offline");
    assert_eq!(refusal["outcome"], "unknown");
    assert_eq!(refusal.get("person"), None);
    assert!(refusal["message"].to_string().contains("site"), "{refusal}");
    let verified = door.json(&["verify", "ada"], [site.face("ada")]).exits(1);
    assert_eq!(verified.object()["reason"], "site_offline");

    // Neither a restart nor leaving out `--site` gives it more time.
    let door = door.restart_with(|serve| serve.args(["--camera=none", "--config"]).arg(&config));
    assert_eq!(site.answer(&door, "ada")["reason"], "site_offline");
    let door = door.restart_with(|serve| site.flags(serve).arg("--config").arg(&config));
    assert_eq!(site.answer(&door, "ada")["reason"], "site_offline");
    site.database.resume();
    site.await_match(&door, "ada");
}

#[test]
fn a_door_that_was_away_never_matches_those_barred_meanwhile() {
    let Some(site) = Site::new() else { return };
    let (kiosk, mut door) = (site.join(), site.join());
    site.enrol(&kiosk, &["ada", "bob", "cy"]);
    site.await_match(&door, "cy");
    door.stop(Signal::TERM);
    kiosk.run(&["people", "erase", "ada", "--yes"]).exits(0);
    kiosk.run(&["people", "suspend", "bob"]).exits(0);

    // These are its first answers.
    let door = site.rejoin(door);
    assert!(!site.matches(&door, "ada"));
    assert_eq!(site.answer(&door, "bob")["reason"], "suspended");
    site.await_match(&door, "cy");
    assert_eq!(aliases(&settled(&[&kiosk, &door])), ["bob", "cy"]);
}

#[test]
fn a_clash_with_a_restored_database_names_nobody_to_callers() {
    let Some(site) = Site::new() else { return };
    let mut door = site.join();
    let empty = site.database.dump();
    site.enrol(&door, &["ada"]);
    door.stop(Signal::TERM);
    site.database.restore(&empty);
    site.enrol(&site.join(), &["ada"]);
    let other_ada = site.database.dump();

    site.database.restore(&empty);
    let door = site.rejoin(door);
    site.database.restore(&other_ada);
    let refused = wait_for("the clash", || {
        Some(enrol_as(&door, "bob", &site.face("bob"))).filter(|run| run.stderr.contains("clash"))
    });
    assert!(!refused.stderr.contains("ada"), "{}", refused.stderr);
}

#[test]
fn a_database_restored_from_an_older_dump_brings_nobody_back() {
    let Some(site) = Site::new() else { return };
    let (kiosk, mut stale) = (site.join(), site.join());
    site.enrol(&kiosk, &["ada", "bob", "cy"]);
    settled(&[&kiosk, &stale]);
    stale.stop(Signal::TERM);
    let dump = site.database.dump();
    kiosk.run(&["people", "erase", "ada", "--yes"]).exits(0);
    kiosk.run(&["people", "suspend", "bob"]).exits(0);
    site.enrol(&kiosk, &["di"]);

    site.database.restore(&dump);
    let rename = || kiosk.run(&["people", "update", "cy", "--name", "Cy"]);
    wait_for("a change", || {
        assert!(!site.matches(&kiosk, "ada") && !site.matches(&kiosk, "bob"));
        (rename().code == Some(0)).then_some(())
    });
    let all = [&kiosk, &site.rejoin(stale), &site.join()];
    assert_eq!(aliases(&settled(&all)), ["bob", "cy", "di"]);
    for daemon in all {
        site.await_match(daemon, "di");
        assert!(!site.matches(daemon, "ada"));
        assert_eq!(site.answer(daemon, "bob")["reason"], "suspended");
    }
    let samples = site.database.sql("select count(*) from depthgate.samples");
    assert_eq!(samples, "3");
}
