//! Repairing depth where the sensor saw nothing. `docs/methods.md` gives each filter's error.

mod blocks;
mod window;

use crate::frame::{FilledDepth, RawDepth};

/// A way to fill holes in depth.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum HoleFill {
    /// Leaves holes as 0.
    None,
    /// The RISE paper's: holes and spikes take the mean of their 3x3 neighbourhood.
    Paper,
    /// Linear interpolation: the mean of a window that grows until 95% of it is valid.
    Li,
    /// Exponential averaging: the means of the growing window, the k-th weighted by 0.9^k.
    Ea,
    /// Weighted averaging: the same with weights that fall linearly.
    Wa,
}

impl HoleFill {
    /// Every filter.
    pub const ALL: [Self; 5] = [Self::None, Self::Paper, Self::Li, Self::Ea, Self::Wa];

    /// The filter's name in a recipe.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Paper => "paper",
            Self::Li => "li",
            Self::Ea => "ea",
            Self::Wa => "wa",
        }
    }

    /// Fills the holes of `depth`. Measured pixels are kept, except for the spikes `Paper` finds.
    pub fn apply(self, depth: &RawDepth) -> FilledDepth {
        let depth = depth.0.as_standard_layout();
        FilledDepth(match self {
            Self::None => depth.mapv(f32::from),
            Self::Paper => blocks::repair(depth.view()),
            Self::Li => window::fill(depth.view(), window::Weights::Last),
            Self::Ea => window::fill(depth.view(), window::Weights::Exponential),
            Self::Wa => window::fill(depth.view(), window::Weights::Linear),
        })
    }
}
