//! The hole filters, on known surfaces and on holes cut into real faces.

use depthgate::face::HoleFill;
use depthgate::frame::{RawDepth, list_people, read_capture};
use ndarray::{Array2, s};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{real_data, seeded};

const FILTERS: [HoleFill; 4] = [HoleFill::Paper, HoleFill::Li, HoleFill::Ea, HoleFill::Wa];

#[test]
fn none_changes_nothing() {
    let depth = RawDepth(ndarray::array![[0, 700], [65535, 0]]);
    assert_eq!(HoleFill::None.apply(&depth).0, depth.0.mapv(f32::from));
}

#[test]
fn a_small_hole_in_a_slope_is_restored_exactly() {
    let slope = Array2::from_shape_fn((40, 50), |(y, x)| (700 + 3 * y + 2 * x) as u16);
    let mut holed = RawDepth(slope.clone());
    holed.0[[24, 25]] = 0;
    for filter in FILTERS {
        assert_eq!(filter.apply(&holed).0, slope.mapv(f32::from), "{filter:?}");
    }
}

#[test]
fn the_papers_repair_removes_spikes_and_keeps_edges() {
    let mut clean = Array2::from_elem((60, 60), 1500);
    clean.slice_mut(s![10..40, 10..40]).fill(800);
    let mut spiked = RawDepth(clean.clone());
    for (at, mm) in [
        ([24, 24], 760),
        ([24, 25], 750),
        ([15, 30], 900),
        ([55, 55], 1400),
    ] {
        spiked.0[at] = mm;
    }
    assert_eq!(HoleFill::Paper.apply(&spiked).0, clean.mapv(f32::from));
}

#[test]
fn the_papers_repair_judges_a_spike_by_its_own_block() {
    // The left block is smooth; the right one is ribbed by 10 mm.
    let mut depth = Array2::from_shape_fn((25, 50), |(_, x)| 800 + (x / 25 * (x % 2) * 10) as u16);
    (depth[[12, 12]], depth[[12, 38]]) = (840, 840);
    let repaired = HoleFill::Paper.apply(&RawDepth(depth)).0;
    assert_eq!((repaired[[12, 12]], repaired[[12, 38]]), (800.0, 840.0));
}

/// LI, EA or WA at one hole, computed the slow way from the definition.
fn by_definition(filter: HoleFill, depth: &Array2<u16>, (y, x): (usize, usize)) -> f32 {
    let mut means = Vec::new();
    for k in 1..=(depth.nrows().min(depth.ncols()) / 4).max(1) {
        let window = depth.slice(s![
            y.saturating_sub(k)..depth.nrows().min(y + k + 1),
            x.saturating_sub(k)..depth.ncols().min(x + k + 1)
        ]);
        let valid = window.iter().filter(|&&mm| mm > 0).count();
        if valid > 0 {
            means.push((k as i32, window.mapv(f64::from).sum() / valid as f64));
        }
        if valid * 100 >= window.len() * 95 {
            break;
        }
    }
    let Some(&(last, _)) = means.last() else {
        return 0.0;
    };
    let weight = |k: i32| match filter {
        HoleFill::Ea => 0.9f64.powi(k),
        HoleFill::Wa => f64::from(last + 1 - k),
        _ => f64::from(k == last),
    };
    let total: f64 = means.iter().map(|&(k, _)| weight(k)).sum();
    (means.iter().map(|&(k, mean)| weight(k) * mean).sum::<f64>() / total) as f32
}

fn holed_depth() -> impl Strategy<Value = Array2<u16>> {
    let share = prop_oneof![0.0..0.08, 0.0..1.0, Just(1.0)];
    (0..40usize, 0..40usize, share, any::<u64>()).prop_map(|(rows, columns, share, seed)| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut pixel = || u16::from(!rng.random_bool(share)) * rng.random_range(60000..=65535);
        Array2::from_shape_fn((columns, rows), |_| pixel()).reversed_axes()
    })
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_window_filters_follow_their_definition(depth in holed_depth()) {
        for filter in [HoleFill::Li, HoleFill::Ea, HoleFill::Wa] {
            let filled = filter.apply(&RawDepth(depth.clone())).0;
            for (at, &mm) in depth.indexed_iter() {
                let expected = if mm > 0 { mm.into() } else { by_definition(filter, &depth, at) };
                prop_assert!((filled[at] - expected).abs() < 0.01, "{:?} at {:?}", filter, at);
            }
        }
    }

    #[test]
    fn the_papers_repair_leaves_no_hole_and_no_new_extreme(depth in holed_depth()) {
        let measured = || depth.iter().copied().filter(|&mm| mm > 0);
        let [low, high] = [measured().min(), measured().max()].map(|mm| f32::from(mm.unwrap_or(0)));
        let filled = HoleFill::Paper.apply(&RawDepth(depth.clone())).0;
        prop_assert_eq!(filled.dim(), depth.dim());
        prop_assert!(filled.iter().all(|mm| (low - 0.1..=high + 0.1).contains(mm)));
    }
}

/// Cuts one square hole at a time near the middle of each `kiosk` capture.
#[test]
fn holes_cut_into_real_faces_are_restored() {
    let Some(folder) = real_data("kiosk") else {
        return;
    };
    let faces: Vec<RawDepth> = (list_people(&folder).unwrap().iter())
        .flat_map(|person| &person.captures)
        .map(|path| read_capture(path).unwrap().depth().clone())
        .collect();
    // The side of the hole, and each filter's limit in millimetres.
    for (side, limits) in [
        (1, [2.2, 2.5, 2.3, 2.2]),
        (3, [2.6, 6.0, 3.5, 3.5]),
        (7, [4.0, 12.5, 6.0, 6.0]),
        (15, [6.0, 27.0, 9.5, 10.5]),
    ] {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut errors = FILTERS.map(|_| Vec::new());
        for face in &faces {
            let [y, x] = <[usize; 2]>::from(face.0.dim())
                .map(|len| len / 2 - side / 2 - 10 + rng.random_range(0..=20));
            let hole = s![y..y + side, x..x + side];
            let mut holed = face.clone();
            holed.0.slice_mut(hole).fill(0);
            for (filter, errors) in FILTERS.iter().zip(&mut errors) {
                let filled = filter.apply(&holed).0;
                let pairs = face.0.slice(hole).into_iter().zip(filled.slice(hole));
                let known = pairs.filter(|&(&truth, _)| truth > 0);
                errors.extend(known.map(|(&truth, mm)| (mm - f32::from(truth)).abs()));
            }
        }
        for ((filter, mut errors), limit) in FILTERS.into_iter().zip(errors).zip(limits) {
            errors.sort_by(f32::total_cmp);
            let mean = errors.iter().sum::<f32>() / errors.len() as f32;
            println!(
                "{side}x{side} {}: mean {mean:.1} mm, median {:.1} mm, over {} pixels",
                filter.name(),
                errors[errors.len() / 2],
                errors.len()
            );
            assert!(mean < limit, "{filter:?} is out by {mean} mm");
        }
    }
}
