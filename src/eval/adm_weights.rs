//! Fitting the weights of ADM's distance.

use ndarray::{Array1, ArrayView1};

use crate::features::ATTRIBUTES;

/// The paper's grid search for ADM's weights, one weight at a time, starting from how steady each
/// attribute is within a person. It widens the gap between one person's distances and strangers'.
pub(super) fn adm_weights(
    genuine: &[[f32; ATTRIBUTES]],
    strangers: &[[f32; ATTRIBUTES]],
) -> [f32; ATTRIBUTES] {
    let variance = |i: usize| {
        genuine.iter().map(|squares| squares[i]).sum::<f32>() / genuine.len().max(1) as f32
    };
    let mut weights: [f32; ATTRIBUTES] = std::array::from_fn(|i| 1.0 / variance(i).max(0.1));
    let separation = |weights: &[f32; ATTRIBUTES]| {
        let distances = |pairs: &[[f32; ATTRIBUTES]]| {
            Array1::from_iter(pairs.iter().map(|squares| {
                ArrayView1::from(squares)
                    .dot(&ArrayView1::from(weights))
                    .cbrt()
            }))
        };
        let (near, far) = (distances(genuine), distances(strangers));
        (far.mean().unwrap_or(0.0) - near.mean().unwrap_or(0.0)) / far.std(0.0)
    };
    for attribute in 0..ATTRIBUTES {
        let trials = [1.0, 0.25, 0.5, 2.0, 4.0].map(|factor| {
            let mut trial = weights;
            trial[attribute] *= factor;
            (separation(&trial), trial)
        });
        weights = trials
            .into_iter()
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(weights, |best| best.1);
    }
    weights
}
