use std::collections::HashMap;

use ndarray::s;

use super::focus::{guided, without_small_regions};
use super::*;
use crate::frame::{FilledDepth, RawDepth};

/// The grey and depth of `tests/reference/fusions.py`.
fn patterns() -> [Plane; 2] {
    [97, 11].map(|curve| {
        Plane::from_shape_fn((10, 13), |(y, x)| {
            ((5 * x + 3 * y + curve * (x * x + 2 * y * y) / 16) % 256) as f32
        })
    })
}

fn assert_matches(name: &str, found: &Plane) {
    let cases: HashMap<String, Vec<f32>> =
        serde_json::from_str(include_str!("../../../tests/reference/fusions.json")).unwrap();
    assert_eq!(found.len(), cases[name].len());
    for (found, expected) in found.iter().zip(&cases[name]) {
        assert!((found - expected).abs() < 0.01, "{found} for {expected}");
    }
}

#[test]
fn dwt_is_pywavelets() {
    let [grey, depth] = patterns();
    assert_matches("dwt", &dwt(&grey, &depth));
    assert_eq!(dwt(&grey, &grey), grey);
}

#[test]
fn gradient_is_the_average_of_scipys_sobel() {
    let [grey, depth] = patterns();
    assert_matches("gradient", &gradient(&grey, &depth));
}

#[test]
fn the_guided_filter_is_a_ridge_regression_in_each_window() {
    let [grey, depth] = patterns();
    assert_matches("guided", &guided(&(grey / 255.0), &depth));
}

#[test]
fn only_regions_under_a_hundredth_of_the_image_are_removed() {
    let mut clean = Array2::from_shape_fn((40, 50), |(_, x)| x < 25);
    clean.slice_mut(s![2..6, 30..35]).fill(true);
    clean.slice_mut(s![2..6, 5..10]).fill(false);
    let mut speckled = clean.clone();
    speckled.slice_mut(s![20, 28..47]).fill(true);
    speckled.slice_mut(s![20, 2..21]).fill(false);
    assert_eq!(without_small_regions(speckled).unwrap(), clean);
}

#[test]
fn depth_is_brighter_when_nearer_at_any_distance_and_holes_stay_black() {
    for distance in [600.0, 1500.0] {
        let mut depth = Array2::from_elem((8, 8), distance);
        let top = [0.0, distance - 20.0, distance + 900.0, distance - 200.0];
        depth.slice_mut(s![0, ..4]).assign(&ndarray::arr1(&top));
        let (grey, depth) = planes(&RiseInput {
            colour: Array2::from_elem((8, 8), [90; 3]),
            raw: RawDepth(depth.mapv(|mm| mm as u16)),
            filled: FilledDepth(depth),
        });
        let top = depth.slice(s![0, ..5]).to_vec();
        assert_eq!(top, [0.0, 200.0, 1.0, 255.0, 170.0]);
        assert_eq!(average(&grey, &depth)[[4, 4]], 130.0);
    }
}
