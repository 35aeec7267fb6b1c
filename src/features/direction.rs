//! A descriptor reduced to what a cosine needs.

use multiversion::multiversion;
use serde::{Deserialize, Serialize};

/// A unit vector at one byte a component.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Direction {
    components: Box<[i8]>,
    /// Turns the components into a unit vector.
    scale: f32,
}

impl Direction {
    /// The direction of `vector`. A zero vector is at right angles to everything.
    pub fn new(vector: &[f32]) -> Self {
        let components = quantise(vector);
        let length = (dot(&components, &components) as f32).sqrt();
        Self {
            components,
            scale: 1.0 / length.max(1.0),
        }
    }

    /// The cosine of the angle between the two.
    pub fn cosine(&self, other: &Self) -> f32 {
        dot(&self.components, &other.components) as f32 * self.scale * other.scale
    }

    /// Adds `length` of it to `vector`.
    pub fn add_to(&self, vector: &mut [f32], length: f32) {
        add(vector, &self.components, length * self.scale);
    }

    /// The unit vector.
    pub fn to_vec(&self) -> Vec<f32> {
        self.components
            .iter()
            .map(|&v| f32::from(v) * self.scale)
            .collect()
    }
}

// These loops take no closures, which would be compiled for the vector units and so not be inlined.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx2+fma", "x86_64+avx2+fma"))]
fn dot(a: &[i8], b: &[i8]) -> i32 {
    let mut sum = 0i32;
    for (&a, &b) in a.iter().zip(b) {
        sum = sum.wrapping_add(i32::from(a) * i32::from(b));
    }
    sum
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx2+fma", "x86_64+avx2+fma"))]
fn add(vector: &mut [f32], components: &[i8], step: f32) {
    for (value, &component) in vector.iter_mut().zip(components) {
        *value += step * f32::from(component);
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx2+fma", "x86_64+avx2+fma"))]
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
    fn a_blank_descriptor_resembles_nothing() {
        let blank = Direction::new(&[0.0; 8]);
        assert_eq!(blank.cosine(&blank), 0.0);
    }
}
