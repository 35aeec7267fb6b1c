//! Looking for faces by colour alone, where depth vouches for none.

use nalgebra::Point3;
use ndarray::Array2;
use opencv::core::{CV_32S, Mat, MatTraitConst, Point, Size};
use opencv::imgproc;

use super::detector::SWEEP_PIXELS;
use super::finder::COARSE_MM;
use super::heads::Thing;
use super::imaging::as_mat;
use super::landmarks::REAL_BOX_MM;
use super::patch::region_about;
use super::quality::NEAREST_MM;
use super::{Detection, FaceError, Finder};
use crate::frame::{Frame, Region};

/// A face too near to measure leaves a hole in the depth this wide at least, in focal lengths.
const NEAR_FACE_SIDE: f32 = 0.2;

impl Finder {
    /// Whether colour shows a face that is too near to have depth. [`Self::find`] looks for one
    /// only when it is sure of no other.
    pub fn sees_too_near(&self, frame: &Frame) -> Result<bool, FaceError> {
        let least = NEAR_FACE_SIDE * frame.intrinsics().fx;
        for region in near_regions(frame, 0.0)? {
            if region.width.min(region.height) as f32 >= least {
                let unmeasured = |found: &Detection| {
                    middle_of(frame, *found).is_none() && is_too_near(by_size(frame, *found))
                };
                if self.spotter.sweep(frame, region)?.iter().any(unmeasured) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The faces of real size or more on a head.
    pub(super) fn sweep_head(
        &self,
        frame: &Frame,
        head: Point3<f32>,
    ) -> Result<Vec<Detection>, FaceError> {
        let least = 0.9 * REAL_BOX_MM.start * frame.intrinsics().fx / head.z;
        region_about(frame, head, 130.0).map_or(Ok(Vec::new()), |region| {
            self.spotter.sweep_from(frame, region, least)
        })
    }

    /// Faces of any size on whatever is near or unmeasured; failing that, on each small sheet. If
    /// there is a sure face that only lacks its box, a large frame is searched there alone.
    pub(super) fn sweep(
        &self,
        frame: &Frame,
        things: &[Thing],
        unboxed: Option<Point3<f32>>,
        bystander_mm: f32,
    ) -> Result<Vec<Detection>, FaceError> {
        let (height, width) = frame.dim();
        if (height * width) as f32 <= 1.5 * SWEEP_PIXELS {
            return self.spotter.sweep(frame, Region::whole(frame.dim()));
        }
        if let Some(face) = unboxed {
            return self.sweep_head(frame, face);
        }
        let mut found = Vec::new();
        for region in near_regions(frame, bystander_mm + 200.0)? {
            found.extend(self.spotter.sweep(frame, region)?);
        }
        let sheets = things
            .iter()
            .filter(|thing| !thing.rounded && thing.centre.z < COARSE_MM);
        for region in sheets
            .filter_map(|sheet| region_about(frame, sheet.centre, 130.0))
            .take(3)
        {
            if found.is_empty() {
                found = self.spotter.sweep(frame, region)?;
            }
        }
        found.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        found.truncate(4);
        Ok(found)
    }
}

/// The sensor sees nothing that is too near or far, and only the face's size can tell where it is.
pub(super) fn by_size(frame: &Frame, found: Detection) -> Point3<f32> {
    let camera = frame.intrinsics();
    let z_mm = found.usual_mm() * camera.fx / found.size;
    camera.unproject(found.centre.x, found.centre.y, z_mm)
}

pub(super) fn is_too_near(guess: Point3<f32>) -> bool {
    guess.z < NEAREST_MM + 70.0
}

/// The point at the middle of a box, at the median depth there; `None` if little was measured.
pub(super) fn middle_of(frame: &Frame, found: Detection) -> Option<Point3<f32>> {
    let Detection { centre, size, .. } = found;
    let region = Region::around(centre.x, centre.y, size * 0.3, frame.dim())?;
    let measured = region
        .cut(&frame.depth().0)
        .into_iter()
        .filter(|&mm| mm > 0);
    let mut depths: Vec<u16> = measured.collect();
    if depths.len() * 4 < region.width * region.height {
        return None;
    }
    let middle = depths.len() / 2;
    let z = f32::from(*depths.select_nth_unstable(middle).1);
    Some(frame.intrinsics().unproject(centre.x, centre.y, z))
}

/// The largest few parts of a frame that could show a face: those nearer than `farthest_mm`, and
/// those without depth, which may be too near to measure.
fn near_regions(frame: &Frame, farthest_mm: f32) -> Result<Vec<Region>, FaceError> {
    let (rows, columns) = frame.dim();
    // A cell is 8 pixels of a Kinect's frame, and the smallest face is three cells wide.
    let cell = ((frame.intrinsics().fx / 65.0) as usize).clamp(1, rows.max(columns).div_ceil(20));
    let cells = (rows.div_ceil(cell), columns.div_ceil(cell));
    let solid = |wanted: &dyn Fn(u16) -> bool, side: i32| -> opencv::Result<Mat> {
        let mask = Array2::from_shape_fn(cells, |(row, column)| {
            u8::from(wanted(frame.depth().0[[row * cell, column * cell]]))
        });
        let square =
            imgproc::get_structuring_element_def(imgproc::MORPH_RECT, Size::new(side, side))?;
        let mut opened = Mat::default();
        let (middle, border) = (Point::new(-1, -1), opencv::core::BORDER_CONSTANT);
        imgproc::morphology_ex(
            &as_mat(&mask)?,
            &mut opened,
            imgproc::MORPH_OPEN,
            &square,
            middle,
            1,
            border,
            0.into(),
        )?;
        Ok(opened)
    };
    let near = solid(&|mm| mm > 0 && f32::from(mm) < farthest_mm, 3)?;
    // Shadows and the frame's unregistered border lack depth too, but are thin.
    let unmeasured = solid(&|mm| mm == 0, 7)?;
    let [mut mask, mut labels, mut stats, mut middles] = std::array::from_fn(|_| Mat::default());
    opencv::core::bitwise_or_def(&near, &unmeasured, &mut mask)?;
    let count = imgproc::connected_components_with_stats(
        &mask,
        &mut labels,
        &mut stats,
        &mut middles,
        4,
        CV_32S,
    )?;
    let mut regions = Vec::new();
    for label in 1..count {
        let stat = |which: i32| {
            stats
                .at_2d::<i32>(label, which)
                .map(|&cells| cells as usize * cell)
        };
        let (left, top) = (stat(imgproc::CC_STAT_LEFT)?, stat(imgproc::CC_STAT_TOP)?);
        let (x, y) = (left.saturating_sub(2 * cell), top.saturating_sub(2 * cell));
        regions.push(Region {
            x,
            y,
            width: (left + stat(imgproc::CC_STAT_WIDTH)? + 2 * cell).min(columns) - x,
            height: (top + stat(imgproc::CC_STAT_HEIGHT)? + 2 * cell).min(rows) - y,
        });
    }
    regions.sort_by_key(|region| std::cmp::Reverse(region.width * region.height));
    regions.truncate(4);
    Ok(regions)
}
