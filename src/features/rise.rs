//! RISE, the RGB-D image descriptor based on saliency and entropy: equations 7 to 11.

use ndarray::{Array2, ArrayView2, s};

use super::separable::resized;
use super::{Hog, entropy_map, hog, saliency};
use crate::frame::{Colour, FilledDepth, luma};

/// Millimetres of depth to one level of the entropy's histogram.
const DEPTH_STEP_MM: f32 = 4.0;

/// The five maps that RISE describes. Entropy is in bits, up to log2 25; saliency is 0 to 1.
#[derive(Clone, PartialEq)]
pub struct RiseMaps {
    /// E1 and E2: the entropy of the central half and three quarters of the grey image.
    pub grey_entropy: [Array2<f32>; 2],
    /// E3 and E4: the same for depth.
    pub depth_entropy: [Array2<f32>; 2],
    /// S1: the saliency of the whole colour image, at half its size.
    pub saliency: Array2<f32>,
}

impl RiseMaps {
    /// The layout of each map's HOG, which gives 2,772 numbers in all for a face of 100x100.
    pub const HOG: Hog = Hog {
        cell: 12,
        block: 2,
        bins: 9,
    };
    /// Grey values, of 256, to one level of the entropy's histogram.
    pub const GREY_STEP: u8 = 8;

    /// Computes the maps of a face, which should be about 64 to 128 pixels a side.
    ///
    /// # Panics
    /// If the images are empty or differ in size.
    pub fn new(colour: &Colour, depth: &FilledDepth) -> Self {
        assert_eq!(colour.dim(), depth.0.dim(), "colour and depth differ");
        let (rows, columns) = colour.dim();
        let [inner, outer] = [2, 3].map(|quarters| (rows * quarters / 4, columns * quarters / 4));
        let entropies =
            |levels: Array2<u8>| [inner, outer].map(|size| entropy_map(middle(&levels, size)));

        let grey = middle(colour, outer).map(|&pixel| luma(pixel) / Self::GREY_STEP);

        // Levels count from the face itself, so its distance does not move their borders.
        let origin = median_depth(middle(&depth.0, inner));
        let depth = middle(&depth.0, outer).map(|&mm| {
            let level = ((mm - origin) / DEPTH_STEP_MM + 128.5).clamp(1.0, 255.0);
            if mm > 0.0 { level as u8 } else { 0 }
        });

        Self {
            grey_entropy: entropies(grey),
            depth_entropy: entropies(depth),
            saliency: resized(&saliency(colour.view()), (inner.0.max(1), inner.1.max(1))),
        }
    }

    /// The maps in the order of equation 11.
    pub fn all(&self) -> [&Array2<f32>; 5] {
        let ([e1, e2], [e3, e4]) = (&self.grey_entropy, &self.depth_entropy);
        [e1, e2, e3, e4, &self.saliency]
    }
}

/// The RISE descriptor of a face: its maps' HOGs, end to end. Its length depends only on the
/// face's size.
///
/// # Panics
/// As [`RiseMaps::new`] does.
pub fn rise(colour: &Colour, depth: &FilledDepth) -> Vec<f32> {
    RiseMaps::new(colour, depth).all().map(centred_hog).concat()
}

/// The HOG of a map, with its grid of cells centred.
pub(super) fn centred_hog(map: &Array2<f32>) -> Vec<f32> {
    let whole = |len: usize| len - len % RiseMaps::HOG.cell;
    hog(
        middle(map, (whole(map.nrows()), whole(map.ncols()))),
        RiseMaps::HOG,
    )
}

pub(super) fn middle<T>(image: &Array2<T>, (rows, columns): (usize, usize)) -> ArrayView2<'_, T> {
    let (top, left) = ((image.nrows() - rows) / 2, (image.ncols() - columns) / 2);
    image.slice(s![top..top + rows, left..left + columns])
}

/// The median of the depths that are present, or 0.
pub(super) fn median_depth(depth: ArrayView2<f32>) -> f32 {
    let mut present: Vec<f32> = depth.iter().copied().filter(|&mm| mm > 0.0).collect();
    match present.len() {
        0 => 0.0,
        len => *present.select_nth_unstable_by(len / 2, f32::total_cmp).1,
    }
}
