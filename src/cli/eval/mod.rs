//! `depthgate eval`: how well a profile, or many recipes, do on a set of people.

mod study;

use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use clap::Args;
use serde::Serialize;

use super::Exit;
use super::args::Global;
use super::config::Config;
use super::output::{fields, note, progress_bar};
use super::profile::{self, ProfileArgs};
use crate::eval::{
    Dataset, Failure, Findings, Performance, Plan, Protocol, Scheme, Study, Tally, Topic,
    evaluate_splits, write_report,
};
use crate::matching::{Fusion, Verdict};
use crate::pipeline::AnyRecipe;

/// The most of the paper's recipe that works on a face that is already cut out.
const FOR_CROPPED: &str = "cropped/crop/paper/rise/forest";

#[derive(Args)]
pub struct EvalArgs {
    /// A folder with one folder of captures for each person, or a CSV manifest
    dir: PathBuf,
    /// How many of each person's captures to enrol; the rest are probes [default: 1, or all of a sitting or variation]
    #[arg(long, value_name = "N")]
    enroll: Option<NonZero<usize>>,
    /// How the profile's channels are combined to rank [default: sum]
    #[arg(long, value_enum, conflicts_with_all = ["study", "recipe"])]
    fusion: Option<Fusion>,
    /// Compare many recipes; may be repeated
    #[arg(
        long,
        value_enum,
        value_name = "NAME",
        value_delimiter = ',',
        conflicts_with = "profile"
    )]
    study: Vec<Topic>,
    /// Run this recipe, such as viola-jones/crop/wa/dwt/hog/crc; may be repeated
    #[arg(long, value_name = "STRING", conflicts_with = "profile")]
    recipe: Vec<AnyRecipe>,
    /// How the set is split
    #[arg(long, value_enum, default_value = "first")]
    protocol: Scheme,
    /// The sitting or variation to enrol [default: the first in the set]
    #[arg(long, value_name = "NAME")]
    gallery: Option<String>,
    /// The sitting or variation to probe with [default: every other]
    #[arg(long, value_name = "NAME")]
    probe: Option<String>,
    /// Fixes the random splits, and whatever a study learns
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Take each image as a face that is already cut out; its depth may be 8-bit
    #[arg(long)]
    cropped: bool,
    /// Write report.html, report.json and report.csv in this folder [default with --study: eval-report]
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    #[command(flatten)]
    profile: ProfileArgs,
}

/// What both kinds of evaluation work on.
struct Setting {
    set: Dataset,
    protocol: Protocol,
    config: Config,
    /// Whether depth is in millimetres, by the first capture.
    millimetres: bool,
}

/// The studies, and the captures with no face.
type Found = (Vec<Study>, Vec<Failure>);

pub fn run(global: &Global, args: EvalArgs) -> anyhow::Result<Exit> {
    let protocol = Protocol {
        scheme: args.protocol,
        enrolled: args.enroll.map(NonZero::get),
        gallery: args.gallery.clone(),
        probe: args.probe.clone(),
        seed: args.seed,
    };
    ensure!(
        protocol.label().is_some() || (args.gallery.is_none() && args.probe.is_none()),
        "--gallery and --probe need --protocol sitting or --protocol variation"
    );
    let set = Dataset::open(&args.dir)?;
    let first = set.people.iter().flat_map(|person| &person.captures).next();
    let millimetres = first.map_or(Ok(true), |first| first.has_millimetres())?;
    let mut config = args.profile.load(global)?;
    config.fusion = args.fusion.unwrap_or(config.fusion);
    let setting = Setting {
        set,
        protocol,
        config,
        millimetres,
    };

    let mut recipes = args.recipe;
    if args.cropped && args.study.is_empty() && recipes.is_empty() {
        recipes.push(match args.profile.named() {
            Some(profile) => AnyRecipe::Shipped(profile.recipe()),
            None => FOR_CROPPED.parse()?,
        });
    }
    let report = (args.report).or_else(|| (!args.study.is_empty()).then(|| "eval-report".into()));
    let found = if args.study.is_empty() && recipes.is_empty() {
        profile_alone(global, &setting, report.is_some())?
    } else {
        let mut plans = Plan::of(&args.study);
        plans.extend((!recipes.is_empty()).then(|| Plan::chosen(recipes.clone())));
        study::run(global, &setting, &plans, &recipes, args.cropped)?
    };
    if let Some(folder) = report {
        report_to(&folder, &args.dir, &setting, found)?;
    }
    Ok(Exit::Success)
}

