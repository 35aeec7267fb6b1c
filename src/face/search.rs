//! Rough poses from which registration can start: a sparse mean face slid over the head.

use nalgebra::{Point2, Point3, Rotation3, Unit, Vector2};
use ndarray::Array2;

use super::Pose;
use super::mean_face::{Marker, MeanFace};
use super::patch::{PIXEL_MM, Patch};
use super::register::MIN_FACING;

/// Patch pixels between the positions tried.
const STEP: usize = 3;
/// Empty cells round the coarse images, wider than the mean face reaches from its anchor.
const MARGIN: usize = 24;
/// Marks a cell that is not on the head.
const NOTHING: f32 = 1e6;
/// A marker further than this from the surface is not on it.
const OUTLIER_MM: f32 = 22.0;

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

/// The eyes, nose tip and mouth corners of the mean face.
pub(super) fn five_points(mean: &MeanFace) -> [Point3<f32>; 5] {
    [
        (-32.0, 0.0),
        (32.0, 0.0),
        (0.0, 33.0),
        (-25.0, 66.0),
        (25.0, 66.0),
    ]
    .map(|(x, y)| {
        let (row, column) = super::mm_to_grid(x, y);
        Point3::new(x, y, mean.maps().depth[[row as usize, column as usize]])
    })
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
    let (rows, columns) = (patch.depth.nrows() / STEP, patch.depth.ncols() / STEP);
    let coarse = |image: &Array2<f32>, missing: f32| {
        let mut cells = Array2::from_elem((rows + 2 * MARGIN, columns + 2 * MARGIN), missing);
        for row in 0..rows {
            for column in 0..columns {
                let value = image[[row * STEP + 1, column * STEP + 1]];
                cells[[row + MARGIN, column + MARGIN]] =
                    if value.is_nan() { missing } else { value };
            }
        }
        cells.into_raw_vec_and_offset().0
    };
    let (depth, contrast) = (coarse(&patch.depth, NOTHING), coarse(&patch.contrast, 0.0));
    let stride = columns + 2 * MARGIN;
    let middle = about / STEP as f32;
    let reach = reach_mm / PIXEL_MM / STEP as f32;
    let span = |middle: f32, len: usize| {
        (middle - reach).max(0.0) as usize..((middle + reach) as usize).min(len)
    };
    let (row_span, column_span) = (span(middle.y, rows), span(middle.x, columns));

    let mut found: Vec<(f32, Pose)> = Vec::new();
    for &(yaw, pitch, roll) in orientations {
        let pose = Pose::turned(patch.centre, yaw, pitch, roll);
        let markers = visible(mean, &pose);
        let anchor = anchor(&markers, &pose);
        let probes = probes(patch, &markers, &pose, anchor, stride);
        let mut best: Option<(f32, usize, usize, f32)> = None;
        for row in row_span.clone() {
            for start in column_span.clone().step_by(LANES) {
                let cell = (row + MARGIN) * stride + start + MARGIN;
                for (lane, cost) in costs(&depth, &contrast, cell, &probes)
                    .into_iter()
                    .enumerate()
                {
                    if best.is_none_or(|(least, ..)| cost < least) && depth[cell + lane] < NOTHING {
                        best = Some((cost, row, start + lane, depth[cell + lane]));
                    }
                }
            }
        }
        if let Some((cost, row, column, z)) = best {
            let seen =
                patch
                    .camera
                    .unproject((column * STEP + 1) as f32, (row * STEP + 1) as f32, z);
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
    found.into_iter().map(|(_, pose)| pose).collect()
}

/// The coarse markers that face the camera.
pub(super) fn visible<'a>(mean: &'a MeanFace, pose: &Pose) -> Vec<&'a Marker> {
    let view = pose.rotation.inverse() * pose.origin.coords.normalize();
    let markers = mean.markers[0].iter();
    markers
        .filter(|marker| marker.normal.dot(&view) < -MIN_FACING)
        .collect()
}

/// The point that is laid on each position: a central one that is seen squarely. The nose would
/// not do, as in a side view it is on the outline, where there is no depth.
fn anchor(markers: &[&Marker], pose: &Pose) -> Point3<f32> {
    let view = pose.rotation.inverse() * pose.origin.coords.normalize();
    let awkward = |marker: &Marker| {
        marker.point.x.hypot(marker.point.y - 22.0) / 200.0 + marker.normal.dot(&view)
    };
    let best = markers
        .iter()
        .min_by(|a, b| awkward(a).total_cmp(&awkward(b)));
    best.map_or(Point3::origin(), |marker| marker.point)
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
            let offset = ((patch.camera.project(point) - at) / STEP as f32)
                .map(|v| v.round().clamp(-reach, reach) as isize);
            Probe {
                cells: offset.y * stride as isize + offset.x,
                depth: point.z - anchor.z,
                contrast: marker.contrast,
            }
        })
        .collect()
}

/// Positions that are scored together, so that the loop vectorises.
const LANES: usize = 8;

/// How badly the mean face fits with its anchor on each of the cells from `cell` on.
fn costs(depth: &[f32], contrast: &[f32], cell: usize, probes: &[Probe]) -> [f32; LANES] {
    let lanes = |image: &[f32], at: usize| -> [f32; LANES] {
        image[at..at + LANES].try_into().unwrap_or_default()
    };
    let anchor = lanes(depth, cell);
    if anchor.iter().all(|&z| z >= NOTHING) {
        return [f32::INFINITY; LANES];
    }
    let [mut sum, mut squares, mut agreement] = [[0.0; LANES]; 3];
    for probe in probes {
        let at = cell.wrapping_add_signed(probe.cells);
        let (z, seen) = (lanes(depth, at), lanes(contrast, at));
        for lane in 0..LANES {
            let gap = z[lane] - anchor[lane] - probe.depth;
            let inlier = gap.abs() < OUTLIER_MM;
            sum[lane] += if inlier { gap } else { 0.0 };
            squares[lane] += if inlier {
                gap * gap
            } else {
                OUTLIER_MM * OUTLIER_MM * 0.6
            };
            agreement[lane] += seen[lane] * probe.contrast;
        }
    }
    let count = probes.len() as f32;
    let strength = (probes
        .iter()
        .map(|probe| probe.contrast.powi(2))
        .sum::<f32>()
        * count)
        .sqrt()
        .max(1e-3);
    std::array::from_fn(|lane| {
        let variance = squares[lane] / count - (sum[lane] / count).powi(2);
        variance.max(0.0).sqrt() - 8.0 * agreement[lane] / strength
    })
}
