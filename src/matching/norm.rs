//! What strangers score, as a function of how the two faces were seen.

use nalgebra::{SMatrix, SVector};
use serde::{Deserialize, Serialize};

use crate::features::Conditions;

/// How many terms describe a pair of captures.
pub const TERMS: usize = 5;

/// A pair of captures as the terms of a regression, each of about unit range.
#[derive(Debug, Clone, Copy)]
pub struct Context(pub [f32; TERMS]);

impl Context {
    /// Describes a pair; their order does not matter. Terms stop at the edge of what was fitted.
    pub fn new(a: &Conditions, b: &Conditions) -> Self {
        let turn = |seen: &Conditions| (seen.yaw.hypot(seen.pitch) / 50.0).min(1.4);
        let coarseness = |seen: &Conditions| (seen.pixel_mm.clamp(1.9, 3.7) - 2.6) / 1.5;
        let apart = ((a.yaw - b.yaw).hypot(a.pitch - b.pitch) / 50.0).min(1.6);
        // Strangers in the same odd pose look alike, which the product of the turns allows for.
        Self([
            1.0,
            turn(a) + turn(b),
            apart,
            turn(a) * turn(b) * (1.0 - apart).max(0.0),
            coarseness(a) + coarseness(b),
        ])
    }

    /// The value of a linear model of the terms.
    pub fn apply(&self, coefficients: &[f32; TERMS]) -> f32 {
        self.0
            .iter()
            .zip(coefficients)
            .map(|(term, factor)| term * factor)
            .sum()
    }
}

/// The mean and spread of strangers' scores in any context.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Norm {
    mean: [f32; TERMS],
    log_spread: [f32; TERMS],
}

impl Norm {
    /// Fits strangers' scores.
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
        Self { mean, log_spread }
    }

    /// By how many standard deviations `score` exceeds a stranger's.
    pub fn standardise(&self, context: &Context, score: f32) -> f32 {
        (score - context.apply(&self.mean)) * (-context.apply(&self.log_spread)).exp()
    }
}

/// Least squares, with enough ridge that a term which hardly varies gets no say.
fn regress(points: impl Iterator<Item = (Context, f32)>) -> [f32; TERMS] {
    let (mut normal, mut moment) = (
        SMatrix::<f64, TERMS, TERMS>::zeros(),
        SVector::<f64, TERMS>::zeros(),
    );
    for (context, value) in points {
        let terms = SVector::from(context.0.map(f64::from));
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
