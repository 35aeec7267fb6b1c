//! A face turned frontal in metric 3D.

use nalgebra::{Point3, Vector3};
use ndarray::Array2;

use super::Pose;
use super::mean_face::{GRID, MeanFace, grid_to_mm};
use super::patch::Patch;

/// The surface is looked for this far before and behind the mean face.
const REACH_MM: f32 = 28.0;
const STEP_MM: f32 = 7.0;

/// What the camera saw of a face, on the frontal grid.
#[derive(Clone)]
pub struct Frontal {
    /// z in face space; the mean face's where nothing was seen.
    pub depth: Array2<f32>,
    /// Brightness, 0 to 255.
    pub grey: Array2<f32>,
    /// Local contrast.
    pub contrast: Array2<f32>,
    /// How squarely the camera saw each cell, from 0 (not at all) to 1.
    pub seen: Array2<f32>,
    /// How much of each cell's depth the sensor measured, from 0 to 1. The rest is bridged.
    pub measured: Array2<f32>,
}

impl Frontal {
    /// Resamples a head along the face's own z axis. A cell is 2 mm whatever the face's size.
    pub fn new(patch: &Patch, mean: &MeanFace, pose: &Pose) -> Self {
        let blank = Array2::zeros(GRID);
        let mut face = Self {
            depth: mean.maps().depth.clone(),
            grey: blank.clone(),
            contrast: blank.clone(),
            seen: blank.clone(),
            measured: blank,
        };
        let inward = pose.rotation * Vector3::z();
        let view = pose.rotation.inverse() * pose.origin.coords.normalize();
        for ((row, column), z) in face.depth.indexed_iter_mut() {
            let (x, y) = grid_to_mm(row as f32, column as f32);
            let start = pose.origin + pose.rotation * Vector3::new(x, y, *z);
            let Some(offset) = crossing(patch, start, inward) else {
                continue;
            };
            let Some(at) = patch.locate(start + inward * offset) else {
                continue;
            };
            let cell = [row, column];
            *z += offset;
            face.grey[cell] = at.value(&patch.grey);
            face.contrast[cell] = at.value(&patch.contrast);
            face.measured[cell] = at.value(&patch.measured);
            face.seen[cell] = (-mean.normals[cell].dot(&view)).max(0.0);
        }
        face
    }

    /// The face with what the camera saw badly or not at all taken from its other half.
    pub fn completed(&self) -> Self {
        let mut whole = self.clone();
        for ((row, column), seen) in whole.seen.indexed_iter_mut() {
            let (here, there) = ([row, column], [row, GRID.1 - 1 - column]);
            let (own, other) = (self.seen[here].powi(2), self.seen[there].powi(2));
            let borrowed = (other - 1.5 * own).max(0.0) / other.max(1e-6);
            for (to, from) in [
                (&mut whole.depth, &self.depth),
                (&mut whole.grey, &self.grey),
                (&mut whole.contrast, &self.contrast),
            ] {
                to[here] += borrowed * (from[there] - from[here]);
            }
            *seen += borrowed * (self.seen[there] - *seen);
        }
        whole
    }
}

/// How far along `inward` from `start` the line passes through the surface.
fn crossing(patch: &Patch, start: Point3<f32>, inward: Vector3<f32>) -> Option<f32> {
    // Positive behind the surface. Beside the head is as good as in front of it.
    let behind = |offset: f32| {
        let point = start + inward * offset;
        let gap = patch
            .locate(point)
            .map_or(f32::NAN, |at| point.z - at.value(&patch.depth));
        if gap.is_nan() { -100.0 } else { gap }
    };
    let mut from = (0.0, behind(0.0));
    let step = if from.1 > 0.0 { -STEP_MM } else { STEP_MM };
    let mut to = (step, behind(step));
    while (to.1 > 0.0) == (from.1 > 0.0) {
        if to.0.abs() >= REACH_MM {
            return None;
        }
        from = to;
        to = (to.0 + step, behind(to.0 + step));
    }
    let secant =
        |from: (f32, f32), to: (f32, f32)| from.0 + (to.0 - from.0) * from.1 / (from.1 - to.1);
    let offset = secant(from, to);
    let middle = (offset, behind(offset));
    // At the edge of something that hides this cell, the gap jumps rather than passing through 0.
    if middle.1.abs() > 4.0 {
        return None;
    }
    Some(secant(
        middle,
        if (middle.1 > 0.0) == (from.1 > 0.0) {
            to
        } else {
            from
        },
    ))
}
