//! How much each channel counts, given how a pair was seen.

use nalgebra::{SMatrix, SVector};
use serde::{Deserialize, Serialize};

use super::context::TERMS;
use super::norm::regress;
use super::{Context, Scores};
use crate::features::CHANNELS;

/// No channel counts for less than this share of the weights' length.
const FLOOR: f32 = 0.03;

/// The channels' weights.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Weights {
    /// The same for every pair.
    Fixed(Scores),
    /// For each channel, a linear model of the context.
    Fitted([[f32; TERMS]; CHANNELS]),
}

impl Weights {
    /// Fisher's discriminant of standardised scores, in which what one person scores depends on
    /// the context. A channel so counts for as much as it can show in captures like these.
    pub(super) fn fit(genuine: &[(Context, Scores)], strangers: &[(Context, Scores)]) -> Self {
        let expected: [_; CHANNELS] = std::array::from_fn(|c| {
            regress(
                genuine
                    .iter()
                    .map(|(context, scores)| (*context, scores[c])),
            )
        });
        let covariance = |rows: Vec<Scores>| {
            let products = rows
                .iter()
                .map(|&row| SVector::from(row) * SVector::from(row).transpose());
            products.sum::<SMatrix<f32, CHANNELS, CHANNELS>>() / rows.len().max(1) as f32
        };
        let residual = |(context, scores): &(Context, Scores)| {
            std::array::from_fn(|c| scores[c] - context.apply(&expected[c]))
        };
        let pooled = covariance(strangers.iter().map(|(_, scores)| *scores).collect())
            + covariance(genuine.iter().map(residual).collect())
            + SMatrix::identity() * 0.01;
        let weights = pooled.try_inverse().unwrap_or_default()
            * SMatrix::<f32, TERMS, CHANNELS>::from(expected).transpose();
        Self::Fitted(weights.transpose().into())
    }

    /// The weights for one pair.
    pub fn at(&self, context: &Context) -> Scores {
        match self {
            Self::Fixed(weights) => *weights,
            Self::Fitted(models) => {
                let weights = models.map(|model| context.apply(&model).max(0.0));
                let length = weights.iter().map(|w| w * w).sum::<f32>().sqrt().max(1e-6);
                weights.map(|weight| (weight / length).max(FLOOR))
            }
        }
    }
}
