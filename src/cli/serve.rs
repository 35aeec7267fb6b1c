//! `serve`: the daemon's life from config to drain.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use clap::Args;
use tracing::level_filters::LevelFilter;
use tracing::{info, warn};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::args::Global;
use super::config::{Config, ConfigArgs};
use super::key::MasterKeyArg;
use super::listen::ListenArgs;
use super::{Exit, profile, signals, systemd};
use crate::api::{self, Pages, Socket, Tcp};
use crate::camera::{Camera, SourceSpec};
use crate::door::Outputs;
use crate::engine::Engine;
use crate::pipeline::{Pipeline, Profile};
use crate::store::Event;

/// How long a camera gets to close before the process ends without it.
pub const CAMERA_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct ServeArgs {
    #[command(flatten)]
    config: ConfigArgs,
    #[command(flatten)]
    listen: ListenArgs,
    #[command(flatten)]
    master_key: MasterKeyArg,
    /// How faces are recognised [default: full if its models are installed, else classic]
    #[arg(long)]
    profile: Option<Profile>,
    /// Recognise whoever steps up to the camera, and tell the outputs
    #[arg(long)]
    watch: bool,
    /// Share people with other daemons through this PostgreSQL database
    #[arg(
        long,
        value_name = "URL",
        env = "DEPTHGATE_SITE",
        hide_env_values = true
    )]
    site: Option<String>,
    /// The site's key, from `depthgate site keygen`
    #[arg(long, value_name = "FILE")]
    site_key: Option<PathBuf>,
    /// off, error, warn, info, debug or trace
    #[arg(
        long,
        value_name = "LEVEL",
        env = "DEPTHGATE_LOG",
        default_value = "info"
    )]
    log_level: LevelFilter,
}

pub async fn run(global: &Global, args: ServeArgs) -> anyhow::Result<Exit> {
    let mut signal = signals::termination()?;
    signals::survive_file_size_limit()?;
    let mut config = args.config.load(global)?;
    config.profile = args.profile.or(config.profile);
    config.door.watch |= args.watch;
    config.site.url = args.site.or(config.site.url);
    config.site.key_file = args.site_key.or(config.site.key_file);
    config.site.check()?;
    args.listen.apply(&mut config)?;
    config.master_key = args.master_key.path(&config);
    let data_dir = config.data_dir(global)?;
    let pipeline = pipeline(global, &config)?;
    log_to_stderr(args.log_level);

    // Opening a large store can take a while, and is as safe to abandon as it is to kill.
    let daemon = tokio::select! {
        daemon = Daemon::open(config, data_dir, pipeline) => daemon?,
        () = &mut signal => return Ok(Exit::Success),
    };
    let signalled = async {
        signal.await;
        Ok(())
    };
    daemon.serve_until(signalled).await?;
    Ok(Exit::Success)
}

/// The pipeline with the thresholds that suit the people before the camera.
pub fn pipeline(global: &Global, config: &Config) -> anyhow::Result<Pipeline> {
    if config.camera.source == SourceSpec::Simulated && config.calibration.is_none() {
        Ok(profile::shipped(global, config)?.for_simulator())
    } else {
        profile::calibrated(global, config)
    }
}

/// Libraries are held to warnings, as their detailed messages can quote a call, names and all.
pub fn log_to_stderr(level: LevelFilter) {
    let filter = Targets::new()
        .with_default(level.min(LevelFilter::WARN))
        // It logs an error at every poll by a panel without the key; the output says so once.
        .with_target(
            "libosdp",
            if level >= LevelFilter::DEBUG {
                level
            } else {
                LevelFilter::OFF
            },
        )
        .with_target(env!("CARGO_CRATE_NAME"), level);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_ansi(io::stderr().is_terminal())
        .with_target(false)
        // Else a closed standard error is reported on standard error, which panics.
        .log_internal_errors(false);
    tracing_subscriber::registry()
        .with(filter)
        .with(lines)
        .init();
}

/// A daemon that listens, and has yet to answer.
pub struct Daemon {
    engine: Engine,
    socket: Socket,
    outputs: Option<Outputs>,
    config: Config,
}

impl Daemon {
    /// Opens the camera, the store and the socket.
    pub async fn open(
        config: Config,
        data_dir: PathBuf,
        pipeline: Pipeline,
    ) -> anyhow::Result<Self> {
        ensure!(
            config.door.watch || !config.outputs().any(),
            "an output is set, but the door is not watched; pass --watch or set door.watch = true"
        );
        // First, so that a mistake here costs no wait, and the socket never answers without it.
        let pages = Pages::new(&config.hosts, config.kiosk_words.as_deref())?;
        let tcp = match config.listen {
            Some(address) => Some(
                Tcp::bind(address, config.tls.as_ref())
                    .await?
                    .with_pages(pages),
            ),
            None => None,
        };
        let monitoring = config.metrics.bind().await?;
        let (camera, settings) = (config.camera.clone(), config.engine());
        let open = move || {
            let camera = Camera::start_held(camera)?;
            anyhow::Ok(Engine::open(&data_dir, pipeline, camera, settings)?)
        };
        let engine = tokio::task::spawn_blocking(open).await??;
        let mut outputs = None;
        if config.door.watch {
            let watch = engine.start_watching(config.door.clone())?;
            outputs = Some(Outputs::start(&config.outputs(), &watch)?);
        }
        let socket = Socket::bind(&engine)?
            .with_tcp(tcp)
            .with_monitoring(monitoring);
        Ok(Self {
            engine,
            socket,
            outputs,
            config,
        })
    }

    /// Where its TCP port is, if it has one.
    pub fn url(&self) -> Option<String> {
        self.socket.url()
    }

    /// Its camera.
    pub fn camera(&self) -> &Camera {
        self.engine.camera()
    }

    /// Answers calls until `end` resolves or the camera is lost, then drains and says which it was.
    pub async fn serve_until(
        self,
        end: impl Future<Output = anyhow::Result<()>>,
    ) -> anyhow::Result<()> {
        let Self {
            engine,
            socket,
            outputs,
            config,
        } = self;
        let camera = engine.camera();
        info!(
            version = env!("CARGO_PKG_VERSION"),
            profile = engine.profile().name(),
            camera = config.camera.source.kind().as_str(),
            watching = config.door.watch,
            socket = ?socket.path(),
            listen = socket.url(),
            "ready"
        );
        camera.release();

        let mut ended = Ok(());
        let wait = async {
            ended = tokio::select! {
                result = end => result,
                never = systemd::attend(&engine) => match never {},
                () = camera.lost_for_good() => Err(anyhow!(
                    "the camera is blocked for good, and only a restart of the daemon can free it"
                )),
            };
            info!("stopping");
            systemd::stopping();
        };
        api::serve(engine.clone(), socket, wait, config.drain).await?;
        if let Some(outputs) = outputs {
            outputs.finish().await;
        }

        if let Err(error) = engine.record(Event::Stopped).await {
            warn!(%error, "the stop has no event");
        }
        if !camera.stop(CAMERA_PATIENCE) {
            warn!("the camera did not close");
        }
        ended
    }
}
