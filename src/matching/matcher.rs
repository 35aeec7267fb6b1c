//! What one pair of templates says.

use serde::{Deserialize, Serialize};

use super::{Calibration, Comparer, Fusion, Pair, Score, threshold};
use crate::features::{Channel, Template};

/// Hardly any stranger's shape scores this, so asking for more would only turn the owner away.
const MOST_SHAPE_ASKED: f32 = 3.3;

/// A recipe's calibrations.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibrations {
    /// For two captures with depth.
    pub depth: Calibration,
    /// For a pair with a photo in it, if the recipe can use photos.
    pub photo: Option<Calibration>,
}

/// How templates are scored.
#[derive(Debug, Clone)]
pub struct Matcher {
    /// Gives the raw similarities.
    pub comparer: Comparer,
    /// Turn them into scores.
    pub calibrations: Calibrations,
    /// Whether those were fitted to this very recipe. If not, it ranks and never matches.
    pub calibrated: bool,
    /// Combines the channels to rank.
    pub fusion: Fusion,
    /// Whether a random forest ranks RISE.
    pub forest: bool,
}

/// What two captures say about being of one person.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kinship {
    /// One stranger in a hundred at most is this alike.
    Same,
    /// Captures like these do not tell.
    Unsure,
    /// One person's captures, seen like these, are hardly ever this unlike.
    Different,
}

impl Matcher {
    /// The calibration that applies to a pair.
    pub fn calibration(&self, pair: &Pair) -> &Calibration {
        self.calibration_of(pair.photo)
    }

    pub(super) fn calibration_of(&self, has_photo: bool) -> &Calibration {
        let Calibrations { depth, photo } = &self.calibrations;
        photo.as_ref().filter(|_| has_photo).unwrap_or(depth)
    }

    /// Whether two captures are of one person.
    pub fn kinship(&self, a: &Template, b: &Template) -> Kinship {
        let pair = self.comparer.compare(a, b, b.adm.as_ref());
        let calibration = self.calibration(&pair);
        let score = calibration.score(&pair).fused;
        if score >= threshold(0.01) {
            Kinship::Same
        } else if score < calibration.low_own_score(&pair.context, 2.3) {
            Kinship::Different
        } else {
            Kinship::Unsure
        }
    }

    /// By how much a pair's shape exceeds the least that one person's would show.
    ///
    /// More is asked where captures like these show shape well, and where the colour is very
    /// alike: one person who looks just as enrolled is shaped just as enrolled too.
    pub fn shape_margin(&self, pair: &Pair, score: &Score) -> f32 {
        let Some(usual) = self.calibration(pair).usual_own_shape(&pair.context) else {
            return f32::INFINITY;
        };
        let of = |channel: Channel| score.channels[channel as usize];
        let colour = of(Channel::Embedding).max(0.8 * of(Channel::Texture).max(of(Channel::Rise)));
        of(Channel::Shape) - (usual + 0.7 * colour - 5.4).min(MOST_SHAPE_ASKED)
    }
}
