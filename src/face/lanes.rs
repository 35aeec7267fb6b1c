//! Sixteen numbers at a time, in loops that the compiler turns into vector instructions.
//!
//! Everything is inlined, so that it takes on the instructions of the function that uses it.

#![allow(clippy::needless_range_loop)]

use std::ops::{Add, AddAssign, Div, Mul, Sub};

use nalgebra::{Matrix3, Vector3};
use ndarray::Array2;

pub(super) const LANES: usize = 16;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes(pub [f32; LANES]);

impl Default for Lanes {
    #[inline(always)]
    fn default() -> Self {
        Self([0.0; LANES])
    }
}

impl From<f32> for Lanes {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self([value; LANES])
    }
}

impl Lanes {
    /// The numbers of a slice from `start` on.
    #[inline(always)]
    pub fn at(values: &[f32], start: usize) -> Self {
        Self(
            *values[start..]
                .first_chunk()
                .expect("the lanes are in the slice"),
        )
    }

    #[inline(always)]
    pub fn zip(mut self, other: Self, join: impl Fn(f32, f32) -> f32) -> Self {
        for lane in 0..LANES {
            self.0[lane] = join(self.0[lane], other.0[lane]);
        }
        self
    }

    #[inline(always)]
    pub fn map(self, change: impl Fn(f32) -> f32) -> Self {
        self.zip(self, |value, _| change(value))
    }

    /// 0 wherever `value` is not within `limit` of 0, or is NaN.
    #[inline(always)]
    pub fn if_within(self, value: Self, limit: f32) -> Self {
        self.zip(
            value,
            |own, value| if value.abs() < limit { own } else { 0.0 },
        )
    }

    /// `no` where this is 0, and elsewhere `yes`.
    #[inline(always)]
    pub fn choose(mut self, yes: Self, no: Self) -> Self {
        for lane in 0..LANES {
            let (yes, no) = (yes.0[lane], no.0[lane]);
            self.0[lane] = if self.0[lane] == 0.0 { no } else { yes };
        }
        self
    }

    /// Adds in halves, which is quick and gives the same with any instructions.
    #[inline(always)]
    pub fn sum(self) -> f32 {
        let mut quarter = [0.0; 4];
        for (lane, sum) in quarter.iter_mut().enumerate() {
            *sum = (self.0[lane] + self.0[lane + 8]) + (self.0[lane + 4] + self.0[lane + 12]);
        }
        (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])
    }
}

macro_rules! operator {
    ($trait:ident, $name:ident) => {
        impl<T: Into<Lanes>> $trait<T> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $name(self, other: T) -> Self {
                self.zip(other.into(), |a, b| a.$name(b))
            }
        }
    };
}
operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
operator!(Div, div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// A vector in each lane.
#[derive(Clone, Copy, Default)]
pub(super) struct Vectors {
    pub x: Lanes,
    pub y: Lanes,
    pub z: Lanes,
}

impl Vectors {
    #[inline(always)]
    pub fn all(vector: Vector3<f32>) -> Self {
        Self {
            x: vector.x.into(),
            y: vector.y.into(),
            z: vector.z.into(),
        }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, to: Vector3<f32>) {
        (self.x.0[lane], self.y.0[lane], self.z.0[lane]) = (to.x, to.y, to.z);
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self {
            x: self.x + other.x,
            y: self.y + other.y,
            z: self.z + other.z,
        }
    }

    #[inline(always)]
    pub fn times(self, factor: Lanes) -> Self {
        Self {
            x: self.x * factor,
            y: self.y * factor,
            z: self.z * factor,
        }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Lanes {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    /// Each multiplied by a matrix.
    #[inline(always)]
    pub fn by(self, m: &Matrix3<f32>) -> Self {
        Self {
            x: self.x * m.m11 + self.y * m.m12 + self.z * m.m13,
            y: self.x * m.m21 + self.y * m.m22 + self.z * m.m23,
            z: self.x * m.m31 + self.y * m.m32 + self.z * m.m33,
        }
    }
}

/// A whole number added to this is the sum's lowest bits. Unlike a cast, that vectorises.
pub(super) const SHIFT: f32 = (1 << 23) as f32;

/// The pixel before each position on a line of `len`; NaN unless there is one after it too.
#[inline(always)]
fn floor(at: Lanes, len: usize) -> Lanes {
    let (nearest, last) = (at + SHIFT - SHIFT, len as f32 - 1.0);
    let floor = nearest - nearest.zip(at, |near, at| if near > at { 1.0 } else { 0.0 });
    let floor = floor.zip(at, |floor, at| if at >= 0.0 { floor } else { f32::NAN });
    floor.map(|floor| if floor < last { floor } else { f32::NAN })
}

/// A position between four pixels in each lane, ready to be read from any image of one size.
pub(super) struct Places {
    indices: [u32; LANES],
    columns: usize,
    /// NaN outside the image, so that all that is read there is.
    across: Lanes,
    down: Lanes,
}

impl Places {
    /// The image must have two rows and columns at least.
    #[inline(always)]
    pub fn new(x: Lanes, y: Lanes, (rows, columns): (usize, usize)) -> Self {
        let (left, top) = (floor(x, columns), floor(y, rows));
        let index = top * columns as f32 + left;
        let shifted = index.if_within(index, SHIFT) + SHIFT;
        let mut indices = [0; LANES];
        for lane in 0..LANES {
            indices[lane] = shifted.0[lane].to_bits() ^ SHIFT.to_bits();
        }
        Self {
            indices,
            columns,
            across: x - left,
            down: y - top,
        }
    }

    #[inline(always)]
    fn corners(&self, image: &Array2<f32>) -> [Lanes; 4] {
        let pixels = image.as_slice().unwrap_or_default();
        let [mut a, mut b, mut c, mut d] = [Lanes::default(); 4];
        for lane in 0..LANES {
            let span = &pixels[self.indices[lane] as usize..][..self.columns + 2];
            (a.0[lane], b.0[lane]) = (span[0], span[1]);
            (c.0[lane], d.0[lane]) = (span[self.columns], span[self.columns + 1]);
        }
        [a, b, c, d]
    }

    /// The bilinear value; NaN if any of the four pixels is.
    #[inline(always)]
    pub fn value(&self, image: &Array2<f32>) -> Lanes {
        self.value_and_slopes(image)[0]
    }

    /// The bilinear value, and its change per pixel in x and y.
    #[inline(always)]
    pub fn value_and_slopes(&self, image: &Array2<f32>) -> [Lanes; 3] {
        let [a, b, c, d] = self.corners(image);
        let (top, bottom) = (a + (b - a) * self.across, c + (d - c) * self.across);
        [
            top + (bottom - top) * self.down,
            b - a + (a - b - c + d) * self.down,
            bottom - top,
        ]
    }
}
