//! The numbers that a recipe learns from many people.

use serde::{Deserialize, Serialize};

use super::{Description, Profile};
use crate::features::{Direction, Template};
use crate::matching::{Calibration, Comparer};

/// Turns descriptors into templates.
#[derive(Clone, Serialize, Deserialize)]
pub struct Encoder {
    /// What all faces' RISE has in common, and so tells none apart.
    pub rise_mean: Vec<f32>,
}

impl Encoder {
    /// The template of a description.
    pub fn encode(&self, face: &Description) -> Template {
        Template {
            rise: self.rise(&face.rise),
            variants: Vec::new(),
            adm: face.adm,
            conditions: face.conditions,
        }
    }

    pub(super) fn rise(&self, rise: &[f32]) -> Direction {
        Direction::new(
            &rise
                .iter()
                .zip(&self.rise_mean)
                .map(|(value, mean)| value - mean)
                .collect::<Vec<_>>(),
        )
    }
}

/// Everything fitted for one recipe.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fitted {
    /// Makes templates.
    pub encoder: Encoder,
    /// Compares them.
    pub comparer: Comparer,
    /// Says what their scores mean.
    pub calibration: Calibration,
    /// The same for the simulator's people, who are more alike than real ones.
    pub simulated: Calibration,
}

impl Fitted {
    /// What ships for a profile, which `make fit` writes.
    pub fn shipped(profile: Profile) -> Self {
        let bytes: &[u8] = match profile {
            Profile::Paper => include_bytes!("fitted/paper.bin"),
        };
        postcard::from_bytes(bytes).expect("the fitted numbers are built in")
    }
}
