//! Visual saliency after Itti, Koch and Niebur; equations 3 to 6 of the RISE paper.
//!
//! The model's nine-level pyramid needs 256 pixels, and it never reads levels 0 and 1. A face is
//! therefore resampled to 64x64 and taken as level 2, which makes level 8 a single pixel.

use std::array::from_fn;
use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2};
use std::sync::LazyLock;

use ndarray::{Array2, ArrayView2, Zip};

use super::separable::{Filter, pixels, resized, transposed};
use crate::simd::{apply, vectorised};

/// The levels at which a centre is taken, and how far above it its surrounds are.
const CENTRES: [usize; 3] = [2, 3, 4];
const SURROUNDS: [usize; 2] = [3, 4];
const FIRST_LEVEL: usize = 2;
const LAST_LEVEL: usize = 8;
/// The level at which maps are added.
const COMMON_LEVEL: usize = 4;
/// A map with less range than this holds only rounding error. White is 1.
const FLAT: f32 = 1e-4;
/// The share of a map's range that a local maximum must reach to compete with the global one.
const PEAK: f32 = 0.1;
/// The Gabor filters' radians per pixel, their envelope's deviation and their taps.
const FREQUENCY: f32 = FRAC_PI_2;
const SIGMA: f32 = 1.7;
const TAPS: usize = 7;

type Map = Array2<f32>;

/// One channel's centre-surround maps, by centre and surround.
type Contrasts = [[Map; SURROUNDS.len()]; CENTRES.len()];

/// The 42 feature maps.
struct FeatureMaps {
    intensity: Contrasts,
    /// Red against green, and blue against yellow.
    colour: [Contrasts; 2],
    orientation: [Contrasts; 4],
}

/// The saliency of a colour image, from 0 to 1, as a 16x16 map that spans the whole image.
///
/// # Panics
/// If the image is empty.
pub fn saliency(colour: ArrayView2<[u8; 3]>) -> Array2<f32> {
    let maps = feature_maps(colour);
    let colour = sum(maps.colour.map(across_scales)); // Equation 3.
    let intensity = across_scales(maps.intensity); // Equation 4.
    let orientation = sum(maps.orientation.map(|o| normalised(across_scales(o)))); // Equation 5.
    sum([colour, intensity, orientation].map(normalised)) / 3.0 // Equation 6.
}

fn feature_maps(colour: ArrayView2<[u8; 3]>) -> FeatureMaps {
    assert!(!colour.is_empty(), "an empty image has no saliency");
    let colour = colour.as_standard_layout();
    let [red, green, blue] = from_fn(|channel| {
        let plane = colour.map(|pixel| f32::from(pixel[channel]) * (1.0 / 255.0));
        resized(&plane, (side(FIRST_LEVEL), side(FIRST_LEVEL)))
    });
    let intensity = (&red + &green + &blue) / 3.0;

    // Hue is not seen in the dark: below a tenth of the brightest pixel it counts as grey.
    let dark = range(&intensity).1 / 10.0;
    let channels = || Zip::from(&red).and(&green).and(&blue).and(&intensity);
    let hue = |opponent: f32, i: f32| if i > dark { opponent / i } else { 0.0 };
    let tuned = |own: f32, a: f32, b: f32| (own - (a + b) / 2.0).max(0.0);
    let red_green =
        channels().map_collect(|&r, &g, &b, &i| hue(tuned(r, g, b) - tuned(g, r, b), i));
    let blue_yellow =
        channels().map_collect(|&r, &g, &b, &i| hue(tuned(b, r, g) - (r.min(g) - b).max(0.0), i));

    let intensity = pyramid(intensity);
    let oriented: Vec<[Map; 4]> = (intensity.iter().zip(&*LEVELS))
        .map(|(map, level)| level.gabor_energies(map))
        .collect();
    FeatureMaps {
        intensity: contrasts(|level| &intensity[level]),
        colour: [red_green, blue_yellow]
            .map(pyramid)
            .map(|opponent| contrasts(|level| &opponent[level])),
        orientation: from_fn(|angle| contrasts(|level| &oriented[level][angle])),
    }
}

fn side(level: usize) -> usize {
    1 << (LAST_LEVEL - level)
}

