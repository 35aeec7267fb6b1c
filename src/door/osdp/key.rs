//! The secure channel's base key (SCBK), and its file.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use rand::TryRng;
use tempfile::NamedTempFile;
use zeroize::Zeroizing;

use super::OsdpError;
use crate::text::read_text;

/// SCBK-D, which the standard publishes.
const DEFAULT_KEY: &[u8; 16] = b"0123456789:;<=>?";

/// An AES-128 key that the reader shares with its panel.
pub struct Key(Zeroizing<[u8; 16]>);

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key")
    }
}

impl Key {
    /// Makes a random key in a file that must not exist yet.
    pub fn generate(path: &Path) -> Result<(), OsdpError> {
        let made = Self::random().save(path, false);
        made.map_err(|cause| OsdpError::Key(path.to_owned(), cause))
    }

    pub(super) fn random() -> Self {
        let mut key = Self(Zeroizing::default());
        rand::rngs::SysRng
            .try_fill_bytes(&mut key.0[..])
            .expect("the kernel gives random bytes");
        key
    }

    /// The key with these bytes, unless anyone could guess it.
    pub(super) fn new(bytes: &[u8]) -> io::Result<Self> {
        let key = Self(Zeroizing::new(bytes.try_into().map_err(|_| malformed())?));
        if bytes == DEFAULT_KEY || bytes.iter().all(|&byte| byte == bytes[0]) {
            return Err(io::Error::other(
                "it is the default key SCBK-D or one repeated byte, and so no secret",
            ));
        }
        Ok(key)
    }

    /// Reads hexadecimal digits, grouped in any of the ways that panels show them.
    fn parse(text: &str) -> io::Result<Self> {
        let mut digits = Zeroizing::new(text.trim().trim_start_matches("0x").to_owned());
        digits.retain(|c| !c.is_whitespace() && !matches!(c, ':' | '-'));
        Self::new(&Zeroizing::new(
            hex::decode(&*digits).map_err(|_| malformed())?,
        ))
    }

    pub(super) fn read(path: &Path) -> Result<Self, OsdpError> {
        let read = || {
            let key = Self::parse(&Zeroizing::new(read_text(path)?))?;
            // The group's bits are left, since systemd's access lists for credentials show in them.
            if fs::metadata(path)?.permissions().mode() & 0o007 != 0 {
                return Err(io::Error::other("other users have access; `chmod 600` it"));
            }
            Ok(key)
        };
        read().map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => OsdpError::NoKey(path.to_owned()),
            _ => OsdpError::Key(path.to_owned(), cause),
        })
    }

    /// Writes it for this user alone, whole or not at all, and syncs it.
    pub(super) fn save(&self, path: &Path, replace: bool) -> io::Result<()> {
        let (mut file, path) = draft(path)?;
        writeln!(file, "{}", *Zeroizing::new(hex::encode(self.expose())))?;
        file.as_file().sync_all()?;
        let folder = File::open(file.path().with_file_name("."))?;
        if replace {
            file.persist(path)?;
        } else {
            file.persist_noclobber(path)?;
        }
        folder.sync_all()
    }

    pub(super) fn expose(&self) -> &[u8; 16] {
        &self.0
    }
}

/// A private, empty file beside the one that `path` leads to, and that one's own path.
pub(super) fn draft(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let path = fs::canonicalize(path).or_else(|_| path::absolute(path))?;
    Ok((NamedTempFile::new_in(path.with_file_name("."))?, path))
}

fn malformed() -> io::Error {
    io::Error::other("expected 32 hexadecimal digits")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_read_as_panels_show_it() {
        for text in [
            "000102030405060708090a0b0c0d0e0f\r\n",
            "0x000102030405060708090A0B0C0D0E0F",
            "00 01 02 03 04 05 06 07\n08:09:0a:0b-0c0d-0e0f",
        ] {
            let expected = std::array::from_fn(|i| i as u8);
            assert_eq!(Key::parse(text).unwrap().expose(), &expected);
        }
    }

    #[test]
    fn short_and_well_known_keys_are_refused() {
        for (text, words) in [
            ("", "32 hexadecimal"),
            ("0102", "32 hexadecimal"),
            ("303132333435363738393a3b3c3d3e3f", "SCBK-D"),
            (&"0".repeat(32), "no secret"),
        ] {
            assert!(Key::parse(text).unwrap_err().to_string().contains(words));
        }
    }

    #[test]
    fn a_key_that_others_can_read_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("key");
        Key::generate(&path).unwrap();
        Key::read(&path).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
        assert!(Key::read(&path).unwrap_err().to_string().contains("chmod"));
    }
}
