//! A learned description of a face's colour image.

mod dlib_file;
mod preprocessing;
mod resnet;

use nalgebra::Point2;
use sha2::{Digest, Sha256};

use crate::frame::Colour;
use crate::inference::{Network, NetworkError, Output};
pub use preprocessing::{ChannelOrder, Preprocessing};
use resnet::ResNet;

/// Where YuNet's points lie on dlib's own chip (150 pixels, padding 0.25): their mean over 121
/// near-frontal captures that dlib aligned with its five-point model, made symmetric.
const DLIB_LANDMARKS: [[f32; 2]; 5] = [
    [47.8, 45.3],
    [102.2, 45.3],
    [75.0, 77.6],
    [52.0, 103.5],
    [98.0, 103.5],
];

const ARCFACE_SIDE: usize = 112;
/// The template that ArcFace and SFace were trained with.
const ARCFACE_LANDMARKS: [[f32; 2]; 5] = [
    [38.2946, 51.6963],
    [73.5318, 51.5014],
    [56.0252, 71.7366],
    [41.5493, 92.3655],
    [70.7299, 92.2041],
];

/// The longest embedding accepted; the usual models give 128 or 512 numbers.
const MOST_DIMENSIONS: usize = 4096;

enum Model {
    Dlib(ResNet),
    Onnx(Box<Network>),
}

/// An embedding network, usable from any number of threads.
pub struct Embedder {
    model: Model,
    preprocessing: Preprocessing,
    side: usize,
    landmarks: [[f32; 2]; 5],
    dimensions: usize,
    id: String,
}

impl Embedder {
    /// Loads `dlib_face_recognition_resnet_model_v1.dat`.
    pub fn dlib(file: &[u8]) -> Result<Self, NetworkError> {
        let network = dlib_file::parse(file).map_err(|error| {
            NetworkError::Unsuitable(format!("it is not dlib's face network: {error}"))
        })?;
        let preprocessing = Preprocessing {
            channels: ChannelOrder::Rgb,
            mean: network.mean,
            scale: [1.0 / 256.0; 3],
        };
        let model = Model::Dlib(network);
        Self::new(file, model, preprocessing, resnet::SIDE, DLIB_LANDMARKS)
    }

    /// Loads a network that takes 1x3x112x112 floats, aligned as for ArcFace, and gives one vector.
    pub fn onnx(file: &[u8], preprocessing: Preprocessing) -> Result<Self, NetworkError> {
        let network = Network::load(file.to_vec())?;
        let wanted = [1, 3, ARCFACE_SIDE, ARCFACE_SIDE];
        if let Some(shape) = network.input_shape() {
            let fits = |(size, wanted): (&Option<usize>, usize)| size.is_none_or(|n| n == wanted);
            if shape.len() != wanted.len() || !shape.iter().zip(wanted).all(fits) {
                let size = |size: &Option<usize>| size.map_or("N".into(), |n| n.to_string());
                let shape: Vec<String> = shape.iter().map(size).collect();
                return Err(NetworkError::Unsuitable(format!(
                    "its input is {}, not 1x3x112x112",
                    shape.join("x")
                )));
            }
        }
        Self::new(
            file,
            Model::Onnx(network.into()),
            preprocessing,
            ARCFACE_SIDE,
            ARCFACE_LANDMARKS,
        )
    }

    fn new(
        file: &[u8],
        model: Model,
        preprocessing: Preprocessing,
        side: usize,
        landmarks: [[f32; 2]; 5],
    ) -> Result<Self, NetworkError> {
        let hash = Sha256::new_with_prefix(file).chain_update(preprocessing.to_bytes());
        let mut embedder = Self {
            model,
            preprocessing,
            side,
            landmarks,
            dimensions: 0,
            id: hex::encode(&hash.finalize()[..8]),
        };
        // A trial finds at start-up what would otherwise fail at the door.
        let ramp = Colour::from_shape_fn((side, side), |(y, x)| [x as u8, y as u8, 100]);
        embedder.dimensions = embedder.embed(&ramp)?.len();
        Ok(embedder)
    }

    /// The side of the chips that it takes, in pixels.
    pub fn side(&self) -> usize {
        self.side
    }

    /// Where the points of a [`Detection`](crate::face::Detection) belong on its chips.
    pub fn landmarks(&self) -> [Point2<f32>; 5] {
        self.landmarks.map(Point2::from)
    }

    /// How many numbers an embedding has.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// Sixteen hex digits that change with the model's file or its preprocessing. Embeddings can
    /// be compared only if their embedders' ids are equal.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The network's output for a chip, as it is: finite, but of no set length.
    pub fn embed(&self, chip: &Colour) -> Result<Vec<f32>, NetworkError> {
        let unsuitable = |why| Err(NetworkError::Unsuitable(why));
        let side = self.side;
        if chip.dim() != (side, side) {
            let (rows, columns) = chip.dim();
            return unsuitable(format!("the chip is {columns}x{rows}, not {side}x{side}"));
        }
        let planes = self.preprocessing.planes(chip);
        let outputs = match &self.model {
            Model::Dlib(network) => {
                let values = network.run(&planes);
                vec![Output {
                    shape: vec![values.len()],
                    values,
                }]
            }
            Model::Onnx(network) => network.run([1, 3, side, side], &planes)?,
        };
        let output = match <[_; 1]>::try_from(outputs) {
            Ok([output]) => output,
            Err(all) => return unsuitable(format!("it has {} outputs, not one", all.len())),
        };
        let length = output.values.len();
        if !output.shape.contains(&length) || !(2..=MOST_DIMENSIONS).contains(&length) {
            return unsuitable(format!(
                "its output has the shape {:?}, and is not one vector of 2 to {MOST_DIMENSIONS} numbers",
                output.shape
            ));
        }
        if !output.values.iter().all(|value| value.is_finite()) {
            return unsuitable("its output is not finite; check its preprocessing".into());
        }
        Ok(output.values)
    }
}