/// The filters that apply to one level of the pyramid.
struct Level {
    /// To each level's size, from `FIRST_LEVEL` up.
    resample: Vec<Filter>,
    envelope: Filter,
    /// The even and odd parts of a wave along an axis.
    straight: [Filter; 2],
    /// The same for either axis's share of a diagonal wave.
    diagonal: [Filter; 2],
}

static LEVELS: LazyLock<Vec<Level>> =
    LazyLock::new(|| (FIRST_LEVEL..=LAST_LEVEL).map(Level::new).collect());

impl Level {
    fn new(level: usize) -> Self {
        let offset = |tap: usize| tap as f32 - (TAPS / 2) as f32;
        let bell: [f32; TAPS] = from_fn(|tap| (-0.5 * (offset(tap) / SIGMA).powi(2)).exp());
        let envelope = bell.map(|weight| weight / bell.iter().sum::<f32>());
        let filter = |kernel: [f32; TAPS]| Filter::kernel(side(level), &kernel);
        let wave = |frequency: f32| {
            let phase = |tap: usize| frequency * offset(tap);
            // Without its mean the even part does not answer to plain brightness.
            let mean: f32 = (0..TAPS).map(|tap| envelope[tap] * phase(tap).cos()).sum();
            [
                filter(from_fn(|tap| envelope[tap] * (phase(tap).cos() - mean))),
                filter(from_fn(|tap| envelope[tap] * phase(tap).sin())),
            ]
        };
        Self {
            resample: (FIRST_LEVEL..=LAST_LEVEL)
                .map(|to| Filter::resample(side(level), side(to)))
                .collect(),
            envelope: filter(envelope),
            straight: wave(FREQUENCY),
            diagonal: wave(FREQUENCY * FRAC_1_SQRT_2),
        }
    }

    /// The magnitudes of the complex Gabor responses at 0, 45, 90 and 135 degrees.
    fn gabor_energies(&self, map: &Map) -> [Map; 4] {
        let turned = transposed(map);
        let across = |filter: &Filter| transposed(&filter.down(&turned));
        let magnitude = |[mut even, odd]: [Map; 2]| {
            even.zip_mut_with(&odd, |even, odd| *even = (*even * *even + odd * odd).sqrt());
            even
        };
        let smooth = across(&self.envelope);
        let horizontal = self.straight.each_ref().map(|f| f.down(&smooth));
        let vertical = (self.straight.each_ref()).map(|f| self.envelope.down(&across(f)));
        // The two diagonals share four products, by the angle-sum identities.
        let [[cc, cs], [sc, ss]] = (self.diagonal.each_ref().map(across))
            .map(|part| self.diagonal.each_ref().map(|f| f.down(&part)));
        let (rising, falling) = ([&cc - &ss, &sc + &cs], [cc + ss, sc - cs]);
        [horizontal, rising, vertical, falling].map(magnitude)
    }
}

fn rescaled(map: &Map, from: usize, to: usize) -> Map {
    LEVELS[from - FIRST_LEVEL].resample[to - FIRST_LEVEL].both(map)
}

/// Levels `FIRST_LEVEL` to `LAST_LEVEL`.
fn pyramid(base: Map) -> Vec<Map> {
    let mut maps = vec![base];
    for level in FIRST_LEVEL..LAST_LEVEL {
        maps.push(rescaled(&maps[level - FIRST_LEVEL], level, level + 1));
    }
    maps
}

/// |centre - surround| at the centre's size. `pyramid` counts from `FIRST_LEVEL`.
fn contrasts<'a>(pyramid: impl Fn(usize) -> &'a Map) -> Contrasts {
    CENTRES.map(|centre| {
        SURROUNDS.map(|gap| {
            let mut map = rescaled(pyramid(centre + gap - FIRST_LEVEL), centre + gap, centre);
            map.zip_mut_with(pyramid(centre - FIRST_LEVEL), |s, c| *s = (c - *s).abs());
            map
        })
    })
}

/// The across-scale sum of a channel's normalised maps.
fn across_scales(contrasts: Contrasts) -> Map {
    sum(contrasts
        .into_iter()
        .zip(CENTRES)
        .map(|(maps, centre)| rescaled(&sum(maps.map(normalised)), centre, COMMON_LEVEL)))
}

fn sum(maps: impl IntoIterator<Item = Map>) -> Map {
    (maps.into_iter().reduce(|total, map| total + map)).expect("there is a map")
}

