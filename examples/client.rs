//! Enrols a person from one capture, then asks who is in another.
//!
//!     cargo run --example client -- SOCKET PERSON CONSENT first.png second.png
//!
//! SOCKET is the path of `depthgate.sock`, in the daemon's data directory.
//! Another crate can generate the same types from `proto/` with `tonic-prost-build`.

use std::collections::HashMap;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, bail, ensure};
use depthgate::api::proto::depthgate_client::DepthgateClient;
use depthgate::api::proto::{
    CameraModel, Capture, EnrollRequest, Enrollee, IdentifyRequest, Outcome,
};

/// `NAME.png`, with the `NAME.depth.png` and any `camera.json` beside it.
fn capture(colour: &str) -> anyhow::Result<Capture> {
    let read = |path: &Path| fs::read(path).with_context(|| path.display().to_string());
    let colour = Path::new(colour);
    let lens = colour.with_file_name("camera.json");
    let mut camera = None;
    if lens.exists() {
        let keys: HashMap<String, f32> = serde_json::from_slice(&read(&lens)?)?;
        let value = |key: &str| keys.get(key).copied();
        camera = Some(CameraModel {
            fx: value("fx"),
            fy: value("fy"),
            cx: value("cx"),
            cy: value("cy"),
            depth_unit_mm: value("depth_unit_mm"),
        });
    }
    Ok(Capture {
        colour: read(colour)?,
        depth: read(&colour.with_extension("depth.png"))?,
        camera,
        ..Default::default()
    })
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    let [socket, person, consent, first, second] = &args[..] else {
        bail!("usage: client SOCKET PERSON CONSENT FIRST.png SECOND.png");
    };
    let mut client = DepthgateClient::connect(format!("unix:{socket}")).await?;

    let request = EnrollRequest {
        enrollee: Some(Enrollee {
            person: person.clone(),
            consent: consent.clone(),
            ..Default::default()
        }),
        captures: vec![capture(first)?],
    };
    // A refusal is an ordinary reply, so the outcome must be read.
    let reply = client.enroll(request).await?.into_inner();
    ensure!(
        reply.outcome() == Outcome::Enrolled,
        "not enrolled: {}",
        reply.message
    );
    println!("enrolled {person}");

    let request = IdentifyRequest {
        capture: Some(capture(second)?),
        ..Default::default()
    };
    let answer = client.identify(request).await?.into_inner();
    ensure!(
        answer.outcome() == Outcome::Match,
        "no match: {}",
        answer.message
    );
    println!("identified {}", answer.person());
    Ok(())
}
