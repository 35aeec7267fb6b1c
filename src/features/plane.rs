//! The one-channel image that most descriptors take.

use ndarray::Array2;

/// An image of values from 0 to 255.
pub type Plane = Array2<f32>;

/// Why a method could not run.
#[derive(Debug, thiserror::Error)]
pub enum MethodError {
    /// OpenCV failed.
    #[error("OpenCV failed: {0}")]
    OpenCv(#[from] opencv::Error),
    /// A network failed.
    #[error(transparent)]
    Network(#[from] crate::inference::NetworkError),
}
