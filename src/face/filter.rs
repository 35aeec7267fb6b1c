//! Blurring and resampling small images of floats, for which OpenCV's are several times slower.

use ndarray::Array2;

use super::imaging;
use super::lanes::{LANES, Lanes};
use crate::simd::{apply, vectorised};

/// Each pixel changed, in a loop that takes on its caller's vector instructions.
#[inline(always)]
pub(super) fn mapped<A: Copy>(image: &Array2<A>, change: impl Fn(A) -> f32) -> Array2<f32> {
    zipped(image, image, |pixel, _| change(pixel))
}

/// As [`mapped`], for two images of one size.
#[inline(always)]
pub(super) fn zipped<A: Copy, B: Copy>(
    first: &Array2<A>,
    second: &Array2<B>,
    join: impl Fn(A, B) -> f32,
) -> Array2<f32> {
    let mut joined = Array2::zeros(first.dim());
    let (first, second) = (first.as_standard_layout(), second.as_standard_layout());
    let to = joined.as_slice_mut().unwrap_or_default();
    let first = &first.as_slice().unwrap_or_default()[..to.len()];
    let second = &second.as_slice().unwrap_or_default()[..to.len()];
    for (pixel, to) in to.iter_mut().enumerate() {
        *to = join(first[pixel], second[pixel]);
    }
    joined
}

/// Gaussian blur, taking everything beyond the border as 0.
pub(crate) fn blur(image: &Array2<f32>, sigma: f32) -> Array2<f32> {
    let reach = (2.3 * sigma).ceil() as usize;
    let bell = |tap: usize| (-0.5 * (tap as f32 / sigma).powi(2)).exp();
    let total = 2.0 * (0..=reach).map(bell).sum::<f32>() - 1.0;
    let taps: Vec<f32> = (0..=reach).map(|tap| bell(tap) / total).collect();

    // One gap of zeros between rows serves as the border of both.
    let (rows, columns) = image.dim();
    let stride = columns + reach;
    let mut padded = vec![0.0; (rows + 2 * reach + 1) * stride + 4 * LANES];
    let image = image.as_standard_layout();
    let lines = image.as_slice().unwrap_or_default().chunks(columns.max(1));
    for (row, line) in lines.enumerate() {
        padded[(row + reach) * stride + reach..][..columns].copy_from_slice(line);
    }
    let down = convolve(&padded, stride, &taps, rows * stride + reach + 2 * LANES);
    let across = convolve(&down, 1, &taps, rows * stride - reach.min(rows * stride));
    let mut blurred = Array2::zeros((rows, columns));
    let lines = blurred.as_slice_mut().unwrap_or_default();
    for (to, from) in lines.chunks_mut(columns.max(1)).zip(across.chunks(stride)) {
        to.copy_from_slice(&from[..columns]);
    }
    blurred
}

/// At least `count` weighted sums of values `step` apart, the first of which starts at the first
/// value. `taps` run from the middle outwards.
#[apply(vectorised)]
fn convolve(values: &[f32], step: usize, taps: &[f32], count: usize) -> Vec<f32> {
    let mut sums = vec![0.0; count.next_multiple_of(LANES)];
    for (run, sums) in sums.as_chunks_mut().0.iter_mut().enumerate() {
        let middle = run * LANES + (taps.len() - 1) * step;
        let mut sum = Lanes::at(values, middle) * taps[0];
        for (tap, &weight) in taps.iter().enumerate().skip(1) {
            let (before, after) = (middle - tap * step, middle + tap * step);
            sum += (Lanes::at(values, before) + Lanes::at(values, after)) * weight;
        }
        *sums = sum.0;
    }
    sums
}

/// The local mean of `image`, counting each pixel by `weight`; 0 far from any that counts.
pub(crate) fn local_mean(image: &Array2<f32>, weight: &Array2<f32>, sigma: f32) -> Array2<f32> {
    let sum = blur(&zipped(image, weight, |value, by| value * by), sigma);
    zipped(&sum, &blur(weight, sigma), |sum, total| {
        sum / total.max(1e-6)
    })
}

