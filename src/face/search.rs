//! Rough poses from which registration can start: a sparse mean face slid over the head.

use nalgebra::{Point2, Point3, Rotation3, Unit, Vector2, Vector3};
use ndarray::Array2;

use super::Pose;
use super::landmarks::five_points;
use super::lanes::{LANES, Lanes};
use super::mean_face::{Marker, MeanFace};
use super::patch::{PIXEL_MM, Patch, SKETCH_MM};
use super::refine::MIN_FACING;
use crate::simd::{apply, vectorised};

/// Empty cells round the coarse images, wider than the mean face reaches from its anchor.
const MARGIN: usize = 24;
/// Marks a cell that is not on the head.
const NOTHING: f32 = 1e6;
/// A marker further than this from the surface is not on it.
const OUTLIER_MM: f32 = 22.0;
/// Limits above the rough cost of every real face: in its best orientation, and in its best
/// frontal one.
const MOST_COST: f32 = 10.5;
const MOST_FRONTAL_COST: f32 = 13.5;

/// Yaw, pitch and roll in degrees.
pub(super) type Orientation = (f32, f32, f32);

/// How nearly everyone who uses a camera faces it.
pub(super) const FRONTAL: [Orientation; 7] = [
    (0.0, 0.0, 0.0),
    (22.0, 0.0, 0.0),
    (-22.0, 0.0, 0.0),
    (0.0, 22.0, 0.0),
    (0.0, -22.0, 0.0),
    (0.0, 0.0, 20.0),
    (0.0, 0.0, -20.0),
];

/// The other ways in which a face can be seen.
pub(super) fn turned() -> Vec<Orientation> {
    let one_side = [
        (22.0, 22.0),
        (22.0, -22.0),
        (44.0, 0.0),
        (44.0, 22.0),
        (44.0, -22.0),
        (62.0, 8.0),
        (66.0, 26.0),
        (66.0, -18.0),
        (80.0, 4.0),
    ];
    let both = one_side
        .into_iter()
        .flat_map(|(yaw, pitch)| [(yaw, pitch, 0.0), (-yaw, pitch, 0.0)]);
    both.chain([(0.0, 44.0, 0.0), (0.0, -42.0, 0.0)]).collect()
}

/// Poses that put the mean face's five points on `points` of the patch, the closest first.
pub(super) fn poses_on(patch: &Patch, mean: &MeanFace, points: &[Point2<f32>; 5]) -> Vec<Pose> {
    let model = five_points(mean);
    let middle =
        |points: &[Point2<f32>; 5]| points.iter().map(|at| at.coords).sum::<Vector2<f32>>() / 5.0;
    let seen = middle(points);
    let about = patch.camera.unproject(seen.x, seen.y, patch.centre.z);
    let projected = |pose: &Pose| model.map(|point| patch.camera.project(pose.place(point)));
    let mut found: Vec<(f32, Pose)> = Vec::new();
    for (yaw, pitch, _) in FRONTAL[..5].iter().copied().chain(turned()) {
        // The roll that best lines the points up, as in a Procrustes fit.
        let mut pose = Pose::turned(about, yaw, pitch, 0.0);
        let upright = projected(&pose);
        let (mut along, mut across, mut power) = (0.0, 0.0, 0.0);
        for (from, to) in upright.iter().zip(points) {
            let (from, to) = (from.coords - middle(&upright), to.coords - seen);
            along += from.dot(&to);
            across += from.perp(&to);
            power += from.norm_squared();
        }
        let view = Unit::new_normalize(about.coords);
        pose.rotation = Rotation3::from_axis_angle(&view, across.atan2(along)) * pose.rotation;
        let shift = (seen - middle(&projected(&pose))) * PIXEL_MM;
        pose.origin += shift.push(0.0);
        found.push((power - 2.0 * along.hypot(across), pose));
    }
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    let best = found.into_iter().take(4);
    best.filter_map(|(_, pose)| on_surface(patch, mean, pose))
        .collect()
}

