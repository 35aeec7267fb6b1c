//! A quick way to see that nothing in a zone needs a closer look.

use super::Zone;
use crate::face::quality::LIT;
use crate::frame::{Frame, luma};

/// A glance takes one pixel for each square of this side, at one metre.
const STRIDE_MM: f32 = 18.0;
/// Less surface than this, in square millimetres, is not part of a face.
const LEAST_AREA: f32 = 50.0 * 50.0;
/// The sensor's noise stays below these changes of depth and of brightness.
const STILL: (u16, u8) = (30, 24);

/// A few hundred pixels of a frame: enough to tell that a zone is empty, or has not changed.
#[derive(Clone)]
pub struct Glance {
    /// Each pixel's depth, which is 0 outside the zone, and its brightness.
    cells: Vec<(u16, u8)>,
    /// The side of a cell, in millimetres for each millimetre of depth.
    spread: f32,
    covered: bool,
}

impl Glance {
    /// Samples a frame.
    pub fn new(frame: &Frame, zone: &Zone) -> Self {
        let ((rows, columns), fx) = (frame.dim(), frame.intrinsics().fx);
        let stride = ((fx * STRIDE_MM / 1000.0) as usize).max(1);
        let zone = zone.with_fringe();
        let (mut cells, mut signs_of_life) = (Vec::new(), 0);
        for y in (0..rows).step_by(stride) {
            for x in (0..columns).step_by(stride) {
                let (mm, light) = (frame.depth().0[[y, x]], luma(frame.colour()[[y, x]]));
                let inside =
                    zone.holds(x as f32 / columns as f32, y as f32 / rows as f32, mm.into());
                cells.push((if inside { mm } else { 0 }, light));
                signs_of_life += usize::from(mm > 0 || light >= LIT);
            }
        }
        Self {
            covered: signs_of_life * 50 < cells.len(),
            cells,
            spread: stride as f32 / fx,
        }
    }

    /// Whether the frame has neither light nor depth, as when something is over the camera.
    pub fn is_covered(&self) -> bool {
        self.covered
    }

    /// Whether the zone holds too little surface for a face.
    pub fn is_empty(&self) -> bool {
        self.area(self.cells.iter().map(|cell| cell.0)) < LEAST_AREA
    }

    /// Whether too little has moved in the zone, or been lit anew, for a face to have come or gone.
    pub fn is_like(&self, earlier: &Self) -> bool {
        let changed = (self.cells.iter().zip(&earlier.cells))
            .filter(|(now, then)| {
                now.0.abs_diff(then.0) > STILL.0 || now.1.abs_diff(then.1) > STILL.1
            })
            .map(|(now, then)| now.0.max(then.0));
        self.cells.len() == earlier.cells.len() && self.area(changed) < LEAST_AREA
    }

    fn area(&self, depths: impl Iterator<Item = u16>) -> f32 {
        depths.map(|mm| (f32::from(mm) * self.spread).powi(2)).sum()
    }
}
