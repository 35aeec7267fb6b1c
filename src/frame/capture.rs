//! A capture: a colour file, the depth file beside it, and the folder's `camera.json`.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::{fmt, fs};

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{EncodableLayout, ExtendedColorType, ImageEncoder};

use super::decode::{decode_frame, decode_unregistered, holds_millimetres};
use super::folder::{depth_beside, folder_of, is_depth_name};
use super::picture::Picture;
use super::{CameraFile, CaptureError, Colour, Frame, MAX_FILE_BYTES, Part, RawDepth};
use crate::text::read_at_most;

/// A capture's files, not yet decoded: what a client uploads.
#[derive(Clone, PartialEq)]
pub struct EncodedCapture {
    /// The colour file's bytes.
    pub colour: Vec<u8>,
    /// The depth file's bytes.
    pub depth: Option<Vec<u8>>,
    /// The camera that took them.
    pub camera: CameraFile,
}

impl EncodedCapture {
    /// Reads a colour file, with the depth file and `camera.json` beside it. Errors name the file.
    pub fn read(colour_path: &Path) -> Result<Self, CaptureError> {
        let colour = read_colour(colour_path)?;
        let depth_path = depth_beside(colour_path).map_err(|no_depth| {
            // A HEIC photo rarely has a depth file, and its format is the first thing to put right.
            Picture::open(Part::Colour, &colour)
                .err()
                .unwrap_or(no_depth)
                .at(colour_path)
        })?;
        Ok(Self {
            colour,
            depth: Some(read_file(&depth_path)?),
            camera: CameraFile::in_folder(folder_of(colour_path))?,
        })
    }

    /// Reads a colour file and a depth file of any name. Errors name the file.
    pub fn read_pair(
        colour: &Path,
        depth: &Path,
        camera: CameraFile,
    ) -> Result<Self, CaptureError> {
        Ok(Self {
            colour: read_colour(colour)?,
            depth: Some(read_file(depth)?),
            camera,
        })
    }

    /// Reads a colour file alone. Errors name the file.
    pub fn read_photo(path: &Path) -> Result<Self, CaptureError> {
        Ok(Self {
            colour: read_colour(path)?,
            depth: None,
            camera: CameraFile::default(),
        })
    }

    /// The upright frame. Sizes are checked before any pixels are allocated.
    pub fn decode(&self) -> Result<Frame, CaptureError> {
        let depth = self.depth.as_deref().ok_or(CaptureError::NoDepth)?;
        decode_frame(&self.colour, depth, &self.camera)
    }

    /// The two upright images, each at its own size. Depth may be 8-bit, and is then in nominal
    /// millimetres, so this is for experiments and never for a decision.
    pub fn decode_unregistered(&self) -> Result<(Colour, RawDepth), CaptureError> {
        let depth = self.depth.as_deref().ok_or(CaptureError::NoDepth)?;
        decode_unregistered(&self.colour, depth, &self.camera)
    }

    /// Whether the depth is a measurement, and not an 8-bit picture of one.
    pub fn has_millimetres(&self) -> Result<bool, CaptureError> {
        let depth = self.depth.as_deref().ok_or(CaptureError::NoDepth)?;
        holds_millimetres(&Picture::open(Part::Depth, depth)?)
    }

    /// Two PNGs that decode to exactly this frame.
    pub fn encode(frame: &Frame) -> Self {
        let depth = frame.depth().0.as_slice().expect("a frame is row-major");
        Self {
            depth: Some(png(depth.as_bytes(), frame.dim(), ExtendedColorType::L16)),
            camera: frame.intrinsics().into(),
            ..Self::encode_photo(frame.colour())
        }
    }

    /// One PNG of exactly these pixels, of which there must be some.
    pub fn encode_photo(colour: &Colour) -> Self {
        let rows = colour.as_standard_layout();
        let pixels = rows.as_slice().expect("the standard layout is row-major");
        Self {
            colour: png(pixels.as_flattened(), colour.dim(), ExtendedColorType::Rgb8),
            depth: None,
            camera: CameraFile::default(),
        }
    }
}

fn png(pixels: &[u8], (rows, columns): (usize, usize), kind: ExtendedColorType) -> Vec<u8> {
    let mut file = Vec::new();
    PngEncoder::new_with_quality(&mut file, CompressionType::Fast, FilterType::Up)
        .write_image(pixels, columns as u32, rows as u32, kind)
        .expect("a picture is not empty, and memory takes any write");
    file
}

fn read_colour(path: &Path) -> Result<Vec<u8>, CaptureError> {
    if path.is_dir() {
        return Err(CaptureError::Folder.at(path));
    }
    if is_depth_name(path) {
        return Err(CaptureError::DepthFileGiven.at(path));
    }
    read_file(path)
}

fn read_file(path: &Path) -> Result<Vec<u8>, CaptureError> {
    read_at_most(path, MAX_FILE_BYTES).map_err(CaptureError::io(path))
}

/// Prints no bytes, so that a stray log line cannot hold a face.
impl fmt::Debug for EncodedCapture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EncodedCapture").finish_non_exhaustive()
    }
}

/// Reads and decodes the capture whose colour file is `colour_path`. Errors name the file.
pub fn read_capture(colour_path: &Path) -> Result<Frame, CaptureError> {
    EncodedCapture::read(colour_path)?
        .decode()
        .map_err(|error| error.at(colour_path))
}

/// Writes `NAME.png` at `colour_path` and `NAME.depth.png` beside it, readable by their owner only.
///
/// The folder is made if missing, and so is its `camera.json`. Nothing is overwritten, and a frame
/// that the folder's `camera.json` does not describe is refused.
pub fn write_capture(colour_path: &Path, frame: &Frame) -> Result<(), CaptureError> {
    let folder = folder_of(colour_path);
    fs::create_dir_all(folder).map_err(CaptureError::io(folder))?;
    if colour_path.exists() {
        return Err(CaptureError::io(colour_path)(
            io::ErrorKind::AlreadyExists.into(),
        ));
    }
    let capture = EncodedCapture::encode(frame);
    let camera_path = folder.join(CameraFile::NAME);
    if !camera_path.exists() {
        let json = serde_json::to_string(&capture.camera).map_err(io::Error::from)?;
        write_new(&camera_path, format!("{json}\n").as_bytes())?;
    }
    let (camera, (rows, columns)) = (CameraFile::in_folder(folder)?, frame.dim());
    if camera.intrinsics(columns, rows) != frame.intrinsics()
        || camera.depth_unit_mm.is_some_and(|unit| unit != 1.0)
    {
        let why = "it describes another camera than this frame's; use another folder";
        return Err(CaptureError::Camera(why.to_owned()).at(&camera_path));
    }
    // Depth first: a folder is listed by its colour files, so an interruption leaves no half capture.
    let depth = capture.depth.as_deref().ok_or(CaptureError::NoDepth)?;
    write_new(&colour_path.with_extension("depth.png"), depth)?;
    write_new(colour_path, &capture.colour)
}

fn write_new(path: &Path, bytes: &[u8]) -> Result<(), CaptureError> {
    let mut file = OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)
        .map_err(CaptureError::io(path))?;
    file.write_all(bytes).map_err(|error| {
        // The write's own error, such as a full disk, is the one to report.
        let _ = fs::remove_file(path);
        CaptureError::io(path)(error)
    })
}
