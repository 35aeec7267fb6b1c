//! How two captures were seen, as far as that bears on their scores.

use crate::features::Conditions;

/// How many terms describe a pair of captures.
pub(super) const TERMS: usize = 7;
/// How many kinds of pair there are.
pub(super) const KINDS: usize = 4;

/// A face is turned beyond this many degrees.
const TURNED: f32 = 25.0;
/// A face is far when its pixels are larger than this.
const FAR_PIXEL_MM: f32 = 2.7;

/// A pair of captures. Their order does not matter.
#[derive(Debug, Clone, Copy)]
pub struct Context {
    /// The terms of a regression, each of about unit range and held to the range that was fitted.
    pub(super) terms: [f32; TERMS],
    /// Near and frontal, far and frontal, one turned, or both.
    pub(super) kind: usize,
}

impl Context {
    /// Describes a pair.
    pub fn new(a: &Conditions, b: &Conditions) -> Self {
        let length = |x: f32, y: f32| (x * x + y * y).sqrt() / 50.0;
        let turns = [a, b].map(|seen| length(seen.yaw, seen.pitch).min(1.4));
        let coarseness = |seen: &Conditions| (seen.pixel_mm.clamp(1.9, 3.7) - 2.6) / 1.5;
        let apart = length(a.yaw - b.yaw, a.pitch - b.pitch).min(1.6);
        // Strangers in the same odd pose look alike.
        let odd_alike = turns[0] * turns[1] * (1.0 - apart).max(0.0);
        Self {
            terms: [
                1.0,
                turns[0] + turns[1],
                apart,
                odd_alike,
                coarseness(a) + coarseness(b),
                a.doubt + b.doubt,
                f32::from(a.grey && b.grey),
            ],
            kind: match turns.iter().filter(|&&turn| turn * 50.0 > TURNED).count() {
                0 => usize::from(a.pixel_mm.max(b.pixel_mm) > FAR_PIXEL_MM),
                turned => 1 + turned,
            },
        }
    }

    /// The value of a linear model of the terms.
    pub(super) fn apply(&self, coefficients: &[f32; TERMS]) -> f32 {
        self.terms
            .iter()
            .zip(coefficients)
            .map(|(term, factor)| term * factor)
            .sum()
    }
}
