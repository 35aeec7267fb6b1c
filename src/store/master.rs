//! The master key: a file that holds the one secret which is not itself encrypted.

use std::fmt;
use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use zeroize::Zeroizing;

use super::files::{self, at};
use super::{Secret, StoreError};

/// The master key's name in the data directory, and as a systemd credential.
pub const MASTER_KEY_NAME: &str = "master.key";

const MAX_FILE_BYTES: usize = 256;

/// Tells master keys apart, and gives nothing of them away.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KeyId(pub(super) [u8; 8]);

impl KeyId {
    pub(super) fn of(master: &Secret) -> Self {
        let id = master.derive("id");
        Self(std::array::from_fn(|i| id.expose()[i]))
    }
}

impl fmt::Display for KeyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// Reads a master key file: 64 hexadecimal digits, or 32 raw bytes.
pub fn parse(bytes: &[u8]) -> Option<Secret> {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let text = text.trim_ascii();
    // Half of a key's digits are 32 bytes too, and must not pass for a raw key.
    if !text.iter().all(u8::is_ascii_hexdigit) {
        return Secret::from_bytes(bytes);
    }
    let mut key = Zeroizing::new([0; 32]);
    hex::decode_to_slice(text, &mut key[..]).ok()?;
    Secret::from_bytes(&key[..])
}

/// Where the master key is: the configured file, else in the data directory.
pub(super) fn path(data_dir: &Path, configured: Option<&Path>) -> PathBuf {
    configured.map_or_else(|| data_dir.join(MASTER_KEY_NAME), Path::to_owned)
}

/// Where a rotation keeps the key that it replaced.
pub(super) fn retired(path: &Path, id: KeyId) -> PathBuf {
    path.with_added_extension(format!("retired-{id}"))
}

/// Where a rotation keeps the new key until the store is under it.
pub(super) fn next(path: &Path) -> PathBuf {
    path.with_added_extension("next")
}

/// The key in a file, or none if there is no such file.
pub(super) fn read(path: &Path) -> Result<Option<Secret>, StoreError> {
    if !files::exists(path)? {
        return Ok(None);
    }
    let mut bytes = Zeroizing::new(Vec::with_capacity(2 * MAX_FILE_BYTES));
    at(path, |path| {
        let mut start = File::open(path)?.take(MAX_FILE_BYTES as u64);
        start.read_to_end(&mut bytes)
    })?;
    let key = parse(&bytes).ok_or_else(|| StoreError::BadKeyFile(path.to_owned()))?;
    Ok(Some(key))
}

/// Takes others' access to a key in use away, as a careless copy may have given it. The group's
/// is left, since systemd grants a credential through an access list, which shows in those bits.
pub(super) fn keep_private(path: &Path) -> Result<(), StoreError> {
    at(path, |path| {
        if fs::metadata(path)?.permissions().mode() & 0o007 != 0 {
            tracing::warn!(?path, "anyone could read the master key; making it private");
            fs::set_permissions(path, Permissions::from_mode(0o600))?;
        }
        Ok(())
    })
}

/// Writes a key to a file that must not exist yet.
pub(super) fn write(path: &Path, key: &Secret) -> Result<(), StoreError> {
    let mut line = Zeroizing::new([b'\n'; 65]);
    hex::encode_to_slice(key.expose(), &mut line[..64]).expect("32 bytes are 64 digits");
    files::create(path, &line[..])
}

/// The key in a file, which is made if it is missing.
pub(super) fn read_or_make(path: &Path) -> Result<Secret, StoreError> {
    if let Some(key) = read(path)? {
        return Ok(key);
    }
    let key = Secret::random();
    write(path, &key)?;
    tracing::info!(?path, id = %KeyId::of(&key), "made a master key; keep a copy somewhere safe");
    Ok(key)
}

/// The key that an existing store is under. This finishes a rotation that was cut short.
pub(super) fn find(path: &Path, wanted: KeyId) -> Result<Secret, StoreError> {
    let (key, file) = locate(path, wanted)?;
    if file == path {
        keep_private(path)?;
    } else {
        files::rename(&file, path)?;
    }
    Ok(key)
}

/// The same key and the file that holds it, with nothing changed.
pub(super) fn locate(path: &Path, wanted: KeyId) -> Result<(Secret, PathBuf), StoreError> {
    let path = path.to_owned();
    let found = match read(&path)? {
        Some(key) if KeyId::of(&key) == wanted => return Ok((key, path)),
        Some(key) => KeyId::of(&key),
        None => return Err(StoreError::NoMasterKey { path, wanted }),
    };
    match read(&next(&path))? {
        Some(key) if KeyId::of(&key) == wanted => Ok((key, next(&path))),
        _ => Err(StoreError::WrongMasterKey {
            path,
            found,
            wanted,
        }),
    }
}
