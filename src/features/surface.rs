//! Texture and shape of the face turned frontal: which way each small cell slopes.

use ndarray::Array2;

use super::Descriptor;
use super::separable::pixels;
use crate::face::filter::local_mean;
use crate::face::{Frontal, GRID, MeanFace};

/// Grid cells along the side of a histogram's cell: 8 mm.
const CELL: usize = 4;
const CELLS: (usize, usize) = (GRID.0 / CELL, GRID.1 / CELL);
/// Directions 45 degrees apart, clockwise from the image's right.
const BINS: usize = 8;
/// How much the other half of the face counts. It stands in for what was not seen, and more
/// would blur the asymmetry that tells people apart.
const MIRROR_WEIGHT: f32 = 0.25;

/// The slopes of log brightness, each relative to those about it, so that the light's strength,
/// its colour and the skin's tone drop out.
pub fn texture(face: &Frontal) -> Descriptor {
    slopes(
        &face.grey.mapv(|grey| (grey + 8.0).ln()),
        &face.seen,
        0.6,
        Some(3.0),
    )
}

/// The slopes of the face's departure from the mean face.
pub fn shape(face: &Frontal, mean: &MeanFace) -> Descriptor {
    // A bridged hole has the slopes of the bridge, not of the face.
    let seen = &face.seen * &face.measured.mapv(|share| (2.0 * share).min(1.0));
    slopes(&(&face.depth - &mean.maps().depth), &seen, 1.2, None)
}

/// The same descriptor for the face's mirror image.
pub fn mirrored(descriptor: &Descriptor) -> Descriptor {
    let flip = |values: &[f32]| {
        (0..values.len())
            .map(|index| values[opposite(index)])
            .collect()
    };
    Descriptor {
        values: flip(&descriptor.values),
        weights: flip(&descriptor.weights),
    }
}

fn opposite(index: usize) -> usize {
    let (row, column, bin) = (index / BINS / CELLS.1, index / BINS % CELLS.1, index % BINS);
    (row * CELLS.1 + CELLS.1 - 1 - column) * BINS + (BINS + BINS / 2 - bin) % BINS
}

/// Histograms of the gradient of `image` after smoothing by `sigma`. Gradients are relative to
/// their mean within `surround`, or over the whole face.
fn slopes(
    image: &Array2<f32>,
    seen: &Array2<f32>,
    sigma: f32,
    surround: Option<f32>,
) -> Descriptor {
    let visible = seen.mapv(|seen| f32::from(seen > 0.05));
    let smooth = local_mean(image, &visible, sigma);
    let ([dx, dy], known) = gradients(pixels(&smooth), pixels(&visible));
    let strength = Array2::from_shape_vec(
        GRID,
        dx.iter()
            .zip(&dy)
            .map(|(x, y)| (x * x + y * y).sqrt())
            .collect(),
    )
    .expect("one value a cell");
    let overall = strength.sum() / known.sum().max(1.0) + 1e-6;
    let unit = match surround {
        Some(sigma) => local_mean(&strength, &known, sigma) + 0.15 * overall,
        None => Array2::from_elem(GRID, overall),
    };
    let seen = seen.as_standard_layout();
    let (seen, known, unit) = (
        seen.as_slice().expect("the layout is standard"),
        pixels(&known),
        pixels(&unit),
    );

    // Votes are shared between cells down the rows, then across. A ring of spare cells takes what
    // spills over the border.
    let mut bands = vec![[Votes::default(); GRID.1]; CELLS.0 + 2];
    for row in 1..GRID.0 - 1 {
        let mut votes = [Votes::default(); GRID.1];
        for (votes, at) in votes.iter_mut().zip(row * GRID.1..) {
            if known[at] > 0.0 {
                vote(votes, dx[at] / unit[at], dy[at] / unit[at], seen[at]);
            }
        }
        for (band, share) in shares(row) {
            add_share(bands[band].as_flattened_mut(), votes.as_flattened(), share);
        }
    }
    let mut sums = vec![[Votes::default(); CELLS.1 + 2]; CELLS.0];
    for (sums, band) in sums.iter_mut().zip(&bands[1..]) {
        for (column, votes) in band.iter().enumerate() {
            for (cell, share) in shares(column) {
                add_share(&mut sums[cell], votes, share);
            }
        }
    }

    let mut own = Vec::with_capacity(CELLS.0 * CELLS.1 * BINS);
    for votes in sums.iter().flat_map(|row| &row[1..=CELLS.1]) {
        let (count, weight) = (
            votes[BINS].max(1e-3),
            (votes[BINS + 1] / (CELL * CELL) as f32).sqrt(),
        );
        own.extend(
            votes[..BINS]
                .iter()
                .map(|sum| ((sum / count).sqrt(), weight)),
        );
    }
    let blended = own.iter().enumerate().map(|(index, &(value, weight))| {
        let (other, other_weight) = own[opposite(index)];
        let total = weight + MIRROR_WEIGHT * other_weight;
        (
            (value * weight + MIRROR_WEIGHT * other * other_weight) / total.max(1e-6),
            total,
        )
    });
    let (values, weights) = blended.unzip();
    Descriptor { values, weights }
}

