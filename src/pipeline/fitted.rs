//! The numbers that a recipe learns from many people.

use serde::{Deserialize, Serialize};

use super::{Description, Profile};
use crate::features::{Projection, Template, VECTORS};
use crate::matching::{Calibrations, Comparer};

/// Turns descriptors into templates, with a projection for each channel.
#[derive(Clone, Serialize, Deserialize)]
pub struct Encoder(pub [Projection; VECTORS]);

impl Encoder {
    /// The template of a description.
    pub fn encode(&self, face: &Description) -> Template {
        Template {
            vectors: std::array::from_fn(|c| {
                face.vectors[c]
                    .as_ref()
                    .map(|vector| self.0[c].apply(vector))
            }),
            variants: Vec::new(),
            adm: face.adm,
            conditions: face.conditions,
        }
    }
}

/// Everything fitted for one recipe.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fitted {
    /// Makes templates.
    pub encoder: Encoder,
    /// Compares them.
    pub comparer: Comparer,
    /// Say what their scores mean.
    pub calibrations: Calibrations,
    /// The same for the simulator's people, who are more alike than real ones.
    pub simulated: Calibrations,
}

impl Fitted {
    /// What ships for a profile, which `make fit` writes.
    pub fn shipped(profile: Profile) -> Self {
        let bytes: &[u8] = match profile {
            Profile::Paper => include_bytes!("fitted/paper.bin"),
            Profile::Classic => include_bytes!("fitted/classic.bin"),
            Profile::Full => include_bytes!("fitted/full.bin"),
        };
        postcard::from_bytes(bytes).expect("the fitted numbers are built in")
    }
}
