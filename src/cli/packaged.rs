//! Where the Debian package keeps the service's files, and which commands find them untold.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::args::{Command, Global};
use crate::store::Store;

pub const CONFIG: &str = "/etc/depthgate/depthgate.toml";
pub const DATA_DIR: &str = "/var/lib/depthgate";
pub const MASTER_KEY: &str = "/etc/depthgate/keys/master.key";

/// Whether a command is about the packaged service: that is installed, no data directory is
/// named, and this user has never run a daemon of their own.
pub fn is_meant(global: &Global, command: &Command) -> bool {
    let could_be = match command {
        Command::Serve(_) | Command::Demo(_) => false,
        // These are of use without the service, whose folder is closed to most users.
        Command::Eval(_) | Command::Inspect(_) | Command::Models(_) | Command::Record(_) => {
            may_write_its_folder()
        }
        _ => true,
    };
    could_be
        && global.data_dir.is_none()
        && Path::new(CONFIG).exists()
        && !global.data_dir().is_ok_and(|own| Store::exists(&own))
}

fn may_write_its_folder() -> bool {
    let user = rustix::process::geteuid();
    let folder = Path::new(DATA_DIR).metadata();
    user.is_root() || folder.is_ok_and(|folder| folder.uid() == user.as_raw())
}
