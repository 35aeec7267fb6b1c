//! Moving the mean face from a rough pose to the nearest that fits best.

use nalgebra::{Rotation3, SMatrix, SVector};

use super::lanes::{LANES, Lanes, Vectors};
use super::mean_face::Marker;
use super::patch::Patch;
use super::{Fit, Pose};
use crate::simd::{apply, vectorised};

/// Texture has a power of about 1. Without a floor, a blank picture's rounding would pass for it.
const LEAST_POWER: f32 = 0.01;
/// A marker counts as visible when the cosine between its normal and the view exceeds this.
pub(super) const MIN_FACING: f32 = 0.2;
/// The robust cost of a marker that lies on nothing.
const MISS_COST: f32 = 2.6;
/// Texture on something this far in front of the face, or behind it, says nothing about the face.
const TEXTURE_MM: f32 = 15.0;

/// [`Marker`]s side by side. A lane that has none has no rigidity, and so counts for nothing.
#[derive(Default)]
pub(super) struct Batch {
    point: Vectors,
    normal: Vectors,
    /// The reciprocal of the squared spread.
    precision: Lanes,
    contrast: Lanes,
    rigidity: Lanes,
    count: usize,
}

impl Batch {
    pub fn all(markers: &[Marker]) -> Vec<Self> {
        let batch = |markers: &[Marker]| {
            let mut batch = Self::default();
            for (lane, marker) in markers.iter().enumerate() {
                batch.point.set(lane, marker.point.coords);
                batch.normal.set(lane, marker.normal);
                batch.precision.0[lane] = marker.spread.powi(-2);
                batch.contrast.0[lane] = marker.contrast;
                batch.rigidity.0[lane] = marker.rigidity;
                batch.count += 1;
            }
            batch
        };
        markers.chunks(LANES).map(batch).collect()
    }
}

/// Rotation (3), translation (3) and scale.
type Step = SVector<f32, 7>;

/// Gauss-Newton on point-to-plane distance and difference in contrast, with Cauchy weights.
pub(super) fn refine(patch: &Patch, batches: &[Batch], mut pose: Pose, rounds: usize) -> Fit {
    // Neighbouring markers err together, so the priors grow with their number.
    let markers = batches.iter().map(|batch| batch.count).sum::<usize>() as f32;
    let mut round = 0;
    loop {
        let (fit, mut normal, mut gradient) = linearise(patch, batches, pose);
        round += 1;
        if round > rounds {
            return fit;
        }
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
        if step.fixed_rows::<3>(0).norm() < 1e-3 && step.fixed_rows::<3>(3).norm() < 0.05 {
            return fit;
        }
        // Reweighting makes each step fall short, so it is stretched.
        let step = step * 1.4;
        pose.rotation = Rotation3::new(step.fixed_rows::<3>(0).into_owned()) * pose.rotation;
        pose.origin += step.fixed_rows::<3>(3);
        pose.scale = (pose.scale * (1.0 + step[6])).clamp(0.7, 1.35);
    }
}

macro_rules! unrolled {
    ($index:ident in $($value:literal)* => $body:expr) => {
        $({
            let $index: usize = $value;
            $body;
        })*
    };
}

/// How a residual changes with each part of a [`Step`], and last the residual itself.
#[inline(always)]
fn row(arm: Vectors, direction: Vectors, residual: Lanes) -> [Lanes; 8] {
    let (turn, Vectors { x, y, z }) = (arm.cross(direction), direction);
    [
        turn.x,
        turn.y,
        turn.z,
        x,
        y,
        z,
        arm.dot(direction),
        residual,
    ]
}

/// The fit at `pose`, and the normal equations for a step from it.
#[apply(vectorised)]
fn linearise(patch: &Patch, batches: &[Batch], pose: Pose) -> (Fit, SMatrix<f32, 7, 7>, Step) {
    let mut sums = [[Lanes::default(); 8]; 7];
    let [mut visible, mut cost] = [Lanes::default(); 2];
    let [mut product, mut seen_power, mut mean_power] = [Lanes::default(); 3];
    let towards_camera = Vectors::all(-pose.origin.coords.normalize());
    let (origin, sized) = (pose.origin.coords, pose.rotation.matrix() * pose.scale);
    for batch in batches {
        let outward = batch.normal.by(pose.rotation.matrix());
        // Markers fade in, so that the cost does not jump as the face turns.
        let fade = (outward.dot(towards_camera) - MIN_FACING) * 4.0;
        let share = fade.map(|fade| fade.clamp(0.0, 1.0)) * batch.rigidity;
        visible += share;
        mean_power += share * batch.contrast * batch.contrast;

        let arm = batch.point.by(&sized);
        let point = arm.plus(Vectors::all(origin));
        let (at, nearness) = (patch.locate_all(point), Lanes::from(1.0) / point.z);
        // NaN where the marker lies on nothing.
        let found = (at.value(&patch.depth) - point.z) * outward.dot(point) * nearness;
        let distance = found.if_within(found, f32::INFINITY);
        let closeness = Lanes::from(1.0) / (distance * distance * batch.precision * 0.25 + 1.0);
        let closeness = closeness.if_within(found, f32::INFINITY);
        cost += share * (Lanes::from(1.0) - closeness) * MISS_COST;
        let shape = row(arm, outward, distance);
        let shape_weight = share * closeness * closeness * batch.precision;

        let [seen, across, down] = at.value_and_slopes(&patch.contrast);
        let seen = seen.if_within(found, TEXTURE_MM);
        product += share * seen * batch.contrast;
        seen_power += share * seen * seen;
        let x = (across * patch.camera.fx * nearness).if_within(found, TEXTURE_MM);
        let y = (down * patch.camera.fy * nearness).if_within(found, TEXTURE_MM);
        let z = (x * point.x + y * point.y) * nearness * -1.0;
        let difference = batch.contrast - seen;
        let texture = row(arm, Vectors { x, y, z }, difference);
        let texture_weight = share / (difference * difference * 0.25 + 1.0);

        // A loop here would be vectorised across the matrix, with slow gathers.
        unrolled!(i in 0 1 2 3 4 5 6 => {
            let (by_shape, by_texture) = (shape[i] * shape_weight, texture[i] * texture_weight);
            unrolled!(j in 0 1 2 3 4 5 6 7 => if j >= i {
                sums[i][j] += by_shape * shape[j] + by_texture * texture[j];
            });
        });
    }
    let (mut normal, mut gradient) = (SMatrix::<f32, 7, 7>::zeros(), Step::zeros());
    for (i, sums) in sums.iter().enumerate() {
        // Cholesky reads the lower triangle alone.
        for j in i..7 {
            normal[(j, i)] = sums[j].sum();
        }
        gradient[i] = sums[7].sum();
    }
    let visible = visible.sum();
    let seen_power = seen_power.sum().max(LEAST_POWER * visible);
    let fit = Fit {
        pose,
        shape_cost: if visible > 0.0 {
            cost.sum() / visible
        } else {
            MISS_COST
        },
        likeness: product.sum() / (seen_power * mean_power.sum()).sqrt().max(1e-6),
    };
    (fit, normal, gradient)
}
