//! Which files in a folder are captures.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::CaptureError;

/// The last four cannot be decoded. They are listed so that they get an error, not silence.
const COLOUR_EXTENSIONS: [&str; 13] = [
    "png", "jpg", "jpeg", "bmp", "ppm", "pgm", "pnm", "tif", "tiff", "heic", "heif", "avif", "webp",
];
const DEPTH_EXTENSIONS: [&str; 4] = ["png", "pgm", "tif", "tiff"];
/// What archivers, file servers and file systems leave behind without a leading dot.
const CLUTTER: [&str; 5] = [
    "__MACOSX",
    "@eaDir",
    "$RECYCLE.BIN",
    "System Volume Information",
    "lost+found",
];

/// One `DIR/PERSON/` folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PersonFolder {
    /// The folder's name.
    pub name: String,
    /// Its colour files in name order; there may be none.
    pub captures: Vec<PathBuf>,
}

/// The colour files directly in `folder`, in name order. Hidden files are left out.
pub fn list_captures(folder: &Path) -> Result<Vec<PathBuf>, CaptureError> {
    let mut paths = visible_entries(folder)?;
    paths.retain(|path| {
        has_extension(path, &COLOUR_EXTENSIONS) && !is_depth_name(path) && !path.is_dir()
    });
    Ok(paths)
}

/// The people in a folder laid out as `DIR/PERSON/captures`, in name order.
///
/// Loose files, such as a licence, and hidden folders are left out.
pub fn list_people(folder: &Path) -> Result<Vec<PersonFolder>, CaptureError> {
    visible_entries(folder)?
        .iter()
        .filter(|path| path.is_dir())
        .map(|path| {
            let name = path.file_name().and_then(OsStr::to_str).ok_or_else(|| {
                let why = "the encoding of the folder's name is not UTF-8; rename it";
                CaptureError::io(path)(std::io::Error::other(why))
            })?;
            Ok(PersonFolder {
                name: name.to_owned(),
                captures: list_captures(path)?,
            })
        })
        .collect()
}

/// Whether the name has the form `NAME.depth.EXT`.
pub fn is_depth_name(path: &Path) -> bool {
    path.file_stem()
        .is_some_and(|stem| has_extension(Path::new(stem), &["depth"]))
}

/// The one depth file that belongs to a colour file.
pub fn depth_beside(colour_path: &Path) -> Result<PathBuf, CaptureError> {
    let mut found: Vec<PathBuf> = DEPTH_EXTENSIONS
        .iter()
        .map(|extension| colour_path.with_extension(format!("depth.{extension}")))
        .filter(|path| path.exists())
        .collect();
    // Only other spellings need a listing, which for every frame of a long replay would be slow.
    if found.is_empty() {
        found = visible_entries(folder_of(colour_path))?;
        found.retain(|path| {
            is_depth_name(path) && path.with_extension("").file_stem() == colour_path.file_stem()
        });
    }
    let mut found = found.into_iter();
    match (found.next(), found.next()) {
        (Some(only), None) => Ok(only),
        (Some(first), Some(second)) => Err(CaptureError::SeveralDepths(first, second)),
        (None, _) => Err(CaptureError::NoDepth),
    }
}

pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|found| extensions.iter().any(|e| found.eq_ignore_ascii_case(e)))
}

fn visible_entries(folder: &Path) -> Result<Vec<PathBuf>, CaptureError> {
    let mut names = fs::read_dir(folder)
        .and_then(|entries| {
            entries
                .map(|entry| Ok(entry?.file_name()))
                .collect::<Result<Vec<_>, _>>()
        })
        .map_err(CaptureError::io(folder))?;
    names.retain(|name| {
        !name.as_encoded_bytes().starts_with(b".") && !CLUTTER.iter().any(|c| name == c)
    });
    names.sort_unstable();
    Ok(names.iter().map(|name| folder.join(name)).collect())
}
