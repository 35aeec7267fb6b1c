//! The distribution of a score, as a function of how the two faces were seen.

use nalgebra::{SMatrix, SVector};
use serde::{Deserialize, Serialize};

use super::Context;
use super::context::TERMS;

/// The mean and spread of a score in any context. The default is 0 and 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Norm {
    mean: [f32; TERMS],
    log_spread: [f32; TERMS],
    /// A later correction of the standardised score, the same in every context.
    offset: f32,
    log_stretch: f32,
}

impl Norm {
    /// Fits scores.
    pub fn fit(scores: &[(Context, f32)]) -> Self {
        let mean = regress(scores.iter().copied());
        let squares: Vec<_> = scores
            .iter()
            .map(|(context, score)| (*context, (score - context.apply(&mean)).powi(2)))
            .collect();
        let variance =
            squares.iter().map(|(_, square)| square).sum::<f32>() / scores.len().max(1) as f32;
        let mut log_spread = [0.0; TERMS];
        log_spread[0] = variance.max(1e-12).ln() / 2.0;
        // Fisher scoring for the logarithm of a normal distribution's spread.
        for _ in 0..4 {
            let excess = |&(context, square): &(Context, f32)| {
                (
                    context,
                    (square * (-2.0 * context.apply(&log_spread)).exp() - 1.0) / 2.0,
                )
            };
            let step = regress(squares.iter().map(excess));
            log_spread = std::array::from_fn(|i| log_spread[i] + step[i]);
        }
        Self {
            mean,
            log_spread,
            ..Self::default()
        }
    }

    /// The norm moved and stretched so that these scores, which it standardised, have mean 0 and
    /// spread 1.
    pub fn recentred(mut self, scores: &[f32]) -> Self {
        let scores = ndarray::ArrayView1::from(scores);
        let Some(mean) = scores.mean() else {
            return self;
        };
        self.offset += mean * self.stretch();
        self.log_stretch += scores.std(0.0).max(1e-3).ln();
        self
    }

    /// As [`Self::recentred`], but it never moves down or narrows.
    pub fn raised(self, scores: &[f32]) -> Self {
        let new = self.recentred(scores);
        Self {
            offset: new.offset.max(self.offset),
            log_stretch: new.log_stretch.max(self.log_stretch),
            ..new
        }
    }

    /// The score that lies `standard` deviations above the mean.
    pub fn value(&self, context: &Context, standard: f32) -> f32 {
        context.apply(&self.mean)
            + (standard * self.stretch() + self.offset) * context.apply(&self.log_spread).exp()
    }

    fn stretch(&self) -> f32 {
        self.log_stretch.exp()
    }

    /// By how many standard deviations `score` exceeds the mean.
    pub fn standardise(&self, context: &Context, score: f32) -> f32 {
        let (mean, slope) = self.line(context);
        (score - mean) * slope - self.offset / self.stretch()
    }

    /// The mean before any correction, and the standard deviations to one unit of score.
    pub(super) fn line(&self, context: &Context) -> (f32, f32) {
        let slope = (-context.apply(&self.log_spread) - self.log_stretch).exp();
        (context.apply(&self.mean), slope)
    }
}

/// Least squares, with enough ridge that a term which hardly varies gets no say.
pub(super) fn regress(points: impl Iterator<Item = (Context, f32)>) -> [f32; TERMS] {
    let (mut normal, mut moment) = (
        SMatrix::<f64, TERMS, TERMS>::zeros(),
        SVector::<f64, TERMS>::zeros(),
    );
    for (context, value) in points {
        let terms = SVector::from(context.terms.map(f64::from));
        normal += terms * terms.transpose();
        moment += terms * f64::from(value);
    }
    for term in 1..TERMS {
        normal[(term, term)] += 20.0 + normal[(0, 0)] * 2e-4;
    }
    normal.cholesky().map_or([0.0; TERMS], |system| {
        system.solve(&moment).cast::<f32>().into()
    })
}
