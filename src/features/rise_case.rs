//! The paper's six ablations of RISE.

use super::RiseMaps;
use super::rise::{centred_hog, middle};
use crate::frame::{Colour, FilledDepth, luma};

/// RISE with some of depth, entropy and saliency left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum RiseCase {
    /// Without entropy.
    A,
    /// Without depth.
    B,
    /// Without saliency.
    C,
    /// Without depth or entropy.
    D,
    /// Without entropy or saliency.
    E,
    /// Without depth or saliency.
    F,
}

impl RiseCase {
    /// In the paper's order.
    pub const ALL: [Self; 6] = [Self::A, Self::B, Self::C, Self::D, Self::E, Self::F];

    /// Its name in a recipe.
    pub fn name(self) -> &'static str {
        ["case-a", "case-b", "case-c", "case-d", "case-e", "case-f"][self as usize]
    }

    fn uses_depth(self) -> bool {
        matches!(self, Self::A | Self::C | Self::E)
    }

    fn uses_entropy(self) -> bool {
        matches!(self, Self::B | Self::C | Self::F)
    }

    fn uses_saliency(self) -> bool {
        matches!(self, Self::A | Self::B | Self::D)
    }
}

/// The parts of [`rise`](super::rise()) that `case` keeps, in the same order.
///
/// # Panics
/// As [`RiseMaps::new`] does.
pub fn rise_case(colour: &Colour, depth: &FilledDepth, case: RiseCase) -> Vec<f32> {
    let maps = RiseMaps::new(colour, depth);
    let (mut greys, mut depths) = (maps.grey_entropy, maps.depth_entropy);
    if !case.uses_entropy() {
        greys = greys.map(|map| middle(colour, map.dim()).mapv(|pixel| f32::from(luma(pixel))));
        depths = depths.map(|map| middle(&depth.0, map.dim()).to_owned());
    }
    (greys.into_iter())
        .chain(depths.into_iter().filter(|_| case.uses_depth()))
        .chain(case.uses_saliency().then_some(maps.saliency))
        .flat_map(|map| centred_hog(&map))
        .collect()
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, s};
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::features::{hog, rise};

    #[test]
    fn each_case_has_the_parts_that_the_paper_lists() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let colour = Colour::from_shape_fn((100, 100), |_| rng.random());
        let depth = FilledDepth(Array2::from_shape_fn((100, 100), |_| {
            rng.random_range(800.0..860.0)
        }));
        let whole = rise(&colour, &depth);
        let (f12, f34, f5) = (&whole[..1224], &whole[1224..2448], &whole[2448..]);
        let direct = |image: &Array2<f32>| {
            let patches = [s![26..74, 26..74], s![13..85, 13..85]];
            patches
                .map(|patch| hog(image.slice(patch), RiseMaps::HOG))
                .concat()
        };
        let p12 = &direct(&colour.mapv(|pixel| f32::from(luma(pixel))))[..];
        let p34 = &direct(&depth.0)[..];
        let expected: [&[&[f32]]; 6] = [
            &[p12, p34, f5],
            &[f12, f5],
            &[f12, f34],
            &[p12, f5],
            &[p12, p34],
            &[f12],
        ];
        for (case, parts) in RiseCase::ALL.into_iter().zip(expected) {
            assert!(
                rise_case(&colour, &depth, case) == parts.concat(),
                "{case:?}"
            );
        }
    }
}
