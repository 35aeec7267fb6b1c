//! ResNet-18 (He et al.), whose last stage is the `conv5` descriptor and whose first measures focus.

use ndarray::{Array2, Array4};
use safetensors::{Dtype, SafeTensors};

use super::plane::row_major;
use super::separable::resized;
use super::{MethodError, Plane};
use crate::inference::{Activations, Convolution, Filters, NetworkError};

/// The side of `conv5`'s input, which gives 4x4 places. At ImageNet's 224 it is three times the work.
const SIDE: usize = 128;
/// ImageNet's red, green and blue, on a scale of 0 to 1.
const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];
/// What PyTorch's batch norm adds to a variance.
const EPSILON: f32 = 1e-5;
const STAGE_CHANNELS: [usize; 4] = [64, 128, 256, 512];
const STAGE_BLOCKS: usize = 2;

/// ResNet-18 without its classifier, usable from any number of threads.
pub struct ResNet {
    stem: Convolution,
    blocks: Vec<Block>,
}

struct Block {
    layers: [Convolution; 2],
    /// Present where the block halves the image.
    shortcut: Option<Convolution>,
}

impl ResNet {
    /// Loads a safetensors file with timm's names for the weights.
    pub fn new(file: &[u8]) -> Result<Self, NetworkError> {
        let file = Weights(SafeTensors::deserialize(file).map_err(unsuitable)?);
        let mut inputs = STAGE_CHANNELS[0];
        let stem = file.filters("conv1", "bn1", [inputs, 3, 7, 7])?;
        let mut blocks = Vec::new();
        for (stage, outputs) in (1..).zip(STAGE_CHANNELS) {
            for block in 0..STAGE_BLOCKS {
                let layer = |names: [&str; 2], inputs, window: usize, stride, rectified| {
                    let [filters, norm] = names.map(|name| format!("layer{stage}.{block}.{name}"));
                    file.filters(&filters, &norm, [outputs, inputs, window, window])
                        .map(|filters| Convolution::new(&filters, stride, window / 2, rectified))
                };
                let stride = outputs / inputs;
                blocks.push(Block {
                    layers: [
                        layer(["conv1", "bn1"], inputs, 3, stride, true)?,
                        layer(["conv2", "bn2"], outputs, 3, 1, false)?,
                    ],
                    shortcut: (stride > 1)
                        .then(|| layer(["downsample.0", "downsample.1"], inputs, 1, stride, false))
                        .transpose()?,
                });
                inputs = outputs;
            }
        }
        Ok(Self {
            stem: Convolution::new(&stem, 2, 0, true),
            blocks,
        })
    }

    /// The last stage's 8,192 outputs, by row, column and channel, for the image at 128x128.
    pub fn conv5(&self, image: &Plane) -> Result<Vec<f32>, MethodError> {
        let output = self.run(&square(image, SIDE)?, &self.blocks);
        let pixels = ndarray::indices(output.dim()).into_iter();
        Ok(pixels
            .flat_map(|(y, x)| output.pixel(y, x))
            .copied()
            .collect())
    }

    /// How far apart the first stage's outputs are for two images of one size, at every 4th pixel.
    pub(super) fn early_difference(&self, images: [&Plane; 2]) -> Array2<f32> {
        let [a, b] = images.map(|image| self.run(image, &self.blocks[..STAGE_BLOCKS]));
        Array2::from_shape_fn(a.dim(), |(y, x)| {
            let pairs = a.pixel(y, x).iter().zip(b.pixel(y, x));
            pairs.map(|(a, b)| (a - b).abs()).sum()
        })
    }

    fn run(&self, image: &Plane, blocks: &[Block]) -> Activations {
        let mut input = Activations::zeros(image.dim(), 3);
        for (y, row) in image.rows().into_iter().enumerate() {
            for (pixel, grey) in input.row_mut(y).as_chunks_mut::<3>().0.iter_mut().zip(row) {
                *pixel = std::array::from_fn(|c| (grey / 255.0 - MEAN[c]) / DEVIATION[c]);
            }
        }
        let pooled = self.stem.apply(&input.padded(3)).padded(1).max_pooled(3);
        blocks
            .iter()
            .fold(pooled, |image, block| block.apply(image))
    }
}

impl Block {
    fn apply(&self, image: Activations) -> Activations {
        let mut sum = self.layers[1].apply(&self.layers[0].apply(&image));
        let halved = self.shortcut.as_ref().map(|layer| layer.apply(&image));
        sum.add(&halved.unwrap_or(image), 1);
        sum.rectified()
    }
}

/// The image stretched to a square, for the network.
pub(super) fn square(image: &Plane, side: usize) -> Result<Plane, NetworkError> {
    if image.is_empty() {
        return Err(NetworkError::Failed("the image is empty".into()));
    }
    Ok(resized(&row_major(image), (side, side)))
}

struct Weights<'a>(SafeTensors<'a>);

impl Weights<'_> {
    fn floats(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, NetworkError> {
        let tensor = self.0.tensor(name).map_err(unsuitable)?;
        if tensor.dtype() != Dtype::F32 || tensor.shape() != shape {
            return Err(unsuitable(format!("{name} is not {shape:?} floats")));
        }
        let floats = tensor.data().as_chunks().0.iter();
        Ok(floats.copied().map(f32::from_le_bytes).collect())
    }

    /// A convolution with the batch norm that follows it folded in.
    fn filters(&self, name: &str, norm: &str, shape: [usize; 4]) -> Result<Filters, NetworkError> {
        let part = |part: &str| self.floats(&format!("{norm}.{part}"), &shape[..1]);
        let (gains, mut biases) = (part("weight")?, part("bias")?);
        let (means, variances) = (part("running_mean")?, part("running_var")?);
        let weights = self.floats(&format!("{name}.weight"), &shape)?;
        let mut weights = Array4::from_shape_vec(shape, weights).map_err(unsuitable)?;
        for (channel, mut filter) in weights.outer_iter_mut().enumerate() {
            let gain = gains[channel] / (variances[channel] + EPSILON).sqrt();
            filter *= gain;
            biases[channel] -= gain * means[channel];
        }
        Ok(Filters { weights, biases })
    }
}

fn unsuitable(why: impl std::fmt::Display) -> NetworkError {
    NetworkError::Unsuitable(format!("it is not ResNet-18 as safetensors: {why}"))
}
