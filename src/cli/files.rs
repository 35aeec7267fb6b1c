//! Writing the files that commands make.

use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// Makes a file that must not exist yet. It is whole or absent, and for its owner alone.
pub fn write_private(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    let mut file = NamedTempFile::new_in(path.with_file_name("."))?;
    file.write_all(bytes.as_ref())?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path)?;
    Ok(())
}
