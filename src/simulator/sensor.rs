//! What a Kinect v1 makes of a scene: depth steps, noise, shadows and holes.

use std::sync::LazyLock;

use ndarray::{Array2, ArrayView1, s};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::curves::ramp;
use super::scene::Scene;
use crate::frame::disparity::{RAW_LIMIT, mm_to_raw, raw_to_mm};
use crate::frame::{Colour, Frame, RawDepth};

const NEAREST_MM: f32 = 500.0;
/// The projector and the infrared camera are 75 mm apart, with the colour camera between them.
const PROJECTOR_RIGHT_MM: f32 = 50.0;
const INFRARED_LEFT_MM: f32 = 25.0;
/// In raw steps, so that in millimetres it grows with the square of the distance.
pub(super) const DISPARITY_NOISE: f32 = 0.4;
/// The tangents of the angles at which a surface begins to be lost, and is lost: 72 and 83 degrees.
const GRAZING: (f32, f32) = (3.0, 8.0);
/// The side of the noise field, which repeats.
const TILE: usize = 256;

static RAW_TO_MM: LazyLock<[u16; RAW_LIMIT]> =
    LazyLock::new(|| std::array::from_fn(|raw| raw_to_mm(raw as f32).round() as u16));

/// Unit normal noise in patches of about 3 pixels: the sensor matches windows, not points.
static SPECKLE: LazyLock<Array2<f32>> = LazyLock::new(|| {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let white = Array2::<f32>::from_shape_simple_fn((TILE, TILE), || rng.sample(StandardNormal));
    Array2::from_shape_fn((TILE, TILE), |(y, x)| {
        let window = (0..9).map(|i| white[[(y + i / 3) % TILE, (x + i % 3) % TILE]]);
        window.sum::<f32>() / 3.0
    })
});

/// The frame that a Kinect v1 would give of `scene`, with depth registered to colour.
pub fn sense(scene: &Scene, noise_seed: u64) -> Frame {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(noise_seed);
    let depth = measure(scene, &mut rng);
    let colour = photograph(&scene.colour, &mut rng);
    Frame::new(colour, depth, scene.intrinsics).expect("a scene's images have one size")
}

fn measure(scene: &Scene, rng: &mut impl Rng) -> RawDepth {
    let truth = &scene.depth_mm;
    let (rows, columns) = truth.dim();
    let focal = scene.intrinsics.fx;
    let to_mm = &*RAW_TO_MM;
    // The sum and the difference of two shifted copies of the field are independent, and new in
    // every frame, at a fraction of the cost of drawing them.
    let shifts: [usize; 4] = std::array::from_fn(|_| rng.random_range(0..TILE));
    let mut depth = Vec::with_capacity(rows * columns);
    for y in 0..rows {
        let [above, row, below] =
            [y.saturating_sub(1), y, (y + 1).min(rows - 1)].map(|y| truth.row(y));
        let shadowed = shadows(row, focal);
        let dropout = scene.dropout.row(y);
        let first = SPECKLE.row((y + shifts[0]) % TILE);
        let second = SPECKLE.row((rows - y + shifts[1]) % TILE);
        depth.extend((0..columns).map(|x| {
            let z = row[x];
            let (a, b) = (
                first[(x + shifts[2]) % TILE],
                second[(x + shifts[3]) % TILE],
            );
            let [noise, luck] = [a + b, a - b].map(|sum| sum * std::f32::consts::FRAC_1_SQRT_2);
            // The gentler side, so that a surface is not blamed for the edge of one in front.
            let rise = |before: f32, after: f32| (z - before).abs().min((after - z).abs());
            let across = rise(row[x.saturating_sub(1)], row[(x + 1).min(columns - 1)]);
            let inverse = z.recip();
            let slope = across.max(rise(above[x], below[x])) * focal * inverse;
            let risk = ramp(GRAZING.0, GRAZING.1, slope) + f32::from(dropout[x]) * (1.0 / 255.0);
            let lost = risk > 0.5 + 0.25 * luck.clamp(-1.9, 1.9);
            if shadowed[x] || lost || z < NEAREST_MM {
                return 0;
            }
            let raw = mm_to_raw(1.0 / inverse) + DISPARITY_NOISE * noise;
            to_mm.get((raw + 0.5) as u32 as usize).copied().unwrap_or(0)
        }));
    }
    RawDepth(Array2::from_shape_vec((rows, columns), depth).expect("one value a pixel"))
}

/// The pixels of a row that the projector does not light or the infrared camera does not see.
fn shadows(row: ArrayView1<f32>, focal: f32) -> Vec<bool> {
    let mut hidden = vec![false; row.len()];
    // Walking away from a viewpoint, a pixel is hidden unless it also lies further along in that
    // viewpoint's own image than all before it.
    let mut walk = |row: ArrayView1<f32>, baseline_mm: f32| {
        let mut furthest = f32::NEG_INFINITY;
        for (x, (z, hidden)) in (0..u16::MAX).zip(row.iter().zip(&mut hidden)) {
            let along = f32::from(x) + focal * baseline_mm / z;
            if along > furthest {
                furthest = along;
            } else {
                *hidden = true;
            }
        }
        hidden.reverse();
    };
    walk(row.view(), INFRARED_LEFT_MM);
    walk(row.slice(s![..;-1]), PROJECTOR_RIGHT_MM);
    hidden
}

/// Softens the picture as demosaicing does, and adds noise of about 2 levels.
fn photograph(ideal: &Colour, rng: &mut impl Rng) -> Colour {
    let mut colour = ideal.clone();
    let stride = 3 * ideal.ncols();
    let (Some(source), Some(target)) = (ideal.as_slice(), colour.as_slice_mut()) else {
        unreachable!("a scene is row-major");
    };
    let (source, target) = (source.as_flattened(), target.as_flattened_mut());
    let mut noise = vec![0; stride];
    let rows = source.chunks_exact(stride);
    let above = rows.clone().take(1).chain(rows.clone());
    let below = rows.clone().skip(1).chain(rows.clone().next_back());
    for (((out, row), above), below) in target
        .chunks_exact_mut(stride)
        .zip(rows)
        .zip(above)
        .zip(below)
    {
        rng.fill_bytes(&mut noise);
        for i in 3..stride - 3 {
            let around: i16 = [row[i - 3], row[i + 3], above[i], below[i]]
                .map(i16::from)
                .iter()
                .sum();
            let jitter = 2 * (i16::from(noise[i] & 15) - i16::from(noise[i] >> 4));
            out[i] = ((4 * i16::from(row[i]) + around + jitter + 4) >> 3).clamp(0, 255) as u8;
        }
    }
    colour
}
