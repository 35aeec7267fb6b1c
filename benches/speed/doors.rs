//! Daemons that share a PostgreSQL: how soon a change holds at the others, and a new door's start.

use std::net::TcpListener;
use std::path::Path;
use std::thread;

use anyhow::{Context, ensure};
use depthgate::pipeline::Profile;
use tempfile::TempDir;

use crate::daemon::{Run, depthgate, wait_for};
use crate::postgres::Postgres;
use crate::report::{at_most, quantile, wall_ms};
use crate::site::{Builder, Site, first_captures};

const PEOPLE: usize = 10_000;

/// Real people who are enrolled, suspended and erased in turn.
const ROUNDS: usize = 12;

pub fn run() -> anyhow::Result<()> {
    let builder = Builder::new(Profile::Full)?;
    changes(&builder)?;
    new_doors(&builder)
}

/// An empty database with PostgreSQL's own settings, and a site key.
struct Shared {
    database: Postgres,
    folder: TempDir,
}

impl Shared {
    fn new() -> anyhow::Result<Self> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let database = Postgres::start(address, "").context("PostgreSQL is not installed")?;
        let folder = TempDir::new()?;
        depthgate::store::make_site_key(&folder.path().join("site.key"))?;
        Ok(Self { database, folder })
    }

    /// A store of generated people, whose daemon will join.
    fn member(&self, builder: &Builder, people: usize, profile: Profile) -> anyhow::Result<Site> {
        let mut member = builder.site(people)?;
        member.profile = profile;
        member.flags = vec![
            format!("--site={}", self.database.url()).into(),
            "--site-key".into(),
            self.folder.path().join("site.key").into(),
        ];
        Ok(member)
    }
}

/// The milliseconds from the start of a command at the kiosk until both doors act on it.
fn changes(builder: &Builder) -> anyhow::Result<()> {
    let shared = Shared::new()?;
    let member = |profile| shared.member(builder, 0, profile);
    let kiosk = member(Profile::Full)?;
    let doors = [member(Profile::Full)?, member(Profile::Classic)?];
    let _daemons = [kiosk.serve()?, doors[0].serve()?, doors[1].serve()?];

    let mut times = [const { Vec::new() }; 3];
    for face in &first_captures()?[..ROUNDS] {
        let spread = |words: &str, paths: &[&Path], matched: bool| {
            let (done, ms) = wall_ms(|| {
                kiosk.time(words, paths)?;
                thread::scope(|scope| {
                    for door in &doors {
                        let holds = move || (matches(door, face) == matched).then_some(());
                        scope.spawn(move || wait_for("a change to hold", holds));
                    }
                });
                anyhow::Ok(())
            });
            done.map(|()| ms)
        };
        times[0].push(spread("enroll visitor --consent given", &[face], true)?);
        times[1].push(spread("people suspend visitor", &[], false)?);
        spread("people resume visitor", &[], true)?;
        times[2].push(spread("people erase visitor --yes", &[], false)?);
    }
    for (change, times) in ["An enrolment", "A suspension", "An erasure"]
        .iter()
        .zip(times)
    {
        let median = quantile(&times, 0.5);
        let what = format!("{change} holds at both doors (median {median:.0} ms), slowest");
        at_most(&what, quantile(&times, 1.0), 1000.0, " ms");
    }
    Ok(())
}

/// Whether a door matches a face. Any error ends the benchmark, so that none counts as a refusal.
fn matches(door: &Site, face: &Path) -> bool {
    door.attempt("identify", &[face]).expect("an answer").1
}

fn new_doors(builder: &Builder) -> anyhow::Result<()> {
    let shared = Shared::new()?;
    let kiosk = shared.member(builder, PEOPLE, Profile::Full)?;
    let (_daemon, ms) = kiosk.serve()?;
    let (kb, seconds) = (builder.crop.len() / 1000, ms / 1e3);
    println!("A store joins with {PEOPLE} generated people and crops of {kb} kB: {seconds:.1} s");

    for profile in [Profile::Full, Profile::Classic] {
        let door = shared.member(builder, 0, profile)?;
        let (daemon, ms) = door.serve()?;
        let mut status = depthgate();
        status.args(["status", "--json", "--data-dir"]);
        let status = Run::of(status.arg(door.data_dir())).object();
        ensure!(status["people"] == PEOPLE, "not caught up: {status}");
        let (name, peak) = (profile.name(), daemon.resident_mb()?.1);
        let what = format!("A new door under {name} catches up (peak {peak:.0} MB)");
        at_most(&what, ms / 1e3, 60.0, " s");
    }
    Ok(())
}
