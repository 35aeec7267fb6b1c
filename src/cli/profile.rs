//! Choosing the profile and its thresholds, for every command that looks at faces itself.

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;

use super::args::Global;
use super::config::{Config, ConfigFile};
use super::models;
use super::output::note;
use crate::pipeline::{Models, Pipeline, PipelineError, Profile, Recipe, SiteCalibration};

/// The flags of a command that needs a pipeline and no daemon.
#[derive(Args)]
pub struct ProfileArgs {
    /// How faces are recognised [default: full if its models are installed, else classic]
    #[arg(long)]
    profile: Option<Profile>,
    #[command(flatten)]
    file: ConfigFile,
}

impl ProfileArgs {
    /// The profile that was typed, if any.
    pub fn named(&self) -> Option<Profile> {
        self.profile
    }

    /// The file's settings, or the defaults, under these flags.
    pub fn load(&self, global: &Global) -> anyhow::Result<Config> {
        let config = self.file.load(global)?;
        Ok(Config {
            profile: self.profile.or(config.profile),
            ..config
        })
    }
}

/// The pipeline with the thresholds that ship.
pub fn shipped(global: &Global, config: &Config) -> anyhow::Result<Pipeline> {
    let models = match config.profile {
        None | Some(Profile::Full) => models::load(global, config)?,
        Some(_) => None,
    };
    if config.profile.is_none() && models.is_none() {
        note(
            "Using the classic profile; `depthgate models fetch` gets the models of the better one, full.",
        );
    }
    Ok(assemble(config, models.as_ref())?)
}

/// The same on these models. A config that names no profile gets the best that they allow.
pub fn assemble(config: &Config, models: Option<&Models>) -> Result<Pipeline, PipelineError> {
    let best = models.map_or(Profile::Classic, |_| Profile::Full);
    let recipe = Recipe {
        fusion: config.fusion,
        ..config.profile.unwrap_or(best).recipe()
    };
    Pipeline::from_recipe(recipe, models)
}

/// The pipeline with the site's own thresholds, if it has any.
pub fn calibrated(global: &Global, config: &Config) -> anyhow::Result<Pipeline> {
    let pipeline = shipped(global, config)?;
    let path = match calibration_path(global, config, &pipeline) {
        // Only a file that was named has to be there.
        Ok(path) if config.calibration.is_some() || path.try_exists().unwrap_or(true) => path,
        _ => return Ok(pipeline),
    };
    let apply = || anyhow::Ok(pipeline.for_site(SiteCalibration::read(&path)?)?);
    apply().with_context(|| format!("cannot use the calibration {}", path.display()))
}

/// Where the site's thresholds for this pipeline's profile are kept.
pub fn calibration_path(
    global: &Global,
    config: &Config,
    pipeline: &Pipeline,
) -> anyhow::Result<PathBuf> {
    let usual = || {
        Ok(SiteCalibration::usual_path(
            &config.data_dir(global)?,
            pipeline.profile(),
        ))
    };
    config.calibration.clone().map_or_else(usual, Ok)
}