/// The pose moved along the line of sight until it lies on the patch's surface.
fn on_surface(patch: &Patch, mean: &MeanFace, mut pose: Pose) -> Option<Pose> {
    let gap = |marker: &Marker| {
        let point = pose.place(marker.point);
        Some(patch.locate(point)?.value(&patch.depth) - point.z).filter(|gap| gap.is_finite())
    };
    let mut gaps: Vec<f32> = visible(mean, &pose).into_iter().filter_map(gap).collect();
    gaps.sort_by(f32::total_cmp);
    pose.origin *= 1.0 + gaps.get(gaps.len() / 2)? / pose.origin.z;
    Some(pose)
}

/// The best pose for each orientation, best first, with the middle of what it shows within
/// `reach_mm` of the patch's pixel `about`.
pub(super) fn rough_poses(
    patch: &Patch,
    mean: &MeanFace,
    about: Point2<f32>,
    reach_mm: f32,
    orientations: &[Orientation],
) -> Vec<Pose> {
    let rated = rated_poses(patch, mean, about, reach_mm, orientations);
    rated.into_iter().map(|(_, pose)| pose).collect()
}

/// Whether any rough pose on a [sketch](Patch::sketch) comes near to fitting as a face's does.
pub(super) fn could_be_face(sketch: &Patch, mean: &MeanFace) -> bool {
    let least = |orientations: &[Orientation]| {
        let about = sketch.camera.project(sketch.centre);
        let rated = rated_poses(sketch, mean, about, 90.0, orientations);
        rated.first().map_or(f32::INFINITY, |&(cost, _)| cost)
    };
    let frontal = least(&FRONTAL);
    frontal < MOST_COST || (frontal < MOST_FRONTAL_COST && least(&turned()) < MOST_COST)
}

/// As [`rough_poses`], with the cost of each. Positions are tried a sketch's pixel apart.
fn rated_poses(
    patch: &Patch,
    mean: &MeanFace,
    about: Point2<f32>,
    reach_mm: f32,
    orientations: &[Orientation],
) -> Vec<(f32, Pose)> {
    let step = (SKETCH_MM / patch.pixel_mm) as usize;
    let (rows, columns) = (patch.depth.nrows() / step, patch.depth.ncols() / step);
    let stride = columns + 2 * MARGIN;
    let coarse = |image: &Array2<f32>, missing: f32| {
        let mut cells = vec![missing; (rows + 2 * MARGIN) * stride];
        let pixels = image.as_slice().unwrap_or_default();
        for row in 0..rows {
            let line = &pixels[(row * step + step / 2) * image.ncols() + step / 2..];
            let cells = &mut cells[(row + MARGIN) * stride + MARGIN..][..columns];
            for (column, cell) in cells.iter_mut().enumerate() {
                let value = line[column * step];
                *cell = if value.is_nan() { missing } else { value };
            }
        }
        cells
    };
    let (depth, contrast) = (coarse(&patch.depth, NOTHING), coarse(&patch.contrast, 0.0));
    let middle = about / step as f32;
    let reach = reach_mm / SKETCH_MM;
    let span = |middle: f32, len: usize| {
        (middle - reach).max(0.0) as usize..((middle + reach) as usize).min(len)
    };
    let (row_span, mut column_span) = (span(middle.y, rows), span(middle.x, columns));
    column_span.end = column_span.start + column_span.len().next_multiple_of(LANES / 2);
    // The runs of cells that have some of the head: where each begins, and how long it is.
    let runs: Vec<(usize, usize)> = row_span
        .flat_map(|row| {
            let (first, end) = ((row + MARGIN) * stride + MARGIN, column_span.end);
            let starts = column_span.clone().step_by(LANES);
            starts.map(move |start| (first + start, LANES.min(end - start)))
        })
        .filter(|&(cell, length)| depth[cell..][..length].iter().any(|&z| z < NOTHING))
        .collect();

    let mut found: Vec<(f32, Pose)> = Vec::new();
    for &(yaw, pitch, roll) in orientations {
        let pose = Pose::turned(patch.centre, yaw, pitch, roll);
        let markers = visible(mean, &pose);
        let anchor = anchor(&markers, &pose);
        let probes = probes(patch, &markers, &pose, anchor, stride);
        if let Some((cost, cell)) = best_cell(&depth, &contrast, &runs, &probes) {
            let (row, column, z) = (cell / stride - MARGIN, cell % stride - MARGIN, depth[cell]);
            let seen = patch.camera.unproject(
                (column * step + step / 2) as f32,
                (row * step + step / 2) as f32,
                z,
            );
            found.push((
                cost,
                Pose {
                    origin: seen - pose.rotation * anchor.coords,
                    ..pose
                },
            ));
        }
    }
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    found
}

