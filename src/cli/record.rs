//! `record`: the camera to a folder that replays. It needs the camera, and so no daemon.

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use serde_json::json;

use super::args::Global;
use super::config::ConfigArgs;
use super::output::{self, count};
use super::serve::CAMERA_PATIENCE;
use super::{Exit, signals};
use crate::camera::{Camera, Recording, record};

#[derive(Args)]
pub struct RecordArgs {
    /// A new folder, for `serve --camera replay:DIR` to play
    dir: PathBuf,
    /// How many frames to record, at 30 a second; Ctrl-C stops sooner
    #[arg(long, value_name = "N", default_value_t = 150, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// With --camera simulated, who stands there: each number is another person [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    config: ConfigArgs,
}

pub async fn run(global: &Global, args: RecordArgs) -> anyhow::Result<Exit> {
    let stop = signals::termination()?;
    let camera = Camera::start_held(args.config.load(global)?.camera)?;
    if args.seed.is_some() {
        let stage = camera.stage().context("--seed needs --camera simulated")?;
        stage.show(args.seed);
    }
    let bar = output::progress_bar("Frames", args.frames as usize);
    let progress = move |so_far: Recording| bar.set_position(so_far.frames);
    let recording = tokio::select! {
        recording = record(&camera, &args.dir, args.frames.into(), stop, progress) => recording,
        () = camera.lost_for_good() => anyhow::bail!("the camera is blocked. Unplug it and plug it in again"),
    };
    camera.stop(CAMERA_PATIENCE);
    let Recording { frames, dropped } = recording?;

    let (dir, source) = (
        args.dir.display().to_string(),
        camera.status().source.as_str(),
    );
    let recorded = count(frames, "frame", "frames");
    global.output().result(
        &json!({ "dir": dir, "source": source, "frames": frames, "dropped": dropped }),
        [format!(
            "{dir}: {recorded} recorded ({source}), {dropped} dropped"
        )],
    )?;
    Ok(Exit::Success)
}
