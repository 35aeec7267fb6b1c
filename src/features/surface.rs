//! Texture and shape of the face turned frontal: which way each small cell slopes.

use ndarray::{Array2, Array3};

use super::Descriptor;
use crate::face::imaging::local_mean;
use crate::face::{FaceError, Frontal, GRID, MeanFace};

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
pub fn texture(face: &Frontal) -> Result<Descriptor, FaceError> {
    slopes(
        &face.grey.mapv(|grey| (grey + 8.0).ln()),
        &face.seen,
        0.6,
        Some(3.0),
    )
}

/// The slopes of the face's departure from the mean face.
pub fn shape(face: &Frontal, mean: &MeanFace) -> Result<Descriptor, FaceError> {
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
) -> Result<Descriptor, FaceError> {
    let visible = seen.mapv(|seen| f32::from(seen > 0.05));
    let smooth = local_mean(image, &visible, sigma)?;
    let mut gradient = Array2::from_elem(GRID, (0.0_f32, 0.0_f32));
    let mut known = Array2::<f32>::zeros(GRID);
    for row in 1..GRID.0 - 1 {
        for column in 1..GRID.1 - 1 {
            let around = [
                [row, column + 1],
                [row, column - 1],
                [row + 1, column],
                [row - 1, column],
            ];
            if around.iter().all(|&cell| visible[cell] > 0.0) {
                let [right, left, below, above] = around.map(|cell| smooth[cell]);
                gradient[[row, column]] = (right - left, below - above);
                known[[row, column]] = 1.0;
            }
        }
    }
    let strength = gradient.mapv(|(x, y)| (x * x + y * y).sqrt());
    let overall = strength.sum() / known.sum().max(1.0) + 1e-6;
    let local = surround
        .map(|sigma| local_mean(&strength, &known, sigma))
        .transpose()?;

    // A ring of spare cells takes what spills over the border. After the bins come two totals.
    let mut sums = Array3::<f32>::zeros((CELLS.0 + 2, CELLS.1 + 2, BINS + 2));
    for ((row, column), &(x, y)) in gradient
        .indexed_iter()
        .filter(|&(cell, _)| known[cell] > 0.0)
    {
        let unit = local
            .as_ref()
            .map_or(overall, |local| local[[row, column]] + 0.15 * overall);
        // A gradient is a sum of the axis and the diagonal on either side of it.
        let axis = if x.abs() > y.abs() {
            4 * usize::from(x < 0.0)
        } else {
            2 + 4 * usize::from(y < 0.0)
        };
        let diagonal = [[1, 7], [3, 5]][usize::from(x < 0.0)][usize::from(y < 0.0)];
        let parts = [
            (axis, (x.abs() - y.abs()).abs() / unit),
            (
                diagonal,
                x.abs().min(y.abs()) * std::f32::consts::SQRT_2 / unit,
            ),
            (BINS, 1.0),
            (BINS + 1, seen[[row, column]]),
        ];
        for (cell_row, down) in shares(row) {
            for (cell_column, across) in shares(column) {
                for (bin, amount) in parts {
                    sums[[cell_row, cell_column, bin]] += amount * down * across;
                }
            }
        }
    }

    let at = |index: usize, bin: usize| {
        sums[[index / BINS / CELLS.1 + 1, index / BINS % CELLS.1 + 1, bin]]
    };
    let own = |index: usize| {
        let value = (at(index, index % BINS) / at(index, BINS).max(1e-3)).sqrt();
        (value, (at(index, BINS + 1) / (CELL * CELL) as f32).sqrt())
    };
    let own: Vec<(f32, f32)> = (0..CELLS.0 * CELLS.1 * BINS).map(own).collect();
    let blended = own.iter().enumerate().map(|(index, &(value, weight))| {
        let (other, other_weight) = own[opposite(index)];
        let total = weight + MIRROR_WEIGHT * other_weight;
        (
            (value * weight + MIRROR_WEIGHT * other * other_weight) / total.max(1e-6),
            total,
        )
    });
    let (values, weights) = blended.unzip();
    Ok(Descriptor { values, weights })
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
            let expected = slopes(&flip(&image), &flip(&seen), 1.0, Some(3.0)).unwrap();
            let found = mirrored(&slopes(&image, &seen, 1.0, Some(3.0)).unwrap());
            assert_close(&found.values, &expected.values);
            assert_close(&found.weights, &expected.weights);
        }
    }

    #[test]
    fn gain_and_offset_change_nothing() {
        let (image, seen) = (noise(1), Array2::ones(GRID));
        let [plain, bright] = [image.clone(), image * 3.0 + 2.0]
            .map(|image| slopes(&image, &seen, 1.0, None).unwrap());
        assert_close(&plain.values, &bright.values);
    }

    #[test]
    fn a_ramp_fills_the_bin_of_its_direction() {
        let downwards = Array2::from_shape_fn(GRID, |(row, _)| row as f32);
        let found = slopes(&downwards, &Array2::ones(GRID), 0.6, None).unwrap();
        let middle = (CELLS.0 / 2 * CELLS.1 + CELLS.1 / 2) * BINS;
        assert_close(
            &found.values[middle..],
            &[0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        );
    }
}
