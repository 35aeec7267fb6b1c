//! Start-up, memory and enrolment on large stores of generated people, through the real binary.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::ensure;
use depthgate::pipeline::Profile;

use crate::report::{at_most, quantile};
use crate::site::{Builder, Daemon, Site, first_captures};

/// What stands in for a crop in the largest store, where real ones would fill tens of gigabytes.
const STAND_IN_BYTES: usize = 4 << 10;

/// Long enough for the work that follows start-up in the background.
const SETTLE: Duration = Duration::from_secs(20);

/// Real people enrolled in each timing.
const ENROLLED: usize = 12;

pub fn run() -> anyhow::Result<()> {
    let (mut builder, captures) = (Builder::new(Profile::Full)?, first_captures()?);
    println!(
        "Generated people; a crop has {} kB.",
        builder.crop.len() / 1000
    );

    let site = builder.site(1000)?;
    let daemon = site.serve()?.0;
    memory(&site, &daemon, &captures, Some(200.0))?;
    drop((daemon, site));

    let site = builder.site(10_000)?;
    let (daemon, first) = site.serve()?;
    at_most("First start-up with 10000 people", first, 2000.0, " ms");
    drop(daemon);
    let (daemon, again) = site.serve()?;
    at_most("The next", again, 2000.0, " ms");
    side_by_side(&site, &captures)?;
    drop((daemon, site));

    println!("From here on, {STAND_IN_BYTES} bytes stand in for each crop.");
    builder.crop.truncate(STAND_IN_BYTES);
    let site = builder.site(100_000)?;
    let (daemon, ms) = site.serve()?;
    println!("Start-up with 100000 people: {ms:.0} ms");
    thread::sleep(SETTLE);
    memory(&site, &daemon, &captures, Some(1000.0))?;
    let times = enrol(&site, &captures[..ENROLLED], "real")?;
    at_most(
        "Enrolling into 100000, median",
        quantile(&times, 0.5),
        100.0,
        " ms",
    );
    println!(
        "The slowest of {}: {:.0} ms",
        times.len(),
        quantile(&times, 1.0)
    );
    drop((daemon, site));

    let mut builder = Builder::new(Profile::Paper)?;
    builder.crop.truncate(STAND_IN_BYTES);
    let site = builder.site(10_000)?;
    memory(&site, &site.serve()?.0, &captures, None)
}

/// Resident memory after a probe with each capture.
fn memory(
    site: &Site,
    daemon: &Daemon,
    captures: &[PathBuf],
    most: Option<f64>,
) -> anyhow::Result<()> {
    site.attempt("identify", captures)?;
    let (now, peak) = daemon.resident_mb()?;
    let (people, profile) = (site.ids.len(), site.profile.name());
    let what = format!("Resident with {people} people, {profile} (peak {peak:.0} MB)");
    match most {
        Some(most) => at_most(&what, now, most, " MB"),
        None => println!("{what}: {now:.1} MB"),
    }
    Ok(())
}

/// The milliseconds of each enrolment that was accepted. The search for a duplicate runs, but its
/// finding is set aside, as generated people are drawn about these very faces.
fn enrol(site: &Site, captures: &[PathBuf], prefix: &str) -> anyhow::Result<Vec<f64>> {
    let mut times = Vec::new();
    for (number, capture) in captures.iter().enumerate() {
        let words = format!("enroll {prefix}-{number} --consent given --override duplicate");
        let (ms, accepted) = site.attempt(&words, &[capture])?;
        times.extend(accepted.then_some(ms));
    }
    ensure!(!times.is_empty(), "every enrolment was refused");
    Ok(times)
}

/// Enrolments and identifications alone, and then at the same time.
fn side_by_side(site: &Site, captures: &[PathBuf]) -> anyhow::Result<()> {
    let identify = |capture| Ok(site.attempt("identify", &[capture])?.0);
    let print = |what: &str, times: anyhow::Result<Vec<f64>>| {
        let times = times?;
        let (median, worst) = (quantile(&times, 0.5), quantile(&times, 1.0));
        println!(
            "{what}: median {median:.0} ms, slowest of {} {worst:.0} ms",
            times.len()
        );
        anyhow::Ok(())
    };
    let (some, others) = captures.split_at(ENROLLED);
    print(
        "status, for the client's own cost",
        some.iter().map(|_| site.time("status", &[])).collect(),
    )?;
    print(
        "Identifying among 10000",
        some.iter().map(identify).collect(),
    )?;
    print("Enrolling into 10000", enrol(site, some, "alone"))?;

    let (done, mut identified) = (AtomicBool::new(false), Ok(Vec::new()));
    let enrolled = thread::scope(|scope| {
        scope.spawn(|| {
            let probes = some.iter().cycle();
            let probes = probes.take_while(|_| !done.load(Ordering::Relaxed));
            identified = probes.map(identify).collect();
        });
        let enrolled = enrol(site, others, "beside");
        done.store(true, Ordering::Relaxed);
        enrolled
    });
    print("Identifying while enrolling", identified)?;
    print("Enrolling while identifying", enrolled)
}
