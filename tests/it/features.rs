//! Entropy, HOG, saliency and RISE, on generated images.

use depthgate::features::{Hog, RiseMaps, entropy_map, hog, rise, saliency};
use depthgate::frame::{Colour, FilledDepth};
use ndarray::Array2;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Deserialize;

use crate::support::seeded;

/// A line of `tests/reference/skimage_features.jsonl`. Results are in millionths.
#[derive(Deserialize)]
struct Case {
    name: String,
    shape: (usize, usize),
    pixels: String,
    entropy: Vec<i32>,
    hogs: Vec<HogCase>,
}

#[derive(Deserialize)]
struct HogCase {
    layout: [usize; 3],
    values: Vec<i32>,
}

fn reference_cases() -> Vec<(Array2<u8>, Case)> {
    let cases: Vec<_> = include_str!("../reference/skimage_features.jsonl")
        .lines()
        .map(|line| {
            let case: Case = serde_json::from_str(line).unwrap();
            let pixels = hex::decode(&case.pixels).unwrap();
            (Array2::from_shape_vec(case.shape, pixels).unwrap(), case)
        })
        .collect();
    assert_eq!(cases.len(), 5);
    cases
}

fn assert_close(what: &str, actual: &[f32], millionths: &[i32], tolerance: f32) {
    assert_eq!(actual.len(), millionths.len(), "{what}");
    for (i, (actual, &expected)) in actual.iter().zip(millionths).enumerate() {
        let expected = expected as f32 / 1e6;
        assert!(
            (actual - expected).abs() <= tolerance,
            "{what}[{i}] is {actual}, not {expected}"
        );
    }
}

#[test]
fn entropy_agrees_with_scikit_image() {
    for (image, case) in reference_cases() {
        let map = entropy_map(image.view());
        assert_close(&case.name, map.as_slice().unwrap(), &case.entropy, 2e-6);
    }
}

#[test]
fn hog_agrees_with_scikit_image() {
    for (image, case) in reference_cases() {
        for HogCase { layout, values } in case.hogs {
            let [cell, block, bins] = layout;
            let actual = hog(image.mapv(f32::from).view(), Hog { cell, block, bins });
            assert_close(&format!("{} {layout:?}", case.name), &actual, &values, 2e-6);
        }
    }
}

/// Draws a 4x4 array of items on 128x128, and checks that the odd one is the most salient
/// wherever it stands. `item` gets whether it is the odd one, and the offset from its centre.
fn assert_pops_out(item: impl Fn(bool, i32, i32) -> [u8; 3]) {
    for odd in [(1, 2), (2, 1), (0, 0), (3, 2)] {
        let image = Array2::from_shape_fn((128, 128), |(y, x)| {
            let (dy, dx) = (y as i32 % 32 - 16, x as i32 % 32 - 16);
            item((y / 32, x / 32) == odd, dy, dx)
        });
        let map = saliency(image.view());
        let ((y, x), _) = map
            .indexed_iter()
            .max_by(|a, b| a.1.total_cmp(b.1))
            .unwrap();
        assert_eq!((y / 4, x / 4), odd);
    }
}

#[test]
fn a_red_disc_pops_out_among_green_ones_of_equal_intensity() {
    assert_pops_out(|odd, y, x| match (y * y + x * x < 64, odd) {
        (true, true) => [200, 50, 50],
        (true, false) => [50, 200, 50],
        (false, _) => [100; 3],
    });
}

#[test]
fn a_blue_disc_pops_out_among_grey_ones_of_equal_intensity() {
    assert_pops_out(|odd, y, x| match (y * y + x * x < 64, odd) {
        (true, true) => [50, 50, 200],
        (true, false) => [100; 3],
        (false, _) => [40; 3],
    });
}

#[test]
fn a_bright_disc_pops_out_among_dim_ones() {
    assert_pops_out(|odd, y, x| match (y * y + x * x < 64, odd) {
        (true, true) => [240; 3],
        (true, false) => [90; 3],
        (false, _) => [30; 3],
    });
}

#[test]
fn a_level_bar_pops_out_among_upright_ones() {
    assert_pops_out(|odd, y, x| {
        let (along, across) = if odd { (x, y) } else { (y, x) };
        let on_bar = (-10..10).contains(&along) && (-2..2).contains(&across);
        [if on_bar { 230 } else { 30 }; 3]
    });
}

#[test]
fn nothing_is_salient_in_a_plain_image() {
    for colour in [[0; 3], [255; 3], [200, 30, 30]] {
        let map = saliency(Array2::from_elem((100, 77), colour).view());
        assert!(map.iter().all(|&value| value == 0.0), "{colour:?}");
    }
}

