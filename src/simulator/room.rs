//! The room behind everyone.

use std::sync::LazyLock;

use nalgebra::{Isometry3, Point3};

use super::curves::{blob, ramp};
use super::mesh::{Mesh, Rgb, Texture};
use super::scene::{Light, Scene};

const WALL_MM: f32 = 2600.0;

/// The empty room: a wall 2.6 m away, with a door, a picture and a cabinet.
pub fn room() -> Scene {
    static ROOM: LazyLock<Scene> = LazyLock::new(furnish);
    ROOM.clone()
}

fn furnish() -> Scene {
    let mut scene = Scene::empty();
    let mut panel = |x: [f32; 2], y: [f32; 2], proud_mm: f32, paint: fn(f32, f32) -> Rgb| {
        let surface = |u: f32, v: f32| {
            Point3::new(
                x[0] + (x[1] - x[0]) * u,
                y[0] + (y[1] - y[0]) * v,
                WALL_MM - proud_mm,
            )
        };
        let texture = Texture::paint(96, 96, |u, v| paint(u, v).into());
        let mesh = Mesh::from_surface(2, 2, surface, texture);
        scene.draw(&mesh, &Isometry3::identity(), Light::default());
    };
    panel([-1700.0, 1700.0], [-1300.0, 1300.0], 0.0, |u, v| {
        Rgb::new(196.0, 206.0, 210.0) * (0.78 + 0.22 * blob((u - 0.42) / 0.55, (v - 0.3) / 0.7))
    });
    panel([-1480.0, -680.0], [-560.0, 1300.0], 25.0, |u, v| {
        let frame = (u - 0.5).abs() > 0.43 || v < 0.03;
        if frame {
            Rgb::new(226.0, 224.0, 216.0)
        } else {
            Rgb::new(104.0, 128.0, 140.0)
        }
    });
    panel([720.0, 1380.0], [-560.0, -100.0], 30.0, |u, v| {
        if (u - 0.5).abs() > 0.46 || (v - 0.5).abs() > 0.44 {
            return Rgb::new(70.0, 58.0, 50.0);
        }
        let sky = Rgb::new(150.0, 190.0, 220.0).lerp(&Rgb::new(240.0, 220.0, 180.0), v * 1.4);
        let hills = ramp(0.0, 0.02, v - 0.62 - 0.08 * (7.0 * u).sin());
        sky.lerp(&Rgb::new(92.0, 132.0, 104.0), hills)
    });
    panel([640.0, 1500.0], [560.0, 1300.0], 400.0, |_, v| {
        Rgb::new(164.0, 128.0, 92.0) * if (3.0 * v).fract() < 0.05 { 0.7 } else { 1.0 }
    });
    scene
}
