//! `doctor`: every check, made by the daemon if it runs and here if it does not.

mod daemon;
mod outputs;
mod report;
mod settings;
mod software;
mod stopped;

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use self::daemon::Daemon;
use super::Exit;
use super::args::Global;
use super::config::{Config, ConfigFile};
use super::key::MasterKeyArg;
use crate::camera::SourceSpec;
use crate::engine::checkup::{Account, Finding, Grade};
use crate::pipeline::Profile;

/// For files and the models. Only a disk that does not answer takes so long.
const DISK_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct DoctorArgs {
    /// kinect, replay:DIR, simulated or none; a running daemon keeps its own [default: kinect]
    #[arg(long, value_name = "SOURCE")]
    camera: Option<SourceSpec>,
    /// How faces are recognised [default: full if its models are installed, else classic]
    #[arg(long)]
    profile: Option<Profile>,
    #[command(flatten)]
    master_key: MasterKeyArg,
    #[command(flatten)]
    config: ConfigFile,
}

/// What is to be checked.
struct Setup {
    config: Config,
    data_dir: PathBuf,
    models: PathBuf,
    /// The daemon's user, if this process has another.
    account: Option<Account>,
    /// Why the daemon's private files are out of reach, if they are.
    unreadable: Option<&'static str>,
}

pub async fn run(global: &Global, args: DoctorArgs) -> anyhow::Result<Exit> {
    let (mut config, read) = settings::read(global, &args.config);
    config.camera.source = args.camera.unwrap_or(config.camera.source);
    config.profile = args.profile.or(config.profile);
    config.master_key = args.master_key.path(&config);
    let data_dir = config.data_dir(global)?;
    let account = Account::of_another(&data_dir);
    let setup = Setup {
        models: super::models::folder(global, &config)?,
        unreadable: if global.remote.server.is_some() {
            Some("its files can be read only without --server")
        } else if account.is_some() && !rustix::process::geteuid().is_root() {
            Some("only the daemon's user can read its files")
        } else {
            None
        },
        config,
        data_dir,
        account,
    };

    let mut findings = match Daemon::find(global, &setup).await {
        Daemon::Running(running) => daemon::check(*running, &setup, read).await,
        Daemon::Stopped => stopped::check(&setup, read).await,
        Daemon::Silent(finding) => daemon::check_without(finding, &setup, read).await,
    };
    report::print(global, &args.config, args.profile, &mut findings)?;
    Ok(Exit::success_if(
        findings
            .iter()
            .all(|finding| finding.status != Grade::Fault),
    ))
}

/// Runs work that may block. If it never returns, the end of the process ends it.
async fn patiently<T: Send + 'static>(
    check: &str,
    job: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Finding> {
    match tokio::time::timeout(DISK_PATIENCE, tokio::task::spawn_blocking(job)).await {
        Ok(Ok(result)) => Ok(result),
        _ => Err(Finding::fault(
            check,
            "the check did not finish",
            "See with `dmesg` whether the disk is failing, and run this again.",
        )),
    }
}
