//! The weights in dlib's serialisation of its face network (`dlib/serialize.h`, `dlib/dnn/`).
//!
//! The file does not say how its layers connect: in dlib that is the network's C++ type. So this
//! reads exactly the published network, from its input up, and refuses any other.

use ndarray::{Array2, Array4, Axis};

use super::resnet::{Block, ResNet};
use crate::inference::{Convolution, Filters};

/// The filters of each residual block, and whether it halves the image.
const BLOCKS: [(usize, bool); 14] = [
    (32, false),
    (32, false),
    (32, false),
    (64, true),
    (64, false),
    (64, false),
    (64, false),
    (128, true),
    (128, false),
    (128, false),
    (256, true),
    (256, false),
    (256, false),
    (256, true),
];
const DIMENSIONS: usize = 128;

/// Where the file stops being what it should.
#[derive(Debug, thiserror::Error)]
#[error("expected {expected} at byte {at}")]
pub(super) struct Mismatch {
    expected: &'static str,
    at: usize,
}

type Result<T> = std::result::Result<T, Mismatch>;

pub(super) fn parse(file: &[u8]) -> Result<ResNet> {
    let mut file = Reader { file, at: 0 };
    file.sizes(&[1])?;
    file.name("loss_metric_2")?;
    file.skip_floats(2)?;
    // Each layer writes its version before the layers below it, and only the lowest has version 3.
    while file.integer()? != 3 {}
    file.name("input_rgb_image_sized")?;
    let mean = [file.float()?, file.float()?, file.float()?];
    file.sizes(&[super::resnet::SIDE; 2])?;
    let stem = file.convolution([32, 3, 7, 7], 2, true)?;
    file.pool("max_pool_2", 3, 2)?;
    let mut channels = 32;
    let mut blocks = Vec::new();
    for (filters, halves) in BLOCKS {
        let layers = [
            file.convolution([filters, channels, 3, 3], if halves { 2 } else { 1 }, true)?,
            file.convolution([filters, filters, 3, 3], 1, false)?,
        ];
        blocks.push(Block { layers, halves });
        if halves {
            file.pool("avg_pool_2", 2, 2)?;
        }
        file.plain("add_prev_")?;
        file.plain("relu_")?;
        channels = filters;
    }
    file.pool("avg_pool_2", 0, 1)?;
    let projection = file.projection(channels)?;
    file.expect(file.at == file.file.len(), "the end")?;
    Ok(ResNet {
        mean,
        stem,
        blocks,
        projection,
    })
}

struct Reader<'a> {
    file: &'a [u8],
    at: usize,
}

impl<'a> Reader<'a> {
    fn mismatch(&self, expected: &'static str) -> Mismatch {
        Mismatch {
            expected,
            at: self.at,
        }
    }

    fn expect(&self, holds: bool, expected: &'static str) -> Result<()> {
        holds.then_some(()).ok_or_else(|| self.mismatch(expected))
    }

    fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        let bytes = self.file[self.at..].get(..count);
        let bytes = bytes.ok_or_else(|| self.mismatch("more data"))?;
        self.at += count;
        Ok(bytes)
    }

    /// A byte with the sign in its top bit and the length in its lowest four, then little-endian.
    fn integer(&mut self) -> Result<i64> {
        let control = self.bytes(1)?[0];
        let length = usize::from(control & 0x0f);
        self.expect((1..8).contains(&length), "a number")?;
        let bytes = self.bytes(length)?.iter().rev();
        let size = bytes.fold(0, |size, &byte| size << 8 | i64::from(byte));
        Ok(if control & 0x80 == 0 { size } else { -size })
    }

    fn sizes(&mut self, sizes: &[usize]) -> Result<()> {
        sizes.iter().try_for_each(|&size| {
            let found = self.integer()?;
            self.expect(found == size as i64, "another size")
        })
    }

    /// A mantissa and a power of two.
    fn float(&mut self) -> Result<f32> {
        Ok((self.integer()? as f64 * (self.integer()? as f64).exp2()) as f32)
    }

    fn skip_floats(&mut self, count: usize) -> Result<()> {
        (0..count).try_for_each(|_| self.float().map(drop))
    }

    fn name(&mut self, name: &'static str) -> Result<()> {
        let found =
            self.integer()? == name.len() as i64 && self.bytes(name.len())? == name.as_bytes();
        self.expect(found, name)
    }

    /// A tensor's version and its four sizes; gives their product.
    fn shape(&mut self) -> Result<usize> {
        self.integer()?;
        (0..4).try_fold(1usize, |count, _| {
            let size = usize::try_from(self.integer()?).ok();
            let count = size.and_then(|size| count.checked_mul(size));
            count.ok_or_else(|| self.mismatch("a tensor's size"))
        })
    }

    fn tensor(&mut self) -> Result<Vec<f32>> {
        let count = self.shape()?;
        let (numbers, _) = self.bytes(count.saturating_mul(4))?.as_chunks();
        Ok(numbers.iter().copied().map(f32::from_le_bytes).collect())
    }

    fn parameters(&mut self, count: usize) -> Result<Vec<f32>> {
        let parameters = self.tensor()?;
        self.expect(parameters.len() == count, "another number of weights")?;
        Ok(parameters)
    }

    /// The shapes of the two parts of a layer's parameters.
    fn skip_views(&mut self) -> Result<()> {
        self.shape().and_then(|_| self.shape()).map(drop)
    }

    /// What follows every layer: three flags and three tensors, left from training.
    fn skip_state(&mut self) -> Result<()> {
        self.bytes(3)?;
        (0..3).try_for_each(|_| self.tensor().map(drop))
    }

    fn plain(&mut self, name: &'static str) -> Result<()> {
        self.name(name)?;
        self.skip_state()
    }

    fn pool(&mut self, name: &'static str, side: usize, stride: usize) -> Result<()> {
        self.name(name)?;
        self.sizes(&[side, side, stride, stride, 0, 0])?;
        self.skip_state()
    }

    /// A convolution, with the affine layer after it folded in.
    fn convolution(
        &mut self,
        shape: [usize; 4],
        stride: usize,
        rectified: bool,
    ) -> Result<Convolution> {
        let [outputs, inputs, side, _] = shape;
        let padding = if stride == 1 { side / 2 } else { 0 };
        self.name("con_4")?;
        let count = shape.iter().product();
        let mut filters = self.parameters(count + outputs)?;
        let mut biases = filters.split_off(count);
        let mut filters =
            Array4::from_shape_vec(shape, filters).map_err(|_| self.mismatch("filters"))?;
        self.sizes(&[outputs, side, side, stride, stride, padding, padding])?;
        self.skip_views()?;
        self.skip_floats(4)?;
        self.skip_state()?;
        if inputs == 3 {
            // The lowest layer also says how many tensors one image becomes.
            self.sizes(&[1])?;
        }

        self.name("affine_")?;
        let affine = self.parameters(2 * outputs)?;
        self.skip_views()?;
        self.sizes(&[0])?;
        self.skip_state()?;
        for (channel, mut filter) in filters.axis_iter_mut(Axis(0)).enumerate() {
            filter *= affine[channel];
            biases[channel] = biases[channel] * affine[channel] + affine[outputs + channel];
        }
        if rectified {
            self.plain("relu_")?;
        }
        let filters = Filters {
            weights: filters,
            biases,
        };
        Ok(Convolution::new(&filters, stride, padding, rectified))
    }

    fn projection(&mut self, channels: usize) -> Result<Array2<f32>> {
        self.name("fc_2")?;
        self.sizes(&[DIMENSIONS, channels])?;
        let weights = self.parameters(channels * DIMENSIONS)?;
        self.skip_views()?;
        // 1 is for no biases.
        self.sizes(&[1])?;
        self.skip_floats(4)?;
        self.skip_state()?;
        Array2::from_shape_vec((channels, DIMENSIONS), weights)
            .map_err(|_| self.mismatch("a matrix"))
    }
}
