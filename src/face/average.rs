//! Fitting the mean face to a set of real heads.

use nalgebra::{Point3, Vector3};
use ndarray::{Array2, s};
use rayon::prelude::*;

use super::filter::local_mean;
use super::{FaceMaps, Frontal, GRID, MeanFace, Patch, Pose, grid_to_mm, register};

/// Where face space has the tip of the nose, which fixes its origin.
const NOSE_TIP: Vector3<f32> = Vector3::new(0.0, 28.0, -30.0);
/// Heads turned further than this, in degrees, are left out.
const MOST_TURN: f32 = 25.0;
const ROUNDS: usize = 5;

/// The mean face of `heads`, starting from nothing but the nose tips of `frontal` ones.
///
/// Each round registers every head to the last mean and averages them again.
pub fn average_face(frontal: &[&Patch], heads: &[&Patch]) -> FaceMaps {
    let depth = Array2::from_shape_fn(GRID, |(row, column)| {
        let (x, y) = grid_to_mm(row as f32, column as f32);
        x * x / 110.0 + (y - 30.0).powi(2) / 350.0 - 14.0
    });
    let dome = MeanFace::new(FaceMaps {
        depth,
        spread: Array2::ones(GRID),
        contrast: Array2::zeros(GRID),
    });
    let by_nose = frontal.iter().filter_map(|patch| {
        let pose = Pose::turned(nose_tip(patch)?, 0.0, 0.0, 0.0);
        Some(Frontal::new(
            patch,
            &dome,
            &Pose {
                origin: pose.place((-NOSE_TIP).into()),
                ..pose
            },
        ))
    });
    let mut maps = mean_of(&by_nose.collect::<Vec<_>>(), dome.maps());
    for _ in 0..ROUNDS {
        let mean = MeanFace::new(maps);
        let registered = heads.par_iter().filter_map(|patch| {
            let pose = register(patch, &mean, 100.0, 50.0)?.pose;
            (pose.turn() < MOST_TURN).then(|| Frontal::new(patch, &mean, &pose))
        });
        maps = mean_of(&registered.collect::<Vec<_>>(), mean.maps());
    }
    maps
}

/// The point that stands out most from its surroundings, near the middle of a frontal head.
fn nose_tip(patch: &Patch) -> Option<Point3<f32>> {
    let z = |row: usize, column: usize| patch.depth.get([row, column]).copied().unwrap_or(f32::NAN);
    let middle = patch.camera.project(patch.centre);
    let near_middle = |&((row, column), _): &((usize, usize), &f32)| {
        (column as f32 - middle.x).abs() < 15.0 && (-15.0..35.0).contains(&(row as f32 - middle.y))
    };
    let rise = |((row, column), &tip): ((usize, usize), &f32)| {
        let around = z(row, column.wrapping_sub(12)).min(z(row, column + 12))
            + z(row + 8, column).min(tip + 15.0);
        (
            around - 2.0 * tip,
            patch.camera.unproject(column as f32, row as f32, tip),
        )
    };
    let rises = patch
        .depth
        .indexed_iter()
        .filter(near_middle)
        .map(rise)
        .filter(|(rise, _)| rise.is_finite());
    rises.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, tip)| tip)
}

/// The symmetric mean of the faces, falling back on `prior` where few of them were seen.
fn mean_of(faces: &[Frontal], prior: &FaceMaps) -> FaceMaps {
    let both_sides = |map: Array2<f32>| &map + &map.slice(s![.., ..;-1]);
    let total = |value: &dyn Fn(&Frontal) -> Array2<f32>| {
        both_sides(faces.iter().fold(Array2::zeros(GRID), |sum, face| {
            sum + value(face) * &face.seen
        }))
    };
    let weight = total(&|_| Array2::ones(GRID)) + 0.5;
    let depth = (total(&|face| face.depth.clone()) + &prior.depth * 0.5) / &weight;
    // The mean absolute deviation of a normal distribution is 0.8 of its standard deviation.
    let spread = (total(&|face| (&face.depth - &depth).mapv(f32::abs)) + 5.0) / &weight / 0.8;
    let contrast = total(&|face| face.contrast.clone()) / &weight;
    FaceMaps {
        depth,
        spread: local_mean(&spread, &Array2::ones(GRID), 1.5),
        contrast,
    }
}
