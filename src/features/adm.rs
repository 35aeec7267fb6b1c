//! ADM, the attributes based on the depth map: distances between landmarks.

use nalgebra::{center, distance};
use serde::{Deserialize, Serialize};

use crate::face::Keypoints;

/// How many distances there are.
pub const ATTRIBUTES: usize = 15;

/// The paper's distances, in millimetres.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Adm(pub [f32; ATTRIBUTES]);

impl Adm {
    /// Measures a face.
    pub fn new(face: &Keypoints) -> Self {
        let Keypoints {
            nose_tip,
            bridge,
            eyes,
            inner_brows,
            outer_brows,
            chin,
            chin_bottom,
        } = *face;
        let ends = [
            (eyes[0], eyes[1]),
            (eyes[0], bridge),
            (eyes[1], bridge),
            (bridge, nose_tip),
            (nose_tip, chin),
            (bridge, chin),
            (chin, eyes[0]),
            (chin, eyes[1]),
            (inner_brows[0], outer_brows[0]),
            (inner_brows[1], outer_brows[1]),
            (nose_tip, inner_brows[0]),
            (nose_tip, inner_brows[1]),
            (nose_tip, outer_brows[0]),
            (nose_tip, outer_brows[1]),
            // Hair hides the top of the forehead, so the face's length starts at the brows.
            (center(&inner_brows[0], &inner_brows[1]), chin_bottom),
        ];
        Self(ends.map(|(from, to)| distance(&from, &to)))
    }

    /// The mean of one person's samples, if there are any.
    pub fn mean(samples: &[Self]) -> Option<Self> {
        let mean =
            |i: usize| samples.iter().map(|sample| sample.0[i]).sum::<f32>() / samples.len() as f32;
        (!samples.is_empty()).then(|| Self(std::array::from_fn(mean)))
    }

    /// Each attribute's squared difference.
    pub fn squared_differences(&self, other: &Self) -> [f32; ATTRIBUTES] {
        std::array::from_fn(|i| (self.0[i] - other.0[i]).powi(2))
    }

    /// Equation 12: the weighted sum of squared differences.
    pub fn distance(&self, other: &Self, weights: &[f32; ATTRIBUTES]) -> f32 {
        self.squared_differences(other)
            .iter()
            .zip(weights)
            .map(|(square, weight)| square * weight)
            .sum()
    }
}