/// The least and greatest value of a map with none negative.
#[apply(vectorised)]
fn range(map: &Map) -> (f32, f32) {
    // Such floats order as their bits do, and comparisons of integers vectorise.
    let (mut low, mut high) = (i32::MAX, 0);
    for value in pixels(map) {
        low = low.min(value.to_bits() as i32);
        high = high.max(value.to_bits() as i32);
    }
    (f32::from_bits(low as u32), f32::from_bits(high as u32))
}

/// The operator N: scales a map to 0..1, then by (1 - m)^2, where m is the mean of its local
/// maxima other than the global one. One peak is kept; many equal peaks cancel.
#[apply(vectorised)]
fn normalised(mut map: Map) -> Map {
    let (low, high) = range(&map);
    if high - low < FLAT {
        map.fill(0.0);
        return map;
    }
    let floor = low + PEAK * (high - low);
    let columns = map.ncols();
    // The inner rows are taken as one run, and what is found at their ends is struck out after.
    let values = pixels(&map);
    let mut peaks = vec![0.0; values.len() - 2 * columns];
    let len = peaks.len();
    let from = |start: usize| &values[start..][..len];
    let (above, below) = (from(0), from(2 * columns));
    let (left, here, right) = (from(columns - 1), from(columns), from(columns + 1));
    for x in 0..len {
        // Strict on two sides only, so that a peak shared by adjacent pixels counts once.
        let v = here[x];
        let peak = (v > floor) & (v > above[x]) & (v > left[x]) & (v >= right[x]) & (v >= below[x]);
        peaks[x] = if peak { v - low } else { 0.0 };
    }
    for row in peaks.chunks_exact_mut(columns) {
        (row[0], row[columns - 1]) = (0.0, 0.0);
    }
    let (mut count, mut highest) = (0u32, 0u32);
    for &peak in &peaks {
        count += u32::from(peak > 0.0);
        highest += u32::from(peak == high - low);
    }
    let global = highest > 0;
    count -= u32::from(global);
    let total = ndarray::aview1(&peaks).sum() / (high - low) - f32::from(global);
    let scale = (1.0 - total / count.max(1) as f32).powi(2) / (high - low);
    for value in map.as_slice_mut().expect("the map is row-major") {
        *value = (*value - low) * scale;
    }
    map
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spikes(heights: &[f32]) -> Map {
        let mut map = Map::zeros((16, 16));
        for (i, &height) in heights.iter().enumerate() {
            map[[2 + 3 * i, 5]] = height;
        }
        map
    }

    #[test]
    fn normalising_keeps_one_peak_and_cancels_equal_ones() {
        assert_eq!(normalised(spikes(&[8.0])), spikes(&[1.0]));
        assert_eq!(normalised(spikes(&[8.0, 8.0, 8.0])), spikes(&[]));
        // The other maxima average a half, so the map is scaled by a quarter.
        assert_eq!(
            normalised(spikes(&[8.0, 6.0, 2.0])),
            spikes(&[0.25, 0.1875, 0.0625])
        );
    }

    #[test]
    fn there_are_42_different_feature_maps() {
        let image = Array2::from_shape_fn((100, 100), |(y, x)| {
            [x * y, 7 * x + y * y, x * x + 3 * y].map(|value| value as u8)
        });
        let maps = feature_maps(image.view());
        let all: Vec<&Map> = (std::iter::once(&maps.intensity))
            .chain(&maps.colour)
            .chain(&maps.orientation)
            .flatten()
            .flatten()
            .collect();
        assert_eq!(all.len(), 42);
        for (i, map) in all.iter().enumerate() {
            assert!(range(map).1 > FLAT, "map {i} is empty");
            assert!(!all[..i].contains(map), "map {i} is a repeat");
        }
    }

    #[test]
    fn each_gabor_filter_answers_most_to_its_own_stripes() {
        for (angle, degrees) in [0.0f32, 45.0, 90.0, 135.0].into_iter().enumerate() {
            let (sin, cos) = degrees.to_radians().sin_cos();
            let stripes = Map::from_shape_fn((64, 64), |(y, x)| {
                (FREQUENCY * (x as f32 * sin + y as f32 * cos)).sin()
            });
            let energies = LEVELS[0].gabor_energies(&stripes).map(|map| map[[32, 32]]);
            for other in (0..4).filter(|&other| other != angle) {
                assert!(energies[angle] > 3.0 * energies[other], "{energies:?}");
            }
        }
    }
}
