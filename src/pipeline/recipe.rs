//! The methods that make up a pipeline, and the sets of them that ship.

use serde::Deserialize;

use crate::face::HoleFill;
use crate::matching::{Fusion, Scores};

/// A recipe that ships with its calibration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    /// RISE and ADM as published
    Paper,
}

impl Profile {
    /// Every profile.
    pub const ALL: [Self; 1] = [Self::Paper];

    /// The name that users type.
    pub fn name(self) -> &'static str {
        match self {
            Self::Paper => "paper",
        }
    }

    /// Its methods.
    pub fn recipe(self) -> Recipe {
        match self {
            Self::Paper => Recipe {
                profile: self,
                fill: HoleFill::Paper,
                forest: true,
                fusion: Fusion::Sum,
                weights: [0.7, 0.3],
            },
        }
    }
}

/// The methods of a pipeline.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Recipe {
    /// The profile that it is, or is a variation of.
    pub profile: Profile,
    /// Repairs depth for RISE.
    pub fill: HoleFill,
    /// Whether a random forest ranks RISE, rather than the nearest neighbour.
    pub forest: bool,
    /// Combines the channels to rank.
    pub fusion: Fusion,
    /// The channels' weights.
    pub weights: Scores,
}

impl Recipe {
    /// Its methods in the order that they run.
    pub fn name(&self) -> String {
        let classifier = if self.forest { "forest" } else { "nn" };
        format!(
            "viola-jones/crop/{}/rise+adm/{classifier}/{}",
            self.fill.name(),
            self.fusion.name()
        )
    }
}
