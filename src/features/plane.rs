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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::features::{Bsif, fplbp, gist, lbp, log_gabor, lpq, phog, sift};

    type Describe = Box<dyn Fn(&Plane) -> Result<Vec<f32>, MethodError>>;

    /// Each descriptor with its length.
    fn descriptors(training: &Plane) -> [(Describe, usize); 8] {
        let bsif = Bsif::learn(&[training], 0).unwrap();
        [
            (Box::new(lbp), 2891),
            (Box::new(lpq), 4096),
            (Box::new(fplbp), 1600),
            (Box::new(gist), 512),
            (Box::new(log_gabor), 1536),
            (Box::new(phog), 680),
            (Box::new(sift), 3200),
            (Box::new(move |plane| bsif.describe(plane)), 4096),
        ]
    }

    #[test]
    fn flat_planes_are_described_and_tiny_ones_refused() {
        for (describe, len) in descriptors(&Plane::zeros((16, 16))) {
            for (dim, value) in [((16, 16), 0.0), ((88, 72), 0.0), ((100, 100), 254.7)] {
                let values = describe(&Plane::from_elem(dim, value)).unwrap();
                assert_eq!(values.len(), len);
                assert!(values.iter().all(|value| value.is_finite()), "{len}");
            }
            for dim in [(0, 0), (15, 100), (100, 15)] {
                assert!(matches!(
                    describe(&Plane::zeros(dim)),
                    Err(MethodError::TooSmall { .. })
                ));
            }
        }
    }

    #[test]
    fn descriptors_have_unit_length_and_ignore_contrast_and_layout() {
        let plane = Plane::from_shape_fn((40, 48), |(y, x)| {
            ((x * x + 7 * x * y + y * y * y) % 101) as f32
        });
        let brighter = row_major(&(&plane.t() * 2.0 + 30.0)).reversed_axes();
        assert!(!brighter.is_standard_layout());
        for (describe, len) in descriptors(&plane) {
            let (a, b) = (describe(&plane).unwrap(), describe(&brighter).unwrap());
            let product: f32 = a.iter().zip(b).map(|(a, b)| a * b).sum();
            assert!((product - 1.0).abs() < 0.01, "{len}: {product}");
        }
    }
}
