//! dlib's face network: a residual one of 29 convolutions.

use ndarray::{Array1, Array2};

use crate::inference::{Activations, Convolution};

/// The side of the input, in pixels.
pub(super) const SIDE: usize = 150;

pub(super) struct ResNet {
    /// The red, green and blue to take from the input.
    pub mean: [f32; 3],
    pub stem: Convolution,
    pub blocks: Vec<Block>,
    /// From the last block's channels to the embedding.
    pub projection: Array2<f32>,
}

pub(super) struct Block {
    pub layers: [Convolution; 2],
    /// Whether it halves the image.
    pub halves: bool,
}

impl ResNet {
    /// The embedding of a chip of [`SIDE`] pixels, given as three planes.
    pub fn run(&self, planes: &[f32]) -> Vec<f32> {
        let mut image = Activations::zeros((SIDE, SIDE), 3);
        for (index, values) in planes.chunks_exact(SIDE).enumerate() {
            let pixels = image.row_mut(index % SIDE).as_chunks_mut::<3>().0;
            for (pixel, &value) in pixels.iter_mut().zip(values) {
                pixel[index / SIDE] = value;
            }
        }
        let image = self.stem.apply(&image).max_pooled(3);
        let image = (self.blocks.iter()).fold(image, |image, block| block.apply(image));
        let (rows, columns) = image.dim();
        let mut embedding = Array1::zeros(self.projection.ncols());
        for (y, x) in ndarray::indices((rows, columns)) {
            for (value, weights) in image.pixel(y, x).iter().zip(self.projection.rows()) {
                embedding.scaled_add(value / (rows * columns) as f32, &weights);
            }
        }
        embedding.to_vec()
    }
}

impl Block {
    fn apply(&self, mut image: Activations) -> Activations {
        let inner = self.layers[1].apply(&self.layers[0].apply(&image));
        if self.halves {
            // dlib adds images of unequal size or depth as if the smaller went on with zeros.
            let half = image.halved();
            image = Activations::zeros(half.dim(), inner.pixel(0, 0).len());
            image.add(&half, 1);
        }
        image.add(&inner, 1);
        image.rectified()
    }
}
