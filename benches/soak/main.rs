//! The soak of `docs/soak.md`. Its arguments are a number of minutes and a profile, both optional.

mod audit;
mod cast;
mod clients;
mod director;
mod gauges;
mod record;
mod verdict;
mod witness;

#[path = "../common/mod.rs"]
mod common;
#[path = "../../tests/it/support/compose.rs"]
#[allow(dead_code, clippy::unwrap_used)]
mod compose;
#[path = "../../tests/it/support/daemon.rs"]
#[allow(dead_code, clippy::unwrap_used)]
mod daemon;
#[path = "../../tests/it/support/stand_in/mod.rs"]
#[allow(dead_code, clippy::unwrap_used)]
mod stand_in;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use depthgate::pipeline::Profile;
use parking_lot::Mutex;
use rustix::process::Signal;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use cast::{Cast, Part};
use clients::Client;
use common::real_data;
use daemon::Daemon;
use director::Director;
use gauges::Reading;
use record::Record;
use stand_in::StandIn;
use verdict::Verdict;

/// Long enough for the daemon to close what its clients have dropped, and to send its last grants.
const SETTLING: Duration = Duration::from_secs(3);

/// What the director, the clients and the witnesses share.
struct Soak {
    cast: Cast,
    /// The daemon's Unix socket and TCP port, as URLs.
    socket: String,
    port: String,
    end: Instant,
    record: Mutex<Record>,
}

impl Soak {
    fn goes_on(&self) -> bool {
        Instant::now() < self.end
    }
}

#[tokio::main]
async fn main() -> anyhow::Result<ExitCode> {
    let (mut minutes, mut profile) = (30, Profile::Full);
    // `cargo bench` adds a flag of its own.
    for argument in std::env::args().skip(1).filter(|it| it != "--bench") {
        let named = Profile::ALL.into_iter().find(|it| it.name() == argument);
        match (argument.parse::<u16>(), named) {
            (Ok(number @ 1..), _) => minutes = number,
            (_, Some(named)) => profile = named,
            _ => anyhow::bail!("{argument} is neither a number of minutes nor a profile"),
        }
    }
    let models = std::env::var_os("DEPTHGATE_MODELS");
    ensure!(
        models.is_some() || profile != Profile::Full,
        "the full profile needs DEPTHGATE_MODELS"
    );

    let (cast, camera) = (Cast::read()?, Arc::new(StandIn::new()));
    director::plug_in(&camera, &cast)?;
    let receiver = TcpListener::bind("127.0.0.1:0").await?;
    let config = configure(camera.folder(), profile, &receiver)?;
    let mut daemon = Daemon::start_with(|serve| {
        (serve.args(["--watch", "--config"]).arg(config))
            .env("LD_LIBRARY_PATH", camera.folder())
            .envs(models.map(|folder| ("DEPTHGATE_MODELS", folder)))
    });
    let socket = format!("unix://{}", daemon.socket().display());
    let mut admin = clients::connect(&socket, None).await?;
    let port = clients::status(&mut admin).await?.listen;
    let (began, record) = (Instant::now(), Mutex::default());
    let end = began + Duration::from_mins(minutes.into());
    let soak = Arc::new(Soak {
        cast,
        socket,
        port,
        end,
        record,
    });
    println!("{} for {minutes} minutes; {}", profile.name(), soak.cast);

    let mut witnesses = JoinSet::new();
    witnesses.spawn(witness::follow_events(soak.clone(), admin.clone()));
    witnesses.spawn(witness::receive_webhooks(soak.clone(), receiver));
    for resident in soak.cast.playing(Part::Resident) {
        clients::enrol(&soak, &mut admin, resident).await;
    }
    sleep(SETTLING).await;
    let before = Reading::take(&daemon)?;

    let mut actors = JoinSet::new();
    actors.spawn(Director::new(soak.clone(), camera.clone(), admin.clone()).run());
    for client in Client::all(&soak, &admin) {
        actors.spawn(client.run());
    }
    let readings = measure(&soak, &daemon, began).await;
    let readings = readings.with_context(|| daemon.log())?;
    for ended in actors.join_all().await {
        ended?;
    }
    sleep(SETTLING).await;
    let after = Reading::take(&daemon)?;

    let mut verdict = Verdict::default();
    gauges::judge(&readings, (before, after), &mut verdict);
    audit::judge(&soak.record.lock(), &mut verdict);
    let cut_off = witnesses.try_join_next();
    verdict.require(cut_off.is_none(), format!("a witness ended: {cut_off:?}"));
    let trail = daemon.run(&["events", "--verify"]);
    print!("\n{}", trail.stdout);
    verdict.require(trail.code == Some(0), "the trail does not verify");
    witnesses.shutdown().await;
    let stopped = daemon.stop(Signal::TERM);
    verdict.require(
        stopped.success(),
        format!("the daemon stopped with {stopped}"),
    );
    for line in daemon.log().lines() {
        verdict.require(
            !line.contains(" ERROR ") && !line.contains("panicked"),
            line,
        );
    }
    Ok(verdict.announce())
}

/// Writes the daemon's config file beside the stand-in for libfreenect.
fn configure(folder: &Path, profile: Profile, receiver: &TcpListener) -> anyhow::Result<PathBuf> {
    let secret = BASE64_STANDARD.encode(rand::random::<[u8; 32]>());
    fs::write(folder.join("webhook-secret"), format!("whsec_{secret}"))?;
    let (profile, receiver) = (profile.name(), receiver.local_addr()?);
    let text = format!(
        "profile = '{profile}'\nlisten = '127.0.0.1:0'\n\
        [camera]\nled = true\n\
        [[webhook]]\nurl = 'http://{receiver}/'\nsecret_file = 'webhook-secret'\n"
    );
    let path = folder.join("depthgate.toml");
    fs::write(&path, text)?;
    Ok(path)
}

/// Takes a reading each second until the end, and prints a line each minute.
async fn measure(soak: &Soak, daemon: &Daemon, began: Instant) -> anyhow::Result<Vec<Reading>> {
    let mut readings = Vec::new();
    for second in began.elapsed().as_secs() + 1..=(soak.end - began).as_secs() {
        sleep_until(began + Duration::from_secs(second)).await;
        readings.push(Reading::take(daemon)?);
        if second % 60 == 0 {
            let usual = Reading::median(&readings[readings.len().saturating_sub(60)..]);
            let progress = audit::progress(&soak.record.lock());
            println!("minute {:2}: {usual}; {progress}", second / 60);
        }
    }
    Ok(readings)
}
