//! Fits the mean face and each profile's numbers, and writes them into the source tree.
//!
//! `cargo run --example fit -- SET...`, where each set is a folder of people.

use std::path::Path;
use std::sync::Arc;

use depthgate::eval::{Dataset, fit_mean_face, fit_recipe};
use depthgate::face::MeanFace;
use depthgate::pipeline::{Describer, Profile};

fn main() -> anyhow::Result<()> {
    let sets: Vec<Dataset> = std::env::args_os()
        .skip(1)
        .map(|folder| Dataset::open(folder.as_ref()))
        .collect::<Result<_, _>>()?;
    anyhow::ensure!(!sets.is_empty(), "name the folders of people to fit to");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let maps = fit_mean_face(&sets)?;
    std::fs::write(
        source.join("face/mean_face.bin"),
        postcard::to_stdvec(&maps)?,
    )?;
    let mean = Arc::new(MeanFace::new(maps));
    // Far from the seeds that the demo and the tests use.
    let simulated = Dataset::simulated(10_000..10_300);
    for profile in Profile::ALL {
        let fitted = fit_recipe(
            &Describer::new(profile.recipe(), mean.clone())?,
            &sets,
            &simulated,
        )?;
        let path = source.join(format!("pipeline/fitted/{}.bin", profile.name()));
        std::fs::write(path, postcard::to_stdvec(&fitted)?)?;
        println!("{}: {:?}", profile.name(), fitted.simulated);
    }
    Ok(())
}
