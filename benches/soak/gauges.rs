//! What the daemon's process and its folder hold, and whether that grows.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{array, fmt, fs};

use crate::common::process_status;
use crate::daemon::Daemon;
use crate::verdict::Verdict;

/// Each gauge's name, and by how much it may rise: a share of its early value, and an amount more.
/// The trail is meant to grow, up to `events_megabytes`.
const GAUGES: [(&str, f64, f64); 5] = [
    ("MB resident", 0.1, 0.0),
    ("handles", 0.0, 5.0),
    ("threads", 0.0, 5.0),
    ("MB of store", 0.5, 8.0),
    ("MB of trail", 0.0, f64::INFINITY),
];
const HANDLES: usize = 1;
/// The run is cut into this many parts. The first is a warm-up, the second early and the last late.
const PARTS: usize = 6;

/// A value for each of the [`GAUGES`].
#[derive(Clone, Copy)]
pub struct Reading([f64; GAUGES.len()]);

impl Reading {
    pub fn take(daemon: &Daemon) -> anyhow::Result<Self> {
        let (process, folder) = (daemon.process.id(), daemon.data_dir());
        let trail = bytes_on_disk(&folder.join("events"));
        Ok(Self([
            process_status(process, "VmRSS:")? * 1024.0 / 1e6,
            fs::read_dir(format!("/proc/{process}/fd"))?.count() as f64,
            process_status(process, "Threads:")?,
            (bytes_on_disk(&folder) - trail) / 1e6,
            trail / 1e6,
        ]))
    }

    pub fn median(readings: &[Self]) -> Self {
        Self(array::from_fn(|gauge| {
            let mut values: Vec<_> = readings.iter().map(|reading| reading.0[gauge]).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        }))
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts =
            (self.0.iter().zip(GAUGES)).map(|(value, (name, ..))| format!("{value:.0} {name}"));
        f.write_str(&parts.collect::<Vec<_>>().join(", "))
    }
}

/// Files come and go while they are counted.
fn bytes_on_disk(path: &Path) -> f64 {
    let own = path.metadata().map_or(0, |file| file.blocks() * 512);
    let entries = fs::read_dir(path).into_iter().flatten().flatten();
    own as f64
        + entries
            .map(|entry| bytes_on_disk(&entry.path()))
            .sum::<f64>()
}

/// The least-squares rise in a minute, of readings a second apart.
fn slope(readings: &[Reading], gauge: usize) -> f64 {
    let offsets = (0..readings.len()).map(|at| at as f64 - (readings.len() - 1) as f64 / 2.0);
    let moment = offsets.clone().zip(readings).map(|(x, y)| x * y.0[gauge]);
    60.0 * moment.sum::<f64>() / offsets.map(|x| x * x).sum::<f64>()
}

/// `readings` are a second apart, and the other two from before and after the clients.
pub fn judge(readings: &[Reading], (before, after): (Reading, Reading), verdict: &mut Verdict) {
    let part = readings.len() / PARTS;
    let warm = &readings[part..];
    let [early, late] = [&warm[..part], &warm[warm.len() - part..]].map(Reading::median);
    println!(
        "\n{:14}{:>9}{:>9}{:>9}{:>9}{:>9}{:>10}",
        "", "before", "early", "late", "most", "after", "a minute"
    );
    for (gauge, (name, share, amount)) in GAUGES.into_iter().enumerate() {
        let [before, early, late, after] = [before, early, late, after].map(|it| it.0[gauge]);
        let most = readings.iter().map(|it| it.0[gauge]).fold(0.0, f64::max);
        let slope = slope(warm, gauge);
        println!("  {name:12}{before:9.1}{early:9.1}{late:9.1}{most:9.1}{after:9.1}{slope:+10.2}");
        let flat = late <= early * (1.0 + share) + amount;
        verdict.require(flat, format!("{early:.1} {name} grew to {late:.1}"));
    }
    let left = after.0[HANDLES] - before.0[HANDLES];
    verdict.require(left <= 0.0, format!("the clients left {left} handles open"));
}
