//! Private files and folders, synced.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use super::StoreError;

// The names in a data directory.
pub(super) const SLED: &str = "store";
pub(super) const KEYS: &str = "keys";
pub(super) const LEDGER: &str = "ledger";
pub(super) const ANCHOR: &str = "anchor";
pub(super) const LOCK: &str = "depthgate.lock";

/// Does something at `path`, and names it in the error.
pub(super) fn at<T>(
    path: &Path,
    act: impl FnOnce(&Path) -> io::Result<T>,
) -> Result<T, StoreError> {
    act(path).map_err(|cause| StoreError::io(path, cause))
}

/// A hold on a data directory.
pub(super) struct Lock(File);

/// Closing is not enough while a child that another thread has just forked shares the file.
impl Drop for Lock {
    fn drop(&mut self) {
        self.0.unlock().ok();
    }
}

/// Makes the data directory if it is missing, and locks it.
pub(super) fn lock(data_dir: &Path) -> Result<Lock, StoreError> {
    // The group may enter the data directory to reach the socket, but read nothing in it.
    at(data_dir, |path| {
        DirBuilder::new().recursive(true).mode(0o750).create(path)
    })?;
    let path = data_dir.join(LOCK);
    let mut options = File::options();
    let file = at(&path, |path| {
        options.append(true).create(true).mode(0o600).open(path)
    })?;
    match file.try_lock() {
        Ok(()) => Ok(Lock(file)),
        Err(TryLockError::WouldBlock) => Err(StoreError::InUse(data_dir.to_owned())),
        Err(TryLockError::Error(cause)) => Err(StoreError::io(&path, cause)),
    }
}

pub(super) fn make_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o700))
}

/// Makes a file that must not exist yet, and syncs it and its name.
pub(super) fn create(path: &Path, bytes: &[u8]) -> Result<(), StoreError> {
    at(path, |path| {
        let mut file = tempfile::NamedTempFile::new_in(parent(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path)?;
        sync(parent(path))
    })
}

pub(super) fn rename(from: &Path, to: &Path) -> Result<(), StoreError> {
    at(to, |to| {
        fs::rename(from, to)?;
        sync(parent(to))
    })
}

/// Opens one of the store's own files to be overwritten in place, and reads all of it.
pub(super) fn open(path: &Path) -> Result<(File, Vec<u8>), StoreError> {
    read_whole(path, |path| {
        let file = File::options().read(true).write(true).open(path)?;
        file.set_permissions(Permissions::from_mode(0o600))?;
        Ok(file)
    })
}

/// The same with a handle that cannot write.
pub(super) fn open_to_read(path: &Path) -> Result<(File, Vec<u8>), StoreError> {
    read_whole(path, |path| File::open(path))
}

fn read_whole(
    path: &Path,
    open: impl FnOnce(&Path) -> io::Result<File>,
) -> Result<(File, Vec<u8>), StoreError> {
    if !exists(path)? {
        return Err(StoreError::Damaged(format!("{} is gone", path.display())));
    }
    at(path, |path| {
        let mut file = open(path)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok((file, bytes))
    })
}

/// Runs `unlink`, then overwrites the file that was at `path`, so that no freed block holds keys.
pub(super) fn shred(
    path: &Path,
    unlink: impl FnOnce() -> Result<(), StoreError>,
) -> Result<(), StoreError> {
    if !exists(path)? {
        return unlink();
    }
    let mut old = at(path, |path| File::options().write(true).open(path))?;
    unlink()?;
    at(path, |_| {
        io::copy(&mut io::repeat(0).take(old.metadata()?.len()), &mut old)?;
        old.sync_data()
    })
}

/// Removes a file or a whole folder, if it is there.
pub(super) fn remove(path: &Path) -> Result<(), StoreError> {
    at(path, |path| match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    })
}

pub(super) fn exists(path: &Path) -> Result<bool, StoreError> {
    at(path, Path::try_exists)
}

/// Makes all that is in a folder private, and syncs it.
pub(super) fn secure_folder(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let file = match File::open(entry.path()) {
            // sled deletes old blobs from its own threads.
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            other => other?,
        };
        let is_folder = entry.file_type()?.is_dir();
        let mode = if is_folder { 0o700 } else { 0o600 };
        file.set_permissions(Permissions::from_mode(mode))?;
        file.sync_all()?;
    }
    sync(folder)
}

pub(super) fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

fn parent(path: &Path) -> &Path {
    let parent = path.parent().filter(|p| !p.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}
