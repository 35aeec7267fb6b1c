//! What earlier releases wrote, in `tests/released`, must go on working with this one.

mod write;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use depthgate::frame::{depth_beside, list_captures};
use depthgate::pipeline::{Profile, SiteCalibration};
use rustix::process::Signal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::door::peers::private_address;
use crate::support::daemon::{Daemon, Process, Run, depthgate};
use crate::support::postgres::Postgres;
use crate::support::{models, pipeline, skip};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released");

/// `expected.json`: what a release's own commands printed, and what it said to each probe.
#[derive(Serialize, Deserialize)]
struct Expected {
    people: Vec<Value>,
    /// For each of `people`, the digests of their samples' pictures.
    pictures: Vec<Vec<String>>,
    galleries: Vec<Value>,
    tokens: Vec<Value>,
    live_token: String,
    revoked_token: String,
    events: Vec<Value>,
    site_events: Vec<Value>,
    probes: Vec<Probe>,
}

#[derive(Serialize, Deserialize)]
struct Probe {
    file: String,
    photo: bool,
    reason: String,
    person: Option<String>,
}

/// A copy of one release's folder, with its data directory unpacked into `data`.
struct Release {
    copy: TempDir,
    expected: Expected,
}

impl Release {
    fn all() -> Vec<Self> {
        let entries = fs::read_dir(FOLDER).unwrap().map(|it| it.unwrap().path());
        let folders = entries.filter(|path| path.is_dir());
        let releases: Vec<_> = folders.map(|folder| Self::copy(&folder)).collect();
        assert!(!releases.is_empty());
        releases
    }

    fn copy(folder: &Path) -> Self {
        let copy = TempDir::new().unwrap();
        println!("{} is in {}", folder.display(), copy.path().display());
        let mut cp = Command::new("cp");
        Run::of(cp.arg("-R").arg(folder.join(".")).arg(copy.path())).exits(0);
        let mut tar = Command::new("tar");
        tar.args(["--no-same-owner", "-xJf", "data.tar.xz"]);
        Run::of(tar.current_dir(copy.path())).exits(0);
        let expected = read_json(&folder.join("expected.json"));
        Self { copy, expected }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.copy.path().join(name)
    }

    /// Runs a command in the copy.
    fn run(&self, words: &str) -> Run {
        Run::of(
            depthgate()
                .current_dir(self.path(""))
                .args(words.split(' ')),
        )
    }

    /// A daemon with the release's config file, whose data directory `store` is moved to.
    fn serve(&self, store: &str, profile: Profile) -> Daemon {
        Daemon::start_with(|serve| {
            let mut variables = serve.get_envs();
            let named = variables.find(|(name, _)| *name == "DEPTHGATE_DATA_DIR");
            fs::rename(self.path(store), named.unwrap().1.unwrap()).unwrap();
            flags(serve, &self.path("depthgate.toml"), profile)
        })
    }

    #[track_caller]
    fn assert_people(&self, daemon: &Daemon, profile: Profile) {
        let expected = &self.expected;
        assert_all_hold(&list(daemon, "people list"), &expected.people);
        assert_all_hold(&list(daemon, "galleries list"), &expected.galleries);
        assert_eq!(pictures(daemon, &expected.people), expected.pictures);
        for probe in &expected.probes {
            if !probe.photo || profile == Profile::Full {
                assert_answer(daemon, &self.path(""), probe);
            }
        }
    }

    #[track_caller]
    fn assert_tokens(&self, daemon: &Daemon) {
        assert_all_hold(&list(daemon, "tokens list"), &self.expected.tokens);
        let status = daemon.status();
        let call = |token: &str| {
            let mut command = depthgate();
            command.args(["status", "--server", status["listen"].as_str().unwrap()]);
            Run::of(command.env("DEPTHGATE_TOKEN", token))
        };
        call(&self.expected.live_token).exits(0);
        call(&self.expected.revoked_token).fails_with("token");
    }

    #[track_caller]
    fn assert_trail(&self, daemon: &Daemon) {
        let (events, expected) = (list(daemon, "events"), &self.expected.events);
        assert_all_hold(&events[..expected.len()], expected);
        daemon.run(&["events", "--verify"]).exits(0);
    }
}

