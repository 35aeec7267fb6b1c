//! Where depth says that a head can be.

use nalgebra::{Point3, SMatrix, SVector};

use crate::frame::Frame;

/// Heads are looked for between these depths.
const RANGE_MM: std::ops::RangeInclusive<f32> = 300.0..=2600.0;
/// Pixels are tried this far apart, in millimetres at one metre.
const STRIDE_MM: f32 = 12.0;
/// Every head, turned any way, holds a disc of this radius.
const INNER_MM: f32 = 45.0;
/// Few heads reach this far from their middle, except downwards.
const OUTER_MM: f32 = 175.0;
/// Surface within this depth of a point belongs to the same head.
const THICKNESS_MM: f32 = 100.0;
/// Candidates closer together than this are one head.
const MERGE_MM: f32 = 125.0;
/// The most heads reported, which bounds the work on a frame.
const MOST_HEADS: usize = 8;

const DIAGONAL: f32 = std::f32::consts::FRAC_1_SQRT_2;
/// Unit steps round a circle; the first five are its upper half.
const RING: [(f32, f32); 8] = [
    (0.0, -1.0),
    (-DIAGONAL, -DIAGONAL),
    (DIAGONAL, -DIAGONAL),
    (-1.0, 0.0),
    (1.0, 0.0),
    (-DIAGONAL, DIAGONAL),
    (DIAGONAL, DIAGONAL),
    (0.0, 1.0),
];

struct Cluster {
    centre: Point3<f32>,
    weight: f32,
    free: usize,
}

/// Something of a head's size that stands free above and to the sides.
pub(super) struct Thing {
    pub centre: Point3<f32>,
    /// Whether it bulges like a head, rather than being a sheet that faces the camera.
    pub rounded: bool,
}

/// The middles of things with the size and bulge of a head, nearest first.
pub fn find_heads(frame: &Frame) -> Vec<Point3<f32>> {
    let heads = candidates(frame).into_iter().filter(|thing| thing.rounded);
    heads.map(|thing| thing.centre).collect()
}

pub(super) fn candidates(frame: &Frame) -> Vec<Thing> {
    let camera = frame.intrinsics();
    let (rows, columns) = frame.dim();
    let stride = ((camera.fx * STRIDE_MM / 1000.0) as usize).max(1);
    let mut candidates = Vec::new();
    for y in (0..rows).step_by(stride) {
        for x in (0..columns).step_by(stride) {
            if let Some(free) = free_sides(frame, x, y) {
                let z = f32::from(frame.depth().0[[y, x]]);
                candidates.push((free, camera.unproject(x as f32, y as f32, z)));
            }
        }
    }
    // The freest points found the clusters, so that a shoulder or a neighbour cannot claim a head.
    candidates.sort_by_key(|&(free, _)| std::cmp::Reverse(free));
    let mut clusters: Vec<Cluster> = Vec::new();
    for (free, point) in candidates {
        let area = (point.z * stride as f32 / camera.fx).powi(2);
        let crowded = clusters.len() >= 128;
        let (mut nearest, mut least) = (None, MERGE_MM * MERGE_MM);
        for cluster in &mut clusters {
            let apart = cluster.centre - point;
            let squared = apart.x * apart.x + apart.y * apart.y + apart.z * apart.z;
            if squared < least {
                (nearest, least) = (Some(cluster), squared);
            }
        }
        match nearest {
            Some(cluster) => {
                if free + 1 >= cluster.free {
                    cluster.weight += area;
                    cluster.centre += (point - cluster.centre) * (area / cluster.weight);
                }
            }
            _ if crowded => {}
            _ => clusters.push(Cluster {
                centre: point,
                weight: area,
                free,
            }),
        }
    }
    clusters.retain(|cluster| cluster.weight > 1500.0);
    // Those that the frame's edge hides part of come last, as shoulders are among them.
    clusters.sort_by(|a, b| {
        (a.free < 4)
            .cmp(&(b.free < 4))
            .then(a.centre.z.total_cmp(&b.centre.z))
    });
    let mut things: Vec<Thing> = Vec::new();
    for Cluster { centre, .. } in clusters {
        // Hair, a neck and shoulders stand free too, just behind or below the head they belong to.
        let belongs = |head: &Thing| {
            let apart = centre - head.centre;
            head.rounded && apart.norm() < if apart.y > 80.0 { 250.0 } else { 145.0 }
        };
        if things.iter().filter(|thing| thing.rounded).count() < MOST_HEADS
            && !things.iter().any(belongs)
        {
            things.extend(classify(frame, centre));
        }
    }
    things
}