/// The coarse markers that face the camera.
pub(super) fn visible<'a>(mean: &'a MeanFace, pose: &Pose) -> Vec<&'a Marker> {
    let view = pose.view();
    let mut markers = Vec::with_capacity(mean.markers[0].len());
    for marker in &mean.markers[0] {
        if dot(&marker.normal, &view) < -MIN_FACING {
            markers.push(marker);
        }
    }
    markers
}

/// nalgebra's is general, and is not always inlined.
#[inline]
fn dot(a: &Vector3<f32>, b: &Vector3<f32>) -> f32 {
    a.x * b.x + a.y * b.y + a.z * b.z
}

/// The point that is laid on each position: a central one that is seen squarely. The nose would
/// not do, as in a side view it is on the outline, where there is no depth.
fn anchor(markers: &[&Marker], pose: &Pose) -> Point3<f32> {
    let view = pose.view();
    let awkward = |marker: &Marker| {
        let (x, y) = (marker.point.x, marker.point.y - 22.0);
        (x * x + y * y).sqrt() / 200.0 + dot(&marker.normal, &view)
    };
    let rated = markers.iter().map(|marker| (awkward(marker), marker.point));
    let best = rated.min_by(|a, b| a.0.total_cmp(&b.0));
    best.map_or(Point3::origin(), |(_, point)| point)
}

/// A visible marker, relative to the anchor.
struct Probe {
    cells: isize,
    depth: f32,
    contrast: f32,
}

fn probes(
    patch: &Patch,
    markers: &[&Marker],
    pose: &Pose,
    anchor: Point3<f32>,
    stride: usize,
) -> Vec<Probe> {
    let anchor = pose.place(anchor);
    let at: Point2<f32> = patch.camera.project(anchor);
    let reach = (MARGIN - 1) as f32;
    markers
        .iter()
        .map(|marker| {
            let point = pose.place(marker.point);
            let offset = (patch.camera.project(point) - at) / (SKETCH_MM / patch.pixel_mm);
            let rounded = |v: f32| (v.clamp(-reach, reach) + 0.5_f32.copysign(v)) as isize;
            Probe {
                cells: rounded(offset.y) * stride as isize + rounded(offset.x),
                depth: point.z - anchor.z,
                contrast: marker.contrast,
            }
        })
        .collect()
}

/// The least cost of laying the mean face's anchor on any cell of `runs`, and that cell.
#[apply(vectorised)]
fn best_cell(
    depth: &[f32],
    contrast: &[f32],
    runs: &[(usize, usize)],
    probes: &[Probe],
) -> Option<(f32, usize)> {
    let count = probes.len() as f32;
    let power: f32 = probes.iter().map(|probe| probe.contrast.powi(2)).sum();
    let strength = (power * count).sqrt().max(1e-3);
    let mut best: Option<(f32, usize)> = None;
    for &(cell, length) in runs {
        let anchor = Lanes::at(depth, cell);
        let [mut sum, mut squares, mut agreement] = [Lanes::default(); 3];
        for probe in probes {
            let at = cell.wrapping_add_signed(probe.cells);
            let gap = Lanes::at(depth, at) - anchor - probe.depth;
            sum += gap.if_within(gap, OUTLIER_MM);
            squares += gap.map(|gap| match gap.abs() < OUTLIER_MM {
                true => gap * gap,
                false => OUTLIER_MM * OUTLIER_MM * 0.6,
            });
            agreement += Lanes::at(contrast, at) * probe.contrast;
        }
        let variance = squares / count - (sum / count) * (sum / count);
        let costs = variance.map(|variance| variance.max(0.0).sqrt()) - agreement * 8.0 / strength;
        for (lane, &cost) in costs.0[..length].iter().enumerate() {
            if best.is_none_or(|(least, _)| cost < least) && depth[cell + lane] < NOTHING {
                best = Some((cost, cell + lane));
            }
        }
    }
    best
}
