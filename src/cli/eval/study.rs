//! `eval --study` and `eval --recipe`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{bail, ensure};
use serde_json::json;

use super::{Found, Setting, hint_at_cropping};
use crate::cli::args::Global;
use crate::cli::models;
use crate::cli::output::{Output, count, note, progress_bar, table};
use crate::eval::{Dataset, Lab, Performance, Plan, Study};
use crate::pipeline::{AnyRecipe, Detection, open_resnet};

/// An image with no side longer than this is a face, and not a camera's whole frame.
const LARGEST_FACE: usize = 300;

/// Runs and prints the studies. `required` are refused, rather than skipped, if they cannot run.
pub fn run(
    global: &Global,
    setting: &Setting,
    plans: &[Plan],
    required: &[AnyRecipe],
    cropped: bool,
) -> anyhow::Result<Found> {
    let Setting {
        set,
        protocol,
        config,
        millimetres,
    } = setting;
    if !cropped && !millimetres {
        assume_cropped(set)?;
    }
    let recipes = || plans.iter().flat_map(|plan| &plan.recipes);
    let models = match recipes().any(|recipe| recipe.detection() == Some(Detection::YuNet)) {
        true => models::load(global, config)?,
        false => None,
    };
    let resnet = match models::folder(global, config) {
        Ok(folder) if recipes().any(AnyRecipe::needs_resnet) => open_resnet(&folder)?,
        _ => None,
    };
    let lab = Lab {
        set,
        protocol,
        cropped: cropped || !millimetres,
        millimetres: *millimetres,
        models: models.as_ref(),
        resnet: resnet.as_ref(),
    };
    for recipe in required {
        if let Some(need) = lab.obstacle(recipe) {
            bail!("{recipe} needs {need}");
        }
    }
    let bar = progress_bar("studying", set.captures());
    let (studies, failures) = lab.run(plans, &|done, steps| {
        bar.set_length(steps as u64);
        bar.inc(done as u64);
    })?;
    drop(bar);

    let mut skipped = BTreeMap::<_, BTreeSet<_>>::new();
    for (recipe, why) in studies.iter().flat_map(|study| &study.skipped) {
        skipped.entry(why).or_default().insert(recipe);
    }
    for (why, recipes) in skipped {
        let (recipes, why) = (
            count(recipes.len(), "recipe", "recipes"),
            why.trim_start_matches("it needs "),
        );
        note(format_args!("Skipped {recipes} for want of {why}."));
    }
    let results = studies.iter().flat_map(|study| &study.results);
    let Some(keenest) = results.min_by_key(|result| 1000 * result.no_face / result.probes.max(1))
    else {
        bail!("no recipe of this study can run here");
    };
    studies
        .iter()
        .try_for_each(|study| print(global.output(), study))?;
    hint_at_cropping(keenest.no_face, keenest.probes);
    Ok((studies, failures))
}

/// No detector takes 8-bit depth, so such a set can only be of faces that are cut out.
fn assume_cropped(set: &Dataset) -> anyhow::Result<()> {
    for first in set
        .people
        .iter()
        .flat_map(|person| &person.captures)
        .take(1)
    {
        let (rows, columns) = first.photo()?.dim();
        ensure!(
            rows.max(columns) <= LARGEST_FACE,
            "this set's depth is 8-bit, in which no face can be found, and at {columns}x{rows} its images look like whole frames; cut the faces out, or add --cropped if they already are"
        );
    }
    note(
        "The depth is 8-bit and the images are small, so each is taken as a face that is already cut out, as with --cropped.",
    );
    Ok(())
}

fn print(out: Output, study: &Study) -> anyhow::Result<()> {
    for result in &study.results {
        out.object(&json!({
            "study": study.name,
            "recipe": result.recipe,
            "enrolled": result.enrolled,
            "rank1": result.rank1,
            "rank5": result.rank5,
            "deviations": result.deviations,
            "eer": result.eer,
            "open_set": result.open_set,
            "chance": result.chance,
            "probes": result.probes,
            "no_face": result.no_face,
        }))?;
    }
    let Some(first) = study.results.first() else {
        return Ok(());
    };
    let open_set = if first.open_set.is_some() {
        "AT 1%, 10% OF STRANGERS"
    } else {
        ""
    };
    let head = [
        "RECIPE", "ENROLLED", "RANK-1", "RANK-5", "EER", "NO FACE", open_set,
    ]
    .map(String::from);
    out.text(format_args!("{}: {}", study.name, study.question))?;
    out.lines(table(
        [head].into_iter().chain(study.results.iter().map(row)),
    ))?;
    out.text("")
}

fn row(result: &Performance) -> [String; 7] {
    let percent = |share: f64| format!("{:5.1}%", 100.0 * share);
    let spread = |share, deviation: Option<f64>| {
        percent(share) + &deviation.map_or(String::new(), |by| format!(" ±{:.1}", 100.0 * by))
    };
    let (first, five) = result.deviations.unzip();
    [
        result.recipe.clone(),
        result
            .enrolled
            .map_or("all".to_owned(), |count| count.to_string()),
        spread(result.rank1, first),
        spread(result.rank5, five),
        percent(result.eer),
        format!("{} of {}", result.no_face, result.probes),
        (result.open_set).map_or(String::new(), |(strict, lax)| {
            percent(strict) + " " + &percent(lax)
        }),
    ]
}
