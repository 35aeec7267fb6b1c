//! Small image operations, most of them OpenCV's, on ndarray images.

use nalgebra::{Point2, Vector2};
use ndarray::Array2;
use opencv::boxed_ref::BoxedRef;
use opencv::core::{self, DataType, Mat, Size};
use opencv::{Result, imgproc};

use crate::frame::{Colour, RawDepth};

/// Lends an image to OpenCV.
pub(crate) fn as_mat<T: DataType>(image: &Array2<T>) -> Result<BoxedRef<'_, Mat>> {
    let pixels = image.as_slice().unwrap_or_default();
    Mat::new_rows_cols_with_data(image.nrows() as i32, image.ncols() as i32, pixels)
}

/// An image of `(rows, columns)` that `draw` has filled through OpenCV.
fn drawn<T: DataType + Default>(
    (rows, columns): (usize, usize),
    draw: impl FnOnce(&mut opencv::boxed_ref::BoxedRefMut<'_, Mat>) -> Result<()>,
) -> Result<Array2<T>> {
    let mut image = Array2::default((rows, columns));
    let pixels = image.as_slice_mut().unwrap_or_default();
    draw(&mut Mat::new_rows_cols_with_data_mut(
        rows as i32,
        columns as i32,
        pixels,
    )?)?;
    Ok(image)
}

/// Resamples to `(rows, columns)`: by area when shrinking, else bilinearly.
pub(crate) fn resize<T: DataType + Default>(
    image: &Array2<T>,
    dim: (usize, usize),
) -> Result<Array2<T>> {
    let method = if dim.0 < image.nrows() {
        imgproc::INTER_AREA
    } else {
        imgproc::INTER_LINEAR
    };
    let size = Size::new(dim.1 as i32, dim.0 as i32);
    drawn(dim, |out| {
        imgproc::resize(&as_mat(image)?, out, size, 0.0, 0.0, method)
    })
}

/// As [`resize`] for colour.
pub(crate) fn resize_colour(image: &Colour, dim: (usize, usize)) -> Result<Colour> {
    Ok(resize(&image.mapv(core::Vec3b::from), dim)?.mapv(|pixel| pixel.0))
}

/// As [`warp`](super::warp) for depth, which takes the nearest pixel because a blend would invent a surface.
pub(crate) fn warp_depth(
    depth: &RawDepth,
    dim: (usize, usize),
    source: impl Fn(f32, f32) -> Point2<f32>,
) -> RawDepth {
    RawDepth(Array2::from_shape_fn(dim, |(row, column)| {
        let at = source(column as f32, row as f32);
        let index = |v: f32, len: usize| ((v + 0.5) as usize).min(len - 1);
        depth.0[[index(at.y, depth.0.nrows()), index(at.x, depth.0.ncols())]]
    }))
}

/// A position between four pixels, ready to be read from any image of one size.
#[derive(Clone, Copy)]
pub(crate) struct Between {
    index: usize,
    columns: usize,
    fraction: Vector2<f32>,
}

impl Between {
    /// `None` outside an image of `(rows, columns)`.
    #[inline]
    pub(crate) fn new(at: Point2<f32>, (rows, columns): (usize, usize)) -> Option<Self> {
        let inside =
            at.x >= 0.0 && at.y >= 0.0 && at.x < columns as f32 - 1.0 && at.y < rows as f32 - 1.0;
        inside.then(|| {
            let (x, y) = (at.x as i32, at.y as i32);
            Self {
                index: y as usize * columns + x as usize,
                columns,
                fraction: Vector2::new(at.x - x as f32, at.y - y as f32),
            }
        })
    }

    #[inline]
    fn corners<T: Copy>(self, image: &Array2<T>) -> [T; 4] {
        let pixels = &image.as_slice().unwrap_or_default()[self.index..];
        [
            pixels[0],
            pixels[1],
            pixels[self.columns],
            pixels[self.columns + 1],
        ]
    }

    #[inline]
    fn mix(self, [a, b, c, d]: [f32; 4]) -> f32 {
        let (top, bottom) = (a + (b - a) * self.fraction.x, c + (d - c) * self.fraction.x);
        top + (bottom - top) * self.fraction.y
    }

    /// The bilinear value; NaN if any of the four pixels is.
    #[inline]
    pub(crate) fn value(self, image: &Array2<f32>) -> f32 {
        self.mix(self.corners(image))
    }
}
