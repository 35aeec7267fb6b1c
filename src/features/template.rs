//! What is compared when two faces are matched.

use serde::{Deserialize, Serialize};

use super::{Adm, Direction};

/// How many channels there are.
pub const CHANNELS: usize = 5;
/// How many of them, from the first, compare directions.
pub const VECTORS: usize = 4;

/// One way of comparing two faces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    /// RISE.
    Rise,
    /// The slopes of brightness on the face turned frontal.
    Texture,
    /// The slopes of its surface.
    Shape,
    /// A network's embedding of the colour image.
    Embedding,
    /// ADM.
    Adm,
}

impl Channel {
    /// Every channel, in the order of any array with an entry for each.
    pub const ALL: [Self; CHANNELS] = [
        Self::Rise,
        Self::Texture,
        Self::Shape,
        Self::Embedding,
        Self::Adm,
    ];

    /// The name in a recipe.
    pub fn name(self) -> &'static str {
        ["rise", "texture", "shape", "embedding", "adm"][self as usize]
    }
}

/// How a face was seen, which says how far its descriptors can be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    /// Degrees to the side.
    pub yaw: f32,
    /// Degrees upwards.
    pub pitch: f32,
    /// The size of a pixel on the face.
    pub pixel_mm: f32,
    /// How badly the mean face fits, from 0 to 1. Holes, a hand or a wrong pose raise it.
    pub doubt: f32,
    /// Whether the picture has no colour, as in infrared.
    pub grey: bool,
}

/// The descriptors of one capture. Only templates of one recipe can be compared.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Template {
    /// By channel, where the recipe and the capture have it.
    pub vectors: [Option<Direction>; VECTORS],
    /// RISE of slightly moved crops, which give a forest something to learn from.
    pub variants: Vec<Direction>,
    /// ADM, which a photo lacks.
    pub adm: Option<Adm>,
    /// How the face was seen.
    pub conditions: Conditions,
}

impl Template {
    /// The direction for a channel, if there is one.
    pub fn vector(&self, channel: Channel) -> Option<&Direction> {
        self.vectors.get(channel as usize)?.as_ref()
    }

    /// Whether it was made without depth.
    pub fn is_photo(&self) -> bool {
        self.adm.is_none()
    }
}
