//! A face turned frontal in metric 3D.

use nalgebra::Vector3;
use ndarray::Array2;

use super::Pose;
use super::lanes::{LANES, Lanes, Vectors};
use super::mean_face::{GRID, MeanFace, grid_to_mm};
use super::patch::Patch;
use crate::simd::{apply, vectorised};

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
        resample(&mut face, patch, mean, pose);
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

/// Fills in the cells of `face` that the patch shows.
#[apply(vectorised)]
fn resample(face: &mut Frontal, patch: &Patch, mean: &MeanFace, pose: &Pose) {
    let inward = Vectors::all(pose.rotation * Vector3::z());
    let view = pose.view();
    for first in (0..GRID.0 * GRID.1).step_by(LANES) {
        let cell = |lane: usize| [(first + lane) / GRID.1, (first + lane) % GRID.1];
        let mut start = Vectors::default();
        for lane in 0..LANES {
            let [row, column] = cell(lane);
            let (x, y) = grid_to_mm(row as f32, column as f32);
            start.set(lane, Vector3::new(x, y, face.depth[[row, column]]));
        }
        let start = (start.by(pose.rotation.matrix())).plus(Vectors::all(pose.origin.coords));
        let offset = crossing(patch, start, inward);
        let at = patch.locate_all(start.plus(inward.times(offset)));
        let (grey, contrast) = (at.value(&patch.grey), at.value(&patch.contrast));
        let measured = at.value(&patch.measured);
        for lane in (0..LANES).filter(|&lane| !grey.0[lane].is_nan()) {
            let cell = cell(lane);
            face.depth[cell] += offset.0[lane];
            face.grey[cell] = grey.0[lane];
            face.contrast[cell] = contrast.0[lane];
            face.measured[cell] = measured.0[lane];
            face.seen[cell] = (-mean.normals[cell].dot(&view)).max(0.0);
        }
    }
}

/// A point on a line: how far along it is, and how far behind the surface.
#[derive(Clone, Copy)]
struct Sounding {
    offset: Lanes,
    gap: Lanes,
}

impl Sounding {
    #[inline(always)]
    fn new(patch: &Patch, start: Vectors, inward: Vectors, offset: Lanes) -> Self {
        let point = start.plus(inward.times(offset));
        let gap = point.z - patch.locate_all(point).value(&patch.depth);
        // Beside the head is as good as in front of it.
        let gap = gap.map(|gap| if gap.is_nan() { -100.0 } else { gap });
        Self { offset, gap }
    }

    /// 1 where the surface lies between the two, and otherwise 0.
    #[inline(always)]
    fn straddles(self, other: Self) -> Lanes {
        (self.gap).zip(other.gap, |a, b| f32::from((a > 0.0) != (b > 0.0)))
    }

    /// `other` in the lanes where `keep` is 0.
    #[inline(always)]
    fn or(self, other: Self, keep: Lanes) -> Self {
        Self {
            offset: keep.choose(self.offset, other.offset),
            gap: keep.choose(self.gap, other.gap),
        }
    }

    #[inline(always)]
    fn secant(self, to: Self) -> Lanes {
        self.offset + (to.offset - self.offset) * self.gap / (self.gap - to.gap)
    }
}

/// How far along `inward` from `start` each line passes through the surface; NaN if it does not.
#[inline(always)]
fn crossing(patch: &Patch, start: Vectors, inward: Vectors) -> Lanes {
    let mut from = Sounding::new(patch, start, inward, Lanes::default());
    let step = (from.gap).map(|gap| if gap > 0.0 { -STEP_MM } else { STEP_MM });
    let mut to = Sounding::new(patch, start, inward, step);
    for _ in 1..(REACH_MM / STEP_MM) as usize {
        let found = from.straddles(to);
        if found.sum() == LANES as f32 {
            break;
        }
        let next = Sounding::new(patch, start, inward, to.offset + step);
        (from, to) = (from.or(to, found), to.or(next, found));
    }
    let middle = Sounding::new(patch, start, inward, from.secant(to));
    let offset = middle.secant(from.or(to, middle.straddles(from)));
    // At the edge of something that hides this cell, the gap jumps rather than passing through 0.
    let found = from.straddles(to).if_within(middle.gap, 4.0);
    found.choose(offset, f32::NAN.into())
}
