//! Properties of the simulated people and of the sensor model.

use depthgate::frame::{Frame, luma};
use depthgate::simulator::{
    Light, Mesh, Person, Rgb, Scene, Stance, Texel, Texture, Visitor, render, room, sense,
};
use nalgebra::{Isometry3, Point3};
use ndarray::{ArrayView2, s};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Adds a centred square, `half_px` from its middle to its sides until it is turned.
fn add_card(scene: &mut Scene, z_mm: f32, half_px: f32, turn_degrees: f32, dropout: f32) {
    let side = 2.0 * half_px * z_mm / 525.0;
    let texture = Texture::paint(2, 2, |_, _| Texel {
        colour: Rgb::repeat(128.0),
        dropout,
    });
    let surface = |u, v| Point3::new((u - 0.5) * side, (v - 0.5) * side, 0.0);
    let placement = Isometry3::new(
        [0.0, 0.0, z_mm].into(),
        [0.0, turn_degrees.to_radians(), 0.0].into(),
    );
    scene.draw(
        &Mesh::from_surface(9, 9, surface, texture),
        &placement,
        Light::default(),
    );
}

fn card_in_room(z_mm: f32, turn_degrees: f32, dropout: f32, noise_seed: u64) -> Frame {
    let mut scene = room();
    add_card(&mut scene, z_mm, 60.0, turn_degrees, dropout);
    sense(&scene, noise_seed)
}

fn middle(frame: &Frame, half_width: usize) -> ArrayView2<'_, u16> {
    frame
        .depth()
        .0
        .slice(s![210..270, 320 - half_width..320 + half_width])
}

fn hole_share(depth: ArrayView2<u16>) -> f32 {
    depth.iter().filter(|&&z| z == 0).count() as f32 / depth.len() as f32
}

fn pixel(frame: &Frame, point: Point3<f32>) -> [usize; 2] {
    let at = frame.intrinsics().project(point);
    [at.y.round() as usize, at.x.round() as usize]
}

