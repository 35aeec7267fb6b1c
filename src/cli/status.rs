//! `status`.

use jiff::SignedDuration;
use serde_json::json;

use super::Exit;
use super::args::Global;
use super::client::{connect, reply, word};
use super::output::{self, count};
use crate::api::proto::StatusRequest;

pub async fn run(global: &Global) -> anyhow::Result<Exit> {
    let mut client = connect(global).await?;
    let status = reply(client.status(StatusRequest {}).await)?;
    let camera = status.camera.unwrap_or_default();
    let source = word(camera.source().as_str_name());
    let view = json!({
        "version": status.version,
        "profile": status.profile,
        "people": status.people,
        "galleries": status.galleries,
        "listen": (!status.listen.is_empty()).then_some(&status.listen),
        "uptime_seconds": status.uptime_seconds,
        "camera": {
            "source": source,
            "state": camera.state,
            "frames": camera.frames,
            "detail": camera.detail,
            "serial": camera.serial,
            "alignment": camera.alignment,
        },
    });
    let uptime = SignedDuration::from_secs(status.uptime_seconds.try_into()?);
    let frames = count(camera.frames, "frame", "frames");
    let mut fields = vec![
        (
            "Daemon",
            format!("depthgate {}, up {uptime:#}", status.version),
        ),
        ("Profile", status.profile),
        ("People", status.people.to_string()),
        ("Galleries", status.galleries.to_string()),
        ("Camera", format!("{source}: {}, {frames}", camera.state)),
    ];
    let known = [
        ("", camera.detail),
        ("Serial", camera.serial),
        ("Alignment", camera.alignment),
        ("Listening", status.listen),
    ];
    fields.extend(known.into_iter().filter(|(_, value)| !value.is_empty()));
    global.output().result(&view, output::fields(fields))?;
    Ok(Exit::Success)
}
