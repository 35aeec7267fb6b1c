//! Fits the mean face and each profile's numbers, and writes them into the source tree. `make fit` runs it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Parser;
use depthgate::eval::{Material, fit_mean_face, fit_recipe};
use depthgate::face::MeanFace;
use depthgate::pipeline::{Describer, Models, Profile};

#[derive(Parser)]
struct Args {
    /// The folder that holds kiosk, poses, infrared and photos
    data: PathBuf,
    /// The folder with the model files
    #[arg(long, env = "DEPTHGATE_MODELS")]
    models: PathBuf,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let material = Material::shipped(&args.data)?;
    let models = Models::open(&args.models)?;

    let maps = fit_mean_face(&material.captures)?;
    let mut files = vec![("face/mean_face.bin".to_owned(), postcard::to_stdvec(&maps)?)];
    let mean = Arc::new(MeanFace::new(maps));
    for profile in Profile::ALL {
        let fitted = fit_recipe(
            &Describer::new(profile.recipe(), mean.clone(), models.as_ref())?,
            &material,
        )?;
        files.push((
            format!("pipeline/fitted/{}.bin", profile.name()),
            postcard::to_stdvec(&fitted)?,
        ));
    }
    // They hold only together, so none is written until all are fitted.
    for (name, bytes) in files {
        std::fs::write(
            Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("src")
                .join(&name),
            bytes,
        )?;
        println!("wrote src/{name}");
    }
    Ok(())
}
