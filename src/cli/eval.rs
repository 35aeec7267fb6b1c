//! `depthgate eval`: how well a profile does on a folder of people.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::Exit;
use super::args::Global;
use super::output::{fields, progress_bar};
use super::profile::{self, ProfileArgs};
use crate::eval::{Dataset, Tally, evaluate};
use crate::matching::Fusion;

#[derive(Args)]
pub struct EvalArgs {
    /// A folder with one folder of captures for each person
    dir: PathBuf,
    /// How many of each person's captures to enrol; the rest are probes
    #[arg(long, value_name = "N", default_value = "1")]
    enroll: NonZero<usize>,
    /// How the channels are combined to rank [default: sum]
    #[arg(long, value_enum)]
    fusion: Option<Fusion>,
    #[command(flatten)]
    profile: ProfileArgs,
}

#[derive(Serialize)]
struct Line {
    recipe: String,
    profile: &'static str,
    rank1: f64,
    rank5: f64,
    counts: Tally,
}

pub fn run(global: &Global, args: EvalArgs) -> anyhow::Result<Exit> {
    let set = Dataset::open(&args.dir)?;
    let mut config = args.profile.load()?;
    config.fusion = args.fusion.unwrap_or(config.fusion);
    let pipeline = profile::calibrated(global, &config)?;
    let recipe = pipeline.describer().recipe();
    let bar = progress_bar("evaluating", set.captures());
    let trials = evaluate(
        &pipeline,
        &set,
        args.enroll.get(),
        config.false_match_rate,
        &|| bar.inc(1),
    )?;
    let counts = Tally::of(&trials);
    drop(bar);

    let share = |count: usize| count as f64 / counts.probes as f64;
    let of_probes = |count: usize| {
        format!(
            "{:5.1}%  {count} of {}",
            100.0 * share(count),
            counts.probes
        )
    };
    let lines = fields([
        ("recipe", recipe.name()),
        ("rank-1", of_probes(counts.first)),
        ("rank-5", of_probes(counts.top_five)),
        ("recognised", of_probes(counts.recognised)),
        ("named as another", of_probes(counts.misnamed)),
        ("named as a stranger", of_probes(counts.strangers_named)),
        ("person not enrolled", of_probes(counts.not_enrolled)),
        ("no face found", of_probes(counts.no_face)),
        ("poor quality", of_probes(counts.poor_quality)),
        ("called a spoof", of_probes(counts.spoof + counts.vetoed)),
    ]);
    let line = Line {
        recipe: recipe.name(),
        profile: recipe.profile.name(),
        rank1: share(counts.first),
        rank5: share(counts.top_five),
        counts,
    };
    global.output().result(&line, lines)?;
    Ok(Exit::Success)
}
