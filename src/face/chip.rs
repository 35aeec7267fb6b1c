//! Cutting out a face with its five points where an embedding network expects them.

use nalgebra::{Complex, Point2};

use super::warp::warp;
use crate::frame::Colour;

/// A rotation, a scaling and a shift: z to az + b, with points as complex numbers.
#[derive(Debug, Clone, Copy)]
pub struct Similarity {
    a: Complex<f32>,
    b: Complex<f32>,
}

impl Similarity {
    /// The one that takes `from` closest to `to`, by least squares. It never mirrors.
    pub fn fit(from: [Point2<f32>; 5], to: [Point2<f32>; 5]) -> Self {
        let (from, to) = (from.map(complex), to.map(complex));
        let mean = |points: [Complex<f32>; 5]| points.iter().sum::<Complex<f32>>() / 5.0;
        let (from_mean, to_mean) = (mean(from), mean(to));
        let spread: f32 = from.iter().map(|z| (z - from_mean).norm_sqr()).sum();
        let product =
            |(z, w): (&Complex<f32>, Complex<f32>)| (z - from_mean).conj() * (w - to_mean);
        let a = from.iter().zip(to).map(product).sum::<Complex<f32>>() / spread;
        Self {
            a,
            b: to_mean - a * from_mean,
        }
    }

    /// The one that undoes this.
    pub fn inverse(self) -> Self {
        let a = self.a.inv();
        Self { a, b: -a * self.b }
    }

    /// By how much it enlarges.
    pub fn scale(self) -> f32 {
        self.a.norm_sqr().sqrt()
    }

    /// Where it takes `point`.
    #[inline]
    pub fn apply(self, point: Point2<f32>) -> Point2<f32> {
        let [[x, y]] = point.coords.data.0;
        let z = self.a * Complex::new(x, y) + self.b;
        Point2::new(z.re, z.im)
    }
}

fn complex(point: Point2<f32>) -> Complex<f32> {
    Complex::new(point.x, point.y)
}

/// The most samples across one pixel of a chip: enough for a face that fills the largest frame.
const MOST_SAMPLES: usize = 16;

/// A square of `side` pixels, in which the points `from` of `image` lie as near as can be to `to`.
///
/// Beyond the image its edges are repeated. Points that all coincide give a black chip.
pub fn chip(image: &Colour, from: [Point2<f32>; 5], to: [Point2<f32>; 5], side: usize) -> Colour {
    let source = Similarity::fit(from, to).inverse();
    // Each pixel is the mean of samples about an image pixel apart, so fine detail cannot alias.
    let samples = ((source.scale() - 0.25).ceil() as usize).clamp(1, MOST_SAMPLES);
    let coarse = |fine: f32| (fine + 0.5) / samples as f32 - 0.5;
    let fine = warp(image, (side * samples, side * samples), |x, y| {
        source.apply(Point2::new(coarse(x), coarse(y)))
    });
    if samples == 1 {
        return fine;
    }
    let count = (samples * samples) as u32;
    let fine = fine.as_slice().expect("a new image is row-major");
    Colour::from_shape_fn((side, side), |(y, x)| {
        let mut sums = [count / 2; 3];
        for row in y * samples..(y + 1) * samples {
            for rgb in &fine[(row * side + x) * samples..][..samples] {
                (0..3).for_each(|c| sums[c] += u32::from(rgb[c]));
            }
        }
        [sums[0] / count, sums[1] / count, sums[2] / count].map(|mean| mean as u8)
    })
}
