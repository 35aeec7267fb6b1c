//! From the paths that a user typed to what is sent. The daemon decodes the images.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure};
use prost::Message;

use crate::api::proto::{CameraModel, Capture, MAX_REQUEST_BYTES};
use crate::frame::{CameraFile, CaptureError, EncodedCapture, depth_beside, list_captures};

/// The colour files meant by `typed`. A folder stands for its captures, and the companions that a
/// pattern such as `*` brings along with a colour file are dropped.
pub fn expand(typed: Vec<PathBuf>) -> anyhow::Result<Vec<PathBuf>> {
    let stems: HashSet<_> = typed.iter().map(|path| path.with_extension("")).collect();
    let is_camera_file = |path: &Path| path.ends_with(CameraFile::NAME);
    let has_images = typed.iter().any(|path| !is_camera_file(path));
    let is_companion = |path: &Path| {
        let stem = path.with_extension("");
        let is_depth = crate::frame::is_depth_name(path);
        (is_depth && stems.contains(&stem.with_extension("")))
            || (is_camera_file(path) && has_images)
    };
    let mut paths = Vec::new();
    for path in typed {
        if path.is_dir() {
            let captures = list_captures(&path)?;
            ensure!(!captures.is_empty(), "{}: {NO_CAPTURES}", path.display());
            paths.extend(captures);
        } else if !is_companion(&path) {
            paths.push(path);
        }
    }
    Ok(paths)
}

/// What is wrong with an empty folder.
pub const NO_CAPTURES: &str = "there are no captures here (NAME.png beside NAME.depth.png)";

/// What every result that rests on a photo says.
pub const PHOTO_NOTE: &str = "photo, liveness not assessed";

/// Reads the captures of one request, as colour-only photos if the user asked for that.
pub async fn read(paths: Vec<PathBuf>, photos: bool) -> anyhow::Result<Vec<Capture>> {
    let mut bytes = 0;
    let read_one = move |path: PathBuf| {
        let capture = message(&path, read_files(&path, photos)?);
        bytes += capture.encoded_len();
        ensure!(
            bytes < MAX_REQUEST_BYTES,
            "these captures come to more than {} MiB. Enrol fewer at a time",
            MAX_REQUEST_BYTES >> 20
        );
        Ok(capture)
    };
    tokio::task::spawn_blocking(move || paths.into_iter().map(read_one).collect()).await?
}

/// Depth is never optional: a photo must have none, and anything else must have some.
fn read_files(path: &Path, photo: bool) -> anyhow::Result<EncodedCapture> {
    if photo {
        let files = EncodedCapture::read_photo(path)?;
        ensure!(
            matches!(depth_beside(path), Err(CaptureError::NoDepth)),
            "{}: it has a depth file beside it, so it is not a photo. Leave out --photo",
            path.display()
        );
        return Ok(files);
    }
    EncodedCapture::read(path).map_err(|error| match &error {
        CaptureError::At { cause, .. } if matches!(**cause, CaptureError::NoDepth) => {
            anyhow!("{error}. If it is a colour-only photo, pass --photo")
        }
        _ => error.into(),
    })
}

fn message(path: &Path, capture: EncodedCapture) -> Capture {
    let CameraFile {
        fx,
        fy,
        cx,
        cy,
        depth_unit_mm,
    } = capture.camera;
    Capture {
        photo: capture.depth.is_none(),
        colour: capture.colour,
        depth: capture.depth.unwrap_or_default(),
        camera: Some(CameraModel {
            fx,
            fy,
            cx,
            cy,
            depth_unit_mm,
        }),
        label: path.display().to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(typed: &[&str]) -> Vec<PathBuf> {
        expand(typed.iter().map(PathBuf::from).collect()).unwrap()
    }

    #[test]
    fn a_pattern_yields_each_capture_once() {
        let typed = [
            "a.1.DEPTH.PNG",
            "a.1.JPG",
            "a.depth.png",
            "a.png",
            "camera.json",
        ];
        assert_eq!(expanded(&typed), ["a.1.JPG", "a.png"].map(PathBuf::from));
    }

    /// An empty list would mean the live camera.
    #[test]
    fn companions_given_alone_are_kept_for_their_error() {
        for typed in [
            &["a.depth.png"][..],
            &["camera.json"],
            &["a/camera.json", "b/camera.json"],
        ] {
            assert_eq!(expanded(typed).len(), typed.len());
        }
    }
}
