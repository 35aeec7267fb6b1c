//! Resampling an image at any positions.

use nalgebra::Point2;
use ndarray::Array2;

use super::lanes::SHIFT;
use crate::frame::Colour;
use crate::simd::{apply, vectorised};

/// Pixels are placed, fetched and mixed this many at a time, so that only the fetching is scalar.
const BATCH: usize = 32;

/// An image of `(rows, columns)` whose pixels come from where `source` says, edges repeated.
/// Where it says NaN, they are black.
#[apply(vectorised)]
pub(crate) fn warp<F: Fn(f32, f32) -> Point2<f32>>(
    image: &Colour,
    dim: (usize, usize),
    source: F,
) -> Colour {
    let ((rows, columns), mut warped) = (image.dim(), vec![[0; 3]; dim.0 * dim.1]);
    let image = image.as_standard_layout();
    let bytes = image
        .as_slice()
        .expect("the layout is standard")
        .as_flattened();
    let (right, bottom) = (columns as f32 - 1.001, rows as f32 - 1.001);
    if rows < 2 || columns < 2 || dim.1 == 0 {
        return Array2::default(dim);
    }
    for (row, line) in warped.chunks_exact_mut(dim.1).enumerate() {
        for (batch, pixels) in line.chunks_mut(BATCH).enumerate() {
            let [mut across, mut down] = [[0.0; BATCH]; 2];
            let mut index = [0; BATCH];
            for i in 0..BATCH {
                let at = source(((batch * BATCH) as i32 + i as i32) as f32, row as f32);
                let [[x, y]] = at.coords.data.0;
                let (left, top);
                (left, across[i]) = split(x, right);
                (top, down[i]) = split(y, bottom);
                index[i] = top * columns as u32 + left;
            }
            // Of two pixels side by side, one is in a word's first three bytes and one in its last.
            let mut corners = [[0; BATCH]; 4];
            for i in 0..BATCH {
                for lower in 0..2 {
                    let pair = &bytes[3 * (index[i] as usize + lower * columns)..][..6];
                    let word = |at: usize| {
                        u32::from_le_bytes([pair[at], pair[at + 1], pair[at + 2], pair[at + 3]])
                    };
                    corners[2 * lower][i] = word(0);
                    corners[2 * lower + 1][i] = word(2) >> 8;
                }
            }
            let mut mixed = [0; BATCH];
            for channel in 0..3 {
                let shift = 8 * channel;
                for i in 0..BATCH {
                    let value = |corner: usize| f32::from((corners[corner][i] >> shift) as u8);
                    let top = value(0) + (value(1) - value(0)) * across[i];
                    let bottom = value(2) + (value(3) - value(2)) * across[i];
                    mixed[i] |= split(top + (bottom - top) * down[i] + 0.5, 255.0).0 << shift;
                }
            }
            for (pixel, mixed) in pixels.iter_mut().zip(&mixed) {
                pixel.copy_from_slice(&mixed.to_le_bytes()[..3]);
            }
        }
    }
    Array2::from_shape_vec(dim, warped).expect("one colour a pixel")
}

/// The whole part and the fraction of `value`, held between 0 and `most`. NaN gives 0 and NaN.
#[inline(always)]
fn split(value: f32, most: f32) -> (u32, f32) {
    let held = if value > 0.0 { value } else { 0.0 };
    let held = if held < most { held } else { most };
    let nearest = held + SHIFT - SHIFT;
    let whole = if nearest > held {
        nearest - 1.0
    } else {
        nearest
    };
    let fraction = if value.is_nan() { value } else { held - whole };
    ((whole + SHIFT).to_bits() - SHIFT.to_bits(), fraction)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pixels_are_bilinear_and_edges_repeat() {
        let ramps = Colour::from_shape_fn((20, 50), |(y, x)| {
            [5 * x, 10 * y, 255 - x - y].map(|v| v as u8)
        });
        let source = |x: f32, y: f32| Point2::new(0.83 * x + 0.1 * y - 4.0, 0.61 * y - 0.07 * x);
        for ((row, column), found) in warp(&ramps, (41, 70), source).indexed_iter() {
            let at = source(column as f32, row as f32);
            let (x, y) = (at.x.clamp(0.0, 49.0), at.y.clamp(0.0, 19.0));
            for (&found, expected) in found.iter().zip([5.0 * x, 10.0 * y, 255.0 - x - y]) {
                assert!((f32::from(found) - expected).abs() < 0.52);
            }
        }
    }
}