fn stances() -> impl Strategy<Value = Stance> {
    let place = (-150f32..150.0, -80f32..80.0, 700f32..1000.0);
    (place, -12f32..12.0, -10f32..10.0, -20f32..20.0).prop_map(|((x, y, z), yaw, pitch, roll)| {
        Stance {
            position_mm: Point3::new(x, y, z),
            yaw,
            pitch,
            roll,
            ..Stance::default()
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn seeds_decide_a_frame(seed: u64, noise: u64, stance in stances()) {
        let person = Person::new(seed);
        let frame = person.capture(stance, noise);
        prop_assert_eq!(&frame, &Person::new(seed).capture(stance, noise));
        let other = person.capture(stance, !noise);
        prop_assert!(frame.colour() != other.colour() && frame.depth() != other.depth());
    }

    #[test]
    fn depth_takes_only_a_kinects_values(seed: u64, stance in stances()) {
        let steps: Vec<u16> = (0..1055)
            .map(|raw| ((f64::from(raw) - 800.0) / 4.0 - 0.375) * 0.1042)
            .map(|m| (10.0 * (m * 120.0 / (7.5 - m) + 120.0)).round() as u16)
            .collect();
        let frame = Person::new(seed).capture(stance, seed);
        prop_assert!(hole_share(frame.depth().0.view()) < 0.1);
        for z in frame.depth().0.iter().filter(|&&z| z != 0) {
            prop_assert!(steps.binary_search(z).is_ok(), "{} mm is between steps", z);
        }
    }

    #[test]
    fn noise_is_unbiased_and_grows_with_the_square_of_distance(z in 700f32..2400.0, noise: u64) {
        let errors = middle(&card_in_room(z, 0.0, 0.0, noise), 50).mapv(|seen| f32::from(seen) - z);
        let step = z * z / 345_500.0;
        prop_assert!(errors.mean().unwrap().abs() < 0.2 * step);
        prop_assert!((0.35 * step..0.7 * step).contains(&errors.std(0.0)));
    }

    #[test]
    fn the_wide_shadow_falls_on_the_left(z in 600f32..1200.0, noise: u64) {
        let mut scene = Scene::empty();
        add_card(&mut scene, 2000.0, 400.0, 0.0, 0.0);
        add_card(&mut scene, z, 60.0, 0.0, 0.0);
        let frame = sense(&scene, noise);
        let row = frame.depth().0.row(240);
        let parallax = 525.0 * (1.0 / z - 1.0 / 2000.0);
        for (side, baseline_mm) in [(s![..260], 50.0), (s![380..], 25.0)] {
            let holes = row.slice(side).iter().filter(|&&z| z == 0).count();
            prop_assert!((holes as f32 - baseline_mm * parallax).abs() <= 1.0);
        }
        prop_assert!(row[259] == 0 && row[380] == 0);
        prop_assert!(row.slice(s![260..380]).iter().all(|&z| z != 0));
    }

    #[test]
    fn landmarks_lie_on_the_drawn_surface(seed: u64, stance in stances()) {
        let person = Person::new(seed);
        let mut scene = Scene::empty();
        person.draw(&mut scene, stance);
        let frame = sense(&scene, 0);
        let marks = person.landmarks(stance);
        prop_assert!((marks.bridge - stance.position_mm).norm() < 0.01);
        let points = [marks.eyes, marks.mouth_corners, [marks.nose_tip, marks.chin]];
        for point in points.into_iter().flatten() {
            let z = scene.depth_mm()[pixel(&frame, point)];
            prop_assert!((z - point.z).abs() < 2.0, "{} is drawn at {}", point, z);
        }
    }

    #[test]
    fn faces_have_adult_proportions_and_dark_pupils(seed: u64) {
        let person = Person::new(seed);
        let marks = person.landmarks(Stance::default());
        let [left, right] = marks.eyes;
        prop_assert!((54.0..74.0).contains(&(right.x - left.x)));
        prop_assert!((28.0..54.0).contains(&(left.z - marks.nose_tip.z)));
        prop_assert!((52.0..76.0).contains(&(marks.mouth_corners[0].y - left.y)));
        let frame = person.capture(Stance::default(), 0);
        let [row, column] = pixel(&frame, right);
        prop_assert!(luma(frame.colour()[[row + 1, column]]) < luma(frame.colour()[[row + 18, column]]));
        prop_assert!(hole_share(frame.depth().0.slice(s![235..295, 295..345])) < 0.02);
    }

    #[test]
    fn a_visitor_moves_gently(seed: u64, tick in 0u64..1 << 40) {
        let visitor = Visitor::new(seed);
        let (now, next) = (visitor.stance(tick), visitor.stance(tick + 1));
        prop_assert!(now.rotation().angle().to_degrees() < 12.0);
        prop_assert!((now.position_mm - Stance::default().position_mm).norm() < 50.0);
        prop_assert!((0.001..3.0).contains(&(next.position_mm - now.position_mm).norm()));
        prop_assert_eq!(visitor.frame(tick), visitor.frame(tick));
    }
}

#[test]
fn people_differ_in_shape_and_colour_by_more_than_the_noise() {
    let face = s![215..295, 290..350];
    let difference = |a: &Frame, b: &Frame| {
        let depth = |frame: &Frame| frame.depth().0.slice(face).mapv(f32::from);
        let grey = |frame: &Frame| frame.colour().slice(face).mapv(|rgb| f32::from(luma(rgb)));
        [depth(a) - depth(b), grey(a) - grey(b)]
            .map(|gap| gap.mapv(|gap| gap.abs().min(20.0)).mean().unwrap())
    };
    let captures: Vec<_> = (0..12)
        .map(|seed| {
            let person = Person::new(seed);
            [seed, 100 + seed].map(|noise| person.capture(Stance::default(), noise))
        })
        .collect();
    for (i, [first, again]) in captures.iter().enumerate() {
        let [depth_noise, grey_noise] = difference(first, again);
        for [other, _] in &captures[..i] {
            let [depth, grey] = difference(first, other);
            assert!(depth > 1.3 * depth_noise, "{depth} against {depth_noise}");
            assert!(grey > 3.0 * grey_noise, "{grey} against {grey_noise}");
        }
    }
}

#[test]
fn near_grazing_and_hairy_surfaces_lose_depth() {
    let holes = |z, turn, dropout, half_width| {
        hole_share(middle(&card_in_room(z, turn, dropout, 1), half_width))
    };
    assert_eq!(holes(480.0, 0.0, 0.0, 50), 1.0);
    assert_eq!(holes(520.0, 0.0, 0.0, 50), 0.0);
    assert_eq!(holes(800.0, 60.0, 0.0, 3), 0.0);
    assert!(holes(800.0, 83.0, 0.0, 3) > 0.9);
    assert!((0.1..0.35).contains(&holes(800.0, 0.0, 0.3, 50)));
}

#[test]
fn angles_turn_the_way_they_are_documented() {
    let person = Person::new(1);
    let frontal = Stance::default();
    let before = person.landmarks(frontal);
    assert!(
        person
            .landmarks(Stance {
                yaw: 20.0,
                ..frontal
            })
            .nose_tip
            .x
            > before.nose_tip.x + 3.0
    );
    assert!(
        person
            .landmarks(Stance {
                pitch: 20.0,
                ..frontal
            })
            .chin
            .z
            < before.chin.z - 20.0
    );
    assert!(
        person
            .landmarks(Stance {
                roll: 20.0,
                ..frontal
            })
            .chin
            .x
            < before.chin.x - 20.0
    );
}

#[test]
fn the_lamp_lights_the_nearer_cheek() {
    let person = Person::new(2);
    let right_less_left = |azimuth| {
        let light = Light {
            azimuth,
            ..Light::default()
        };
        let frame = person.capture(
            Stance {
                light,
                ..Stance::default()
            },
            0,
        );
        let [left, right] = [288, 351].map(|x| i32::from(luma(frame.colour()[[258, x]])));
        right - left
    };
    assert!(right_less_left(60.0) > 20 && right_less_left(-60.0) < -20);
}

#[test]
fn the_room_holds_nobody_or_several_and_the_nearest_is_seen() {
    assert!(render(&[], 0).depth().0.iter().all(|&z| z == 0 || z > 2000));
    let (first, second) = (Person::new(1), Person::new(2));
    let at = |x, z| Stance {
        position_mm: Point3::new(x, 0.0, z),
        ..Stance::default()
    };
    let (near, beside) = (at(0.0, 800.0), at(400.0, 1100.0));
    let (hidden, behind_the_lens) = (at(0.0, 1400.0), at(0.0, -300.0));
    let frame = render(
        &[
            (&first, near),
            (&second, beside),
            (&second, hidden),
            (&second, behind_the_lens),
        ],
        0,
    );
    for Stance { position_mm, .. } in [near, beside] {
        let seen = frame.depth().0[pixel(&frame, position_mm)];
        assert!((f32::from(seen) - position_mm.z).abs() < 8.0, "{seen}");
    }
}
