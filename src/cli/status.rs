//! `status`.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::args::Global;
use super::client::{connect, reply, word};
use super::output::{self, count};
use super::{Exit, site};
use crate::api::proto::{DoorStatus, OutputStatus, StatusRequest};

pub async fn run(global: &Global) -> anyhow::Result<Exit> {
    let mut client = connect(global).await?;
    let status = reply(client.status(StatusRequest {}).await)?;
    let camera = status.camera.unwrap_or_default();
    let source = word(camera.source().as_str_name());
    let view = json!({
        "version": status.version,
        "profile": status.profile,
        "thresholds": status.thresholds,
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
        "door": status.door.as_ref().map(door_view),
        "site": status.site.as_ref().map(site::standing_view),
    });
    let uptime = SignedDuration::from_secs(status.uptime_seconds.try_into()?);
    let frames = count(camera.frames, "frame", "frames");
    let mut fields = vec![
        (
            "Daemon",
            format!("depthgate {}, up {uptime:#}", status.version),
        ),
        ("Profile", status.profile),
        ("Thresholds", thresholds_line(&status.thresholds).to_owned()),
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
    if let Some(door) = &status.door {
        fields.push((
            "Door",
            format!("{} ({}): {}", door.name, door.mode, door.state),
        ));
        fields.extend(door.outputs.iter().map(|o| ("Output", output_line(o))));
    }
    let standing = status.site.iter().flat_map(site::standing_lines);
    fields.extend(standing.map(|line| ("Site", line)));
    global.output().result(&view, output::fields(fields))?;
    Ok(Exit::Success)
}

fn thresholds_line(code: &str) -> &str {
    match code {
        "shipped" => "shipped, fitted on another sensor; see `depthgate calibrate`",
        "site" => "this site's own",
        "simulator" => "the simulator's",
        "none" => "none, so nobody matches; run `depthgate calibrate`",
        other => other,
    }
}

fn door_view(door: &DoorStatus) -> Value {
    let outputs = door.outputs.iter().map(|output| {
        json!({
            "name": output.name,
            "up": output.up,
            "fault": (!output.fault.is_empty()).then_some(&output.fault),
            "delivered": output.delivered,
            "dropped": output.dropped,
        })
    });
    json!({
        "name": door.name,
        "mode": door.mode,
        "state": door.state,
        "outputs": outputs.collect::<Vec<_>>(),
    })
}

fn output_line(output: &OutputStatus) -> String {
    let health = match (output.up, output.fault.as_str()) {
        (true, _) => "up".to_owned(),
        (false, "") => "down".to_owned(),
        (false, fault) => format!("down ({fault})"),
    };
    let (name, delivered, dropped) = (&output.name, output.delivered, output.dropped);
    format!("{name}: {health}, {delivered} delivered, {dropped} dropped")
}
