//! The data directory's disk and modes, and where the master key is kept.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{Access, access, statvfs};

use super::Finding;
use crate::store::MASTER_KEY_NAME;

/// Megabytes. The store refuses changes a little below the first.
const FULL_MB: u64 = 8;
const LOW_MB: u64 = 256;

/// A user and their group.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Account {
    /// The user's number.
    pub uid: u32,
    /// The group's.
    pub gid: u32,
}

impl Account {
    /// The owner of a data directory, and so the daemon's user, unless that is this process's too.
    pub fn of_another(data_dir: &Path) -> Option<Self> {
        let folder = data_dir.metadata().ok()?;
        let (uid, gid) = (folder.uid(), folder.gid());
        (uid != rustix::process::geteuid().as_raw()).then_some(Self { uid, gid })
    }
}

/// Checks a data directory, which need not exist yet, and its master key.
pub fn check_files(data_dir: &Path, master_key: Option<&Path>) -> [Finding; 3] {
    let data_dir = std::path::absolute(data_dir).unwrap_or_else(|_| data_dir.to_owned());
    let beside = data_dir.join(MASTER_KEY_NAME);
    [
        key(&data_dir, master_key.unwrap_or(&beside)),
        folder(&data_dir),
        disk(&data_dir),
    ]
}

/// The path, or the nearest folder above it that exists.
fn nearest(path: &Path) -> &Path {
    path.ancestors()
        .find(|path| path.exists())
        .unwrap_or(Path::new("."))
}

fn key(data_dir: &Path, path: &Path) -> Finding {
    let (check, shown) = ("master_key", path.display());
    let file = match path.metadata() {
        Ok(file) => file,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Finding::skipped(
                check,
                format!("there is none at {shown}; a new store makes its own"),
            );
        }
        Err(error) => return Finding::skipped(check, format!("{shown}: {error}")),
    };
    let real = path.canonicalize().ok().zip(data_dir.canonicalize().ok());
    if file.mode() & 0o007 != 0 {
        Finding::warning(
            check,
            format!("{shown} is open to every user"),
            format!(
                "Run `chmod 600 {shown}`. If others use this machine, replace the key with `depthgate key rotate`."
            ),
        )
    } else if real.is_some_and(|(key, folder)| key.starts_with(folder)) {
        Finding::warning(
            check,
            format!("{shown} is beside the store, so a copy of that folder gives the faces away"),
            "With the daemon stopped, move it to another folder or disk, and name it as master_key in the config.",
        )
    } else {
        Finding::ok(
            check,
            format!("{shown} is private, and apart from the store"),
        )
    }
}

fn folder(data_dir: &Path) -> Finding {
    let (check, shown, there) = ("data_dir", data_dir.display(), nearest(data_dir));
    let folder = match there.metadata() {
        Ok(folder) if folder.is_dir() => folder,
        _ => {
            let remedy = "Name a folder with --data-dir, or as data_dir in the config.";
            return Finding::fault(
                check,
                format!("{} is not a folder", there.display()),
                remedy,
            );
        }
    };
    let mode = folder.mode() & 0o777;
    let foreign = |entry: &std::fs::DirEntry| {
        let own = [
            "store",
            "keys",
            "ledger",
            "anchor",
            "events",
            "depthgate.lock",
        ];
        own.iter().any(|name| entry.file_name() == *name)
            && entry
                .metadata()
                .is_ok_and(|file| file.uid() != folder.uid() && folder.uid() != 0)
    };
    if Account::of_another(data_dir).is_none()
        && let Err(error) = access(there, Access::WRITE_OK | Access::EXEC_OK)
    {
        let remedy = "Name a folder that the daemon's user may write, with --data-dir or as data_dir in the config.";
        Finding::fault(
            check,
            format!("{} cannot be written: {error}", there.display()),
            remedy,
        )
    } else if there != data_dir {
        Finding::ok(check, format!("{shown} can be made, at the first start"))
    } else if let Some(entry) = data_dir
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .find(foreign)
    {
        Finding::warning(
            check,
            format!(
                "{} belongs to another user than its folder does",
                entry.path().display()
            ),
            format!("Run `sudo chown -R --reference={shown} {shown}`."),
        )
    } else if mode & 0o022 != 0 {
        Finding::warning(
            check,
            format!("{shown} has mode {mode:03o}, so other users can replace the store"),
            format!("Run `chmod 750 {shown}`."),
        )
    } else {
        Finding::ok(check, format!("{shown} has mode {mode:03o}"))
    }
}

fn disk(data_dir: &Path) -> Finding {
    let free = match statvfs(nearest(data_dir)) {
        Ok(disk) if disk.f_blocks > 0 => disk.f_bavail.saturating_mul(disk.f_frsize) >> 20,
        _ => return Finding::skipped("disk", "the file system does not give its size"),
    };
    let (figure, remedy) = (
        format!("{free} MiB free"),
        format!(
            "Free some space on the disk that holds {}.",
            data_dir.display()
        ),
    );
    match free {
        ..FULL_MB => Finding::fault("disk", figure, remedy),
        FULL_MB..LOW_MB => Finding::warning("disk", figure, remedy),
        LOW_MB.. => Finding::ok("disk", figure),
    }
}
