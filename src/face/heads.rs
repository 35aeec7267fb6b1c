//! Where depth says that a head can be.

use nalgebra::Point3;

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
const MOST_HEADS: usize = 6;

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

/// The middles of head-sized things that stand free above and to the sides, nearest first.
pub fn find_heads(frame: &Frame) -> Vec<Point3<f32>> {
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
        let distance = |cluster: &Cluster| (cluster.centre - point).norm();
        let crowded = clusters.len() >= 64;
        let nearest = clusters
            .iter_mut()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)));
        match nearest {
            Some(cluster) if distance(cluster) < MERGE_MM => {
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
    clusters.sort_by(|a, b| a.centre.z.total_cmp(&b.centre.z));
    let mut heads: Vec<Point3<f32>> = Vec::new();
    for Cluster { centre, .. } in clusters {
        // Hair, a neck and shoulders stand free too, just behind or below the head they belong to.
        let belongs = |head: &Point3<f32>| {
            let apart = centre - head;
            apart.norm() < if apart.y > 80.0 { 250.0 } else { 145.0 }
        };
        if heads.len() < MOST_HEADS && !heads.iter().any(belongs) {
            heads.push(centre);
        }
    }
    heads
}

/// On how many of five sides the surface ends, if this pixel could be the middle of a head.
fn free_sides(frame: &Frame, x: usize, y: usize) -> Option<usize> {
    let depth = &frame.depth().0;
    let z = f32::from(depth[[y, x]]);
    if !RANGE_MM.contains(&z) {
        return None;
    }
    let camera = frame.intrinsics();
    let solid = |&(dx, dy): &(f32, f32), radius: f32| {
        let column = x as f32 + dx * radius * camera.fx / z;
        let row = y as f32 + dy * radius * camera.fy / z;
        // What reaches the edge of the frame is taken to go on beyond it.
        let there = depth[[
            (row as usize).min(depth.nrows() - 1),
            (column as usize).min(depth.ncols() - 1),
        ]];
        (f32::from(there) - z).abs() < THICKNESS_MM
    };
    let free = RING[..5]
        .iter()
        .filter(|step| !solid(step, OUTER_MM))
        .count();
    let filled = || RING.iter().filter(|step| solid(step, INNER_MM)).count();
    (free >= 4 && filled() >= 6).then_some(free)
}
