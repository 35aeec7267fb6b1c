//! A site's own thresholds, as `depthgate calibrate` writes them.

use serde::{Deserialize, Serialize};

use crate::matching::Calibrations;

/// Calibrations, and what they were fitted to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SiteCalibration {
    /// The version of this layout.
    pub format: u32,
    /// The [fingerprint](super::Pipeline::fingerprint) of the pipeline that they hold for.
    pub pipeline: String,
    /// How many people they were fitted to.
    pub people: usize,
    /// How many captures of those.
    pub captures: usize,
    /// The numbers.
    pub calibrations: Calibrations,
}

impl SiteCalibration {
    /// The layout that this release writes.
    pub const FORMAT: u32 = 1;
}