/// Central differences across and down, and 1 where all four neighbours are visible. Elsewhere
/// all three are 0.
fn gradients(image: &[f32], visible: &[f32]) -> ([Vec<f32>; 2], Array2<f32>) {
    /// What lies to the right, left, below and above each inner cell of a row.
    fn around(map: &[f32], row: usize) -> [&[f32]; 4] {
        let at = row * GRID.1 + 1;
        [at + 1, at - 1, at + GRID.1, at - GRID.1].map(|start| &map[start..][..GRID.1 - 2])
    }
    let [mut dx, mut dy, mut known] = [(); 3].map(|()| vec![[0.0; GRID.1]; GRID.0]);
    for row in 1..GRID.0 - 1 {
        let ([right, left, below, above], [a, b, c, d]) =
            (around(image, row), around(visible, row));
        let (dx, dy, known) = (&mut dx[row], &mut dy[row], &mut known[row]);
        for x in 0..GRID.1 - 2 {
            known[x + 1] = a[x] * b[x] * c[x] * d[x];
            dx[x + 1] = (right[x] - left[x]) * known[x + 1];
            dy[x + 1] = (below[x] - above[x]) * known[x + 1];
        }
    }
    let known = Array2::from_shape_vec(GRID, known.into_flattened()).expect("one value a cell");
    ([dx, dy].map(Vec::into_flattened), known)
}

/// The bins, then how many gradients they hold, then how well those were seen.
type Votes = [f32; BINS + 2];

/// A gradient is a sum of the axis and the diagonal on either side of it.
#[inline]
fn vote(votes: &mut Votes, x: f32, y: f32, seen: f32) {
    let (left, up) = (usize::from(x < 0.0), usize::from(y < 0.0));
    let axis = [2 + 4 * up, 4 * left][usize::from(x.abs() > y.abs())];
    votes[axis] = (x.abs() - y.abs()).abs();
    votes[[[1, 7], [3, 5]][left][up]] = x.abs().min(y.abs()) * std::f32::consts::SQRT_2;
    (votes[BINS], votes[BINS + 1]) = (1.0, seen);
}

#[inline]
fn add_share(sums: &mut [f32], values: &[f32], share: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value * share;
    }
}

/// The two cells, counting the spare ring, between whose middles a row or column lies.
fn shares(position: usize) -> [(usize, f32); 2] {
    let shifted = position + CELL / 2;
    let towards_next = ((shifted % CELL) as f32 + 0.5) / CELL as f32;
    [
        (shifted / CELL, 1.0 - towards_next),
        (shifted / CELL + 1, towards_next),
    ]
}

#[cfg(test)]
mod tests {
    use ndarray::s;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn noise(seed: u64) -> Array2<f32> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        Array2::from_shape_simple_fn(GRID, || rng.random())
    }

    fn assert_close(a: &[f32], b: &[f32]) {
        assert!(a.iter().zip(b).all(|(a, b)| (a - b).abs() < 2e-2));
    }

    #[test]
    fn mirroring_the_descriptor_is_mirroring_the_face() {
        for seed in 0..4 {
            let (image, seen) = (noise(seed), noise(seed + 10));
            let flip =
                |map: &Array2<f32>| map.slice(s![.., ..;-1]).as_standard_layout().into_owned();
            let expected = slopes(&flip(&image), &flip(&seen), 1.0, Some(3.0));
            let found = mirrored(&slopes(&image, &seen, 1.0, Some(3.0)));
            assert_close(&found.values, &expected.values);
            assert_close(&found.weights, &expected.weights);
        }
    }

    #[test]
    fn gain_and_offset_change_nothing() {
        let (image, seen) = (noise(1), Array2::ones(GRID));
        let [plain, bright] =
            [image.clone(), image * 3.0 + 2.0].map(|image| slopes(&image, &seen, 1.0, None));
        assert_close(&plain.values, &bright.values);
    }

    #[test]
    fn a_ramp_fills_the_bin_of_its_direction() {
        let downwards = Array2::from_shape_fn(GRID, |(row, _)| row as f32);
        let found = slopes(&downwards, &Array2::ones(GRID), 0.6, None);
        let middle = (CELLS.0 / 2 * CELLS.1 + CELLS.1 / 2) * BINS;
        assert_close(
            &found.values[middle..],
            &[0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        );
    }
}