/// A textured dome, in whole numbers so that it is the same on every machine.
fn dome(size: (usize, usize)) -> (Colour, FilledDepth) {
    let squared = |(y, x): (usize, usize), cy: usize, cx: usize| {
        y.abs_diff(cy).pow(2) + x.abs_diff(cx).pow(2)
    };
    let colour = Array2::from_shape_fn(size, |(y, x)| {
        let shade = 220 - (squared((y, x), 45, 55) / 40).min(180) + (x * x + 7 * y * x) % 13;
        let spot = squared((y, x), 35, 30) < 60;
        [shade, if spot { 20 } else { shade * 3 / 4 }, shade / 2].map(|value| value as u8)
    });
    let depth = Array2::from_shape_fn(size, |at| {
        (800 + squared(at, 50, 48) / 45 + (squared(at, 56, 51) / 6).min(20)) as f32
    });
    (colour, FilledDepth(depth))
}

/// Drift would spoil every calibration. After a change that is meant, refit those and run this
/// with `DEPTHGATE_REPIN=1`.
#[test]
fn rise_matches_its_stored_output() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/reference/rise.json");
    let (colour, depth) = dome((100, 100));
    let actual = rise(&colour, &depth);
    if std::env::var_os("DEPTHGATE_REPIN").is_some() {
        let millionths: Vec<i32> = actual.iter().map(|v| (v * 1e6).round() as i32).collect();
        std::fs::write(path, serde_json::to_string(&millionths).unwrap() + "\n").unwrap();
    }
    let stored: Vec<i32> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!(stored.len(), 2772);
    assert_close("rise", &actual, &stored, 1e-3);
}

#[test]
fn the_maps_cover_the_papers_patches() {
    let (colour, depth) = dome((120, 80));
    let maps = RiseMaps::new(&colour, &depth);
    let (half, most) = ((60, 40), (90, 60));
    assert_eq!(maps.all().map(Array2::dim), [half, most, half, most, half]);
}

#[test]
fn rise_ignores_the_distance_to_the_face() {
    let (colour, near) = dome((100, 100));
    let far = FilledDepth(&near.0 + 333.0);
    assert_eq!(rise(&colour, &near), rise(&colour, &far));
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn entropy_is_bounded_and_ignores_order(
        size in (0..30usize, 0..30usize), top in 0..=255u8, seed: u64,
    ) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let image = Array2::from_shape_fn(size, |_| rng.random_range(0..=top));
        let map = entropy_map(image.view());
        prop_assert!(map.iter().all(|bits| (0.0..=25f32.log2() + 1e-6).contains(bits)));
        prop_assert_eq!(&entropy_map(image.mapv(|level| level ^ 0xa5).view()), &map);
        prop_assert_eq!(entropy_map(image.t()), map.t());
    }

    #[test]
    fn hog_blocks_have_unit_length_whatever_the_contrast(
        size in (3..40usize, 3..40usize), cell in 3..9usize, block in 1..4usize,
        bins in 1..13usize, seed: u64,
    ) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let image = Array2::from_shape_fn(size, |_| f32::from(rng.random::<u8>()));
        let layout = Hog { cell, block, bins };
        let plain = hog(image.view(), layout);
        let blocks = |len: usize| (len / cell + 1).saturating_sub(block);
        prop_assert_eq!(plain.len(), blocks(size.0) * blocks(size.1) * block * block * bins);
        for values in plain.chunks(block * block * bins) {
            prop_assert!((values.iter().map(|v| v * v).sum::<f32>() - 1.0).abs() < 1e-4);
        }
        let harsh = hog((image * -4.0 + 9.0).view(), layout);
        prop_assert!(plain.iter().zip(harsh).all(|(a, b)| (a - b).abs() < 1e-5));
    }

    #[test]
    fn rise_takes_any_face_size_layout_and_holes(
        size in (64..=128usize, 64..=128usize), holes in prop_oneof![Just(1.0), 0.0..1.0], seed: u64,
    ) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let turned = (size.1, size.0);
        let colour = Array2::from_shape_fn(turned, |_| rng.random()).reversed_axes();
        let depth = Array2::from_shape_fn(turned, |_| {
            if rng.random_bool(holes) { 0.0 } else { rng.random_range(500.0..4000.0) }
        });
        let descriptor = rise(&colour, &FilledDepth(depth.reversed_axes()));
        let (colour, depth) = dome(size);
        prop_assert_eq!(descriptor.len(), rise(&colour, &depth).len());
        prop_assert!(!descriptor.is_empty() && descriptor.iter().all(|v| (0.0..=1.0).contains(v)));
    }
}
