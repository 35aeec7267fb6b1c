//! How far the colour image is from its depth, by laying the edges of the one on those of the other.

use ndarray::{Array2, ArrayView2, s};

use crate::frame::Frame;

/// Shifts of up to this many pixels each way are tried.
const REACH: usize = 32;
const SIDE: usize = 2 * REACH + 1;
/// An edge of depth is a step of this many millimetres, and of this share of the distance.
const STEP: (u16, f32) = (100, 0.08);
/// Further away, the sensor's own steps come near that.
const FARTHEST_MM: u16 = 4000;
/// The shadow beside a near object is up to this many pixels wide.
const WIDEST_SHADOW: usize = 48;
/// A stronger edge of colour counts no more, so that one lamp cannot outweigh an outline.
const STRONGEST: f32 = 40.0;
/// Edge pixels, in each direction: the fewest that say anything, and the most that are used.
const EDGES: (usize, usize) = (100, 4000);
/// The best shift must find edges this strong on average, and this many times the usual shift's.
const CLEAR: (f32, f32) = (14.0, 1.45);
/// No shift this many pixels from the best may have this share of its lead over the usual one.
const RIVAL: (f32, f32) = (12.0, 0.75);

/// Where the colour image's edges lie, from those of depth, in pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shift {
    /// To the right.
    pub right: i32,
    /// Downwards.
    pub down: i32,
}

impl Shift {
    /// Its length.
    pub fn pixels(self) -> f32 {
        (self.right as f32).hypot(self.down as f32)
    }
}

/// The shift in one frame; `None` unless one shift clearly fits better than any other.
pub fn measure_shift(frame: &Frame) -> Option<Shift> {
    let (colour, depth) = (frame.colour(), &frame.depth().0);
    let (across, upright) = fit_along_rows(colour.view(), depth.view())?;
    let (down, level) = fit_along_rows(colour.t(), depth.t())?;
    let fit = (across + down.t()) / (upright + level) as f32;

    let ((y, x), &best) = fit.indexed_iter().max_by(|a, b| a.1.total_cmp(b.1))?;
    let mut all: Vec<f32> = fit.iter().copied().collect();
    let usual = *all
        .select_nth_unstable_by(SIDE * SIDE / 2, f32::total_cmp)
        .1;
    let rivalled = fit.indexed_iter().any(|((v, u), &score)| {
        (v.abs_diff(y) as f32).hypot(u.abs_diff(x) as f32) > RIVAL.0
            && score - usual > RIVAL.1 * (best - usual)
    });
    // On the border, a better one may lie beyond it.
    let inside = [x, y].iter().all(|at| (1..SIDE - 1).contains(at));
    (inside && !rivalled && best >= CLEAR.0.max(CLEAR.1 * usual)).then_some(Shift {
        right: x as i32 - REACH as i32,
        down: y as i32 - REACH as i32,
    })
}

/// For each shift, the sum of the colour's change along the rows at depth's edges; and their number.
fn fit_along_rows(
    colour: ArrayView2<[u8; 3]>,
    depth: ArrayView2<u16>,
) -> Option<(Array2<f32>, usize)> {
    let edges = edges_along_rows(depth);
    if edges.len() < EDGES.0 {
        return None;
    }
    // Between each pixel and the next, over two pixels a side, in the channel that changes most.
    let change = Array2::from_shape_fn(colour.dim(), |(y, x)| {
        let level = |x: usize, c: usize| f32::from(colour[[y, x.min(colour.ncols() - 1)]][c]);
        let step =
            |c| level(x + 1, c) + level(x + 2, c) - level(x, c) - level(x.saturating_sub(1), c);
        ((0..3).map(|c| step(c).abs()).fold(0.0, f32::max) / 2.0).min(STRONGEST)
    });
    let used = edges.iter().step_by(edges.len().div_ceil(EDGES.1));
    let (count, mut sum) = (used.len(), Array2::zeros((SIDE, SIDE)));
    for &(y, x) in used {
        sum += &change.slice(s![y - REACH..=y + REACH, x - REACH..=x + REACH]);
    }
    Some((sum, count))
}

/// The pixels just before each outline. Where a shadow lies between two surfaces, the outline is at
/// the nearer one.
fn edges_along_rows(depth: ArrayView2<u16>) -> Vec<(usize, usize)> {
    let clear_of_border = |at: usize, len: usize| at >= REACH && at + REACH < len;
    let mut edges = Vec::new();
    for (y, row) in depth.rows().into_iter().enumerate() {
        let mut before = None;
        for (x, &mm) in row.iter().enumerate().filter(|(_, mm)| **mm > 0) {
            let Some((last_x, last_mm)) = before.replace((x, mm)) else {
                continue;
            };
            let near = mm.min(last_mm);
            let least = STEP.0.max((STEP.1 * f32::from(near)) as u16);
            if x - last_x <= WIDEST_SHADOW && near < FARTHEST_MM && mm.abs_diff(last_mm) > least {
                edges.push((y, if last_mm < mm { last_x } else { x - 1 }));
            }
        }
    }
    edges.retain(|&(y, x)| clear_of_border(y, depth.nrows()) && clear_of_border(x, depth.ncols()));
    edges
}
