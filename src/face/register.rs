//! Fitting the mean face to a head, by its shape and its texture together.

use nalgebra::{Rotation3, SMatrix, SVector, Vector3};

use super::Pose;
use super::mean_face::{Marker, MeanFace};
use super::patch::Patch;
use super::search::rough_poses;

/// A marker counts as visible when the cosine between its normal and the view exceeds this.
pub(super) const MIN_FACING: f32 = 0.2;
/// The weight of a squared difference in contrast against a squared standard deviation of shape.
pub(super) const TEXTURE_WEIGHT: f32 = 1.0;
/// The robust cost of a marker that lies on nothing.
const MISS_COST: f32 = 2.6;

/// A pose, and how well the mean face fits there.
#[derive(Debug, Clone, Copy)]
pub struct Fit {
    /// Where the face is.
    pub pose: Pose,
    /// The mean robust cost of the visible markers' distances from the surface; 0 is perfect.
    pub shape_cost: f32,
    /// The correlation of the texture with the mean face's.
    pub likeness: f32,
}

impl Fit {
    /// Lower is better. Side views show little, so they need to fit better to win.
    pub fn cost(&self) -> f32 {
        self.shape_cost - 1.6 * self.likeness
            + 0.25 * (self.pose.turn() / 70.0).powi(2)
            + 8.0 * (self.pose.scale - 1.0).powi(2)
    }
}

/// The best fit whose nose lies within `reach_mm` of the patch's centre, starting from poses
/// turned by at most `most_turn` degrees.
pub fn register(patch: &Patch, mean: &MeanFace, reach_mm: f32, most_turn: f32) -> Option<Fit> {
    let rough = rough_poses(patch, mean, reach_mm, most_turn);
    let coarse = rough
        .into_iter()
        .take(6)
        .map(|pose| refine(patch, &mean.markers[0], pose, TEXTURE_WEIGHT, 7));
    let mut fits: Vec<Fit> = coarse.collect();
    fits.sort_by(|a, b| a.cost().total_cmp(&b.cost()));
    let better = fits
        .iter()
        .take(2)
        .map(|fit| refine(patch, &mean.markers[1], fit.pose, TEXTURE_WEIGHT, 6));
    let best = better.min_by(|a, b| a.cost().total_cmp(&b.cost()))?;
    Some(refine(
        patch,
        &mean.markers[2],
        best.pose,
        TEXTURE_WEIGHT,
        6,
    ))
}

/// Rotation (3), translation (3) and scale.
type Step = SVector<f32, 7>;

/// Gauss-Newton on point-to-plane distance and difference in contrast, with Cauchy weights.
pub(super) fn refine(
    patch: &Patch,
    markers: &[Marker],
    mut pose: Pose,
    texture_weight: f32,
    rounds: usize,
) -> Fit {
    let mut round = 0;
    loop {
        let (fit, mut normal, mut gradient) = linearise(patch, markers, pose, texture_weight);
        round += 1;
        // Neighbouring markers err together, so the priors grow with their number.
        let markers = markers.len() as f32;
        let scale_prior = markers * 6.0;
        normal[(6, 6)] += scale_prior;
        gradient[6] -= scale_prior * (pose.scale - 1.0);
        for axis in 0..3 {
            normal[(axis, axis)] += markers * 0.3;
            normal[(axis + 3, axis + 3)] += markers * 1e-3;
        }
        let Some(step) = normal.cholesky().map(|system| system.solve(&gradient)) else {
            return fit;
        };
        let settled =
            step.fixed_rows::<3>(0).norm() < 1e-3 && step.fixed_rows::<3>(3).norm() < 0.05;
        if round > rounds || settled {
            return fit;
        }
        // Reweighting makes each step fall short, so it is stretched.
        let step = step * 1.4;
        pose.rotation = Rotation3::new(step.fixed_rows::<3>(0).into_owned()) * pose.rotation;
        pose.origin += step.fixed_rows::<3>(3);
        pose.scale = (pose.scale * (1.0 + step[6])).clamp(0.7, 1.35);
    }
}

/// The fit at `pose`, and the normal equations for a step from it.
fn linearise(
    patch: &Patch,
    markers: &[Marker],
    pose: Pose,
    texture_weight: f32,
) -> (Fit, SMatrix<f32, 7, 7>, Step) {
    let (mut normal, mut gradient) = ([[0.0_f32; 8]; 7], [0.0_f32; 8]);
    let (mut visible, mut cost) = (0.0, 0.0);
    let (mut product, mut seen_power, mut mean_power) = (0.0, 0.0, 0.0);
    let view = pose.origin.coords.normalize();
    for marker in markers {
        let outward = pose.rotation * marker.normal;
        let facing = -outward.dot(&view);
        if facing < MIN_FACING {
            continue;
        }
        // Markers fade in, so that the cost does not jump as the face turns.
        let share = ((facing - MIN_FACING) * 4.0).min(1.0) * marker.rigidity;
        visible += share;
        mean_power += share * marker.contrast * marker.contrast;
        let point = pose.place(marker.point);
        let Some((at, z)) = patch
            .locate(point)
            .map(|at| (at, at.value(&patch.depth)))
            .filter(|(_, z)| z.is_finite())
        else {
            cost += share * MISS_COST;
            continue;
        };
        let arm = point - pose.origin;
        let mut add = |direction: Vector3<f32>, residual: f32, weight: f32| {
            let turn = arm.cross(&direction);
            let row = [
                turn.x,
                turn.y,
                turn.z,
                direction.x,
                direction.y,
                direction.z,
                arm.dot(&direction),
                0.0,
            ];
            for column in 0..8 {
                gradient[column] += weight * residual * row[column];
            }
            for (sums, factor) in normal.iter_mut().zip(row) {
                for column in 0..8 {
                    sums[column] += weight * factor * row[column];
                }
            }
        };

        let distance = (z - point.z) * outward.dot(&point.coords) / point.z;
        let excess = 1.0 + (distance / marker.spread).powi(2) / 4.0;
        cost += share * MISS_COST * (1.0 - 1.0 / excess);
        add(
            outward,
            distance,
            share / (excess * excess * marker.spread.powi(2)),
        );

        // Texture on something in front of the face, or behind it, says nothing about the face.
        if distance.abs() < 15.0 {
            let seen = at.value(&patch.contrast);
            product += share * seen * marker.contrast;
            seen_power += share * seen * seen;
            let slope = at.gradient(&patch.contrast);
            let (x, y) = (
                slope.x * patch.camera.fx / point.z,
                slope.y * patch.camera.fy / point.z,
            );
            let direction = Vector3::new(x, y, -(x * point.x + y * point.y) / point.z);
            let difference = marker.contrast - seen;
            add(
                direction,
                difference,
                texture_weight * share / (1.0 + difference * difference / 4.0),
            );
        }
    }
    let fit = Fit {
        pose,
        shape_cost: if visible > 0.0 {
            cost / visible
        } else {
            MISS_COST
        },
        likeness: product / (seen_power * mean_power).sqrt().max(1e-6),
    };
    (
        fit,
        SMatrix::from_fn(|row, column| normal[row][column]),
        Step::from_fn(|row, _| gradient[row]),
    )
}
