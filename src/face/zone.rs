//! The space before a door, and a quick way to see that nothing in it needs a closer look.

use nalgebra::Point3;

use super::quality::{FARTHEST_MM, LIT, NEAREST_MM};
use crate::frame::{Frame, luma};

/// How far past its edge a zone keeps hold of a face, so that swaying there is not coming and going.
const FRINGE_MM: f32 = 120.0;
/// The same, as a share of the picture.
const FRINGE_SHARE: f32 = 0.05;
/// A second face this near to the back of a zone could follow the first through the door.
const QUEUE_MM: f32 = 300.0;

/// A range of distances within a part of the picture.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Zone {
    /// The least distance.
    pub near_mm: f32,
    /// The greatest distance.
    pub far_mm: f32,
    /// The left, top, right and bottom, as shares of the picture's width and height.
    pub region: [f32; 4],
}

/// Where a face is, for a zone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placing {
    /// In it.
    Inside,
    /// Just outside it.
    Fringe,
    /// Clear of it.
    Outside,
}

impl Zone {
    /// The distances at which a face can be judged at all.
    pub const LIMITS_MM: std::ops::RangeInclusive<f32> = NEAREST_MM..=FARTHEST_MM;

    /// Where a point of `frame`'s camera space is.
    pub fn place(&self, frame: &Frame, point: Point3<f32>) -> Placing {
        let ((rows, columns), at) = (frame.dim(), frame.intrinsics().project(point));
        let (x, y) = (at.x / columns as f32, at.y / rows as f32);
        if self.holds(x, y, point.z) {
            Placing::Inside
        } else if self.with_fringe().holds(x, y, point.z) {
            Placing::Fringe
        } else {
            Placing::Outside
        }
    }

    /// Someone further away than this is not at the door.
    pub(super) fn bystander_mm(&self) -> f32 {
        self.far_mm + QUEUE_MM
    }

    fn holds(&self, x: f32, y: f32, z_mm: f32) -> bool {
        let [left, top, right, bottom] = self.region;
        (self.near_mm..=self.far_mm).contains(&z_mm)
            && (left..=right).contains(&x)
            && (top..=bottom).contains(&y)
    }

    fn with_fringe(&self) -> Self {
        let [left, top, right, bottom] = self.region;
        let by = FRINGE_SHARE;
        Self {
            near_mm: self.near_mm - FRINGE_MM,
            far_mm: self.far_mm + FRINGE_MM,
            region: [left - by, top - by, right + by, bottom + by],
        }
    }
}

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

#[cfg(test)]
mod tests {
    use ndarray::{Array2, s};

    use super::*;
    use crate::frame::{Intrinsics, RawDepth};

    const ZONE: Zone = Zone {
        near_mm: 500.0,
        far_mm: 1200.0,
        region: [0.2, 0.0, 0.8, 1.0],
    };

    /// A far wall, with squares of 80 pixels at these columns and depths.
    fn scene(light: u8, squares: &[(usize, u16)]) -> Frame {
        let mut depth = Array2::from_elem((480, 640), 3000);
        for &(x, mm) in squares {
            depth.slice_mut(s![200..280, x..x + 80]).fill(mm);
        }
        let colour = Array2::from_elem((480, 640), [light; 3]);
        Frame::new(
            colour,
            RawDepth(depth),
            Intrinsics::centred(525.0, 640, 480),
        )
        .unwrap()
    }

    fn glance(light: u8, squares: &[(usize, u16)]) -> Glance {
        Glance::new(&scene(light, squares), &ZONE)
    }

    #[test]
    fn a_point_is_placed_by_its_distance_and_its_pixel() {
        let place = |x, z| ZONE.place(&scene(99, &[]), Point3::new(x, 0.0, z));
        assert_eq!(place(0.0, 800.0), Placing::Inside);
        assert_eq!(place(0.0, 1300.0), Placing::Fringe);
        assert_eq!(place(0.0, 1400.0), Placing::Outside);
        assert_eq!(place(400.0, 1000.0), Placing::Fringe);
        assert_eq!(place(500.0, 1000.0), Placing::Outside);
        assert_eq!(place(f32::NAN, 800.0), Placing::Outside);
    }

    #[test]
    fn only_what_is_in_the_zone_counts() {
        assert!(glance(99, &[(280, 1500), (0, 800)]).is_empty());
        assert!(!glance(99, &[(280, 800)]).is_empty());
        let post = glance(99, &[(140, 900)]);
        assert!(glance(105, &[(140, 905), (400, 2000)]).is_like(&post));
        assert!(!glance(99, &[(140, 900), (400, 1100)]).is_like(&post));
        assert!(!glance(5, &[(140, 900)]).is_like(&post));
    }

    #[test]
    fn a_dark_room_is_not_a_covered_camera() {
        let dark = scene(0, &[]);
        assert!(!Glance::new(&dark, &ZONE).is_covered());
        let nothing = RawDepth(Array2::zeros(dark.dim()));
        let taped = Frame::new(dark.colour().clone(), nothing, dark.intrinsics()).unwrap();
        assert!(Glance::new(&taped, &ZONE).is_covered());
    }
}
