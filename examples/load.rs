//! Makes 10,000 calls from 32 clients, beside a subscriber that never reads, and prints the
//! daemon's memory as it goes. The captures are tiny and hold no face, so that this measures the
//! serving and not the vision.
//!
//!     cargo run --example load -- target/debug/depthgate

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::Context;
use depthgate::api::SOCKET_NAME;
use depthgate::api::proto::depthgate_client::DepthgateClient;
use depthgate::api::proto::*;
use tokio::task::JoinSet;
use tonic::transport::Endpoint;
use tonic::{Request, Status};

const CLIENTS: usize = 32;
const ROUNDS: usize = 10;
const CALLS_A_ROUND: usize = 1000;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let binary = env::args().nth(1).context("name the depthgate binary")?;
    let folder = tempfile::tempdir()?;
    let mut daemon = Command::new(binary)
        .args("serve --camera none --profile classic --listen 127.0.0.1:0 --data-dir".split(' '))
        .arg(folder.path())
        .stderr(Stdio::null())
        .spawn()?;
    let measured = measure(folder.path(), daemon.id()).await;
    daemon.kill()?;
    daemon.wait()?;
    measured
}

async fn measure(data_dir: &Path, pid: u32) -> anyhow::Result<()> {
    let (socket, start) = (data_dir.join(SOCKET_NAME), Instant::now());
    let mut local = loop {
        match DepthgateClient::connect(format!("unix://{}", socket.display())).await {
            Err(_) if start.elapsed().as_secs() < 60 => {
                tokio::time::sleep(Duration::from_millis(50)).await
            }
            connected => break connected?,
        }
    };
    let endpoint =
        Endpoint::from_shared(local.status(StatusRequest {}).await?.into_inner().listen)?;
    let mut clients = Vec::new();
    for _ in 0..CLIENTS {
        let request = CreateTokenRequest {
            name: "load".into(),
            role: Role::Client.into(),
            ..Default::default()
        };
        let secret = local.create_token(request).await?.into_inner().secret;
        let bearer: tonic::metadata::AsciiMetadataValue = format!("Bearer {secret}").parse()?;
        let sign = move |mut request: Request<()>| {
            request
                .metadata_mut()
                .insert("authorization", bearer.clone());
            Ok::<_, Status>(request)
        };
        clients.push(DepthgateClient::with_interceptor(
            endpoint.connect().await?,
            sign,
        ));
    }
    let follow = StreamEventsRequest {
        follow: true,
        ..Default::default()
    };
    let _never_read = local.stream_events(follow).await?;

    let capture = Capture {
        colour: [&b"P6 64 64 255\n"[..], &[128; 64 * 64 * 3]].concat(),
        depth: [
            &b"P5 64 64 65535\n"[..],
            &800u16.to_be_bytes().repeat(64 * 64),
        ]
        .concat(),
        ..Default::default()
    };
    let request = IdentifyRequest {
        capture: Some(capture),
        ..Default::default()
    };
    println!("calls\tresident");
    for round in 1..=ROUNDS {
        let mut running = JoinSet::new();
        for (first, mut client) in clients.iter().cloned().enumerate() {
            let request = request.clone();
            running.spawn(async move {
                for _ in (first..CALLS_A_ROUND).step_by(CLIENTS) {
                    client.identify(request.clone()).await?;
                }
                Ok::<_, Status>(())
            });
        }
        running
            .join_all()
            .await
            .into_iter()
            .collect::<Result<(), _>>()?;
        let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
        println!(
            "{}\t{}",
            round * CALLS_A_ROUND,
            resident.context("no VmRSS")?.trim()
        );
    }
    Ok(())
}
