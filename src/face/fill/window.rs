//! The LI, EA and WA filters, which fill a hole from a square window that grows about it.

use ndarray::{Array2, ArrayView2};

/// A window stops growing once at most one pixel in this many is a hole: 95% are valid.
const PIXELS_PER_HOLE: usize = 20;
/// EA's weight falls by this factor at each expansion.
const ALPHA: f64 = 0.9;

/// How the means of the successive windows are combined.
#[derive(Clone, Copy)]
pub(super) enum Weights {
    Last,
    Exponential,
    Linear,
}

/// Depth with each hole filled from measured pixels alone, or left 0 if none is within reach.
pub(super) fn fill(depth: ArrayView2<u16>, weights: Weights) -> Array2<f32> {
    let limit = (depth.nrows().min(depth.ncols()) / 4).max(1);
    let integral = Integral::new(depth);
    let mut filled = depth.mapv(f32::from);
    for ((y, x), mm) in filled.indexed_iter_mut().filter(|(_, mm)| **mm == 0.0) {
        let window = |reach: usize| integral.window(y, x, reach);
        if window(limit).valid == 0 {
            continue;
        }
        let last = last_reach(window, limit);
        *mm = match weights {
            Weights::Last => window(last).mean(),
            Weights::Exponential => blend(window, last, |weight| weight * ALPHA),
            Weights::Linear => blend(window, last, |weight| weight - 1.0),
        } as f32;
    }
    filled
}

/// The reach of the first window that is 95% valid, or `limit`.
fn last_reach(window: impl Fn(usize) -> Window, limit: usize) -> usize {
    let mut reach = 1;
    while reach < limit {
        let Window { area, valid, .. } = window(reach);
        let needed = (area - valid) * PIXELS_PER_HOLE;
        if area >= needed {
            return reach;
        }
        // A larger window keeps these holes, so none of less than that area can do.
        reach = (reach + 1).max(needed.isqrt() / 2);
    }
    limit
}

/// The weighted mean of the windows up to `last` that hold any depth. The first window's weight
/// is `last`, so that a linear fall ends at 1, and `next` gives each from the one before.
fn blend(window: impl Fn(usize) -> Window, last: usize, next: impl Fn(f64) -> f64) -> f64 {
    let (mut sum, mut total, mut weight) = (0.0, 0.0, last as f64);
    for window in (1..=last).map(window) {
        if window.valid > 0 {
            sum += weight * window.mean();
            total += weight;
        }
        weight = next(weight);
    }
    sum / total
}

/// The part of a window that lies in the image.
struct Window {
    area: usize,
    valid: usize,
    sum_mm: i64,
}

impl Window {
    fn mean(&self) -> f64 {
        self.sum_mm as f64 / self.valid as f64
    }
}

/// The count and sum of the measured pixels above and left of each corner, which make a window of
/// any size cost four look-ups.
struct Integral {
    corners: Vec<[i64; 2]>,
    rows: usize,
    columns: usize,
}

impl Integral {
    fn new(depth: ArrayView2<u16>) -> Self {
        let (rows, columns) = depth.dim();
        let stride = columns + 1;
        let mut corners = vec![[0; 2]; (rows + 1) * stride];
        for (y, row) in depth.rows().into_iter().enumerate() {
            let (mut valid, mut sum) = (0, 0);
            for (x, &mm) in row.iter().enumerate() {
                valid += i64::from(mm > 0);
                sum += i64::from(mm);
                let above = corners[y * stride + x + 1];
                corners[(y + 1) * stride + x + 1] = [above[0] + valid, above[1] + sum];
            }
        }
        Self {
            corners,
            rows,
            columns,
        }
    }

    #[inline]
    fn window(&self, y: usize, x: usize, reach: usize) -> Window {
        let (top, bottom) = (y.saturating_sub(reach), self.rows.min(y + reach + 1));
        let (left, right) = (x.saturating_sub(reach), self.columns.min(x + reach + 1));
        let [a, b, c, d] = [(top, left), (top, right), (bottom, left), (bottom, right)]
            .map(|(y, x)| self.corners[y * (self.columns + 1) + x]);
        Window {
            area: (bottom - top) * (right - left),
            valid: (a[0] + d[0] - b[0] - c[0]) as usize,
            sum_mm: a[1] + d[1] - b[1] - c[1],
        }
    }
}
