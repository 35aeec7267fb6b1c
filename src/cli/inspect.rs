//! `depthgate inspect`: one picture of the stages that a capture goes through.

use std::io::Cursor;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use serde_json::json;

use super::Exit;
use super::args::Global;
use super::files::write_private;
use super::output::fields;
use super::profile::{self, ProfileArgs};
use crate::eval::draw_stages;
use crate::face::Refusal;
use crate::frame::read_capture;

#[derive(Args)]
pub struct InspectArgs {
    /// The colour file of a capture
    capture: PathBuf,
    /// The PNG file to write, which must not exist yet [default: NAME.stages.png, here]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    profile: ProfileArgs,
}

pub fn run(global: &Global, args: InspectArgs) -> anyhow::Result<Exit> {
    let frame = read_capture(&args.capture)?;
    let pipeline = profile::shipped(global, &args.profile.load(global)?)?;
    let seen = pipeline.describer().inspect(&frame)?;
    let verdict = seen
        .refusal
        .map_or("The face passed every check.", Refusal::message);
    let mut report = json!({ "reason": seen.refusal.map(Refusal::code), "message": verdict });
    let mut lines = vec![("checks", verdict.to_owned())];
    if let Some(face) = &seen.face {
        let name = args.capture.with_extension("stages.png");
        let path = args
            .output
            .unwrap_or_else(|| name.file_name().unwrap_or_default().into());
        let mut png = Cursor::new(Vec::new());
        draw_stages(face, pipeline.describer())?.write_to(&mut png, image::ImageFormat::Png)?;
        write_private(&path, png.get_ref()).with_context(|| {
            format!(
                "cannot write {} (--output names another file)",
                path.display()
            )
        })?;

        let pose = face.fit.pose;
        report["picture"] = json!(path.display().to_string());
        report["pose"] =
            json!({ "yaw": pose.yaw(), "pitch": pose.pitch(), "distance_mm": pose.origin.z });
        lines.push((
            "pose",
            format!(
                "yaw {:.0}°, pitch {:.0}°, {:.2} m away",
                pose.yaw(),
                pose.pitch(),
                pose.origin.z / 1000.0
            ),
        ));
        lines.push(("picture", path.display().to_string()));
    }
    global.output().result(&report, fields(lines))?;
    Ok(Exit::success_if(seen.refusal.is_none()))
}
