//! Fitting the mean face to a head, by its shape and its texture together.

use nalgebra::Point2;

use super::Pose;
use super::landmarks::five_points;
use super::mean_face::MeanFace;
use super::patch::Patch;
use super::refine::refine;
use super::search::{FRONTAL, poses_on, rough_poses, turned, visible};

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
    /// How badly shape and texture fit together, whatever the pose.
    pub fn misfit(&self) -> f32 {
        self.shape_cost - 1.6 * self.likeness
    }

    /// Lower is better. Side views show little, so they need to fit better to win.
    pub fn cost(&self) -> f32 {
        self.misfit()
            + 0.25 * (self.pose.turn() / 70.0).powi(2)
            + 8.0 * (self.pose.scale - 1.0).powi(2)
    }
}

/// A [doubt] under which no other start is likely to do better.
const CONVINCING: f32 = -0.35;
/// One over which no other start is likely to show a face.
const HOPELESS: f32 = 0.75;

/// What colour has shown of where the face is, in the patch's pixels.
#[derive(Clone, Copy)]
pub(super) enum Start {
    Anywhere,
    /// The middle of a face that is nearly frontal.
    Frontal(Point2<f32>),
    /// Its five points.
    Points([Point2<f32>; 5]),
}

/// How many starts a poor fit is given.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effort {
    Quick,
    Full,
}

/// The best fit within `reach_mm` of the patch's centre, starting from poses turned by at most
/// `most_turn` degrees.
pub fn register(patch: &Patch, mean: &MeanFace, reach_mm: f32, most_turn: f32) -> Option<Fit> {
    let mut contest = Contest::new(patch, mean);
    contest.slide(
        patch.camera.project(patch.centre),
        reach_mm,
        most_turn,
        Effort::Full,
    );
    Some(finish(patch, mean, contest.best?.1.pose))
}

/// The best rough fit, for [`finish`] to complete.
pub(super) fn search(patch: &Patch, mean: &MeanFace, start: Start, effort: Effort) -> Option<Fit> {
    let mut contest = Contest::new(patch, mean);
    match start {
        Start::Anywhere => contest.slide(patch.camera.project(patch.centre), 90.0, 90.0, effort),
        Start::Frontal(middle) => contest.slide(middle, 45.0, 50.0, Effort::Quick),
        Start::Points(points) => {
            contest.points = Some(points);
            if !contest.enter(&poses_on(patch, mean, &points)) {
                contest.slide(points[2], 70.0, 90.0, effort);
            }
        }
    }
    contest.best.map(|(_, fit)| fit)
}

/// Refines a rough fit on every marker.
pub(super) fn finish(patch: &Patch, mean: &MeanFace, pose: Pose) -> Fit {
    refine(patch, &mean.batches[2], pose, 6)
}

/// The best fit so far from a growing number of starts.
struct Contest<'a> {
    patch: &'a Patch,
    mean: &'a MeanFace,
    /// The five points that a fit should agree with.
    points: Option<[Point2<f32>; 5]>,
    best: Option<(f32, Fit)>,
}

impl<'a> Contest<'a> {
    fn new(patch: &'a Patch, mean: &'a MeanFace) -> Self {
        Self {
            patch,
            mean,
            points: None,
            best: None,
        }
    }

    /// Tries the usual orientations, then the others, then the starts that looked poor.
    fn slide(&mut self, about: Point2<f32>, reach_mm: f32, most_turn: f32, effort: Effort) {
        let frontal = rough_poses(self.patch, self.mean, about, reach_mm, &FRONTAL);
        let (likely, frontal) = frontal.split_at(frontal.len().min(3));
        if self.enter(likely) && self.best.is_some_and(|(_, fit)| fit.pose.turn() < 30.0) {
            return;
        }
        let mut others = turned();
        others.retain(|&(yaw, pitch, _)| yaw.hypot(pitch) <= most_turn);
        let others = rough_poses(self.patch, self.mean, about, reach_mm, &others);
        let (likely, others) = others.split_at(others.len().min(5));
        if !self.enter(likely)
            && effort == Effort::Full
            && self.best.is_some_and(|(doubt, _)| doubt < HOPELESS)
        {
            self.enter(&[frontal, others].concat());
        }
    }

    /// Refines some starts, and says whether the best fit is now convincing.
    fn enter(&mut self, starts: &[Pose]) -> bool {
        let refined = |pose, level: usize, rounds| {
            let fit = refine(self.patch, &self.mean.batches[level], pose, rounds);
            (
                doubt(self.patch, self.mean, &fit) + self.disagreement(&fit.pose),
                fit,
            )
        };
        let mut coarse: Vec<_> = starts.iter().map(|&pose| refined(pose, 0, 7)).collect();
        coarse.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Starts that met in one place need refining only once.
        coarse.dedup_by(|a, b| (a.1.pose.origin - b.1.pose.origin).norm() < 4.0);
        let better = coarse
            .iter()
            .take(2)
            .map(|(_, fit)| refined(fit.pose, 1, 6));
        self.best = better.chain(self.best).min_by(|a, b| a.0.total_cmp(&b.0));
        self.best.is_some_and(|(doubt, _)| doubt < CONVINCING)
    }

    /// Grows as the pose's five points stray further from the detector's than they usually do.
    fn disagreement(&self, pose: &Pose) -> f32 {
        self.points.map_or(0.0, |points| {
            let pairs = five_points(self.mean).into_iter().zip(points);
            let apart =
                pairs.map(|(own, seen)| (self.patch.camera.project(pose.place(own)) - seen).norm());
            ((apart.sum::<f32>() / 5.0 * super::patch::PIXEL_MM - 12.0) / 40.0).clamp(0.0, 0.6)
        })
    }
}

/// How little a fit looks like a face: its cost, and more when the surface lacks a nose and eye
/// sockets, as a cheek, a neck or a bottle does, which the mean face otherwise fits well.
pub(super) fn doubt(patch: &Patch, mean: &MeanFace, fit: &Fit) -> f32 {
    fit.cost() + 0.8 * (0.8 - relief(patch, mean, &fit.pose)).clamp(0.0, 0.8)
}

/// The share of the mean face's small bumps and hollows that the surface has: about 1 on faces, and
/// 0.3 on what is smooth.
fn relief(patch: &Patch, mean: &MeanFace, pose: &Pose) -> f32 {
    let depth = &mean.maps().depth;
    let (mut count, mut bumps, mut gaps, mut product, mut power) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for marker in visible(mean, pose) {
        let (x, y) = (marker.point.x, marker.point.y);
        if x.abs() > 46.0 || !(-24.0..60.0).contains(&y) {
            continue;
        }
        let around =
            [(-16.0, 0.0), (16.0, 0.0), (0.0, -16.0), (0.0, 16.0)].map(|(across, down)| {
                let (row, column) = super::mm_to_grid(x + across, y + down);
                depth[[row as usize, column as usize]]
            });
        let bump = (around.iter().sum::<f32>() / 4.0 - marker.point.z) * -marker.normal.z;
        let point = pose.place(marker.point);
        let z = patch
            .locate(point)
            .map_or(f32::NAN, |at| at.value(&patch.depth));
        let gap = (z - point.z) * (pose.rotation * marker.normal).dot(&point.coords) / point.z;
        if gap.abs() < 25.0 {
            count += 1.0;
            bumps += bump;
            gaps += gap;
            product += bump * gap;
            power += bump * bump;
        }
    }
    if count < 12.0 {
        return 0.0;
    }
    1.0 + (product - bumps * gaps / count) / (power - bumps * bumps / count).max(1.0) / 1.5
}
