//! Fusion of two levels of Haar wavelet coefficients: equations 5.1 and 5.2.

use ndarray::{Array2, Zip};

use crate::features::Plane;

const LEVELS: usize = 2;

/// A 2x2 block in reading order, or its approximation and its three details.
type Block = [f32; 4];

/// The inverse transform of a weighted average of the two images' coefficients.
///
/// Details are weighted by their own size, since fixed weights would only give [`super::average`].
pub fn dwt(grey: &Plane, depth: &Plane) -> Plane {
    assert_eq!(grey.dim(), depth.dim(), "grey and depth differ");
    fuse(grey, depth, LEVELS).mapv(|value| value.clamp(0.0, 255.0))
}

fn fuse(a: &Plane, b: &Plane, levels: usize) -> Plane {
    if levels == 0 {
        return super::average(a, b);
    }
    let (of_a, of_b) = (analyse(a), analyse(b));
    let approximation = |blocks: &Array2<Block>| blocks.mapv(|block| block[0]);
    let coarse = fuse(&approximation(&of_a), &approximation(&of_b), levels - 1);
    let blocks = Zip::from(&coarse)
        .and(&of_a)
        .and(&of_b)
        .map_collect(|&coarse, a, b| {
            let detail = |band: usize| by_size(a[band], b[band]);
            haar([coarse, detail(1), detail(2), detail(3)])
        });
    Plane::from_shape_fn(a.dim(), |(y, x)| blocks[[y / 2, x / 2]][y % 2 * 2 + x % 2])
}

/// An odd last row or column is repeated.
fn analyse(image: &Plane) -> Array2<Block> {
    let (rows, columns) = image.dim();
    Array2::from_shape_fn((rows.div_ceil(2), columns.div_ceil(2)), |(y, x)| {
        haar(std::array::from_fn(|i| {
            image[[
                (2 * y + i / 2).min(rows - 1),
                (2 * x + i % 2).min(columns - 1),
            ]]
        }))
    })
}

/// The transform is its own inverse.
fn haar([a, b, c, d]: Block) -> Block {
    [a + b + c + d, a - b + c - d, a + b - c - d, a - b - c + d].map(|sum| sum / 2.0)
}

fn by_size(a: f32, b: f32) -> f32 {
    (a * a.abs() + b * b.abs()) / (a.abs() + b.abs()).max(f32::MIN_POSITIVE)
}
