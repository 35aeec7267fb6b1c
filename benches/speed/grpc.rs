//! Identify over the Unix socket, against the same call made in the process.

use std::time::{Duration, Instant};

use anyhow::ensure;
use depthgate::api::proto::depthgate_client::DepthgateClient;
use depthgate::api::proto::{EnrollRequest, Enrollee, IdentifyRequest};
use depthgate::api::{self, Socket};
use depthgate::camera::{Camera, CameraConfig, SourceSpec};
use depthgate::engine::{Engine, EngineConfig, Medium, Question, Upload};
use depthgate::frame::EncodedCapture;
use depthgate::pipeline::Profile;
use tokio::runtime::{Builder, Runtime};
use tonic::transport::Channel;

use crate::common::message;
use crate::pipeline;
use crate::report::{at_most, quantile, ratio};
use crate::sitters::Sitters;

const TOP: u32 = 5;
const ROUNDS: usize = 5;
const CLIENTS: usize = 8;

pub fn run() -> anyhow::Result<()> {
    let sitters = Sitters::read()?;
    let probes: Vec<_> = sitters
        .in_rooms()?
        .iter()
        .map(EncodedCapture::encode)
        .collect();
    for profile in [Profile::Full, Profile::Classic] {
        let folder = tempfile::tempdir()?;
        let camera = Camera::start(CameraConfig {
            source: SourceSpec::None,
            ..CameraConfig::default()
        })?;
        let config = EngineConfig::default();
        let engine = Engine::open(folder.path(), pipeline(profile)?, camera, config)?;
        // The service has a runtime of its own, as in the daemon; the clients share one thread.
        let daemon = Runtime::new()?;
        let socket = daemon.block_on(async { Socket::bind(&engine) })?;
        let address = format!("unix:{}", socket.path().display());
        let never = std::future::pending();
        daemon.spawn(api::serve(engine.clone(), socket, never, Duration::ZERO));
        let clients = Builder::new_current_thread().enable_all().build()?;
        clients.block_on(measure(&engine, &address, &sitters, &probes))?;
    }
    Ok(())
}

async fn measure(
    engine: &Engine,
    address: &str,
    sitters: &Sitters,
    probes: &[EncodedCapture],
) -> anyhow::Result<()> {
    let mut clients = Vec::new();
    for _ in 0..CLIENTS {
        clients.push(DepthgateClient::connect(address.to_owned()).await?);
    }
    for (number, path) in sitters.enrolled.iter().enumerate() {
        let enrollee = Enrollee {
            person: format!("p{number}"),
            consent: "a benchmark".into(),
            ..Enrollee::default()
        };
        let request = EnrollRequest {
            enrollee: Some(enrollee),
            captures: vec![message(&EncodedCapture::read(path)?)],
        };
        clients[0].enroll(request).await?;
    }

    // Each probe's median, in the process and over the socket.
    let mut totals = [0.0; 2];
    for probe in probes {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            let question = Question {
                gallery: Default::default(),
                claim: None,
                top: TOP as usize,
            };
            let upload = Upload {
                label: String::new(),
                capture: probe.clone(),
                medium: Medium::Depth,
            };
            let (direct, ms) = timed(engine.recognise(question, upload)).await;
            times[0].push(ms);
            let (remote, ms) = timed(clients[0].identify(request(probe))).await;
            times[1].push(ms);
            ensure!(direct?.reason.code() == remote?.get_ref().reason);
        }
        for (total, times) in totals.iter_mut().zip(times) {
            *total += quantile(&times, 0.5) / probes.len() as f64;
        }
    }
    let (name, [direct, remote]) = (engine.profile().name(), totals);
    let what =
        format!("{name}: {direct:.2} ms in the process, {remote:.2} ms over gRPC; slower by");
    at_most(&what, 100.0 * (remote / direct - 1.0), 15.0, "%");

    let (mut alone, mut together) = (Vec::new(), Vec::new());
    for _ in 0..3 {
        alone.push(ms_per_answer(&clients[..1], probes).await?);
        together.push(ms_per_answer(&clients, probes).await?);
    }
    let [alone, together] = [alone, together].map(|times| quantile(&times, 0.5));
    let work = format!("{name}: between answers to {CLIENTS} clients");
    ratio(&work, together, "to one", alone, 1.8);
    Ok(())
}

/// Each client asks about every probe, one after another.
async fn ms_per_answer(
    clients: &[DepthgateClient<Channel>],
    probes: &[EncodedCapture],
) -> anyhow::Result<f64> {
    let ask_all = |mut client: DepthgateClient<Channel>| async move {
        for probe in probes {
            client.identify(request(probe)).await?;
        }
        anyhow::Ok(())
    };
    let all = futures_util::future::try_join_all(clients.iter().cloned().map(ask_all));
    let (ended, ms) = timed(all).await;
    ended.map(|_| ms / (clients.len() * probes.len()) as f64)
}

async fn timed<T>(job: impl Future<Output = T>) -> (T, f64) {
    let began = Instant::now();
    (job.await, began.elapsed().as_secs_f64() * 1e3)
}

fn request(probe: &EncodedCapture) -> IdentifyRequest {
    IdentifyRequest {
        capture: Some(message(probe)),
        top: TOP,
        ..IdentifyRequest::default()
    }
}
