//! What the descriptors that give each pixel a binary code have in common.

use multiversion::multiversion;
use ndarray::{Array2, Zip};

use super::Plane;

/// A response smaller than this is rounding error: a flat patch would otherwise get a random code.
pub(super) const ROUNDING: f32 = 2e-3;

/// Sets bit `i` where the correlation with filter `i` is over `threshold`. There are at most eight
/// filters, all of one size, and only the places where they lie wholly on the plane get a code.
pub(super) fn sign_codes(plane: &Plane, filters: &[Array2<f32>], threshold: f32) -> Array2<u8> {
    pack(
        filters.iter().map(|filter| correlate(plane, filter)),
        threshold,
    )
}

/// Sets bit `i` where map `i` is over `threshold`.
pub(super) fn pack(maps: impl Iterator<Item = Array2<f32>>, threshold: f32) -> Array2<u8> {
    let mut codes = None;
    for (bit, map) in maps.enumerate() {
        Zip::from(codes.get_or_insert_with(|| Array2::zeros(map.dim())))
            .and(&map)
            .for_each(|code, &value| *code |= u8::from(value > threshold) << bit);
    }
    codes.unwrap_or_default()
}

/// The correlation with `filter` wherever it lies wholly on the plane.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(super) fn correlate(plane: &Plane, filter: &Array2<f32>) -> Array2<f32> {
    let (plane, stride) = (plane.as_standard_layout(), plane.ncols());
    let pixels = plane.as_slice().expect("the layout is standard");
    let (rows, columns) = (
        plane.nrows() + 1 - filter.nrows(),
        stride + 1 - filter.ncols(),
    );
    let mut sums = vec![0.0; rows * columns];
    for ((top, left), &weight) in filter.indexed_iter() {
        if weight == 0.0 {
            continue;
        }
        for (row, sums) in sums.chunks_exact_mut(columns).enumerate() {
            for (sum, pixel) in sums.iter_mut().zip(&pixels[(top + row) * stride + left..]) {
                *sum += weight * pixel;
            }
        }
    }
    Array2::from_shape_vec((rows, columns), sums).expect("one value a pixel")
}

/// The histograms of `grid` x `grid` blocks of codes under `bins`, row by row, as [`root_shares`].
pub(super) fn block_histograms(codes: &Array2<u8>, bins: usize, grid: usize) -> Vec<f32> {
    let (rows, columns) = codes.dim();
    let across: Vec<_> = (0..columns).map(|x| x * grid / columns * bins).collect();
    let mut counts = vec![0.0; grid * grid * bins];
    for (y, row) in codes.rows().into_iter().enumerate() {
        let blocks = &mut counts[y * grid / rows * grid * bins..];
        for (&code, start) in row.iter().zip(&across) {
            blocks[start + usize::from(code)] += 1.0;
        }
    }
    root_shares(counts)
}

/// The square root of each amount's share of the total. The result has unit length, and its cosine
/// is the Bhattacharyya coefficient, which a few large amounts do not dominate. A total under 1 is
/// taken for rounding error and not enlarged.
pub(super) fn root_shares(mut amounts: Vec<f32>) -> Vec<f32> {
    let total = amounts.iter().sum::<f32>().max(1.0);
    for amount in &mut amounts {
        *amount = (*amount / total).sqrt();
    }
    amounts
}

#[cfg(test)]
pub(super) mod tests {
    use std::collections::HashMap;

    use ndarray::array;

    use super::*;

    /// One of the images that `tests/reference/local_codes.py` made.
    pub fn reference(name: &str) -> Array2<u8> {
        let images: HashMap<String, Vec<String>> =
            serde_json::from_str(include_str!("../../tests/reference/local_codes.json")).unwrap();
        let (rows, bytes) = (
            images[name].len(),
            hex::decode(images[name].concat()).unwrap(),
        );
        Array2::from_shape_vec((rows, bytes.len() / rows), bytes).unwrap()
    }

    #[test]
    fn each_block_counts_its_own_codes() {
        let codes = array![[0, 0, 0, 1], [1, 1, 1, 0]];
        let counts = [2, 0, 1, 1, 0, 2, 1, 1];
        assert_eq!(
            block_histograms(&codes, 2, 2),
            counts.map(|n| (n as f32 / 8.0).sqrt())
        );
    }
}
