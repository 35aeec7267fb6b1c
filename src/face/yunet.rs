//! The YuNet detector (Wu, Peng and Yu, 2023), which also finds five points of each face.

use nalgebra::{Point2, Vector2};

use super::imaging::resize_colour;
use super::{Detection, FaceError};
use crate::frame::Colour;
use crate::inference::{Network, NetworkError, Output, with_any_image_size};

/// The pixels to a cell of each of the network's three grids.
const STRIDES: [usize; 3] = [8, 16, 32];
/// What the network gives for each grid, in this order.
const HEADS: [&str; 4] = ["cls", "obj", "bbox", "kps"];
/// Boxes that share more of their joint area than this are one face.
const MOST_OVERLAP: f32 = 0.3;

/// The detector, usable from any number of threads.
pub struct YuNet(Network);

impl YuNet {
    /// Loads `face_detection_yunet_2023mar.onnx`.
    pub fn new(onnx: &[u8]) -> Result<Self, NetworkError> {
        let network = Network::load(with_any_image_size(onnx)?)?;
        let expected = HEADS.map(|head| STRIDES.map(|stride| format!("{head}_{stride}")));
        if network.outputs() != expected.as_flattened() {
            return Err(NetworkError::Unsuitable("it is not YuNet".into()));
        }
        Ok(Self(network))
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
        let (height, width) = (rows.next_multiple_of(32), columns.next_multiple_of(32));
        let mut planes = vec![0.0; 3 * height * width];
        for ((y, x), rgb) in resize_colour(image, (rows, columns))?.indexed_iter() {
            for (plane, &value) in rgb.iter().rev().enumerate() {
                planes[(plane * height + y) * width + x] = f32::from(value);
            }
        }
        let outputs = self.0.run([1, 3, height, width], &planes)?;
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
        Ok(strongest(candidates(&outputs, width, least_confidence))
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

fn candidates(outputs: &[Output], width: usize, least_confidence: f32) -> Vec<Candidate> {
    let mut found = Vec::new();
    for (grid, stride) in STRIDES.into_iter().enumerate() {
        let [classes, objects, boxes, points] =
            std::array::from_fn(|head| &outputs[head * STRIDES.len() + grid].values);
        let shapes = boxes.chunks_exact(4).zip(points.chunks_exact(10));
        let cells = classes.iter().zip(objects).zip(shapes);
        for (cell, ((class, object), (rect, points))) in cells.enumerate() {
            let confidence = (class * object).sqrt();
            if confidence >= least_confidence {
                let (row, column) = (cell / (width / stride), cell % (width / stride));
                let stride = stride as f32;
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
