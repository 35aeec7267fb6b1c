//! `depthgate calibrate`: thresholds from a site's own captures.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use serde_json::json;

use super::Exit;
use super::args::Global;
use super::output::progress_bar;
use super::profile::{self, ProfileArgs};
use crate::eval::{Dataset, calibrate};
use crate::pipeline::SiteCalibration;

#[derive(Args)]
pub struct CalibrateArgs {
    /// A folder with one folder of captures for each of at least 20 different people
    dir: PathBuf,
    #[command(flatten)]
    profile: ProfileArgs,
}

pub fn run(global: &Global, args: CalibrateArgs) -> anyhow::Result<Exit> {
    let config = args.profile.load(global)?;
    let set = Dataset::open(&args.dir)?;
    let pipeline = profile::shipped(global, &config)?;
    let path = profile::calibration_path(global, &config, &pipeline)?;
    let bar = progress_bar("calibrating", set.captures());
    let site = calibrate(&pipeline, &set, &|| bar.inc(1))?;
    drop(bar);
    save(&site, &path).with_context(|| format!("cannot write {}", path.display()))?;

    let (name, file) = (pipeline.profile().name(), path.display().to_string());
    let SiteCalibration {
        people, captures, ..
    } = site;
    global.output().result(
        &json!({ "profile": name, "people": people, "captures": captures, "file": file }),
        [
            format!("Calibrated {name} on {captures} captures of {people} people, and wrote {file}."),
            "The daemon uses it from its next start. Delete the file to go back to the shipped thresholds.".to_owned(),
        ],
    )?;
    Ok(Exit::Success)
}

/// Replaces the file whole or not at all.
fn save(site: &SiteCalibration, path: &Path) -> anyhow::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().context("it is not a file's name")?;
    DirBuilder::new()
        .recursive(true)
        .mode(0o750)
        .create(folder)?;
    let file = tempfile::NamedTempFile::new_in(folder)?;
    std::fs::write(&file, serde_json::to_vec_pretty(site)?)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
