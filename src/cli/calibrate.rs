//! `depthgate calibrate`: thresholds from a site's own enrolments or captures.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;
use serde_json::json;

use super::Exit;
use super::args::Global;
use super::client::{connect, connect_local, reply};
use super::config::Config;
use super::output::progress_bar;
use super::profile::{self, ProfileArgs};
use crate::api::proto::{CalibrateRequest, CalibrateResponse, StatusRequest};
use crate::eval::{Dataset, calibrate};

#[derive(Args)]
pub struct CalibrateArgs {
    /// A folder with one folder of captures for each of at least 20 different people, which needs
    /// no daemon [default: the people enrolled in the running daemon]
    dir: Option<PathBuf>,
    #[command(flatten)]
    profile: ProfileArgs,
}

pub async fn run(global: &Global, args: CalibrateArgs) -> anyhow::Result<Exit> {
    let config = args.profile.load(global)?;
    let CalibrateResponse {
        profile,
        people,
        captures,
        file,
    } = match &args.dir {
        Some(dir) => from_folder(global, &config, dir)?,
        None => from_enrolments(global, &config, &args.profile).await?,
    };
    global.output().result(
        &json!({ "profile": profile, "people": people, "captures": captures, "file": file }),
        [
            format!(
                "Calibrated {profile} on {captures} captures of {people} people, and wrote {file}."
            ),
            "Restart the daemon to apply it. Delete the file to go back to the shipped thresholds."
                .to_owned(),
        ],
    )?;
    Ok(Exit::Success)
}

async fn from_enrolments(
    global: &Global,
    config: &Config,
    args: &ProfileArgs,
) -> anyhow::Result<CalibrateResponse> {
    let mut client = match global.remote.server {
        Some(_) => connect(global).await?,
        None => connect_local(&config.data_dir(global)?).await?,
    };
    if let Some(named) = args.named() {
        let running = reply(client.status(StatusRequest {}).await)?.profile;
        ensure!(
            running == named.name(),
            "the daemon runs the {running} profile, and can calibrate no other"
        );
    }
    Ok(reply(client.calibrate(CalibrateRequest {}).await)?)
}

fn from_folder(global: &Global, config: &Config, dir: &Path) -> anyhow::Result<CalibrateResponse> {
    let set = Dataset::open(dir)?;
    let pipeline = profile::shipped(global, config)?;
    let path = profile::calibration_path(global, config, &pipeline)?;
    let bar = progress_bar("calibrating", set.captures());
    let site = calibrate(&pipeline, &set, &|| bar.inc(1))?;
    drop(bar);
    (site.save(&path)).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(CalibrateResponse {
        profile: pipeline.profile().name().to_owned(),
        people: site.people.try_into()?,
        captures: site.captures.try_into()?,
        file: path.display().to_string(),
    })
}
