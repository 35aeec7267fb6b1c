//! `depthgate eval`: how well a profile does on a folder of people.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::args::Global;
use super::config::ConfigFile;
use super::output::{fields, progress_bar};
use super::{Exit, models};
use crate::eval::{Dataset, Tally, evaluate};
use crate::matching::{DEFAULT_FALSE_MATCH_RATE, Fusion};
use crate::pipeline::{Pipeline, Profile, Recipe};

#[derive(Args)]
pub struct EvalArgs {
    /// A folder with one folder of captures for each person
    dir: PathBuf,
    /// How many of each person's captures to enrol; the rest are probes
    #[arg(long, value_name = "N", default_value = "1")]
    enroll: NonZero<usize>,
    /// The profile to measure
    #[arg(long, value_enum, default_value = "paper")]
    profile: Profile,
    /// How the channels are combined to rank
    #[arg(long, value_enum, default_value = "sum")]
    fusion: Fusion,
    #[command(flatten)]
    config: ConfigFile,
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
    let recipe = Recipe {
        fusion: args.fusion,
        ..args.profile.recipe()
    };
    let _models = models::load(global, &args.config.load()?)?;
    let pipeline = Pipeline::from_recipe(recipe)?;
    let bar = progress_bar("evaluating", set.captures());
    let counts = evaluate(
        &pipeline,
        &set,
        args.enroll.get(),
        DEFAULT_FALSE_MATCH_RATE,
        &|| bar.inc(1),
    )?;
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
        (
            "enrolled",
            format!("{} of {} people", counts.enrolled, counts.people),
        ),
        ("rank-1", of_probes(counts.first)),
        ("rank-5", of_probes(counts.top_five)),
        ("recognised", of_probes(counts.recognised)),
        ("named as another", of_probes(counts.misnamed)),
        ("named as a stranger", of_probes(counts.strangers_named)),
        ("no face found", of_probes(counts.no_face)),
        ("poor quality", of_probes(counts.poor_quality)),
        ("called a spoof", of_probes(counts.spoof)),
    ]);
    let line = Line {
        recipe: recipe.name(),
        profile: args.profile.name(),
        rank1: share(counts.first),
        rank5: share(counts.top_five),
        counts,
    };
    global.output().result(&line, lines)?;
    Ok(Exit::Success)
}
