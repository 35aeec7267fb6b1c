//! Prints the cross-validated tables of `docs/accuracy.md`. `make accuracy` runs it.

use std::path::PathBuf;

use clap::Parser;
use depthgate::eval::{CrossValidated, Dataset, Material, Picture, Tally, Trial, Worn, split};
use depthgate::pipeline::{Models, Profile, Recipe};

#[derive(Parser)]
struct Args {
    /// The folder that holds kiosk, poses, infrared and photos
    data: PathBuf,
    /// The folder with the model files
    #[arg(long, env = "DEPTHGATE_MODELS")]
    models: PathBuf,
    /// Only these profiles
    #[arg(long)]
    profile: Vec<Profile>,
    /// Also refit classic and full without each channel in turn
    #[arg(long)]
    channels: bool,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let models = Models::open(&args.models)?;
    let folds = split(&Material {
        simulated: Dataset::simulated(10_000..10_020),
        ..Material::shipped(&args.data)?
    })?;
    let open = |name| anyhow::Ok((name, Dataset::open(&args.data.join(name))?));
    let sets = [open("kiosk")?, open("poses")?, open("infrared")?];
    for profile in Profile::ALL
        .into_iter()
        .filter(|profile| args.profile.is_empty() || args.profile.contains(profile))
    {
        let recipe = profile.recipe();
        let fitted = CrossValidated::new(&folds, recipe, models.as_ref())?;
        for (name, set) in &sets {
            println!("\n{} on {name}", profile.name());
            report(&fitted.evaluate(set)?);
        }
        for (name, set) in &sets[..2] {
            for picture in [Picture::Enrolled, Picture::Another] {
                let worn = fitted.wear_pictures(set, picture)?;
                let kinds = [
                    Worn::Refused,
                    Worn::Unrecognised,
                    Worn::Vetoed,
                    Worn::Matched,
                ];
                let counts =
                    kinds.map(|kind| (kind, worn.iter().filter(|&&fared| fared == kind).count()));
                println!(
                    "{name}, {picture:?} picture on other heads: {counts:?} of {}",
                    worn.len()
                );
            }
        }
        for dropped in recipe
            .channels
            .iter()
            .filter(|_| args.channels && recipe.weights.is_none())
        {
            let channels = recipe
                .channels
                .iter()
                .copied()
                .filter(|channel| channel != dropped)
                .collect::<Vec<_>>()
                .leak();
            let fitted =
                CrossValidated::new(&folds, Recipe { channels, ..recipe }, models.as_ref())?;
            for (name, set) in &sets[..2] {
                let Tally {
                    first,
                    recognised,
                    strangers_named,
                    ..
                } = Tally::of(&fitted.evaluate(set)?);
                println!(
                    "{name} without {}: first {first}, recognised {recognised}, strangers {strangers_named}",
                    dropped.name()
                );
            }
        }
    }
    Ok(())
}

fn report(trials: &[Trial]) {
    let tally = Tally::of(trials);
    println!("  {tally:?}");
    println!(
        "  rank-1 {}; recognised {}",
        share(tally.first, tally.probes),
        share(tally.recognised, tally.probes)
    );
    for degrees in [0.0..20.0, 20.0..45.0, 45.0..180.0] {
        let within = |trial: &&Trial| trial.turn.is_some_and(|turn| degrees.contains(&turn));
        let tally = Tally::of(&trials.iter().filter(within).copied().collect::<Vec<_>>());
        println!(
            "  turned {degrees:?}: recognised {} of {}",
            tally.recognised, tally.probes
        );
    }
}

/// A percentage with its 95% Wilson interval.
fn share(count: usize, of: usize) -> String {
    let (p, spread) = (count as f64 / of as f64, 1.96_f64.powi(2) / of as f64);
    let half = (spread * p * (1.0 - p) + spread * spread / 4.0).sqrt();
    let [low, high] = [-half, half].map(|side| 100.0 * (p + spread / 2.0 + side) / (1.0 + spread));
    format!("{:.1}% ({low:.0}-{high:.0})", 100.0 * p)
}
