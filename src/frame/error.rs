//! Why files do not make a frame.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use super::FrameError;

/// One of a capture's two images.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// The colour, grey or infrared picture.
    Colour,
    /// The depth image.
    Depth,
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Colour => "colour",
            Self::Depth => "depth",
        })
    }
}

/// Why a capture cannot be read, decoded or written. Each message includes its cause.
#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    /// Something is wrong with this file or folder.
    #[error("{}: {cause}", path.display())]
    At {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: Box<CaptureError>,
    },
    /// The file system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A folder was given in place of a capture.
    #[error("this is a folder; name the colour files in it")]
    Folder,
    /// The depth file was given in place of the colour file.
    #[error(
        "this is a capture's depth file; name only its colour file, and the depth is found beside it"
    )]
    DepthFileGiven,
    /// There is no depth image.
    #[error(
        "the depth is missing: a capture NAME.png needs NAME.depth.png (or .pgm, .tiff) beside it"
    )]
    NoDepth,
    /// More than one file could be the depth.
    #[error("both {0:?} and {1:?} could be its depth; remove one")]
    SeveralDepths(PathBuf, PathBuf),
    /// `camera.json` is not as documented.
    #[error("bad camera settings: {0}")]
    Camera(String),
    /// Too many bytes.
    #[error("the {part} file is too large: {bytes} bytes, and the limit is {} MiB", super::MAX_FILE_BYTES >> 20)]
    TooManyBytes {
        /// Which image.
        part: Part,
        /// Its length.
        bytes: usize,
    },
    /// Too many pixels.
    #[error("the {part} image is too large: {width}x{height}, and the limit is {limit} pixels")]
    TooManyPixels {
        /// Which image.
        part: Part,
        /// The width that its header declares.
        width: u32,
        /// The height that its header declares.
        height: u32,
        /// The most pixels allowed.
        limit: u64,
    },
    /// A picture in a format that is known but not read.
    #[error("the {0} file is {1}, which is not supported; convert it to PNG")]
    Unsupported(Part, String),
    /// Not a picture at all.
    #[error(
        "the {0} file is empty, corrupt or not an image; PNG, JPEG, BMP, PPM, PGM and TIFF are read"
    )]
    NotAnImage(Part),
    /// The decoder gave up.
    #[error("the {0} file is corrupt, truncated or of an unsupported kind: {1}")]
    Corrupt(Part, String),
    /// A picture of depth, not a measurement.
    #[error(
        "the depth image is 8-bit, a picture of depth with no distances in it; export it as 16-bit millimetres"
    )]
    EightBitDepth,
    /// An 8-bit picture of depth whose order of colours is unknown.
    #[error("the depth image is in colour; it must be 16-bit millimetres or 8-bit grey")]
    ColouredDepth,
    /// Depth with colour channels or floating-point values.
    #[error("the depth image holds {0} pixels; it must be one channel of 16-bit whole millimetres")]
    DepthPixels(String),
    /// The two images cannot be put on one grid.
    #[error(
        "the sizes do not match: colour is {}x{} but depth is {}x{}; colour must be the depth's size or a whole multiple of it",
        colour.0, colour.1, depth.0, depth.1
    )]
    SizeMismatch {
        /// Width and height of the upright colour image.
        colour: (u32, u32),
        /// Width and height of the depth image.
        depth: (u32, u32),
    },
    /// The decoded parts do not make a frame.
    #[error(transparent)]
    Frame(#[from] FrameError),
}

impl CaptureError {
    /// This error, with the file that it is about.
    pub fn at(self, path: &Path) -> Self {
        Self::At {
            path: path.to_owned(),
            cause: Box::new(self),
        }
    }

    pub(super) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::Io(error).at(path)
    }
}
