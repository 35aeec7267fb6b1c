//! How rare a high score is among strangers.

use serde::{Deserialize, Serialize};

/// The share of scores, from the top, that the tail is fitted to.
const FITTED_SHARE: f64 = 0.03;

/// The score that strangers exceed with probability p, as `offset + slope * sqrt(-2 ln p)`.
///
/// That is the shape of a normal tail, with its own place and width. Below about one in the
/// number of pairs fitted, it is an extrapolation.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tail {
    offset: f32,
    slope: f32,
}

impl Tail {
    /// A normal distribution's own tail, to within 0.05 from p = 1e-2 to 1e-8.
    pub const NORMAL: Self = Self {
        offset: -0.93,
        slope: 1.083,
    };

    /// Fits the highest of strangers' standardised scores.
    pub fn fit(mut scores: Vec<f32>) -> Self {
        scores.sort_by(|a, b| b.total_cmp(a));
        let count = scores.len() as f64;
        // Ranks are spaced by ratio, so that the far tail counts as much as the near one.
        let ranks = std::iter::successors(Some(2.0), |rank| Some(rank * 1.3))
            .take_while(|&rank| rank < count * FITTED_SHARE);
        let points: Vec<(f32, f32)> = ranks
            .map(|rank| (rarity(rank.floor() / count), scores[rank as usize - 1]))
            .collect();
        if points.len() < 4 {
            return Self::NORMAL;
        }
        let mean = |value: &dyn Fn(&(f32, f32)) -> f32| {
            points.iter().map(value).sum::<f32>() / points.len() as f32
        };
        let (x, y) = (mean(&|p| p.0), mean(&|p| p.1));
        // A few people can make a tail look lighter than it is, so it is never taken as under normal.
        let slope = (mean(&|p| (p.0 - x) * (p.1 - y)) / mean(&|p| (p.0 - x).powi(2)))
            .max(Self::NORMAL.slope);
        Self {
            offset: y - slope * x,
            slope,
        }
    }

    /// The lightest tail that is nowhere under either, among the scores that a tail describes.
    pub fn covering(self, other: Self) -> Self {
        let slope = self.slope.max(other.slope);
        let start = (self.threshold(FITTED_SHARE)).max(other.threshold(FITTED_SHARE));
        Self {
            offset: start - slope * rarity(FITTED_SHARE),
            slope,
        }
    }

    /// The score that is as rare under a normal distribution.
    pub fn as_normal(&self, score: f32) -> f32 {
        Self::NORMAL.offset + Self::NORMAL.slope * (score - self.offset) / self.slope
    }

    /// The score that a stranger exceeds with this probability.
    pub fn threshold(&self, probability: f64) -> f32 {
        self.offset + self.slope * rarity(probability)
    }
}

/// The calibrated score that one stranger reaches against one sample with this probability.
pub fn threshold(probability: f64) -> f32 {
    Tail::NORMAL.threshold(probability)
}

fn rarity(probability: f64) -> f32 {
    (-2.0 * probability.min(0.5).ln()).sqrt() as f32
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;
    use rand_distr::{Distribution, StandardNormal};

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn a_covering_tail_is_under_neither(
            offsets in [-3f32..3.0, -3f32..3.0],
            slopes in [1f32..3.0, 1f32..3.0],
            digits in 2f64..9.0,
        ) {
            let [a, b] = [0, 1].map(|i| Tail { offset: offsets[i], slope: slopes[i] });
            let at = |tail: Tail| tail.threshold(0.1f64.powf(digits));
            prop_assert!(at(a.covering(b)) >= at(a).max(at(b)) - 1e-4);
            prop_assert!((at(a.covering(a)) - at(a)).abs() < 1e-4);
        }
    }

    #[test]
    fn extrapolates_a_normal_tail() {
        for seed in 0..4 {
            let scores = StandardNormal
                .sample_iter(ChaCha8Rng::seed_from_u64(seed))
                .take(30_000);
            let tail = Tail::fit(scores.map(|z: f32| 1.0 + 2.0 * z).collect());
            // The normal distribution's upper 1e-6 quantile is 4.753.
            assert!(
                (tail.threshold(1e-6) - (1.0 + 2.0 * 4.753)).abs() < 0.7,
                "{tail:?}"
            );
        }
    }
}
