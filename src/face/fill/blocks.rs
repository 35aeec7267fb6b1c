//! The RISE paper's repair of holes and spikes (its section II-A).

use ndarray::{Array2, ArrayView2, s};

/// The side of the blocks in which spikes are sought, in pixels.
const BLOCK: usize = 25;
/// No smaller jump is a spike: it is above a Kinect's depth step out to 2 m.
const LEAST_SPIKE_MM: f32 = 15.0;
/// A spike is also this many times its block's median step between adjacent pixels.
const SPIKE_STEPS: f32 = 6.0;
/// Of its 8 neighbours, a spike stands clear of this many on one side. An edge or corner does not.
const SPIKE_NEIGHBOURS: u8 = 6;

/// Depth with its spikes removed, and then every hole filled.
pub(super) fn repair(depth: ArrayView2<u16>) -> Array2<f32> {
    let (rows, columns) = depth.dim();
    // A border of NaN, which is neither depth nor hole, gives every pixel 8 neighbours.
    let mut padded = Array2::from_elem((rows + 2, columns + 2), f32::NAN);
    let inside = s![1..=rows, 1..=columns];
    padded
        .slice_mut(inside)
        .zip_mut_with(&depth, |to, &mm| *to = mm.into());
    let pixels = padded.as_slice_mut().expect("a new array is row-major");
    let stride = columns + 2;

    let mut spikes = Vec::new();
    for top in (0..rows).step_by(BLOCK) {
        for left in (0..columns).step_by(BLOCK) {
            let (bottom, right) = (rows.min(top + BLOCK), columns.min(left + BLOCK));
            let step = median_step(depth.slice(s![top..bottom, left..right]));
            let jump = LEAST_SPIKE_MM.max(SPIKE_STEPS * step);
            for y in top..bottom {
                let first = (y + 1) * stride + left + 1;
                spikes.extend(spikes_in_row(pixels, stride, first, right - left, jump));
            }
        }
    }
    for spike in spikes {
        pixels[spike] = 0.0;
    }
    fill_inwards(pixels, stride);
    padded.slice(inside).to_owned()
}

fn neighbours(at: usize, stride: usize) -> [usize; 8] {
    let (up, down) = (at - stride, at + stride);
    [up - 1, up, up + 1, at - 1, at + 1, down - 1, down, down + 1]
}

/// The median difference between measured pixels that are side by side, in millimetres.
fn median_step(block: ArrayView2<u16>) -> f32 {
    let mut steps = Vec::with_capacity(block.len());
    for row in block.rows() {
        let pairs = row.iter().zip(row.iter().skip(1));
        steps.extend((pairs.filter(|&(&a, &b)| a > 0 && b > 0)).map(|(a, &b)| a.abs_diff(b)));
    }
    match steps.len() {
        0 => 0.0,
        len => f32::from(*steps.select_nth_unstable(len / 2).1),
    }
}

/// The spikes among the `len` pixels, at most a block's width, that start at `first`.
fn spikes_in_row(
    pixels: &[f32],
    stride: usize,
    first: usize,
    len: usize,
    jump: f32,
) -> impl Iterator<Item = usize> {
    let (mut nearer, mut farther) = ([0u8; BLOCK], [0u8; BLOCK]);
    let row = &pixels[first..][..len];
    for start in neighbours(first, stride) {
        let others = &pixels[start..][..len];
        for x in 0..len.min(BLOCK) {
            nearer[x] += u8::from((others[x] > 0.0) & (others[x] < row[x] - jump));
            farther[x] += u8::from(others[x] > row[x] + jump);
        }
    }
    (0..len)
        .filter(move |&x| nearer[x].max(farther[x]) >= SPIKE_NEIGHBOURS)
        .map(move |x| first + x)
}

/// Fills holes a layer at a time from their rims, so the result favours no direction and each
/// pixel is computed once.
fn fill_inwards(pixels: &mut [f32], stride: usize) {
    /// A hole that is in the layer being filled.
    const QUEUED: f32 = -1.0;
    let on_rim = |at: usize| neighbours(at, stride).iter().any(|&n| pixels[n] > 0.0);
    let mut layer: Vec<usize> = (0..pixels.len())
        .filter(|&at| pixels[at] == 0.0 && on_rim(at))
        .collect();
    while !layer.is_empty() {
        let mean = |&at: &usize| {
            let known = neighbours(at, stride).map(|n| pixels[n]);
            let known = known.iter().filter(|&&mm| mm > 0.0);
            let (sum, count) = known.fold((0.0, 0.0), |(sum, count), mm| (sum + mm, count + 1.0));
            sum / count
        };
        let means: Vec<f32> = layer.iter().map(mean).collect();
        for (&at, mean) in layer.iter().zip(means) {
            pixels[at] = mean;
        }
        for at in std::mem::take(&mut layer) {
            for n in neighbours(at, stride) {
                if pixels[n] == 0.0 {
                    pixels[n] = QUEUED;
                    layer.push(n);
                }
            }
        }
    }
}
