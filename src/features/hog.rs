//! Histograms of oriented gradients (Dalal and Triggs), laid out as scikit-image does.

use std::f64::consts::PI;

use ndarray::ArrayView2;

use crate::simd::{apply, vectorised};

/// Keeps an empty block from being divided by zero.
const EPSILON: f32 = 1e-5;
/// The largest share of a block that one bin keeps under L2-Hys.
const CLIP: f32 = 0.2;

/// The layout of a HOG descriptor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Hog {
    /// The side of a cell, in pixels.
    pub cell: usize,
    /// The side of a block, in cells. Blocks are one cell apart.
    pub block: usize,
    /// The number of orientations over 180 degrees.
    pub bins: usize,
}

/// The L2-Hys blocks of `image`, ordered by block row, block column, cell row, cell column and bin.
///
/// Pixels beyond the last whole cell are ignored; an image smaller than a block gives no numbers.
///
/// # Panics
/// If a field of `layout` is zero.
pub fn hog(image: ArrayView2<f32>, layout: Hog) -> Vec<f32> {
    let Hog { cell, block, bins } = layout;
    assert!(cell > 0 && block > 0 && bins > 0, "empty {layout:?}");
    let (down, across) = (image.nrows() / cell, image.ncols() / cell);
    if down < block || across < block {
        return Vec::new();
    }
    let cells = cell_histograms(image, layout);
    let (blocks_down, blocks_across) = (down - block + 1, across - block + 1);
    let mut descriptor = Vec::with_capacity(blocks_down * blocks_across * block * block * bins);
    for top in 0..blocks_down {
        for left in 0..blocks_across {
            let start = descriptor.len();
            for row in top..top + block {
                descriptor.extend(&cells[(row * across + left) * bins..][..block * bins]);
            }
            let values = &mut descriptor[start..];
            normalise(values, CLIP);
            normalise(values, 1.0);
        }
    }
    descriptor
}

/// The mean gradient magnitude by cell row, cell column and orientation.
#[apply(vectorised)]
fn cell_histograms(image: ArrayView2<f32>, layout: Hog) -> Vec<f32> {
    let Hog { cell, bins, .. } = layout;
    let (rows, columns) = image.dim();
    let image = image.as_standard_layout();
    let pixels = image.as_slice().expect("the layout is standard");
    let row = |y: usize| &pixels[y * columns..][..columns];
    let borders: Vec<(f32, f32)> = (1..bins)
        .map(|bin| (PI * bin as f64 / bins as f64).sin_cos())
        .map(|(sin, cos)| (sin as f32, cos as f32))
        .collect();

    let stride = columns / cell * bins;
    let mut cells = vec![0.0; rows / cell * stride];
    let [mut dx, mut dy, mut magnitudes] = [(); 3].map(|()| vec![0.0f32; columns]);
    let mut orientations = vec![0i32; columns];
    let area = (cell * cell) as f32;
    for y in 0..rows / cell * cell {
        // Central differences, and zero where one would leave the image.
        (dx[0], dx[columns - 1]) = (0.0, 0.0);
        for (d, three) in dx[1..].iter_mut().zip(row(y).windows(3)) {
            *d = three[2] - three[0];
        }
        if y == 0 || y == rows - 1 {
            dy.fill(0.0);
        } else {
            for ((d, below), above) in dy.iter_mut().zip(row(y + 1)).zip(row(y - 1)) {
                *d = below - above;
            }
        }
        for ((dx, dy), magnitude) in dx.iter_mut().zip(&mut dy).zip(&mut magnitudes) {
            *magnitude = (*dx * *dx + *dy * *dy).sqrt() / area;
            let backwards = (*dy < 0.0) | ((*dy == 0.0) & (*dx < 0.0));
            (*dx, *dy) = (if backwards { -*dx } else { *dx }, dy.abs());
        }
        // A gradient's bin is the number of borders it has turned past, which needs no arctangent.
        orientations.fill(0);
        for &(sin, cos) in &borders {
            for ((bin, dx), dy) in orientations.iter_mut().zip(&dx).zip(&dy) {
                *bin = bin.wrapping_add(i32::from(dy * cos >= dx * sin));
            }
        }
        let histograms = cells[y / cell * stride..][..stride].chunks_exact_mut(bins);
        let votes = orientations.chunks(cell).zip(magnitudes.chunks(cell));
        for (histogram, (orientations, magnitudes)) in histograms.zip(votes) {
            for (&bin, magnitude) in orientations.iter().zip(magnitudes) {
                histogram[bin as usize] += magnitude;
            }
        }
    }
    cells
}

/// Scales to unit length, then caps each value at `limit`.
fn normalise(values: &mut [f32], limit: f32) {
    let energy: f32 = values.iter().map(|v| v * v).sum();
    let scale = (energy + EPSILON * EPSILON).sqrt().recip();
    for value in values {
        *value = (*value * scale).min(limit);
    }
}
