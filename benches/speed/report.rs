//! Clocks, summaries and the lines that are printed.

use std::time::Instant;

use rustix::time::{ClockId, clock_gettime};

/// A job's result, and its milliseconds by the wall clock.
pub fn wall_ms<T>(job: impl FnOnce() -> T) -> (T, f64) {
    let began = Instant::now();
    (job(), began.elapsed().as_secs_f64() * 1e3)
}

/// A job's result, and the milliseconds of processor time that all this process's threads used.
pub fn processor_ms<T>(job: impl FnOnce() -> T) -> (T, f64) {
    let now = || {
        let time = clock_gettime(ClockId::ProcessCPUTime);
        time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
    };
    let began = now();
    (job(), now() - began)
}

/// The value that this share of the others do not exceed.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Prints our milliseconds against a peer's, and whether the ratio reaches `target`.
pub fn ratio(work: &str, ours: f64, peer: &str, theirs: f64, target: f64) {
    let (ratio, verdict) = (theirs / ours, verdict(theirs / ours >= target));
    println!("{work}: {ours:.3} ms; {peer} {theirs:.3} ms; {ratio:.1}x, target {target}x{verdict}");
}

/// Prints a figure that should not exceed `most`.
pub fn at_most(what: &str, value: f64, most: f64, unit: &str) {
    println!(
        "{what}: {value:.1}{unit}, target {most}{unit}{}",
        verdict(value <= most)
    );
}

fn verdict(met: bool) -> &'static str {
    if met { "" } else { "  MISSED" }
}
