//! Draws a person's traits from a seed.

use std::f32::consts::FRAC_PI_2;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The broad traits that many small ones follow, so that a face hangs together.
#[derive(Clone, Copy)]
pub struct Look {
    pub masculine: bool,
    /// From 0 for the fairest skin to 1 for the darkest.
    pub tone: f32,
    /// From 0 for a young adult to 1 for an old one.
    pub age: f32,
    /// From -1 for a narrow nose and thin lips to 1 for a broad nose and full lips.
    pub fullness: f32,
    /// From -1 for a low bridge and shallow eyes to 1 for a high bridge and deep-set eyes.
    pub relief: f32,
    /// From -1 for a long, lean face to 1 for a short, round one.
    pub roundness: f32,
}

impl Look {
    pub fn new(traits: &mut Traits) -> Self {
        Self {
            masculine: traits.chance(0.5),
            tone: traits.about(0.5, 0.5).powf(1.3),
            age: traits.about(0.5, 0.5).powi(2),
            fullness: traits.about(0.0, 1.0),
            relief: traits.about(0.0, 1.0),
            roundness: traits.about(0.0, 1.0),
        }
    }

    /// 1 for a masculine face and -1 for a feminine one.
    pub fn build(&self) -> f32 {
        if self.masculine { 1.0 } else { -1.0 }
    }
}

/// A stream of traits that is the same on every machine.
pub struct Traits(ChaCha8Rng);

impl Traits {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        self.0.random_range(low..high)
    }

    /// Favours the ends of the range: people differ as much as they can, yet nobody is an outlier.
    pub fn about(&mut self, mean: f32, reach: f32) -> f32 {
        mean + reach * self.between(-FRAC_PI_2, FRAC_PI_2).sin()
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
