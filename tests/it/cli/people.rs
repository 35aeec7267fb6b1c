//! Managing people and galleries, and how they are printed.

use std::fs::File;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;

use serde_json::json;

use super::{Files, LIVE, face};
use crate::support::daemon::{Daemon, Process, Run, depthgate};

#[test]
fn people_are_listed_shown_moved_and_erased() {
    let (daemon, files) = (Daemon::start("none"), Files::new());
    let (zoe, name) = (files.capture("zoe", &face(1)), "=Zoë O'Neil <王/#+>");
    let enroll = [
        "--gallery",
        "staff",
        "enroll",
        "zoe",
        "--name",
        name,
        "--consent",
        "form 12",
    ];
    daemon.json(&enroll, [&zoe]).exits(0);
    daemon
        .enroll("bob", &files.capture("bob", &face(2)))
        .exits(0);

    let shown = daemon
        .json(&["people", "show", "zoe"], LIVE)
        .exits(0)
        .object();
    assert_eq!(
        (&shown["person"], &shown["name"]),
        (&json!("zoe"), &json!(name))
    );
    assert_eq!(shown["consents"][0]["text"], "form 12");
    assert_eq!(daemon.json(&["people", "list"], LIVE).objects().len(), 2);
    assert_eq!(
        daemon
            .json(&["people", "list", "--gallery", "staff"], LIVE)
            .object(),
        shown
    );
    assert!(daemon.run(&["people", "list"]).stdout.contains(name));

    daemon.json(&["identify"], [&zoe]).exits(1);
    daemon
        .json(&["identify", "--gallery", "staff"], [&zoe])
        .exits(0);
    daemon
        .json(&["identify", "--gallery", "staf"], [&zoe])
        .fails_with("gallery");
    daemon.run(&["galleries", "create", "lab"]).exits(0);
    daemon
        .run(&["people", "update", "bob", "--join", "lab"])
        .exits(0);
    daemon.run(&["galleries", "delete", "staff"]).exits(2);
    daemon
        .run(&["galleries", "delete", "staff", "--move-to", "default"])
        .exits(0);
    assert_eq!(
        daemon.json(&["galleries"], LIVE).objects(),
        [
            json!({"gallery": "default", "people": 2}),
            json!({"gallery": "lab", "people": 1})
        ]
    );

    daemon.json(&["identify"], [&zoe]).exits(0);
    daemon.run(&["people", "erase", "zoe"]).fails_with("--yes");
    daemon
        .run(&["people", "erase", "zoe", "--yes", "--gallery", "lab"])
        .fails_with("not in");
    daemon.run(&["people", "erase", "zoe", "--yes"]).exits(0);
    daemon.json(&["identify"], [&zoe]).exits(1);
    daemon
        .restart("none")
        .run(&["people", "show", "zoe"])
        .exits(2);
}

#[test]
fn erasing_at_a_terminal_takes_a_yes() {
    let (daemon, files) = (Daemon::start("none"), Files::new());
    daemon
        .enroll("ada", &files.capture("ada", &face(1)))
        .exits(0);
    for (typed, code, people) in [("\n", 1, 1), ("no\n", 1, 1), ("Y\n", 0, 0)] {
        // util-linux's `script` runs a command on a terminal, and types its own input there.
        let mut terminal = Command::new("script");
        terminal
            .args(["-qec", r#""$PROGRAM" people erase ada"#, "/dev/null"])
            .env("PROGRAM", depthgate().get_program())
            .env("DEPTHGATE_DATA_DIR", daemon.data_dir())
            .stdin(File::open(files.write("typed", typed)).unwrap());
        Process::start(&mut terminal).finish().exits(code);
        assert_eq!(daemon.status()["people"], people);
    }
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let (daemon, files) = (Daemon::start("none"), Files::new());
    let capture = files.capture("e\x1b[2Jvil/\u{9b}2J", &face(1));
    daemon.enroll("ada", &capture).exits(0);
    for format in [&[][..], &["--json"]] {
        for run in [
            Run::of(daemon.command(format).arg("identify").arg(&capture)),
            Run::of(
                daemon
                    .command(format)
                    .args(["import", "--consent", "x"])
                    .arg(files.path("")),
            ),
        ] {
            let printed = run.stdout + &run.stderr;
            assert!(printed.contains(r"e\u001b[2Jvil"), "{printed:?}");
            assert!(!printed.contains(['\x1b', '\u{9b}']), "{printed:?}");
        }
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let daemon = Daemon::start("none");
    // A socket, as a pipe's reader could linger in a process that another test is starting.
    let (writer, _reader) = UnixStream::pair().unwrap();
    writer.shutdown(Shutdown::Write).unwrap();
    let run = Run::of(daemon.command(&["status"]).stdout(OwnedFd::from(writer)));
    assert_eq!(run.exits(2).stderr, "");
}
