//! The YuNet detector (Wu, Peng and Yu, 2023), which also finds five points of each face.

mod network;

use nalgebra::{Point2, Vector2};

use super::imaging::resize_colour;
use super::{Detection, FaceError};
use crate::frame::Colour;
use crate::inference::{Activations, NetworkError};
use network::Network;

/// The pixels to a cell of each of the network's three grids.
const STRIDES: [f32; 3] = [8.0, 16.0, 32.0];
/// Boxes that share more of their joint area than this are one face.
const MOST_OVERLAP: f32 = 0.3;

/// The detector, usable from any number of threads.
pub struct YuNet(Network);

impl YuNet {
    /// Loads `face_detection_yunet_2023mar.onnx`.
    pub fn new(onnx: &[u8]) -> Result<Self, NetworkError> {
        Network::new(onnx).map(Self)
    }

    /// The faces of at least `least_confidence` (0 to 1), the surest first, in `image`'s pixels.
    ///
    /// The network sees the image resized by `scale`, and its time goes with that area, each side
    /// rounded up to a multiple of 32. A face's `size` is the width of its box.
    pub fn detect(
        &self,
        image: &Colour,
        scale: f32,
        least_confidence: f32,
    ) -> Result<Vec<Detection>, FaceError> {
        let scaled = |pixels: usize| (pixels as f32 * scale).round() as usize;
        let (rows, columns) = (scaled(image.nrows()), scaled(image.ncols()));
        if rows == 0 || columns == 0 {
            return Ok(Vec::new());
        }
        let padded = (rows.next_multiple_of(32), columns.next_multiple_of(32));
        let mut input = Activations::zeros(padded, 3);
        for (y, row) in resize_colour(image, (rows, columns))?
            .outer_iter()
            .enumerate()
        {
            for (bgr, &[r, g, b]) in input.row_mut(y).as_chunks_mut().0.iter_mut().zip(row) {
                *bgr = [b, g, r].map(f32::from);
            }
        }
        let grids = self.0.run(&input);
        let zoom = Vector2::new(
            image.ncols() as f32 / columns as f32,
            image.nrows() as f32 / rows as f32,
        );
        // Resizing keeps the image's corner, half a pixel from its first pixel's middle, in place.
        let restore = |at: Point2<f32>| {
            Point2::from(
                at.coords
                    .add_scalar(0.5)
                    .component_mul(&zoom)
                    .add_scalar(-0.5),
            )
        };
        Ok(strongest(candidates(&grids, least_confidence))
            .into_iter()
            .map(|face| Detection {
                centre: restore(face.centre),
                size: face.sides.x * zoom.x,
                confidence: face.confidence,
                landmarks: Some(face.landmarks.map(restore)),
            })
            .collect())
    }
}

/// One cell's face, in the pixels that the network saw.
struct Candidate {
    centre: Point2<f32>,
    sides: Vector2<f32>,
    confidence: f32,
    landmarks: [Point2<f32>; 5],
}

impl Candidate {
    /// Intersection over union.
    fn overlap(&self, other: &Self) -> f32 {
        let shared = ((self.sides + other.sides) / 2.0 - (self.centre - other.centre).abs())
            .inf(&self.sides.inf(&other.sides))
            .sup(&Vector2::zeros())
            .product();
        shared / (self.sides.product() + other.sides.product() - shared)
    }
}

fn candidates(grids: &[Activations], least_confidence: f32) -> Vec<Candidate> {
    let sigmoid = |logit: f32| 1.0 / (1.0 + (-logit).exp());
    let mut found = Vec::new();
    for (grid, stride) in grids.iter().zip(STRIDES) {
        for (row, column) in ndarray::indices(grid.dim()) {
            let cell = grid.pixel(row, column);
            let (class, rect, object, points) = (cell[0], &cell[1..5], cell[5], &cell[6..]);
            let confidence = (sigmoid(class) * sigmoid(object)).sqrt();
            if confidence >= least_confidence {
                let at =
                    |xy: &[f32]| Point2::new(column as f32 + xy[0], row as f32 + xy[1]) * stride;
                found.push(Candidate {
                    centre: at(rect),
                    sides: Vector2::new(rect[2].exp(), rect[3].exp()) * stride,
                    confidence,
                    landmarks: std::array::from_fn(|point| at(&points[2 * point..])),
                });
            }
        }
    }
    found
}

/// Non-maximum suppression.
fn strongest(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    candidates.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let mut kept: Vec<Candidate> = Vec::new();
    for candidate in candidates {
        if kept
            .iter()
            .all(|face| face.overlap(&candidate) <= MOST_OVERLAP)
        {
            kept.push(candidate);
        }
    }
    kept
}
