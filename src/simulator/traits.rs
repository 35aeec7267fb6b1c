//! Draws a person's traits from a seed.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A stream of traits that is the same on every machine.
pub struct Traits(ChaCha8Rng);

impl Traits {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// Uniform rather than normal: people differ as much as they can, and nobody is an outlier.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        self.0.random_range(low..high)
    }

    pub fn about(&mut self, mean: f32, reach: f32) -> f32 {
        self.between(mean - reach, mean + reach)
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }

    /// A strength between `low` and `high` for a trait that only some people have; otherwise 0.
    pub fn sometimes(&mut self, probability: f64, low: f32, high: f32) -> f32 {
        f32::from(self.chance(probability)) * self.between(low, high)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())]
    }

    /// A seed for [`grain`](super::curves::grain).
    pub fn pattern(&mut self) -> u32 {
        self.0.random()
    }
}
