//! Whether a store would open, found out without changing it.

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::events::{self, OfflineTrail};
use super::files::{self, ANCHOR, KEYS, LEDGER, LOCK, SLED, at};
use super::keyring::Keyring;
use super::ledger::Ledger;
use super::site::SiteId;
use super::{Store, StoreError, master, staging};

/// A larger store would take too long to copy and read.
const MOST_BYTES: u64 = 1 << 30;

/// What a data directory was found to hold.
#[derive(Debug)]
pub enum Inspected {
    /// No store.
    Nothing,
    /// A store that opens.
    Sound(Contents),
    /// A store that was not read to the end, for this reason.
    Unread(String),
}

/// What is in a store.
#[derive(Debug, Default)]
pub struct Contents {
    /// How many people.
    pub people: usize,
    /// How many of them have samples.
    pub enrolled: usize,
    /// The site that it has joined.
    pub site: Option<SiteId>,
}

/// Whether a process holds the data directory. The error is of one that this user may not read.
pub fn is_in_use(data_dir: &Path) -> io::Result<bool> {
    let file = match File::open(data_dir.join(LOCK)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
        file => file?,
    };
    match file.try_lock_shared() {
        Ok(()) => file.unlock().map(|()| false),
        Err(TryLockError::WouldBlock) => Ok(true),
        Err(TryLockError::Error(cause)) => Err(cause),
    }
}

/// Makes the checks of a start-up on a store that is not in use.
///
/// sled and the trail write as they open, so copies are opened. These hold no key.
pub fn inspect(data_dir: &Path, master_key: Option<&Path>) -> Result<Inspected, StoreError> {
    let master_path = master::path(data_dir, master_key);
    if files::exists(&data_dir.join(staging::READY))? {
        let why = "a restore or a rotation was cut short, and the next start will finish it";
        return Ok(Inspected::Unread(why.to_owned()));
    }
    if !staging::any_part(data_dir)? {
        return master::read(&master_path).map(|_| Inspected::Nothing);
    }
    let keyring = Keyring::open_to_read(data_dir.join(KEYS), &master_path)?;
    let ledger = Ledger::open_to_read(data_dir.join(LEDGER), keyring.root())?;

    let mut parts = Vec::new();
    for part in [SLED, ANCHOR, events::FOLDER] {
        at(&data_dir.join(part), |path| list(path, &mut parts))?;
    }
    if parts.iter().map(|(_, bytes)| bytes).sum::<u64>() > MOST_BYTES {
        let why = "its keys and ledger are sound, but the rest is too large to read quickly";
        return Ok(Inspected::Unread(why.to_owned()));
    }
    let copy = match copy(data_dir, &parts) {
        Ok(copy) => copy,
        Err(why) => {
            return Ok(Inspected::Unread(format!(
                "it cannot be copied to be read: {why}"
            )));
        }
    };
    let read = || {
        let store = Store::assemble(copy.path(), keyring, ledger, files::lock(copy.path())?)?;
        let people = store.people()?;
        store.tokens()?;
        OfflineTrail::open(copy.path(), store.keyring.root())?;
        Ok(Inspected::Sound(Contents {
            people: people.len(),
            enrolled: people.iter().filter(|p| !p.samples.is_empty()).count(),
            site: store.membership()?.map(|member| member.site),
        }))
    };
    read().or_else(|error| match error {
        StoreError::Full(_) => Ok(Inspected::Unread("the temporary folder is full".to_owned())),
        StoreError::NotStored(id) => Err(StoreError::Damaged(format!("the key of {id} is lost"))),
        StoreError::Damaged(why) => {
            let [copy, original] = [copy.path(), data_dir].map(|path| path.display().to_string());
            Err(StoreError::Damaged(why.replace(&copy, &original)))
        }
        other => Err(other),
    })
}

/// Adds the files at or under `path`, with their sizes.
fn list(path: &Path, found: &mut Vec<(PathBuf, u64)>) -> io::Result<()> {
    match path.metadata() {
        Ok(folder) if folder.is_dir() => {
            fs::read_dir(path)?.try_for_each(|entry| list(&entry?.path(), found))
        }
        Ok(file) => {
            found.push((path.to_owned(), file.len()));
            Ok(())
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

fn copy(data_dir: &Path, parts: &[(PathBuf, u64)]) -> io::Result<tempfile::TempDir> {
    let private = Permissions::from_mode(0o700);
    let copy = tempfile::Builder::new().permissions(private).tempdir()?;
    for (path, _) in parts {
        let target = copy
            .path()
            .join(path.strip_prefix(data_dir).map_err(io::Error::other)?);
        target.parent().map(fs::create_dir_all).transpose()?;
        fs::copy(path, target)?;
    }
    Ok(copy)
}

impl Store {
    /// Whether it would take a change now.
    pub fn check_writable(&self) -> Result<(), StoreError> {
        self.disk.check_writable()
    }
}
