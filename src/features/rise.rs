//! RISE, the RGB-D image descriptor based on saliency and entropy: equations 7 to 11.

use ndarray::{Array2, ArrayView2, s};

use super::separable::resized;
use super::{Hog, entropy_map, hog, saliency};
use crate::frame::{Colour, FilledDepth, luma};

/// What the paper leaves open. Only descriptors made with the same settings can be compared.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RiseConfig {
    /// The layout of each map's HOG.
    pub hog: Hog,
    /// Millimetres of depth to one level of the entropy's histogram.
    pub depth_step_mm: f32,
    /// Grey values, of 256, to one level of the entropy's histogram.
    pub grey_step: u8,
}

impl Default for RiseConfig {
    /// Gives 2,772 numbers for a face of 100x100.
    fn default() -> Self {
        Self {
            hog: Hog {
                cell: 12,
                block: 2,
                bins: 9,
            },
            depth_step_mm: 4.0,
            grey_step: 8,
        }
    }
}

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
    /// Computes the maps of a face, which should be about 64 to 128 pixels a side.
    ///
    /// # Panics
    /// If the images are empty or differ in size, or a step in `config` is not positive.
    pub fn new(colour: &Colour, depth: &FilledDepth, config: &RiseConfig) -> Self {
        assert_eq!(colour.dim(), depth.0.dim(), "colour and depth differ");
        assert!(
            config.grey_step > 0 && config.depth_step_mm > 0.0,
            "a step of {config:?} is not positive"
        );
        let (rows, columns) = colour.dim();
        let [inner, outer] = [2, 3].map(|quarters| (rows * quarters / 4, columns * quarters / 4));
        let entropies =
            |levels: Array2<u8>| [inner, outer].map(|size| entropy_map(middle(&levels, size)));

        let grey_levels: [u8; 256] = std::array::from_fn(|grey| grey as u8 / config.grey_step);
        let grey = middle(colour, outer).map(|&pixel| grey_levels[usize::from(luma(pixel))]);

        // Levels count from the face itself, so its distance does not move their borders.
        let origin = median_depth(middle(&depth.0, inner));
        let depth = middle(&depth.0, outer).map(|&mm| {
            let level = ((mm - origin) / config.depth_step_mm + 128.5).clamp(1.0, 255.0);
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

    /// The maps' HOGs, end to end, each with its grid of cells centred.
    pub fn descriptor(&self, layout: Hog) -> Vec<f32> {
        self.all().map(|map| centred_hog(map, layout)).concat()
    }
}

/// The RISE descriptor of a face. Its length depends only on the face's size and `config`.
///
/// # Panics
/// As [`RiseMaps::new`] and [`hog`] do.
pub fn rise(colour: &Colour, depth: &FilledDepth, config: &RiseConfig) -> Vec<f32> {
    RiseMaps::new(colour, depth, config).descriptor(config.hog)
}

/// The HOG of a map, with its grid of cells centred.
pub(super) fn centred_hog(map: &Array2<f32>, layout: Hog) -> Vec<f32> {
    let whole = |len: usize| len - len % layout.cell;
    hog(
        middle(map, (whole(map.nrows()), whole(map.ncols()))),
        layout,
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
