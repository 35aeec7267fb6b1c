//! Linear filters along one axis, from which saliency builds its pyramids and Gabor filters.

use ndarray::Array2;

use crate::simd::{apply, vectorised};

/// For each output row, the input rows that it sums and their weights.
///
/// Working on whole rows lets the compiler vectorise; the other axis is reached by transposing.
pub(super) struct Filter(Vec<Vec<(usize, f32)>>);

impl Filter {
    /// Linear interpolation from `from` rows to `to`, widened against aliasing when it shrinks.
    /// Halving gives the binomial kernel 1, 3, 3, 1.
    pub fn resample(from: usize, to: usize) -> Self {
        let step = from as f32 / to as f32;
        let reach = step.max(1.0);
        let taps = |row: usize| {
            let centre = (row as f32 + 0.5) * step - 0.5;
            let last = ((centre + reach) as usize).min(from - 1);
            let mut taps: Vec<_> = ((centre - reach) as usize..=last)
                .map(|source| (source, reach - (source as f32 - centre).abs()))
                .filter(|&(_, weight)| weight > 0.0)
                .collect();
            let total: f32 = taps.iter().map(|(_, weight)| weight).sum();
            taps.iter_mut().for_each(|(_, weight)| *weight /= total);
            taps
        };
        Self((0..to).map(taps).collect())
    }

    /// Correlation of `rows` rows with a centred kernel, repeating the first and last row.
    pub fn kernel(rows: usize, kernel: &[f32]) -> Self {
        let taps = |row: usize| {
            let source = |tap: usize| (row + tap).saturating_sub(kernel.len() / 2).min(rows - 1);
            (0..).map(source).zip(kernel.iter().copied()).collect()
        };
        Self((0..rows).map(taps).collect())
    }

    /// Filters down the columns of a row-major image.
    pub fn down(&self, image: &Array2<f32>) -> Array2<f32> {
        let (columns, source) = (image.ncols(), pixels(image));
        let mut output = vec![0.0; self.0.len() * columns];
        sum_rows(&self.0, source, columns, &mut output);
        Array2::from_shape_vec((self.0.len(), columns), output).expect("one value a pixel")
    }

    /// Filters along the rows of a row-major image.
    pub fn across(&self, image: &Array2<f32>) -> Array2<f32> {
        transposed(&self.down(&transposed(image)))
    }

    /// Filters a square image along both axes.
    pub fn both(&self, image: &Array2<f32>) -> Array2<f32> {
        self.down(&self.across(image))
    }
}

#[apply(vectorised)]
fn sum_rows(taps: &[Vec<(usize, f32)>], source: &[f32], columns: usize, output: &mut [f32]) {
    #[inline(always)]
    fn in_strips<const WIDTH: usize>(
        taps: &[Vec<(usize, f32)>],
        source: &[f32],
        columns: usize,
        output: &mut [f32],
    ) {
        for (sums, taps) in output.chunks_exact_mut(columns).zip(taps) {
            for left in (0..columns).step_by(WIDTH) {
                // The last strip overlaps the one before, so that it too is whole.
                let left = left.min(columns - WIDTH);
                let mut strip = [0.0; WIDTH];
                for &(row, weight) in taps {
                    let values = &source[row * columns + left..][..WIDTH];
                    for x in 0..WIDTH {
                        strip[x] += weight * values[x];
                    }
                }
                sums[left..][..WIDTH].copy_from_slice(&strip);
            }
        }
    }
    match columns {
        32.. => in_strips::<32>(taps, source, columns, output),
        16.. => in_strips::<16>(taps, source, columns, output),
        4.. => in_strips::<4>(taps, source, columns, output),
        _ => in_strips::<1>(taps, source, columns, output),
    }
}

/// A row-major image at another size.
pub(super) fn resized(image: &Array2<f32>, (rows, columns): (usize, usize)) -> Array2<f32> {
    Filter::resample(image.ncols(), columns)
        .across(&Filter::resample(image.nrows(), rows).down(image))
}

/// The transpose of a row-major image, itself row-major.
pub(super) fn transposed(image: &Array2<f32>) -> Array2<f32> {
    let (rows, columns) = image.dim();
    let mut output = vec![0.0; image.len()];
    if rows.min(columns) >= 4 {
        turn_blocks::<4>(pixels(image), (rows, columns), &mut output);
    } else {
        turn_blocks::<1>(pixels(image), (rows, columns), &mut output);
    }
    Array2::from_shape_vec((columns, rows), output).expect("one value a pixel")
}

/// Transposes in squares, the last of which overlap those before so that they too are whole.
#[allow(clippy::needless_range_loop)]
fn turn_blocks<const SIDE: usize>(
    source: &[f32],
    (rows, columns): (usize, usize),
    output: &mut [f32],
) {
    for top in (0..rows).step_by(SIDE) {
        for left in (0..columns).step_by(SIDE) {
            let (top, left) = (top.min(rows - SIDE), left.min(columns - SIDE));
            let mut block = [[0.0; SIDE]; SIDE];
            for y in 0..SIDE {
                block[y].copy_from_slice(&source[(top + y) * columns + left..][..SIDE]);
            }
            for x in 0..SIDE {
                let column = &mut output[(left + x) * rows + top..][..SIDE];
                for y in 0..SIDE {
                    column[y] = block[y][x];
                }
            }
        }
    }
}

/// The values of a row-major image.
#[inline]
pub(super) fn pixels(image: &Array2<f32>) -> &[f32] {
    image.as_slice().expect("the image is row-major")
}