fn report_to(
    folder: &Path,
    source: &Path,
    setting: &Setting,
    (studies, failures): Found,
) -> anyhow::Result<()> {
    let Setting { set, protocol, .. } = setting;
    let source = source.canonicalize()?;
    let findings = Findings {
        set: source
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
        people: set.people.len(),
        captures: set.captures(),
        protocol: protocol.describe(set),
        failures,
        studies,
    };
    let files = write_report(&findings, folder)?;
    note(format_args!(
        "Wrote {}, with the same figures as JSON and CSV beside it.",
        files[0].display()
    ));
    Ok(())
}

/// Points to `--cropped` when a detector missed most faces.
fn hint_at_cropping(no_face: usize, probes: usize) {
    if 2 * no_face > probes {
        note(
            "No face was found in most captures. If they are faces that are already cut out, add --cropped.",
        );
    }
}

#[derive(Serialize)]
struct Line {
    recipe: String,
    profile: &'static str,
    rank1: f64,
    rank5: f64,
    counts: Tally,
    #[serde(skip_serializing_if = "Option::is_none")]
    deviations: Option<(f64, f64)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    open_set: Option<(f64, f64)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    strangers: Option<Strangers>,
}

/// The probes of people whom the open-set protocol left out.
#[derive(Serialize)]
struct Strangers {
    probes: usize,
    named: usize,
}

/// Runs the profile as the daemon would, with its checks and thresholds.
fn profile_alone(global: &Global, setting: &Setting, for_report: bool) -> anyhow::Result<Found> {
    let Setting {
        set,
        protocol,
        config,
        millimetres,
    } = setting;
    if !millimetres {
        bail!(
            "this set's depth is 8-bit, and the profiles need 16-bit millimetres; if its faces are already cut out, --cropped runs the recipes that do not, as in --cropped --study baselines"
        );
    }
    let pipeline = profile::calibrated(global, config)?;
    let recipe = pipeline.describer().recipe();
    let splits = protocol.splits(set)?;
    let bar = progress_bar(
        "evaluating",
        splits.iter().map(|split| split.captures()).sum(),
    );
    let with_scores = for_report || splits.len() > 1;
    let found = evaluate_splits(
        &pipeline,
        set,
        &splits,
        config.false_match_rate,
        with_scores,
        &|| bar.inc(1),
    )?;
    drop(bar);

    let counts = Tally::of(&found.trials);
    let figures =
        with_scores.then(|| Performance::of(recipe.name(), protocol.enrols(), set, &found.rounds));
    let share = |count: usize| count as f64 / counts.probes as f64;
    let out_of = |count: usize, all: usize| {
        format!(
            "{:5.1}%  {count} of {all}",
            100.0 * count as f64 / all as f64
        )
    };
    let of_probes = |count: usize| out_of(count, counts.probes);
    let mut rows = vec![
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
    ];
    let named = (found.strangers.iter())
        .filter(|trial| trial.refusal.is_none() && matches!(trial.verdict, Verdict::Match(_)));
    let line = Line {
        recipe: recipe.name(),
        profile: recipe.profile.name(),
        rank1: share(counts.first),
        rank5: share(counts.top_five),
        counts,
        deviations: figures.as_ref().and_then(|figures| figures.deviations),
        open_set: figures.as_ref().and_then(|figures| figures.open_set),
        strangers: (!found.strangers.is_empty()).then(|| Strangers {
            probes: found.strangers.len(),
            named: named.count(),
        }),
    };
    rows.extend(line.deviations.map(|(first, five)| {
        (
            "deviation of repeats",
            format!(
                "{:5.1}%  at rank 1, {:.1}% at rank 5",
                100.0 * first,
                100.0 * five
            ),
        )
    }));
    rows.extend(line.strangers.as_ref().map(|left_out| {
        (
            "left out, yet named",
            out_of(left_out.named, left_out.probes),
        )
    }));
    global.output().result(&line, fields(rows))?;
    hint_at_cropping(counts.no_face, counts.probes);
    let study = Study {
        name: recipe.profile.name().to_owned(),
        question: "How does the profile do, as the daemon runs it?".to_owned(),
        results: figures.into_iter().collect(),
        skipped: Vec::new(),
    };
    Ok((vec![study], found.failures))
}
