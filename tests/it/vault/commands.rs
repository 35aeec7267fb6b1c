//! Erasure, damage, backups and keys, through the real binary.

use depthgate::frame::write_capture;
use depthgate::simulator::{self, Stance};
use rustix::process::Signal;

use super::*;
use crate::support::daemon::{Daemon, Run};

fn capture(folder: &TempDir, seed: u64) -> PathBuf {
    let path = folder.path().join(format!("{seed}.png"));
    let frame = simulator::Person::new(seed).capture(Stance::default(), seed);
    write_capture(&path, &frame).unwrap();
    path
}

#[test]
fn an_erased_person_is_unreadable_and_stays_gone_through_damage_and_restores() {
    let folder = TempDir::new().unwrap();
    let [ada, bob] = [2, 5].map(|seed| capture(&folder, seed));
    let mut daemon = Daemon::start("simulated");
    daemon.enroll("ada lovelace", &ada).exits(0);
    daemon.enroll("bob", &bob).exits(0);
    let backups = TempDir::new().unwrap();
    let backup = backups.path().join("backup");
    let made = daemon.json(&["backup"], [&backup]).exits(0).object();
    assert_eq!(made["bytes"], fs::metadata(&backup).unwrap().len());
    daemon.json(&["backup"], [&backup]).fails_with("exists");
    assert_eq!(files(backups.path()), [backup.as_path()]);
    let restore = |daemon: &Daemon| daemon.json(&["restore"], [&backup]);
    restore(&daemon).fails_with("already running");

    let sealed_key = fs::read(daemon.data_dir().join("keys")).unwrap()[144..216].to_vec();
    (daemon.run(&["people", "erase", "ada lovelace", "--yes"])).exits(0);
    let check = |daemon: &Daemon| {
        for part in [&b"lovelace"[..], &sealed_key] {
            assert!(!anywhere(&daemon.data_dir(), part) && !anywhere(backups.path(), part));
        }
        let answers = daemon.json(&["identify"], [&ada, &bob]).exits(1).objects();
        assert_eq!(answers[0]["outcome"], "unknown");
        assert_eq!(answers[1]["person"], "bob");
        assert_eq!(daemon.status()["people"], 1);
    };
    check(&daemon);
    daemon = daemon.restart("simulated");
    check(&daemon);

    for damaged in [false, true] {
        daemon.stop(Signal::KILL);
        if damaged {
            let path = daemon.data_dir().join("store/db");
            fs::write(&path, &fs::read(&path).unwrap()[..20_000]).unwrap();
            let serve = daemon.run(&["serve", "--camera", "none"]);
            assert!(!serve.stderr.contains("panicked"), "{serve:#?}");
            serve.fails_with("depthgate restore");
        }
        assert_eq!(restore(&daemon).exits(0).object()["erased"], 1);
        daemon = daemon.restart("simulated");
        check(&daemon);
    }

    let events = daemon.run(&["events", "--json"]).exits(0).objects();
    let count = |kind| events.iter().filter(|event| event["kind"] == kind).count();
    assert_eq!((count("backed_up"), count("restored")), (1, 2));

    // A new machine, on which the daemon has already been tried.
    let mut other = Daemon::start("none");
    other.stop(Signal::TERM);
    daemon.stop(Signal::TERM);
    let mut moved = other.command(&["restore"]);
    for (flag, file) in [("--backup-key", "master.key"), ("--ledger", "ledger")] {
        moved.arg(flag).arg(daemon.data_dir().join(file));
    }
    Run::of(moved.arg(&backup)).exits(0);
    check(&other.restart("simulated"));

    fs::remove_file(daemon.data_dir().join("ledger")).unwrap();
    restore(&daemon).fails_with("--without-ledger");
    let forced = Run::of(
        daemon
            .command(&["restore", "--without-ledger"])
            .arg(&backup),
    );
    assert!(forced.exits(0).stdout.contains("person ada lovelace"));
}

#[test]
fn the_master_key_can_be_kept_apart_rotated_and_given_as_a_credential() {
    let keys = TempDir::new().unwrap();
    let [first, second] = ["first", "master.key"].map(|name| keys.path().join(name));
    let serve = ["--camera", "none"];
    let mut daemon = Daemon::start_with(|c| c.args(serve).arg("--master-key").arg(&first));
    daemon.run(&["galleries", "create", "staff"]).exits(0);
    daemon.stop(Signal::TERM);
    (daemon.run(&["serve", "--camera", "none"])).fails_with("master.key is missing");
    assert!(!daemon.data_dir().join("master.key").exists());

    let mut rotate = daemon.command(&["key", "rotate", "--master-key"]);
    Run::of(rotate.arg(&first).arg("--new-key").arg(&second)).exits(0);
    Run::of(&mut rotate).fails_with("holds key");
    let daemon = daemon.restart_with(|c| c.args(serve).env("CREDENTIALS_DIRECTORY", keys.path()));
    assert_eq!(daemon.status()["galleries"], 2);
}
