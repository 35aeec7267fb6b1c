//! Rows of four-bit numbers, laid out so that one instruction works on many rows.

use crate::simd::{apply, vectorised};

/// The numbers in a row.
pub const AXES: usize = 192;
/// The rows in a block.
pub const LANES: usize = 64;
const WORDS: usize = AXES / 4;

/// A query of at most this length cannot overflow 16 bits, as no row is longer than 111.
const QUERY_LENGTH: f32 = 280.0;

/// One row: four numbers to a word, each from -8 to 7 and stored with 8 added.
pub type Code = [u16; WORDS];

/// Rounds numbers down to a row. Whoever reads one adds the lost half again.
pub fn pack(steps: &[f32; AXES]) -> Code {
    let level = |axis: usize| (steps[axis] + 8.0).clamp(0.0, 15.0) as u16;
    std::array::from_fn(|word| (0..4).map(|k| level(4 * word + k) << (4 * k)).sum())
}

#[derive(Clone)]
#[repr(align(64))]
struct Block([[u16; LANES]; WORDS]);

/// A list of rows.
#[derive(Default)]
pub struct Codes {
    blocks: Vec<Block>,
    len: usize,
}

impl Codes {
    pub fn push(&mut self, code: &Code) {
        if self.len == self.blocks.len() * LANES {
            self.blocks.push(Block([[0; LANES]; WORDS]));
        }
        self.set(self.len, code);
        self.len += 1;
    }

    /// Overwrites a row with the last, and blanks that.
    pub fn swap_remove(&mut self, row: usize) {
        self.len -= 1;
        let last = self.blocks[self.len / LANES].0.each_ref();
        self.set(row, &last.map(|words| words[self.len % LANES]));
        self.set(self.len, &[0; WORDS]);
        self.blocks.truncate(self.len.div_ceil(LANES));
    }

    fn set(&mut self, row: usize, code: &Code) {
        for (words, &word) in self.blocks[row / LANES].0.iter_mut().zip(code) {
            words[row % LANES] = word;
        }
    }

    /// Appends each row's product with `query`, block by block, and gives the unit that they are
    /// in. Places beyond the last row hold `i16::MIN`.
    pub fn products(&self, query: &[f32; AXES], products: &mut Vec<[i16; LANES]>) -> f32 {
        let length = query.iter().map(|v| v * v).sum::<f32>().sqrt();
        let unit = (length / QUERY_LENGTH).max(f32::MIN_POSITIVE);
        let whole = query.map(|v| nearest(v / unit));
        let start = (whole.iter()).fold(0i16, |sum, &q| sum.wrapping_sub(q.wrapping_mul(8)));
        // A number is `word >> 4k` less 16 times `word >> 4(k + 1)`, so moving that 16 onto the factors
        // saves masking. Sums may wrap on the way, as the last one fits.
        let factors: [[i16; 4]; WORDS] = std::array::from_fn(|word| {
            let q = &whole[4 * word..];
            [q[0], q[1] - 16 * q[0], q[2] - 16 * q[1], q[3] - 16 * q[2]]
        });
        scan(&self.blocks, start, &factors, products);
        if let (Some(last), used @ 1..) = (products.last_mut(), self.len % LANES) {
            last[used..].fill(i16::MIN);
        }
        unit
    }
}

#[apply(vectorised)]
#[allow(
    clippy::needless_range_loop,
    reason = "fixed bounds keep the sums in registers"
)]
fn scan(
    blocks: &[Block],
    start: i16,
    factors: &[[i16; 4]; WORDS],
    products: &mut Vec<[i16; LANES]>,
) {
    for block in blocks {
        let mut sums = [start; LANES];
        for column in 0..WORDS {
            let [a, b, c, d] = factors[column];
            for lane in 0..LANES {
                let word = block.0[column][lane];
                let low = times(word, a).wrapping_add(times(word >> 4, b));
                let high = times(word >> 8, c).wrapping_add(times(word >> 12, d));
                sums[lane] = sums[lane].wrapping_add(low.wrapping_add(high));
            }
        }
        products.push(sums);
    }
}

/// The greatest of a block's products.
#[inline]
pub fn highest(products: &[i16; LANES]) -> i16 {
    let mut best = [i16::MIN; 8];
    for eight in products.as_chunks::<8>().0 {
        best = std::array::from_fn(|lane| best[lane].max(eight[lane]));
    }
    best.into_iter().fold(i16::MIN, i16::max)
}

/// `round` is a library call on the oldest processors that the binary runs on.
#[inline]
fn nearest(value: f32) -> i16 {
    (value + 0.5f32.copysign(value)) as i16
}

#[inline(always)]
fn times(word: u16, factor: i16) -> i16 {
    word.cast_signed().wrapping_mul(factor)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn products_are_those_of_the_rows_that_remain_even_at_the_extremes() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut rows: Vec<[f32; AXES]> = vec![[-8.0; AXES], [7.0; AXES]];
        rows.extend(
            (0..150).map(|_| std::array::from_fn(|_| f32::from(rng.random_range(-8i8..8)))),
        );
        let mut codes = Codes::default();
        rows.iter().for_each(|row| codes.push(&pack(row)));
        for _ in 0..30 {
            let row = rng.random_range(2..rows.len());
            rows.swap_remove(row);
            codes.swap_remove(row);
        }
        let spike = std::array::from_fn(|axis| f32::from(axis == 5));
        for query in [
            [-3.0; AXES],
            spike,
            std::array::from_fn(|_| rng.random_range(-1.0..1.0)),
        ] {
            let mut products = Vec::new();
            let unit = codes.products(&query, &mut products);
            let (found, spare) = products.as_flattened().split_at(rows.len());
            assert_eq!(spare, [i16::MIN; 6]);
            for (row, &found) in rows.iter().zip(found) {
                let terms = row.iter().zip(query).map(|(a, b)| a * (b / unit).round());
                assert_eq!(terms.sum::<f32>(), f32::from(found));
            }
        }
    }
}