/// As [`imaging::resize`].
pub(super) fn resize(image: &Array2<f32>, dim: (usize, usize)) -> opencv::Result<Array2<f32>> {
    let (rows, columns) = image.dim();
    match image.as_slice() {
        Some(pixels) if (1..rows).contains(&dim.0) && (1..=columns).contains(&dim.1) => {
            let mut small = Array2::zeros(dim);
            let (down, across) = (Shares::new(rows, dim.0), Shares::new(columns, dim.1));
            let to = small.as_slice_mut().unwrap_or_default();
            shrink(pixels, columns, &down, &across, to);
            Ok(small)
        }
        _ => imaging::resize(image, dim),
    }
}

/// How much each new pixel of a line takes from the old ones that it covers.
struct Shares {
    /// The first old pixel of each.
    firsts: Vec<usize>,
    /// For that old pixel and each after it, every new pixel's share of it.
    taps: Vec<Vec<f32>>,
}

impl Shares {
    fn new(from: usize, to: usize) -> Self {
        // In these units an old pixel is `to` wide, and a new one `from`.
        let firsts: Vec<usize> = (0..to).map(|new| new * from / to).collect();
        let share = |new: usize, old: usize| {
            let end = ((new + 1) * from).min((old + 1) * to);
            end.saturating_sub((new * from).max(old * to)) as f32 / from as f32
        };
        let tap = |tap: usize| (0..to).map(|new| share(new, firsts[new] + tap)).collect();
        let taps = (0..=from.div_ceil(to)).map(tap).collect();
        Self { firsts, taps }
    }
}

#[apply(vectorised)]
fn shrink(pixels: &[f32], columns: usize, down: &Shares, across: &Shares, to: &mut [f32]) {
    let mut line = vec![0.0; columns + across.taps.len()];
    for (row, to) in to.chunks_exact_mut(across.firsts.len()).enumerate() {
        line.fill(0.0);
        let covered = pixels[down.firsts[row] * columns..].chunks(columns);
        for (old, shares) in covered.zip(&down.taps) {
            let share = shares[row];
            for (sum, value) in line.iter_mut().zip(old) {
                *sum += value * share;
            }
        }
        if let [a, b, c] = &across.taps[..] {
            // The usual case, of less than halving, is worth one pass instead of three.
            let shares = a.iter().zip(b).zip(c);
            for ((sum, &first), ((a, b), c)) in to.iter_mut().zip(&across.firsts).zip(shares) {
                let old = &line[first..first + 3];
                *sum = old[0] * a + old[1] * b + old[2] * c;
            }
            continue;
        }
        for (tap, shares) in across.taps.iter().enumerate() {
            for ((sum, first), share) in to.iter_mut().zip(&across.firsts).zip(shares) {
                *sum += line[first + tap] * share;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn images() -> impl Iterator<Item = Array2<f32>> {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        (0..40).map(move |_| {
            let dim = (rng.random_range(1..50), rng.random_range(1..50));
            Array2::from_shape_simple_fn(dim, || rng.random())
        })
    }

    fn assert_close(ours: &Array2<f32>, theirs: &Array2<f32>) {
        assert_eq!(ours.dim(), theirs.dim());
        assert!((ours - theirs).iter().all(|apart| apart.abs() < 2e-3));
    }

    #[test]
    fn a_blur_is_the_weighted_sum_of_the_pixels_in_reach() {
        for (image, sigma) in images().zip([0.8_f32, 1.3, 3.5].into_iter().cycle()) {
            let reach = (2.3 * sigma).ceil() as isize;
            let bell = |tap: isize| (-0.5 * (tap as f32 / sigma).powi(2)).exp();
            let total: f32 = (-reach..=reach).map(bell).sum();
            let plain = Array2::from_shape_fn(image.dim(), |(row, column)| {
                let taps = (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| (y, x)));
                let terms = taps.filter_map(|(y, x)| {
                    let at = [row.checked_add_signed(y)?, column.checked_add_signed(x)?];
                    Some(image.get(at)? * bell(y) * bell(x))
                });
                terms.sum::<f32>() / (total * total)
            });
            assert_close(&blur(&image, sigma), &plain);
        }
    }

    #[test]
    fn shrinking_agrees_with_opencv() {
        for (image, tenths) in images().zip([11, 15, 20, 40].into_iter().cycle()) {
            let [rows, columns] =
                <[_; 2]>::from(image.dim()).map(|len| (len * 10).div_ceil(tenths));
            let theirs = imaging::resize(&image, (rows, columns)).unwrap();
            assert_close(&resize(&image, (rows, columns)).unwrap(), &theirs);
        }
    }
}
