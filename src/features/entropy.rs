//! Local entropy, equations 1 and 2 of the RISE paper.

use std::sync::LazyLock;

use ndarray::{Array2, ArrayView2, s};

const SIDE: usize = 5;
const REACH: usize = SIDE / 2;
/// The value of one in the fixed-point sums. Whole numbers do not drift as the window slides, so
/// equal histograms give equal entropies and HOG sees no gradient between them.
const ONE: f64 = (1 << 23) as f64;
/// The bin of pixels outside the image.
const OUTSIDE: u16 = 256;

/// n log2 n in fixed point, for every count that a window can hold.
static N_LOG_N: LazyLock<[i32; 33]> = LazyLock::new(|| {
    std::array::from_fn(|n| (n as f64 * (n.max(1) as f64).log2() * ONE).round() as i32)
});

/// The entropy in bits of the 5x5 neighbourhood of each pixel.
///
/// Near the border only the pixels inside the image count, as in scikit-image's `rank.entropy`.
pub fn entropy_map(image: ArrayView2<u8>) -> Array2<f32> {
    let (rows, columns) = image.dim();
    let mut map = Array2::zeros((rows, columns));
    // Stored by column, so that the five pixels that enter or leave a window are adjacent.
    let height = rows + 2 * REACH;
    let mut padded = Array2::from_elem((columns + 2 * REACH, height), OUTSIDE);
    padded
        .slice_mut(s![REACH..REACH + columns, REACH..REACH + rows])
        .zip_mut_with(&image.t(), |to, &from| *to = from.into());
    let padded = padded.into_raw_vec_and_offset().0;

    let n_log_n = &*N_LOG_N;
    let rise: [i32; 32] = std::array::from_fn(|n| n_log_n[n + 1] - n_log_n[n]);
    for (y, mut row) in map.rows_mut().into_iter().enumerate() {
        let column = |x: usize| &padded[x * height + y..][..SIDE];
        let mut window = Window {
            counts: [0; 512],
            sum: 0,
            rise: &rise,
        };
        (0..SIDE - 1).for_each(|x| window.add(column(x)));
        for (x, entropy) in row.iter_mut().enumerate() {
            window.add(column(x + SIDE - 1));
            let outside = window.counts[usize::from(OUTSIDE)] as usize;
            let n = SIDE * SIDE - outside;
            // H = (n log n - sum of c log c) / n, over the counts c of the grey levels.
            *entropy =
                (n_log_n[n] - (window.sum - n_log_n[outside])) as f32 / (n as f32 * ONE as f32);
            window.remove(column(x));
        }
    }
    map
}

/// A sliding histogram. Its tables are a power of two long, so masks replace bounds checks.
struct Window<'a> {
    counts: [u32; 512],
    /// The sum of c log2 c over `counts`.
    sum: i32,
    /// What `sum` gains when a count goes up from the index.
    rise: &'a [i32; 32],
}

impl Window<'_> {
    #[inline(always)]
    fn add(&mut self, levels: &[u16]) {
        for &level in levels {
            let count = &mut self.counts[usize::from(level) % 512];
            self.sum += self.rise[*count as usize % 32];
            *count += 1;
        }
    }

    #[inline(always)]
    fn remove(&mut self, levels: &[u16]) {
        for &level in levels {
            let count = &mut self.counts[usize::from(level) % 512];
            *count -= 1;
            self.sum -= self.rise[*count as usize % 32];
        }
    }
}
