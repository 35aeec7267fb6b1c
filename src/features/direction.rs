//! A descriptor reduced to what a cosine needs.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::simd::{apply, vectorised};

/// Shorter directions are not worth halving.
const LONG: usize = 512;
/// Steps between the 15 levels of a halved direction, in standard deviations of its components.
/// The wider suits a face that was half seen.
const COARSE_STEPS: [f32; 2] = [0.42, 0.62];

/// A unit vector at one byte a component, or half of one.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Direction {
    components: Box<[i8]>,
    /// Turns the components into a unit vector.
    scale: f32,
    /// Whether each byte holds a component of the first half and, above it, one of the second.
    /// Such a direction lives only in memory.
    #[serde(skip)]
    halved: bool,
}

impl Direction {
    /// The direction of `vector`. A zero vector is at right angles to everything.
    pub fn new(vector: &[f32]) -> Self {
        let components = quantise(vector);
        let length = (dot(&components, &components) as f32).sqrt();
        Self {
            components,
            scale: 1.0 / length.max(1.0),
            halved: false,
        }
    }

    /// Halves a long direction's size, at the cost of about 1% of its cosines.
    pub fn halve(&mut self) {
        let len = self.components.len();
        if self.halved || len < LONG || len % 2 == 1 {
            return;
        }
        let spread = 1.0 / (self.scale * (len as f32).sqrt());
        let [fine, wide] = COARSE_STEPS.map(|step| self.in_steps_of(step * spread));
        *self = if self.cosine(&fine) >= self.cosine(&wide) {
            fine
        } else {
            wide
        };
    }

    fn in_steps_of(&self, step: f32) -> Self {
        let levels: [i8; 256] = std::array::from_fn(|byte| {
            (f32::from(byte as i8) / step).round().clamp(-7.0, 7.0) as i8
        });
        let coarse: Vec<_> = (self.components.iter())
            .map(|&fine| levels[usize::from(fine as u8)])
            .collect();
        let (low, high) = coarse.split_at(coarse.len() / 2);
        Self {
            components: low
                .iter()
                .zip(high)
                .map(|(low, high)| low & 15 | high << 4)
                .collect(),
            scale: 1.0 / (dot(&coarse, &coarse) as f32).sqrt().max(1.0),
            halved: true,
        }
    }

    fn whole(&self) -> Cow<'_, [i8]> {
        if !self.halved {
            return Cow::Borrowed(&self.components);
        }
        let low = self.components.iter().map(|pair| pair << 4 >> 4);
        low.chain(self.components.iter().map(|pair| pair >> 4))
            .collect()
    }

    /// The cosine of the angle between the two.
    pub fn cosine(&self, other: &Self) -> f32 {
        let product = match (self.halved, other.halved) {
            (false, false) => dot(&self.components, &other.components),
            (true, _) => dot_halved(&other.whole(), &self.components),
            (false, true) => dot_halved(&self.components, &other.components),
        };
        product as f32 * self.scale * other.scale
    }

    /// Adds `length` of it to `vector`.
    pub fn add_to(&self, vector: &mut [f32], length: f32) {
        add(vector, &self.whole(), length * self.scale);
    }

    /// The unit vector.
    pub fn to_vec(&self) -> Vec<f32> {
        self.whole()
            .iter()
            .map(|&v| f32::from(v) * self.scale)
            .collect()
    }
}

#[apply(vectorised)]
fn dot(a: &[i8], b: &[i8]) -> i32 {
    let mut sum = 0i32;
    for (&a, &b) in a.iter().zip(b) {
        sum = sum.wrapping_add(i32::from(a) * i32::from(b));
    }
    sum
}

#[apply(vectorised)]
fn dot_halved(whole: &[i8], pairs: &[i8]) -> i32 {
    let (low, high) = whole.split_at(pairs.len().min(whole.len()));
    let mut sum = 0i32;
    for (&a, &pair) in low.iter().zip(pairs) {
        sum = sum.wrapping_add(i32::from(a) * i32::from(pair << 4));
    }
    for (&a, &pair) in high.iter().zip(pairs) {
        sum = sum.wrapping_add(i32::from(a) * i32::from(pair & !15));
    }
    sum >> 4
}

#[apply(vectorised)]
fn add(vector: &mut [f32], components: &[i8], step: f32) {
    for (value, &component) in vector.iter_mut().zip(components) {
        *value += step * f32::from(component);
    }
}

#[apply(vectorised)]
fn quantise(vector: &[f32]) -> Box<[i8]> {
    // The bits of numbers that are not negative sort as the numbers do, and need no care for NaN.
    let mut largest = f32::MIN_POSITIVE.to_bits();
    for v in vector {
        largest = largest.max(v.abs().to_bits());
    }
    let largest = f32::from_bits(largest);
    let mut components = vec![0; vector.len()];
    for (component, v) in components.iter_mut().zip(vector) {
        *component = (v / largest * 127.0).round() as i8;
    }
    components.into()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn the_cosine_survives_quantisation() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for len in [16, 128, 2000] {
            let a: Vec<f32> = (0..len).map(|_| rng.random_range(-9.0..9.0)).collect();
            let b: Vec<f32> = a.iter().map(|v| v + rng.random_range(-9.0..9.0)).collect();
            let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
            let exact = dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt();
            assert!((Direction::new(&a).cosine(&Direction::new(&b)) - exact).abs() < 0.005);
        }
    }

    #[test]
    fn a_halved_direction_points_nearly_the_same_way_however_it_is_used() {
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        let vector: Vec<f32> = (0..1000)
            .map(|_| rng.sample(rand_distr::StandardNormal))
            .collect();
        let (whole, mut half) = (Direction::new(&vector), Direction::new(&vector));
        half.halve();
        assert_eq!(half.components.len(), 500);
        for cosine in [
            whole.cosine(&half),
            half.cosine(&whole),
            Direction::new(&half.to_vec()).cosine(&whole),
        ] {
            assert!((0.99..1.0).contains(&cosine), "{cosine}");
        }
        assert!((half.cosine(&half) - 1.0).abs() < 1e-5);
    }

    #[test]
    fn a_blank_descriptor_resembles_nothing() {
        let blank = Direction::new(&[0.0; 8]);
        assert_eq!(blank.cosine(&blank), 0.0);
    }
}