/// Judges a thing by the quadric that fits its middle best; `None` for a floor or a side wall.
fn classify(frame: &Frame, centre: Point3<f32>) -> Option<Thing> {
    const DISC_MM: f32 = 65.0;
    let camera = frame.intrinsics();
    let (mut normal, mut moment) = (SMatrix::<f32, 6, 6>::zeros(), SVector::<f32, 6>::zeros());
    let mut squares = 0.0;
    for (row, column) in (-6..=6).flat_map(|row| (-6..=6).map(move |column| (row, column))) {
        let (u, v) = (column as f32 / 6.0, row as f32 / 6.0);
        let at = camera.project(centre + nalgebra::Vector3::new(u, v, 0.0) * DISC_MM);
        let mm = frame.depth().0.get([at.y as usize, at.x as usize]);
        let z = mm.map_or(0.0, |&mm| f32::from(mm)) - centre.z;
        if u * u + v * v <= 1.0 && z.abs() < 80.0 {
            let terms = SVector::from([1.0, u, v, u * u, u * v, v * v]);
            normal += terms * terms.transpose();
            moment += terms * z;
            squares += z * z;
        }
    }
    let fit = normal.cholesky()?.solve(&moment);
    // How far it falls back at the disc's edge where it curves most, and what the fit leaves.
    let bulge_mm = (fit[3] + fit[5] + (fit[3] - fit[5]).hypot(fit[4])) / 2.0;
    let rough_mm = ((squares - fit.dot(&moment)).max(0.0) / normal[(0, 0)]).sqrt();
    let rounded = rough_mm > 2.6 && (bulge_mm > 10.0 || rough_mm > 4.5);
    let upright = fit[1].hypot(fit[2]) < 0.8 * DISC_MM;
    (rounded || upright).then_some(Thing { centre, rounded })
}

/// On how many of five sides the surface ends, if this pixel could be the middle of a head.
#[inline]
fn free_sides(frame: &Frame, x: usize, y: usize) -> Option<usize> {
    let depth = &frame.depth().0;
    let z = f32::from(depth[[y, x]]);
    if !RANGE_MM.contains(&z) {
        return None;
    }
    let camera = frame.intrinsics();
    let (across, down) = (camera.fx / z, camera.fy / z);
    // Whether the surface goes on there, and whether that was seen. Beyond the frame's edge it is
    // taken to be as at the edge.
    let probe = |&(dx, dy): &(f32, f32), radius: f32| {
        let column = (x as f32 + dx * radius * across) as isize;
        let row = (y as f32 + dy * radius * down) as isize;
        let within = |at: isize, len: usize| at.clamp(0, len as isize - 1);
        let seen = (within(row, depth.nrows()), within(column, depth.ncols()));
        let there = depth[[seen.0 as usize, seen.1 as usize]];
        (
            (f32::from(there) - z).abs() < THICKNESS_MM,
            seen == (row, column),
        )
    };
    let (mut free, mut blocked) = (0, 0);
    for step in &RING[..5] {
        match probe(step, OUTER_MM) {
            (false, _) => free += 1,
            (true, true) if blocked > 0 => return None,
            (true, true) => blocked += 1,
            (true, false) => {}
        }
    }
    let filled = || RING.iter().filter(|step| probe(step, INNER_MM).0).count();
    ((free >= 2 || blocked == 0) && filled() >= 6).then_some(free)
}
