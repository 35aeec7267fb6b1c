//! Daemons of the real binary that share simulated people through a real PostgreSQL.

mod operator;
mod order;
mod outage;
mod sharing;
mod trust;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use depthgate::frame::write_capture;
use depthgate::simulator::{Person, Stance};
use depthgate::store::make_site_key;
use serde_json::Value;
use tempfile::TempDir;

use crate::door::peers::private_address;
use crate::support::daemon::{Daemon, Process, Run, depthgate, wait_for};
use crate::support::postgres::Postgres;
use crate::support::skip;

/// The people whom the tests enrol, and their seeds.
const PEOPLE: [(&str, u64); 4] = [("ada", 2), ("bob", 5), ("cy", 6), ("di", 9)];

/// An empty database, a site key, and a folder for other files.
struct Site {
    database: Postgres,
    files: TempDir,
}

impl Site {
    fn new() -> Option<Self> {
        // A killed server loses nothing that it has handed to the kernel.
        let database = Postgres::start(private_address(), "fsync = off\nshared_buffers = 16MB")
            .or_else(|| skip("PostgreSQL is not installed"))?;
        let files = TempDir::new().unwrap();
        let site = Self { database, files };
        make_site_key(&site.path("site.key")).unwrap();
        Some(site)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.files.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    /// Gives `serve` no camera, and the flags that join this site.
    fn flags<'a>(&self, serve: &'a mut Command) -> &'a mut Command {
        serve
            .args(["--camera", "none", "--site", &self.database.url()])
            .arg("--site-key")
            .arg(self.path("site.key"))
    }

    /// A new daemon of this site.
    fn join(&self) -> Daemon {
        Daemon::start_with(|serve| self.flags(serve))
    }

    /// Kills a daemon, if it still runs, and starts one of this site on its store.
    fn rejoin(&self, daemon: Daemon) -> Daemon {
        daemon.restart_with(|serve| self.flags(serve))
    }

    /// A capture of one of the [`PEOPLE`].
    fn face(&self, who: &str) -> PathBuf {
        let path = self.path(&format!("{who}.png"));
        if !path.exists() {
            let (_, seed) = PEOPLE.into_iter().find(|it| it.0 == who).unwrap();
            write_capture(&path, &Person::new(seed).capture(Stance::default(), seed)).unwrap();
        }
        path
    }

    /// Enrols some of the [`PEOPLE`].
    #[track_caller]
    fn enrol(&self, daemon: &Daemon, people: &[&str]) {
        for who in people {
            enrol_as(daemon, who, &self.face(who)).exits(0);
        }
    }

    /// What a daemon says to the face of one of the [`PEOPLE`].
    fn answer(&self, daemon: &Daemon, who: &str) -> Value {
        daemon.json(&["identify"], [self.face(who)]).object()
    }

    fn matches(&self, daemon: &Daemon, who: &str) -> bool {
        self.answer(daemon, who)["person"] == who
    }

    /// Waits until a daemon gives this reason for someone's face.
    fn await_reason(&self, daemon: &Daemon, who: &str, reason: &str) -> Value {
        wait_for(&format!("{reason} for {who}"), || {
            Some(self.answer(daemon, who)).filter(|answer| answer["reason"] == reason)
        })
    }

    fn await_match(&self, daemon: &Daemon, who: &str) {
        wait_for(&format!("a match of {who}"), || {
            self.matches(daemon, who).then_some(())
        });
    }
}

/// What `serve` leaves when it will not start on this store.
fn refusal(store: &Path, set_up: impl FnOnce(&mut Command) -> &mut Command) -> Run {
    let mut serve = depthgate();
    Process::start(set_up(serve.arg("serve").arg("--data-dir").arg(store))).finish()
}

/// Tries to enrol a face, whether or not it is someone else's too.
fn enrol_as(daemon: &Daemon, alias: &str, face: &Path) -> Run {
    let enroll = ["enroll", alias, "--override=duplicate", "--consent=a test"];
    daemon.json(&enroll, [face])
}

/// Waits until the daemons list the same people and galleries, and gives the people.
fn settled(daemons: &[&Daemon]) -> Vec<Value> {
    let copy = |daemon: &&Daemon| {
        let list = |what| daemon.run(&[what, "list", "--json"]).exits(0).objects();
        let mut people = list("people");
        for person in &mut people {
            // Sightings are shared only once a minute.
            person.as_object_mut().unwrap().remove("last_seen");
        }
        (people, list("galleries"))
    };
    wait_for("the copies to be equal", || {
        let mut copies = daemons.iter().map(copy);
        let first = copies.next().unwrap();
        copies.all(|other| other == first).then_some(first.0)
    })
}

/// The people's aliases, in order.
fn aliases(people: &[Value]) -> Vec<&str> {
    let mut aliases: Vec<_> = (people.iter())
        .map(|person| person["person"].as_str().unwrap())
        .collect();
    aliases.sort_unstable();
    aliases
}
