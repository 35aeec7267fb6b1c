//! What is compared when two faces are matched.

use serde::{Deserialize, Serialize};

use super::{Adm, Direction};

/// How a face was seen, which says how far its descriptors can be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    /// Degrees to the side.
    pub yaw: f32,
    /// Degrees upwards.
    pub pitch: f32,
    /// The size of a pixel on the face.
    pub pixel_mm: f32,
}

/// The descriptors of one capture. Only templates of one recipe can be compared.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Template {
    /// RISE, less the mean of many faces.
    pub rise: Direction,
    /// RISE of slightly moved crops, which give a forest something to learn from.
    pub variants: Vec<Direction>,
    /// ADM.
    pub adm: Adm,
    /// How the face was seen.
    pub conditions: Conditions,
}
