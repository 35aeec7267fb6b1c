//! Colour and depth images, and the registered pair of them.

use std::fmt;

use ndarray::{Array2, s};
use serde::{Deserialize, Serialize};

use super::Intrinsics;

/// An 8-bit RGB image.
pub type Colour = Array2<[u8; 3]>;

/// The brightness of an RGB pixel, by ITU-R BT.601.
#[inline]
pub fn luma([r, g, b]: [u8; 3]) -> u8 {
    ((77 * u32::from(r) + 150 * u32::from(g) + 29 * u32::from(b) + 128) >> 8) as u8
}

/// Whether an image has no colour at all, as from an infrared camera.
pub fn is_grey(image: &Colour) -> bool {
    image
        .iter()
        .all(|[r, g, b]| r.abs_diff(*g) <= 2 && g.abs_diff(*b) <= 2)
}

/// Depth as the sensor measured it: millimetres along the optical axis, 0 where it saw nothing.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RawDepth(pub Array2<u16>);

/// Depth in millimetres after hole filling; 0 where a filter found nothing to fill from.
///
/// Part of this surface is invented, so it is never evidence of liveness.
#[derive(Clone, PartialEq)]
pub struct FilledDepth(pub Array2<f32>);

/// A rectangle of pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    /// First column.
    pub x: usize,
    /// First row.
    pub y: usize,
    /// Number of columns.
    pub width: usize,
    /// Number of rows.
    pub height: usize,
}

impl Region {
    /// All of an image of `(rows, columns)`.
    pub fn whole((height, width): (usize, usize)) -> Self {
        Self {
            x: 0,
            y: 0,
            width,
            height,
        }
    }

    /// The part of the square of half-side `reach` about (`x`, `y`) that lies in an image of
    /// `(rows, columns)`; `None` if no part does.
    pub fn around(x: f32, y: f32, reach: f32, (rows, columns): (usize, usize)) -> Option<Self> {
        let span = |centre: f32, len: usize| {
            let start = (centre - reach).round().max(0.0) as usize;
            let end = ((centre + reach).round() + 1.0).clamp(0.0, len as f32) as usize;
            (start < end).then(|| (start, end - start))
        };
        let ((x, width), (y, height)) = (span(x, columns)?, span(y, rows)?);
        Some(Self {
            x,
            y,
            width,
            height,
        })
    }

    /// A copy of this region of `image`.
    ///
    /// # Panics
    /// If the region reaches outside the image.
    pub fn cut<T: Clone>(&self, image: &Array2<T>) -> Array2<T> {
        let part = image.slice(s![
            self.y..self.y + self.height,
            self.x..self.x + self.width
        ]);
        let mut pixels = Vec::with_capacity(part.len());
        for row in part.rows() {
            match row.as_slice() {
                Some(row) => pixels.extend_from_slice(row),
                None => pixels.extend(row.iter().cloned()),
            }
        }
        Array2::from_shape_vec(part.dim(), pixels).expect("every pixel was taken")
    }
}

/// Why two images do not make a frame.
#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    /// Colour and depth are not on one pixel grid.
    #[error("colour is {}x{} but depth is {}x{}", colour.1, colour.0, depth.1, depth.0)]
    SizeMismatch {
        /// Rows and columns of the colour image.
        colour: (usize, usize),
        /// Rows and columns of the depth image.
        depth: (usize, usize),
    },
    /// There are no pixels.
    #[error("the image is empty")]
    Empty,
    /// The camera model cannot be a real camera's.
    #[error("fx and fy must be positive numbers, and cx and cy finite, but they are {0:?}")]
    BadIntrinsics(Intrinsics),
}

/// Colour and raw depth on one pixel grid, both in row-major order, with their camera.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Frame {
    colour: Colour,
    depth: RawDepth,
    intrinsics: Intrinsics,
}

#[derive(Deserialize)]
struct Parts {
    colour: Colour,
    depth: RawDepth,
    intrinsics: Intrinsics,
}

impl TryFrom<Parts> for Frame {
    type Error = FrameError;

    fn try_from(parts: Parts) -> Result<Self, FrameError> {
        Self::new(parts.colour, parts.depth, parts.intrinsics)
    }
}

impl Frame {
    /// Pairs colour with depth that is registered to it.
    pub fn new(
        colour: Colour,
        depth: RawDepth,
        intrinsics: Intrinsics,
    ) -> Result<Self, FrameError> {
        if colour.dim() != depth.0.dim() {
            return Err(FrameError::SizeMismatch {
                colour: colour.dim(),
                depth: depth.0.dim(),
            });
        }
        if colour.is_empty() {
            return Err(FrameError::Empty);
        }
        let Intrinsics { fx, fy, cx, cy } = intrinsics;
        if !([fx, fy, cx, cy].iter().all(|v| v.is_finite()) && fx > 0.0 && fy > 0.0) {
            return Err(FrameError::BadIntrinsics(intrinsics));
        }
        Ok(Self {
            colour: row_major(colour),
            depth: RawDepth(row_major(depth.0)),
            intrinsics,
        })
    }

    /// The colour image.
    pub fn colour(&self) -> &Colour {
        &self.colour
    }

    /// The depth image.
    pub fn depth(&self) -> &RawDepth {
        &self.depth
    }

    /// The camera that took both.
    pub fn intrinsics(&self) -> Intrinsics {
        self.intrinsics
    }

    /// Rows and columns.
    pub fn dim(&self) -> (usize, usize) {
        self.colour.dim()
    }

    /// The frame that a camera with only these pixels would have taken.
    ///
    /// # Panics
    /// If the region reaches outside the frame.
    pub fn crop(&self, region: Region) -> Self {
        Self {
            colour: region.cut(&self.colour),
            depth: RawDepth(region.cut(&self.depth.0)),
            intrinsics: Intrinsics {
                cx: self.intrinsics.cx - region.x as f32,
                cy: self.intrinsics.cy - region.y as f32,
                ..self.intrinsics
            },
        }
    }
}

/// Prints no pixels, so that a stray log line cannot hold a face.
impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, columns) = self.dim();
        write!(f, "Frame({columns}x{rows})")
    }
}

fn row_major<T: Clone>(image: Array2<T>) -> Array2<T> {
    if image.is_standard_layout() {
        image
    } else {
        image.as_standard_layout().into_owned()
    }
}
