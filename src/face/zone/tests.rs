use ndarray::{Array2, s};

use super::*;
use crate::frame::{Intrinsics, RawDepth};

const ZONE: Zone = Zone {
    near_mm: 500.0,
    far_mm: 1200.0,
    region: [0.2, 0.0, 0.8, 1.0],
};

/// A far wall, with squares of 80 pixels at these columns and depths.
fn scene(light: u8, squares: &[(usize, u16)]) -> Frame {
    let mut depth = Array2::from_elem((480, 640), 3000);
    for &(x, mm) in squares {
        depth.slice_mut(s![200..280, x..x + 80]).fill(mm);
    }
    let colour = Array2::from_elem((480, 640), [light; 3]);
    Frame::new(
        colour,
        RawDepth(depth),
        Intrinsics::centred(525.0, 640, 480),
    )
    .unwrap()
}

fn glance(light: u8, squares: &[(usize, u16)]) -> Glance {
    Glance::new(&scene(light, squares), &ZONE)
}

#[test]
fn a_point_is_placed_by_its_distance_and_its_pixel() {
    let place = |x, z| ZONE.place(&scene(99, &[]), Point3::new(x, 0.0, z));
    assert_eq!(place(0.0, 800.0), Placing::Inside);
    assert_eq!(place(0.0, 1300.0), Placing::Fringe);
    assert_eq!(place(0.0, 1400.0), Placing::Outside);
    assert_eq!(place(400.0, 1000.0), Placing::Fringe);
    assert_eq!(place(500.0, 1000.0), Placing::Outside);
    assert_eq!(place(f32::NAN, 800.0), Placing::Outside);
}

#[test]
fn only_what_is_in_the_zone_counts() {
    assert!(glance(99, &[(280, 1500), (0, 800)]).is_empty());
    assert!(!glance(99, &[(280, 800)]).is_empty());
    let post = glance(99, &[(140, 900)]);
    assert!(glance(105, &[(140, 905), (400, 2000)]).is_like(&post));
    assert!(!glance(99, &[(140, 900), (400, 1100)]).is_like(&post));
    assert!(!glance(5, &[(140, 900)]).is_like(&post));
}

#[test]
fn a_dark_room_is_not_a_covered_camera() {
    let dark = scene(0, &[]);
    assert!(!Glance::new(&dark, &ZONE).is_covered());
    let nothing = RawDepth(Array2::zeros(dark.dim()));
    let taped = Frame::new(dark.colour().clone(), nothing, dark.intrinsics()).unwrap();
    assert!(Glance::new(&taped, &ZONE).is_covered());
}
