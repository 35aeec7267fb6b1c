//! `key rotate`, and where every command finds the master key.

use std::env;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::json;

use super::Exit;
use super::args::Global;
use super::config::{Config, ConfigFile};
use crate::store::{self, MASTER_KEY_NAME, Rotation};

/// The flag of every command that opens the store.
#[derive(Args)]
pub struct MasterKeyArg {
    /// The store's master key [default: the systemd credential master.key, else master.key in the
    /// data directory]
    #[arg(long, value_name = "FILE")]
    master_key: Option<PathBuf>,
}

impl MasterKeyArg {
    /// The flag's file, else the config's, else the credential, else none.
    pub fn path(self, config: &Config) -> Option<PathBuf> {
        let credential = || {
            let folder = env::var_os("CREDENTIALS_DIRECTORY")?;
            Some(Path::new(&folder).join(MASTER_KEY_NAME)).filter(|path| path.exists())
        };
        (self.master_key.or(config.master_key.clone())).or_else(credential)
    }
}

#[derive(Subcommand)]
pub enum KeyCommand {
    /// Put the store under a new master key; stop the daemon first
    Rotate {
        /// Use the key in this file, made if missing, and leave the old key's file as it is
        #[arg(long, value_name = "FILE")]
        new_key: Option<PathBuf>,
        #[command(flatten)]
        master_key: MasterKeyArg,
        #[command(flatten)]
        config: ConfigFile,
    },
}

pub fn run(global: &Global, command: KeyCommand) -> anyhow::Result<Exit> {
    let KeyCommand::Rotate {
        new_key,
        master_key,
        config,
    } = command;
    let config = config.load(global)?;
    let (data_dir, master_key) = (config.data_dir(global)?, master_key.path(&config));
    let Rotation { old, new } =
        store::rotate_master_key(&data_dir, master_key.as_deref(), new_key.as_deref())?;
    let [(old, old_file), (new, new_file)] =
        [old, new].map(|(id, file)| (id.to_string(), file.display().to_string()));
    let mut lines = vec![
        format!("The store is now under master key {new}, in {new_file}."),
        "Keep a copy of it somewhere safe, and take a new backup.".to_owned(),
        format!("Earlier backups need key {old}, in {old_file}; destroy it when they have gone."),
    ];
    if new_key.is_some() {
        lines.push(format!("Start the daemon with --master-key {new_file}."));
    }
    let object = json!({
        "master_key": new,
        "file": new_file,
        "old_master_key": old,
        "old_file": old_file,
    });
    global.output().result(&object, lines)?;
    Ok(Exit::Success)
}
