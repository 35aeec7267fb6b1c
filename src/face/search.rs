//! Rough poses from which registration can start: a sparse mean face slid over the head.

use nalgebra::{Point2, Point3};
use ndarray::Array2;

use super::Pose;
use super::mean_face::MeanFace;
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
/// The point of the mean face that is laid on each position: the middle of the nose.
const ANCHOR_Y_MM: f32 = 16.0;

/// Yaw, pitch and roll in degrees.
fn orientations() -> impl Iterator<Item = (f32, f32, f32)> {
    let level = [0.0, 22.0, -22.0, 44.0, -44.0, 66.0, -66.0]
        .into_iter()
        .flat_map(|yaw| [0.0, 22.0, -22.0].map(|pitch| (yaw, pitch, 0.0)));
    let extreme = [(82.0, 0.0), (-82.0, 0.0), (0.0, 44.0), (0.0, -42.0)]
        .map(|(yaw, pitch)| (yaw, pitch, 0.0));
    level
        .chain(extreme)
        .chain([(0.0, 0.0, 20.0), (0.0, 0.0, -20.0)])
}

/// The best pose for each orientation, best first, with the nose within `reach_mm` of the
/// patch's centre.
pub(super) fn rough_poses(
    patch: &Patch,
    mean: &MeanFace,
    reach_mm: f32,
    most_turn: f32,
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
    let middle = patch.camera.project(patch.centre) / STEP as f32;
    let reach = reach_mm / PIXEL_MM / STEP as f32;
    let span = |middle: f32, len: usize| {
        (middle - reach).max(0.0) as usize..((middle + reach) as usize).min(len)
    };
    let (row_span, column_span) = (span(middle.y, rows), span(middle.x, columns));

    let (anchor_row, anchor_column) = super::mm_to_grid(0.0, ANCHOR_Y_MM);
    let anchor = Point3::new(
        0.0,
        ANCHOR_Y_MM,
        mean.maps().depth[[anchor_row as usize, anchor_column as usize]],
    );
    let mut found: Vec<(f32, Pose)> = Vec::new();
    for (yaw, pitch, roll) in orientations() {
        let pose = Pose::turned(patch.centre, yaw, pitch, roll);
        if pose.turn() > most_turn {
            continue;
        }
        let probes = probes(patch, mean, &pose, anchor, stride);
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

/// A visible marker, relative to the anchor.
struct Probe {
    cells: isize,
    depth: f32,
    contrast: f32,
}

fn probes(
    patch: &Patch,
    mean: &MeanFace,
    pose: &Pose,
    anchor: Point3<f32>,
    stride: usize,
) -> Vec<Probe> {
    let anchor = pose.place(anchor);
    let at: Point2<f32> = patch.camera.project(anchor);
    let reach = (MARGIN - 1) as f32;
    mean.markers[0]
        .iter()
        .filter(|marker| {
            (pose.rotation * marker.normal).dot(&pose.origin.coords.normalize()) < -MIN_FACING
        })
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