fn flags<'a>(serve: &'a mut Command, config: &Path, profile: Profile) -> &'a mut Command {
    let models = (profile == Profile::Full).then(models).flatten();
    (serve
        .args(["--profile", profile.name(), "--config"])
        .arg(config))
    .envs(models.map(|folder| ("DEPTHGATE_MODELS", folder)))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> T {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn list(daemon: &Daemon, words: &str) -> Vec<Value> {
    let words: Vec<_> = words.split(' ').chain(["--json"]).collect();
    daemon.run(&words).exits(0).objects()
}

/// Digests of the pixels, and not of the files, which another encoder may write otherwise.
fn pictures(daemon: &Daemon, people: &[Value]) -> Vec<Vec<String>> {
    let of_person = |person: &Value| {
        let folder = TempDir::new().unwrap();
        let export = folder.path().join("export");
        let alias = person["person"].as_str().unwrap();
        let words = ["people", "export", alias, "--output"];
        Run::of(daemon.command(&words).arg(&export)).exits(0);
        let digest = |number| {
            let sample = export.join(format!("sample-{number:03}"));
            let colour = list_captures(&sample).unwrap().remove(0);
            let mut hash = Sha256::new();
            for file in [depth_beside(&colour).ok(), Some(colour)]
                .into_iter()
                .flatten()
            {
                hash.update(image::open(file).unwrap().as_bytes());
            }
            hex::encode(hash.finalize())
        };
        (1..=person["samples"].as_u64().unwrap())
            .map(digest)
            .collect()
    };
    people.iter().map(of_person).collect()
}

#[track_caller]
fn assert_answer(daemon: &Daemon, folder: &Path, probe: &Probe) {
    let words = &["identify", "--photo"][..1 + usize::from(probe.photo)];
    let answer = daemon.json(words, [folder.join(&probe.file)]).object();
    let said = (answer["reason"].as_str(), answer["person"].as_str());
    let expected = (Some(&*probe.reason), probe.person.as_deref());
    assert_eq!(said, expected, "{}: {answer}", probe.file);
}

/// Whether `now` says all that `then` did. A later release may add fields.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(_), Value::Object(then)) => {
            then.iter().all(|(key, then)| holds(&now[key], then))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        _ => now == then,
    }
}

#[track_caller]
fn assert_all_hold(now: &[Value], then: &[Value]) {
    assert_eq!(now.len(), then.len(), "{now:#?}");
    for (now, then) in now.iter().zip(then) {
        assert!(holds(now, then), "{now:#} was {then:#}");
    }
}

fn database() -> Option<Postgres> {
    Postgres::start(private_address(), "fsync = off\nshared_buffers = 16MB")
        .or_else(|| skip("PostgreSQL is not installed"))
}

/// The stores were written under `full`, so `classic` derives every template from its sample.
#[test]
fn a_store_opens_whole_and_takes_changes() {
    let profiles = [Some(Profile::Classic), models().map(|_| Profile::Full)];
    for profile in profiles.into_iter().flatten() {
        for release in Release::all() {
            let mut daemon = release.serve("data", profile);
            release.assert_trail(&daemon);
            release.assert_tokens(&daemon);
            release.assert_people(&daemon, profile);

            let returning = release.path("probes/erased/0.jpg");
            daemon.enroll("returning", &returning).exits(0);
            assert!(daemon.stop(Signal::TERM).success());
            let config = release.path("depthgate.toml");
            let daemon = daemon.restart_with(|serve| flags(serve, &config, profile));
            let answer = daemon.json(&["identify"], [returning]).object();
            assert_eq!(answer["person"], "returning");
            daemon.run(&["events", "--verify"]).exits(0);
        }
    }
}

/// Someone was erased and a token revoked after each backup, which only the ledger knows.
#[test]
fn a_backup_restores_into_an_empty_folder_and_over_its_store() {
    for release in Release::all() {
        let elsewhere = "--data-dir new --backup-key data/master.key --ledger data/ledger";
        for (store, flags) in [("new", elsewhere), ("data", "--data-dir data")] {
            release
                .run(&format!("restore people.backup {flags}"))
                .exits(0);
            let daemon = release.serve(store, Profile::Classic);
            release.assert_tokens(&daemon);
            release.assert_people(&daemon, Profile::Classic);
            if store == "data" {
                release.assert_trail(&daemon);
            }
        }
    }
}

#[test]
fn a_new_daemon_joins_a_site_from_its_dump() {
    let Some(database) = database() else {
        return;
    };
    for release in Release::all() {
        database.restore(&fs::read_to_string(release.path("site.sql")).unwrap());
        let daemon = Daemon::start_with(|serve| {
            flags(serve, &release.path("depthgate.toml"), Profile::Classic)
                .args(["--site", &database.url(), "--site-key"])
                .arg(release.path("site.key"))
        });
        let events = list(&daemon, "site events --daemon reception");
        assert_all_hold(&events, &release.expected.site_events);
        release.assert_people(&daemon, Profile::Classic);
    }
}

/// A calibration holds for one set of shipped numbers, and with any other must be refused.
#[test]
fn a_calibration_is_used_for_as_long_as_its_numbers_ship() {
    for release in Release::all() {
        let calibration: SiteCalibration = read_json(&release.path("calibration.json"));
        let config = release.path("calibrated.toml");
        fs::write(
            &config,
            "calibration = 'calibration.json'\n[camera]\nsource = 'none'",
        )
        .unwrap();
        if calibration.pipeline != pipeline(Profile::Classic).fingerprint() {
            let mut serve = depthgate();
            serve
                .args(["serve", "--data-dir"])
                .arg(release.path("data"));
            let refusal = Process::start(flags(&mut serve, &config, Profile::Classic)).finish();
            refusal.fails_with("run `depthgate calibrate` again");
            continue;
        }
        fs::rename(config, release.path("depthgate.toml")).unwrap();
        let daemon = release.serve("data", Profile::Classic);
        for probe in release.expected.probes.iter().filter(|probe| !probe.photo) {
            assert_answer(&daemon, &release.path(""), probe);
        }
    }
}
