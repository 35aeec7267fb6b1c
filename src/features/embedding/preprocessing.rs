//! From a chip's pixels to a network's input.

use serde::Deserialize;

use crate::frame::Colour;

/// The order of a network's three input planes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChannelOrder {
    /// Red first.
    Rgb,
    /// Blue first.
    Bgr,
}

/// A network is given (value - mean) x scale, for values from 0 to 255.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Preprocessing {
    /// The order of the planes.
    pub channels: ChannelOrder,
    /// For each plane, in the network's order.
    pub mean: [f32; 3],
    /// For each plane, in the network's order.
    pub scale: [f32; 3],
}

impl Preprocessing {
    /// OpenCV's SFace, which scales its input itself.
    pub const SFACE: Self = Self {
        channels: ChannelOrder::Rgb,
        mean: [0.0; 3],
        scale: [1.0; 3],
    };

    /// ArcFace models exported from PyTorch, which take -1 to 1.
    pub const ARCFACE: Self = Self {
        channels: ChannelOrder::Rgb,
        mean: [127.5; 3],
        scale: [1.0 / 127.5; 3],
    };

    pub(super) fn planes(&self, chip: &Colour) -> Vec<f32> {
        let order = match self.channels {
            ChannelOrder::Rgb => [0, 1, 2],
            ChannelOrder::Bgr => [2, 1, 0],
        };
        let mut planes = Vec::with_capacity(3 * chip.len());
        for ((channel, mean), scale) in order.into_iter().zip(self.mean).zip(self.scale) {
            planes.extend(
                chip.iter()
                    .map(|rgb| (f32::from(rgb[channel]) - mean) * scale),
            );
        }
        planes
    }

    pub(super) fn to_bytes(self) -> Vec<u8> {
        let numbers = self.mean.into_iter().chain(self.scale);
        let bytes = numbers.flat_map(f32::to_le_bytes);
        bytes.chain([self.channels as u8]).collect()
    }
}
