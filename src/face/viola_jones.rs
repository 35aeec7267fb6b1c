//! OpenCV's Viola-Jones detector.

use std::path::Path;

use nalgebra::Point2;
use ndarray::Array2;
use opencv::core::{Rect, Size, Vector};
use opencv::objdetect::CascadeClassifier;
use opencv::prelude::*;
use parking_lot::Mutex;

use super::imaging::{as_mat, resize};
use super::{Detection, FaceError};

/// Where distributions put the cascade.
const CASCADES: [&str; 2] = [
    "/usr/share/opencv4/haarcascades/haarcascade_frontalface_alt2.xml",
    "/usr/local/share/opencv4/haarcascades/haarcascade_frontalface_alt2.xml",
];

/// The frontal face cascade, usable from any number of threads.
pub struct ViolaJones {
    path: &'static str,
    /// A classifier is not `Sync`, so each call borrows one.
    idle: Mutex<Vec<CascadeClassifier>>,
}

impl ViolaJones {
    /// Loads the cascade from the `opencv-data` package.
    pub fn new() -> Result<Self, FaceError> {
        // Calls already run side by side, and their images are too small to be worth splitting.
        opencv::core::set_num_threads(0)?;
        let installed = CASCADES.into_iter().find(|path| Path::new(path).is_file());
        let path = installed.ok_or(FaceError::NoCascade(CASCADES[0]))?;
        Ok(Self {
            path,
            idle: Mutex::new(vec![load(path)?]),
        })
    }

    /// The faces from `smallest` to `largest` pixels wide, the best supported first.
    ///
    /// The image is first scaled so that the smallest is `working` pixels wide. From 41 up OpenCV
    /// tries every position rather than every other one.
    pub fn detect(
        &self,
        grey: &Array2<u8>,
        (smallest, largest): (f32, f32),
        working: f32,
    ) -> Result<Vec<Detection>, FaceError> {
        let scale = working / smallest;
        let scaled = |pixels: f32| (pixels * scale).round() as usize;
        let dim = (scaled(grey.nrows() as f32), scaled(grey.ncols() as f32));
        if dim.0.min(dim.1) < working as usize {
            return Ok(Vec::new());
        }
        let image = resize(grey, dim)?;
        let spare = self.idle.lock().pop();
        let mut classifier = spare.map_or_else(|| load(self.path), Ok)?;
        let (mut boxes, mut support) = (Vector::<Rect>::new(), Vector::<i32>::new());
        let side = |pixels: f32| Size::new(scaled(pixels) as i32, scaled(pixels) as i32);
        classifier.detect_multi_scale2(
            &as_mat(&image)?,
            &mut boxes,
            &mut support,
            1.1,
            1,
            0,
            side(smallest),
            side(largest),
        )?;
        self.idle.lock().push(classifier);
        let middle = |start: i32, length: i32| (start as f32 + length as f32 / 2.0) / scale - 0.5;
        let mut found: Vec<Detection> = boxes
            .iter()
            .zip(support)
            .map(|(rect, support)| Detection {
                centre: Point2::new(middle(rect.x, rect.width), middle(rect.y, rect.height)),
                size: rect.width as f32 / scale,
                confidence: support as f32,
                landmarks: None,
            })
            .collect();
        found.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        Ok(found)
    }
}

fn load(path: &'static str) -> Result<CascadeClassifier, FaceError> {
    let classifier = CascadeClassifier::new(path)?;
    // OpenCV gives an empty classifier, and no error, for a file that it cannot read.
    if classifier.empty()? {
        Err(FaceError::NoCascade(path))
    } else {
        Ok(classifier)
    }
}
