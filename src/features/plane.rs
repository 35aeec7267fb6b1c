//! The one-channel image that most descriptors take.

use ndarray::Array2;

/// The shortest side that the descriptors take, in pixels.
const LEAST_SIDE: usize = 16;

/// An image of values from 0 to 255.
pub type Plane = Array2<f32>;

/// Why a method could not run.
#[derive(Debug, thiserror::Error)]
pub enum MethodError {
    /// The image is too small to describe.
    #[error(
        "an image of {columns}x{rows} is too small to describe: each side needs {LEAST_SIDE} pixels"
    )]
    TooSmall {
        /// Its height.
        rows: usize,
        /// Its width.
        columns: usize,
    },
    /// Filters were to be learned from no images.
    #[error("there are no images to learn BSIF's filters from")]
    NothingToLearnFrom,
    /// OpenCV failed.
    #[error("OpenCV failed: {0}")]
    OpenCv(#[from] opencv::Error),
    /// A network failed.
    #[error(transparent)]
    Network(#[from] crate::inference::NetworkError),
}

/// Refuses a plane that a descriptor's windows would not fit on.
pub(super) fn check_size(plane: &Plane) -> Result<(), MethodError> {
    match plane.dim() {
        (LEAST_SIDE.., LEAST_SIDE..) => Ok(()),
        (rows, columns) => Err(MethodError::TooSmall { rows, columns }),
    }
}

/// A row-major copy of a plane in any layout, as OpenCV and the resampler need.
pub(super) fn row_major(plane: &Plane) -> Plane {
    plane.as_standard_layout().into_owned()
}
