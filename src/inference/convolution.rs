//! Convolutions, summed straight from the image with sixteen output channels to a vector.
//!
//! They are vectorised only at `opt-level` 3; at 2 they take some 40 times as long.

use std::array::from_fn;

use multiversion::target::target_cfg_f;
use ndarray::Array4;

use super::Activations;
use super::activations::at_least;
use crate::simd::{apply, vectorised};

/// A layer's output channels are a multiple of this.
const LANES: usize = 16;

/// A loop of at most 16 turns, written out. Sums stay in registers only if every index is a
/// constant, which the optimiser does not manage in a build with checks.
macro_rules! unrolled {
    ($index:ident < $end:expr, $body:block) => {
        unrolled!($index, $end, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($index:ident, $end:expr, $body:block, $($turn:literal)*) => {
        $(if const { $turn < $end } {
            let $index: usize = const { $turn % $end };
            $body
        })*
    };
}

/// One weight for each of [`LANES`] output channels, on a cache line of their own.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([f32; LANES]);

/// A layer's weights as files hold them.
pub struct Filters {
    /// By output channel, input channel, row and column.
    pub weights: Array4<f32>,
    /// By output channel.
    pub biases: Vec<f32>,
}

/// Weights in the order that they are used.
struct Packed {
    /// By group of output channels, row, column and input channel.
    weights: Vec<Lanes>,
    biases: Vec<Lanes>,
    /// The least output: 0 for a rectified layer.
    floor: f32,
}

impl Packed {
    fn new(filters: &Filters, rectified: bool) -> Self {
        let (outputs, inputs, rows, columns) = filters.weights.dim();
        assert!(outputs.is_multiple_of(LANES), "{outputs} channels");
        let (area, stored) = (rows * columns, filters.weights.as_standard_layout());
        let stored = stored.as_slice().expect("the layout is standard");
        let mut weights = Vec::with_capacity(stored.len() / LANES);
        for group in stored.chunks_exact(LANES * inputs * area) {
            for tap in 0..area {
                weights.extend((0..inputs).map(|input| {
                    Lanes(from_fn(|lane| group[(lane * inputs + input) * area + tap]))
                }));
            }
        }
        let biases = filters.biases.as_chunks().0;
        Self {
            weights,
            biases: biases.iter().copied().map(Lanes).collect(),
            floor: if rectified { 0.0 } else { f32::NEG_INFINITY },
        }
    }
}

/// A layer of square filters, each of which sees every input channel.
pub struct Convolution {
    packed: Packed,
    window: usize,
    stride: usize,
    padding: usize,
}

impl Convolution {
    /// Packs the filters. A `rectified` layer gives 0 in place of anything negative.
    ///
    /// # Panics
    /// If the filters are not a multiple of 16, or `padding` is more than 1.
    pub fn new(filters: &Filters, stride: usize, padding: usize, rectified: bool) -> Self {
        assert!(padding <= 1, "an image's border is one pixel wide");
        Self {
            packed: Packed::new(filters, rectified),
            window: filters.weights.dim().2,
            stride,
            padding,
        }
    }

    /// Filters an image that has the layer's input channels and holds at least one window.
    pub fn apply(&self, input: &Activations) -> Activations {
        let places = |len: usize| (len + 2 * self.padding - self.window) / self.stride + 1;
        let dim = (places(input.rows), places(input.columns));
        let mut output = Activations::zeros(dim, self.packed.biases.len() * LANES);
        let back = self.padding * (input.pitch() + input.channels);
        let mut places = Vec::with_capacity(dim.0 * dim.1);
        for y in 0..dim.0 {
            places.extend((0..dim.1).map(|x| Place {
                from: input.offset(y * self.stride, x * self.stride) - back,
                to: output.offset(y, x),
            }));
        }
        convolve(self, input, &places, &mut output.values);
        output
    }

    /// Works on `PIXELS` pixels and `GROUPS` groups of channels at once, whose sums stay in
    /// registers from the first weight to the last.
    #[inline(always)]
    fn in_tiles<const PIXELS: usize, const GROUPS: usize, const FUSED: bool>(
        &self,
        input: &Activations,
        places: &[Place],
        output: &mut [f32],
    ) {
        let Packed {
            weights,
            biases,
            floor,
        } = &self.packed;
        // A window's row is one run of values.
        let (run, pitch) = (self.window * input.channels, input.pitch());
        assert_eq!(weights.len(), biases.len() * self.window * run);
        for first in (0..biases.len()).step_by(GROUPS) {
            for tile in places.chunks(PIXELS) {
                let place = |pixel: usize| tile[pixel.min(tile.len() - 1)];
                let mut sums = [[[0.0; LANES]; GROUPS]; PIXELS];
                unrolled!(pixel < PIXELS, {
                    unrolled!(group < GROUPS, {
                        sums[pixel][group] = biases[first + group].0;
                    });
                });
                for row in 0..self.window {
                    let mut values = [&[][..]; PIXELS];
                    unrolled!(pixel < PIXELS, {
                        values[pixel] = &input.values[place(pixel).from + row * pitch..][..run];
                    });
                    let mut filters = [&[][..]; GROUPS];
                    unrolled!(group < GROUPS, {
                        filters[group] =
                            &weights[((first + group) * self.window + row) * run..][..run];
                    });
                    for at in 0..run {
                        unrolled!(pixel < PIXELS, {
                            unrolled!(group < GROUPS, {
                                let (sum, weights) = (sums[pixel][group], filters[group][at]);
                                sums[pixel][group] =
                                    add_scaled::<FUSED>(sum, weights, values[pixel][at]);
                            });
                        });
                    }
                }
                unrolled!(pixel < PIXELS, {
                    unrolled!(group < GROUPS, {
                        let start = place(pixel).to + (first + group) * LANES;
                        output[start..][..LANES]
                            .copy_from_slice(&floored(sums[pixel][group], *floor));
                    });
                });
            }
        }
    }
}

/// Where a window starts among the input's values, and where its result goes among the output's.
#[derive(Clone, Copy)]
struct Place {
    from: usize,
    to: usize,
}

/// Takes the largest tile that fits in the processor's registers.
#[apply(vectorised)]
fn convolve(layer: &Convolution, input: &Activations, places: &[Place], output: &mut [f32]) {
    let wide = target_cfg_f!(target_feature = "avx512f");
    let fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    if wide {
        if layer.packed.biases.len().is_multiple_of(2) {
            layer.in_tiles::<8, 2, true>(input, places, output);
        } else {
            layer.in_tiles::<8, 1, true>(input, places, output);
        }
    } else if fused {
        layer.in_tiles::<6, 1, true>(input, places, output);
    } else {
        layer.in_tiles::<2, 1, false>(input, places, output);
    }
}

/// `FUSED` is for processors with that instruction: on others, `mul_add` is a slow library call.
#[inline(always)]
fn add_scaled<const FUSED: bool>(mut sums: [f32; LANES], weights: Lanes, by: f32) -> [f32; LANES] {
    unrolled!(lane < LANES, {
        sums[lane] = match FUSED {
            true => weights.0[lane].mul_add(by, sums[lane]),
            false => weights.0[lane] * by + sums[lane],
        };
    });
    sums
}

#[inline(always)]
fn floored(mut sums: [f32; LANES], floor: f32) -> [f32; LANES] {
    unrolled!(lane < LANES, {
        sums[lane] = at_least(sums[lane], floor);
    });
    sums
}

/// A layer of 3x3 filters, each of which sees only its own channel. It keeps an image's size.
pub struct Depthwise(Packed);

impl Depthwise {
    /// As [`Convolution::new`].
    pub fn new(filters: &Filters, rectified: bool) -> Self {
        assert_eq!(filters.weights.shape()[1..], [1, 3, 3]);
        Self(Packed::new(filters, rectified))
    }

    /// Filters an image that has the layer's channels.
    pub fn apply(&self, input: &Activations) -> Activations {
        assert_eq!(input.channels, self.0.biases.len() * LANES);
        let mut output = Activations::zeros(input.dim(), input.channels);
        for y in 0..input.rows {
            let rows = input.values[y * input.pitch()..].as_chunks().0;
            depthwise_row(&self.0, rows, output.row_mut(y).as_chunks_mut().0);
        }
        output
    }
}

/// `rows` starts at the border to the left of the row above.
#[apply(vectorised)]
fn depthwise_row(layer: &Packed, rows: &[[f32; LANES]], output: &mut [[f32; LANES]]) {
    let (groups, len) = (layer.biases.len(), output.len());
    let pitch = len + 2 * groups;
    let mut taps = [rows; 9];
    unrolled!(tap < 9, {
        taps[tap] = &rows[tap / 3 * pitch + tap % 3 * groups..][..len];
    });
    for group in 0..groups {
        let weights = &layer.weights[9 * group..][..9];
        for x in 0..len / groups {
            let (at, mut sums) = (x * groups + group, layer.biases[group].0);
            unrolled!(tap < 9, {
                unrolled!(lane < LANES, {
                    sums[lane] += taps[tap][at][lane] * weights[tap].0[lane];
                });
            });
            output[at] = floored(sums, layer.floor);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn random(shape: [usize; 4], channels: usize) -> (Filters, Activations) {
        let mut rng = ChaCha8Rng::seed_from_u64(shape[0] as u64);
        let mut draw = || rng.random_range(-1.0..1.0);
        let mut image = Activations::zeros((7, 9), channels);
        (0..7).for_each(|y| image.row_mut(y).fill_with(&mut draw));
        let filters = Filters {
            weights: Array4::from_shape_simple_fn(shape, &mut draw),
            biases: (0..shape[0]).map(|_| draw()).collect(),
        };
        (filters, image)
    }

    /// The definition, for a filter whose first input channel is `first`.
    fn plainly(
        filters: &Filters,
        image: &Activations,
        at: [isize; 2],
        out: usize,
        first: usize,
    ) -> f32 {
        let filter = filters.weights.index_axis(ndarray::Axis(0), out);
        let terms = filter.indexed_iter().filter_map(|((input, y, x), weight)| {
            let y = y.checked_add_signed(at[0]).filter(|&y| y < image.rows)?;
            let x = x.checked_add_signed(at[1]).filter(|&x| x < image.columns)?;
            Some(weight * image.pixel(y, x)[first + input])
        });
        filters.biases[out] + terms.sum::<f32>()
    }

    #[test]
    fn a_convolution_follows_its_definition() {
        for (outputs, inputs, window, stride, padding) in [
            (16, 3, 3, 2, 1),
            (32, 3, 7, 2, 0),
            (48, 16, 1, 1, 0),
            (64, 5, 3, 1, 1),
        ] {
            let (filters, image) = random([outputs, inputs, window, window], inputs);
            let found = Convolution::new(&filters, stride, padding, false).apply(&image);
            for (y, x, out) in ndarray::indices((found.rows, found.columns, outputs)) {
                let corner = [y, x].map(|at| (at * stride) as isize - padding as isize);
                let expected = plainly(&filters, &image, corner, out, 0);
                assert!((found.pixel(y, x)[out] - expected).abs() < 1e-4);
            }
        }
    }

    #[test]
    fn a_depthwise_convolution_follows_its_definition() {
        let (filters, image) = random([32, 1, 3, 3], 32);
        let found = Depthwise::new(&filters, true).apply(&image);
        for (y, x, out) in ndarray::indices((7, 9, 32)) {
            let expected = plainly(&filters, &image, [y, x].map(|at| at as isize - 1), out, out);
            assert!((found.pixel(y, x)[out] - expected.max(0.0)).abs() < 1e-5);
        }
    }
}
