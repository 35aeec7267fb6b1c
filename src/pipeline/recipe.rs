//! The methods that make up a pipeline, and the sets of them that ship.

use serde::Deserialize;

use crate::face::HoleFill;
use crate::features::Channel;
use crate::matching::{Fusion, Scores};

/// A recipe that ships with its calibration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    /// RISE and ADM as published
    Paper,
    /// The face turned frontal in 3D; needs no download
    Classic,
    /// Classic with a learned detector and embedding; needs `depthgate models fetch`
    Full,
}

impl Profile {
    /// Every profile.
    pub const ALL: [Self; 3] = [Self::Paper, Self::Classic, Self::Full];

    /// The name that users type.
    pub fn name(self) -> &'static str {
        match self {
            Self::Paper => "paper",
            Self::Classic => "classic",
            Self::Full => "full",
        }
    }

    /// Its methods.
    pub fn recipe(self) -> Recipe {
        use Channel::{Adm, Embedding, Rise, Shape, Texture};
        let classic = Recipe {
            profile: self,
            detection: Detection::Depth,
            view: View::Frontal,
            channels: &[Rise, Adm, Texture, Shape],
            forest: false,
            fusion: Fusion::Sum,
            weights: None,
        };
        match self {
            Self::Paper => Recipe {
                detection: Detection::ViolaJones,
                view: View::Boxed(HoleFill::Paper),
                // Shape has no weight. It is there for the veto on another person's head.
                channels: &[Rise, Adm, Shape],
                forest: true,
                weights: Some(Channel::ALL.map(|channel| match channel {
                    Rise => 0.7,
                    Adm => 0.3,
                    _ => 0.0,
                })),
                ..classic
            },
            Self::Classic => classic,
            Self::Full => Recipe {
                detection: Detection::YuNet,
                channels: &[Rise, Adm, Texture, Shape, Embedding],
                ..classic
            },
        }
    }
}

/// What finds faces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detection {
    /// Viola-Jones alone.
    ViolaJones,
    /// Depth, with Viola-Jones.
    Depth,
    /// YuNet, with depth.
    YuNet,
}

impl Detection {
    /// The name in a recipe.
    pub fn name(self) -> &'static str {
        match self {
            Self::ViolaJones => "viola-jones",
            Self::Depth => "viola-jones+depth",
            Self::YuNet => "yunet+depth",
        }
    }
}

/// What RISE describes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum View {
    /// The detector's box, with its depth repaired by this filter.
    Boxed(HoleFill),
    /// The face turned frontal in 3D.
    Frontal,
}

/// The methods of a pipeline.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Recipe {
    /// The profile that it is, or is a variation of.
    pub profile: Profile,
    /// What finds faces.
    pub detection: Detection,
    /// What RISE describes.
    pub view: View,
    /// What is compared.
    pub channels: &'static [Channel],
    /// Whether a random forest ranks RISE, rather than the nearest neighbour.
    pub forest: bool,
    /// Combines the channels to rank.
    pub fusion: Fusion,
    /// The channels' weights, if they do not follow how each pair was seen.
    pub weights: Option<Scores>,
}

impl Recipe {
    /// Its methods in the order that they run.
    pub fn name(&self) -> String {
        let detection = self.detection.name();
        let view = match self.view {
            View::Boxed(fill) => format!("crop/{}", fill.name()),
            View::Frontal => "frontal".to_owned(),
        };
        let counts = |channel: &&Channel| {
            self.weights
                .is_none_or(|weights| weights[**channel as usize] > 0.0)
        };
        let channels: Vec<_> = self
            .channels
            .iter()
            .filter(counts)
            .map(|channel| channel.name())
            .collect();
        let classifier = if self.forest { "forest" } else { "nn" };
        format!(
            "{detection}/{view}/{}/{classifier}/{}",
            channels.join("+"),
            self.fusion.name()
        )
    }
}
