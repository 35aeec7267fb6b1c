//! Reading small files whole, and text as editors really save it.

pub(crate) mod table;

use std::fmt::{Display, Write as _};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use zeroize::Zeroizing;

/// The most that a settings file may hold.
const MAX_TEXT_BYTES: usize = 1 << 20;

/// The text of a file of at most 1 MiB: UTF-8, or as its byte-order mark says.
///
/// The error does not repeat the path.
pub fn read_text(path: &Path) -> io::Result<String> {
    // The file may be a key. The caller can wipe the text, but not these bytes.
    decode_text(&Zeroizing::new(read_at_most(path, MAX_TEXT_BYTES)?))
}

/// Bytes as text: UTF-8, or as their byte-order mark says. It holds no NUL.
pub fn decode_text(bytes: &[u8]) -> io::Result<String> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    encoding
        .decode_without_bom_handling_and_without_replacement(&bytes[mark..])
        // UTF-16 without a mark, and UTF-32, decode without complaint into text full of NULs.
        .filter(|text| !text.contains('\0'))
        .map(|text| text.into_owned())
        .ok_or_else(|| {
            io::Error::new(
                io::ErrorKind::InvalidData,
                "its text encoding is not UTF-8, nor UTF-16 with a byte-order mark; save it as UTF-8",
            )
        })
}

/// The bytes of a file, which may be a pipe, refusing more than `limit`.
pub fn read_at_most(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size <= limit as u64 {
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() <= limit {
            return Ok(bytes);
        }
    }
    Err(io::Error::new(
        io::ErrorKind::FileTooLarge,
        format!("the file is too large: the limit is {} MiB", limit >> 20),
    ))
}

/// Writes control characters, and those that reorder text, as JSON would escape them. JSON
/// therefore keeps its meaning.
pub fn printable(text: impl Display) -> String {
    let mut safe = String::new();
    for c in text.to_string().chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            let _ = write!(safe, "\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    safe
}
