//! From raw similarities to a score with a known false-match rate.

use serde::{Deserialize, Serialize};

use super::norm::{Context, Norm};
use super::tail::Tail;
use super::{CHANNELS, Scores};

/// Two captures compared.
#[derive(Debug, Clone, Copy)]
pub struct Pair {
    /// How they were seen.
    pub context: Context,
    /// Their raw similarities.
    pub raw: Scores,
}

/// What strangers score under one recipe.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    channels: [Norm; CHANNELS],
    weights: Scores,
    fused: Norm,
    tail: Option<Tail>,
}

impl Calibration {
    /// Fits pairs of different people, for a weighted sum of the channels.
    pub fn fit(strangers: &[Pair], weights: Scores) -> Self {
        let norm = |value: &dyn Fn(&Pair) -> f32| {
            Norm::fit(
                &strangers
                    .iter()
                    .map(|pair| (pair.context, value(pair)))
                    .collect::<Vec<_>>(),
            )
        };
        let channels = std::array::from_fn(|channel| norm(&|pair| pair.raw[channel]));
        let mut fitted = Self {
            channels,
            weights,
            fused: channels[0],
            tail: None,
        };
        fitted.fused = norm(&|pair| fitted.weigh(&fitted.standardise(pair)));
        fitted.with_strangers(strangers)
    }

    /// The same scores, with the threshold that these strangers call for.
    pub fn with_strangers(self, strangers: &[Pair]) -> Self {
        let scores = strangers.iter().map(|pair| self.score(pair).0).collect();
        Self {
            tail: Some(Tail::fit(scores)),
            ..self
        }
    }

    /// The same scores without a threshold, so that they rank and never match.
    pub fn ranking_only(self) -> Self {
        Self { tail: None, ..self }
    }

    /// The fused score and each channel's, in standard deviations above a stranger's.
    pub fn score(&self, pair: &Pair) -> (f32, Scores) {
        let channels = self.standardise(pair);
        (
            self.fused.standardise(&pair.context, self.weigh(&channels)),
            channels,
        )
    }

    /// The fused score that one stranger reaches against one sample with this probability.
    pub fn threshold(&self, probability: f64) -> Option<f32> {
        self.tail.map(|tail| tail.threshold(probability))
    }

    /// The channels' weights.
    pub fn weights(&self) -> &Scores {
        &self.weights
    }

    fn standardise(&self, pair: &Pair) -> Scores {
        std::array::from_fn(|channel| {
            self.channels[channel].standardise(&pair.context, pair.raw[channel])
        })
    }

    fn weigh(&self, channels: &Scores) -> f32 {
        super::fusion::weighted_sum(channels, &self.weights)
    }
}
