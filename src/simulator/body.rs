//! Ears, and the neck and shoulders in a shirt, in head space.

use std::f32::consts::{PI, TAU};

use nalgebra::{Point3, Rotation3, Vector3};

use super::curves::{bell, blob, grain, ramp, spline};
use super::mesh::{Mesh, Rgb, Texture};
use super::shape::Shape;
use super::traits::Traits;

const SHIRTS: [[f32; 3]; 10] = [
    [48.0, 72.0, 118.0],
    [150.0, 56.0, 60.0],
    [58.0, 112.0, 92.0],
    [214.0, 168.0, 72.0],
    [64.0, 66.0, 74.0],
    [226.0, 226.0, 220.0],
    [112.0, 84.0, 140.0],
    [84.0, 146.0, 178.0],
    [204.0, 108.0, 72.0],
    [116.0, 124.0, 80.0],
];

/// The ear on the image's left if `side` is -1, or its right if 1.
pub fn ear(shape: &Shape, side: f32, skin: Rgb) -> Mesh {
    let centre = Point3::new(side * (shape.half_width(14.0) + 5.5), 14.0, 80.0);
    let turn = Rotation3::from_euler_angles(0.0, side * shape.ear_flare, side * 0.12);
    let surface = |u: f32, v: f32| {
        let ((sin, cos), (ring, up)) = ((TAU * (u - 0.5)).sin_cos(), (PI * v).sin_cos());
        let breadth = 17.0 + 4.0 * up;
        let offset = Vector3::new(5.5 * ring * sin, -29.0 * up, -breadth * ring * cos);
        centre + turn * offset * shape.ear_size
    };
    let texture = Texture::paint(32, 24, |u, v| {
        let hollow = blob((side * (u - 0.5) - 0.2) / 0.1, (v - 0.5) / 0.2);
        (skin.component_mul(&Rgb::new(1.0, 0.93, 0.92)) * (1.0 - 0.35 * hollow)).into()
    });
    Mesh::from_surface(17, 12, surface, texture)
}

/// From inside the head down to the floor.
pub fn torso(traits: &mut Traits, masculine: bool, skin: Rgb) -> Mesh {
    let build = traits.about(if masculine { 1.04 } else { 0.9 }, 0.06);
    let shirt = Rgb::from(traits.pick(&SHIRTS));
    let stripes = traits.sometimes(0.25, 0.15, 0.35);
    let neckline = traits.between(18.0, 50.0);
    let pattern = traits.pattern();
    #[rustfmt::skip]
    let half_width = [
        (30.0, 52.0), (110.0, 51.0), (138.0, 56.0), (156.0, 84.0), (180.0, 160.0), (205.0, 200.0),
        (270.0, 222.0), (600.0, 218.0), (1550.0, 150.0),
    ];
    let half_depth = [
        (30.0, 52.0),
        (140.0, 54.0),
        (200.0, 78.0),
        (320.0, 112.0),
        (1550.0, 90.0),
    ];
    let point = |u: f32, v: f32| {
        let y = 30.0 + 400.0 * v + 1120.0 * v.powi(10);
        let (sin, cos) = (TAU * (u - 0.5)).sin_cos();
        let axis = 92.0 + 22.0 * ramp(60.0, 220.0, y);
        Point3::new(
            build * spline(&half_width, y) * sin,
            y,
            axis - build * spline(&half_depth, y) * cos,
        )
    };
    let texture = Texture::paint(128, 160, |u, v| {
        let at = point(u, v);
        let front = ramp(0.3, 0.15, (u - 0.5).abs());
        let below =
            at.y - 144.0 - neckline * front * (1.0 - (at.x / (68.0 * build)).powi(2)).max(0.0);
        let under_chin = 0.93 - 0.3 * ramp(165.0, 105.0, at.y + 0.4 * at.x.abs());
        let collar = 1.0 - 0.2 * bell(below - 4.0, 5.0);
        let band = stripes * ramp(-0.3, 0.3, (at.y.min(480.0) / 6.0).sin());
        let folds = 1.0 + 0.05 * grain(pattern, at.x / 22.0, at.y / 110.0);
        let cloth = shirt.lerp(&Rgb::repeat(235.0), band) * collar * folds;
        (skin * under_chin)
            .lerp(&cloth, ramp(-2.0, 2.0, below))
            .into()
    });
    Mesh::from_surface(41, 56, point, texture)
}
