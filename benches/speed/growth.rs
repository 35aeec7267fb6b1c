//! Everything else that users call, on a usual site and on one of ten times its size.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Context;
use depthgate::engine::EngineConfig;
use depthgate::pipeline::Profile;
use depthgate::store::events::{Decision, Trail};
use depthgate::store::{Actor, Event, Store};

use crate::report::quantile;
use crate::site::{Builder, Site, first_captures};

/// The sizes of a usual site.
const PEOPLE: usize = 200;
const EVENTS: usize = 20_000;
const LIST_ROWS: usize = 5000;
const FOLDERS: usize = 10;

/// Each job, how many times as large it is on the larger site, and its milliseconds.
type Times = Vec<(&'static str, usize, f64)>;

pub fn run() -> anyhow::Result<()> {
    let builder = Builder::new(Profile::Classic)?;
    let (usual, large) = (measure(&builder, 1)?, measure(&builder, 10)?);
    println!(
        "A usual site: {PEOPLE} generated people, {EVENTS} events, {FOLDERS} folders of captures and a list of {LIST_ROWS}.\n"
    );
    println!("| Job | Usual, ms | Ten times, ms | Ratio | The job grows |\n|---|---|---|---|---|");
    for ((job, grows, usual), (_, _, large)) in usual.into_iter().zip(large) {
        let ratio = large / usual;
        println!("| {job} | {usual:.0} | {large:.0} | {ratio:.1} | {grows}x |");
    }
    Ok(())
}

fn measure(builder: &Builder, scale: usize) -> anyhow::Result<Times> {
    let mut site = builder.site(PEOPLE * scale)?;
    record_events(&site, EVENTS * scale)?;
    let (folders, list) = (folders(&site, FOLDERS * scale)?, site.path("list.csv"));
    let rows = (0..LIST_ROWS * scale).map(|n| format!("listed-{n},Listed Person {n},2099-01-01\n"));
    fs::write(
        &list,
        "id,name,expiry\n".to_owned() + &rows.collect::<String>(),
    )?;
    let backup = site.path("backup");

    let (daemon, ms) = site.serve()?;
    let mut times = vec![("start-up", 10, ms)];
    // The median of five runs, in which # is the run's number.
    let repeated = |job, grows, words: &str| {
        let runs = (0..5).map(|run| site.time(&words.replace('#', &run.to_string()), &[]));
        anyhow::Ok((
            job,
            grows,
            quantile(&runs.collect::<Result<Vec<_>, _>>()?, 0.5),
        ))
    };
    let once = |job, words, path: &Path| anyhow::Ok((job, 10, site.attempt(words, &[path])?.0));
    let since = format!("events --since {}", EVENTS * scale - 200);
    times.extend([
        repeated("status", 1, "status")?,
        ("all events", 10, site.time("events", &[])?),
        repeated("events since the 200th newest", 1, &since)?,
        repeated("the newest 200 events", 1, "events --last 200")?,
        repeated(
            "one person's events, of the whole trail",
            10,
            "events --person person-#",
        )?,
        repeated(
            "export, which reads the whole trail",
            10,
            "people export person-#",
        )?,
        once("backup", "backup", &backup)?,
        (
            "gallery delete",
            10,
            site.time("galleries delete staff", &[])?,
        ),
        once(
            "import of a folder",
            "import --consent given --override duplicate",
            &folders,
        )?,
        once("import of a list", "people import", &list)?,
        repeated("list, after both imports", 10, "people list")?,
        repeated("search of people", 10, "people list --search 1000123")?,
        repeated(
            "a new expiry",
            1,
            "people update person-# --expires 2099-01-01",
        )?,
        repeated("suspend", 1, "people suspend person-#")?,
        repeated("erase", 1, "people erase person-# --yes")?,
    ]);
    drop(daemon);
    times.push(once("restore", "restore --discard-newer", &backup)?);
    times.push(once("eval", "eval --profile classic", &folders)?);
    site.profile = Profile::Full;
    times.push(("a change of profile, classic to full", 10, site.serve()?.1));
    Ok(times)
}

/// Fills the trail with matches of one person after another.
fn record_events(site: &Site, count: usize) -> anyhow::Result<()> {
    let (store, bytes) = (
        Store::open(&site.data_dir())?,
        EngineConfig::default().event_bytes,
    );
    let trail = Trail::open(&site.data_dir(), store.trail_key(), bytes, true)?;
    let events = site.ids.iter().cycle().take(count).map(|&person| {
        Event::Decided(Box::new(Decision {
            at_door: false,
            gallery: Default::default(),
            outcome: "match".to_owned(),
            reason: "match".to_owned(),
            source: "upload".to_owned(),
            liveness: "passed".to_owned(),
            photo: false,
            person: Some(person),
            claimed: None,
            closest: None,
            stance: None,
        }))
    });
    Ok(trail.record_all(Actor::Daemon, events.collect())?)
}

/// Folders of two real captures each. The real people repeat, under other names.
fn folders(site: &Site, count: usize) -> anyhow::Result<PathBuf> {
    let (root, captures) = (site.path("folders"), first_captures()?);
    for (number, capture) in captures[..FOLDERS].iter().cycle().take(count).enumerate() {
        let from = capture.parent().context("a capture has no folder")?;
        let to = root.join(format!("real-{number}"));
        fs::create_dir_all(&to)?;
        for name in [
            "00.png",
            "00.depth.png",
            "01.png",
            "01.depth.png",
            "camera.json",
        ] {
            symlink(from.join(name).canonicalize()?, to.join(name))?;
        }
    }
    Ok(root)
}
