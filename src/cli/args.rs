//! The commands, and the options that all of them share. Each command's own are in its module.

use std::path::PathBuf;

use anyhow::Context;
use clap::{Args, Parser, Subcommand};

use super::output::Output;

/// Face recognition for the Kinect v1.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 success or all matched, 1 refused or not matched, 2 error."
)]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {}

/// Options accepted before or after any command.
#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// The folder with the store and the daemon's socket [default: ~/.local/share/depthgate]
    #[arg(long, global = true, env = "DEPTHGATE_DATA_DIR", value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// The gallery to use [default: default]
    #[arg(long, global = true, value_name = "NAME")]
    pub gallery: Option<String>,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    pub json: bool,
}

impl Global {
    /// Where results go.
    pub fn output(&self) -> Output {
        Output { json: self.json }
    }

    /// The data directory that was asked for, else the user's own.
    pub fn data_dir(&self) -> anyhow::Result<PathBuf> {
        let default = || Some(dirs::data_dir()?.join("depthgate"));
        (self.data_dir.clone().or_else(default))
            .context("this user has no home folder: pass --data-dir or set DEPTHGATE_DATA_DIR")
    }
}
