//! `osdp keygen` and `osdp commission`: the two ways to share a key with a panel.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Subcommand;
use serde_json::json;

use super::Exit;
use super::args::Global;
use super::config::ConfigFile;
use super::output::note;
use crate::door::osdp::{Commissioned, Commissioning, Key, OsdpConfig};

#[derive(Subcommand)]
pub enum OsdpCommand {
    /// Make a secure channel key, to be typed into the panel
    Keygen {
        /// Where to keep it; this must not exist yet
        file: PathBuf,
    },
    /// Enter install mode, so that the panel can set the key; stop the daemon first
    Commission {
        /// How long to wait for the panel
        #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..=600))]
        seconds: u64,
        /// Let the panel's key replace one that is already saved
        #[arg(long)]
        replace: bool,
        #[command(flatten)]
        config: ConfigFile,
    },
}

pub fn run(global: &Global, command: OsdpCommand) -> anyhow::Result<Exit> {
    match command {
        OsdpCommand::Keygen { file } => keygen(global, &file),
        OsdpCommand::Commission {
            seconds,
            replace,
            config,
        } => {
            let config = config.load(global)?.osdp;
            let config = config.context("give --config a file that has an [osdp] table")?;
            commission(global, &config, seconds, replace)
        }
    }
}

fn keygen(global: &Global, file: &Path) -> anyhow::Result<Exit> {
    Key::generate(file)?;
    let file = file.display().to_string();
    let line = format!("Made a key in {file}. Enter its 32 digits in the panel as this reader's.");
    global.output().result(&json!({ "file": file }), [line])?;
    Ok(Exit::Success)
}

fn commission(
    global: &Global,
    config: &OsdpConfig,
    seconds: u64,
    replace: bool,
) -> anyhow::Result<Exit> {
    let file = config.key_file.display().to_string();
    ensure!(
        replace || !config.key_file.exists(),
        "{file} exists; add --replace to let the panel set another key"
    );
    let commissioning = Commissioning::open(config)?;
    note(format_args!(
        "In install mode for {seconds} s, as address {} at {} baud. Tell the panel to set the key.",
        config.address, config.baud
    ));
    let reached = commissioning.run(Duration::from_secs(seconds))?;
    let (result, line) = match reached {
        Commissioned::NoPanel => (
            "no_panel",
            "No panel spoke. Check the wiring, the address and the baud rate.".to_owned(),
        ),
        Commissioned::NoKey => (
            "no_key",
            "The panel set no key. Turn on its secure channel for this reader.".to_owned(),
        ),
        Commissioned::Saved => (
            "unproven",
            format!("The panel's key is saved in {file}, but the panel has not used it."),
        ),
        Commissioned::Proven => (
            "commissioned",
            format!("The panel's key works, and is saved in {file}. Start the daemon."),
        ),
    };
    let object = json!({ "result": result, "file": file });
    global.output().result(&object, [line])?;
    Ok(Exit::success_if(reached == Commissioned::Proven))
}
