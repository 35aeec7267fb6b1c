//! Dividing a set into local linear models, for MMD and MDA.

use nalgebra::DMatrix;

use crate::matching::space::Set;

const NEIGHBOURS: usize = 5;
/// A patch is linear while paths through neighbours are, on average, at most this much longer than
/// straight lines.
const MOST_DETOUR: f64 = 1.1;

/// Halves the set, about its two furthest points, until each part is nearly linear.
pub(super) fn patches(set: &Set) -> Vec<Set> {
    let count = set.ncols();
    let straight = DMatrix::from_fn(count, count, |i, j| {
        set.column(i).metric_distance(&set.column(j))
    });
    let path = geodesics(&straight);
    // The straight line settles it between points that no path joins.
    let apart = |pair: (usize, usize)| (path[pair], straight[pair]);
    let (mut open, mut linear) = (vec![(0..count).collect::<Vec<_>>()], Vec::new());
    while let Some(part) = open.pop() {
        let pairs: Vec<_> = (part.iter())
            .flat_map(|&i| part.iter().map(move |&j| (i, j)))
            .filter(|&pair| straight[pair] > 1e-6)
            .collect();
        let detours: f64 = pairs.iter().map(|&pair| path[pair] / straight[pair]).sum();
        if detours <= MOST_DETOUR * pairs.len() as f64 {
            linear.push(set.select_columns(&part));
            continue;
        }
        let further = |a, b| if apart(b) > apart(a) { b } else { a };
        let (left, right) = pairs.iter().copied().fold(pairs[0], further);
        let halves = part
            .iter()
            .partition(|&&i| apart((i, left)) <= apart((i, right)));
        open.extend(<[Vec<usize>; 2]>::from(halves));
    }
    linear
}

/// The lengths of the shortest paths that step only between neighbours (Floyd and Warshall).
fn geodesics(straight: &DMatrix<f64>) -> DMatrix<f64> {
    let count = straight.ncols();
    let reach = |i: usize| {
        let mut distances: Vec<_> = straight.column(i).iter().copied().collect();
        distances.sort_by(f64::total_cmp);
        distances[NEIGHBOURS.min(count - 1)]
    };
    let reach: Vec<_> = (0..count).map(reach).collect();
    let mut path = straight.map_with_location(|i, j, distance| {
        if distance <= reach[i].max(reach[j]) {
            distance
        } else {
            f64::INFINITY
        }
    });
    for via in 0..count {
        for j in 0..count {
            for i in 0..count {
                path[(i, j)] = path[(i, j)].min(path[(i, via)] + path[(via, j)]);
            }
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_stays_whole_and_a_sharp_bend_is_cut_at_its_corner() {
        let bent = |slope: f64| {
            Set::from_fn(2, 24, |axis, i| {
                let along = i as f64 - 11.5;
                [along, slope * along.abs()][axis]
            })
        };
        assert_eq!(patches(&bent(0.0)).len(), 1);
        let arms = patches(&bent(2.0));
        assert_eq!(arms.len(), 2);
        for arm in arms {
            assert_eq!(arm.row(0).map(f64::signum).sum().abs(), 12.0);
        }
    }
}
