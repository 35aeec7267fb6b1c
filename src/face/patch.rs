//! A head's surface and texture at a fixed metric scale, whatever its distance.

use nalgebra::Point3;
use ndarray::Array2;

use super::FaceError;
use super::filter::{blur, local_mean, mapped, resize, zipped};
use super::gaps::repaired_colour;
use super::imaging::Between;
use super::lanes::{Places, Vectors};
use crate::frame::{Colour, Frame, Intrinsics, Region, luma};
use crate::simd::{apply, vectorised};

/// The size of a patch's pixel at the head's depth.
pub(super) const PIXEL_MM: f32 = 2.0;
/// That of a sketch.
pub(super) const SKETCH_MM: f32 = 6.0;
/// How far a patch reaches from the head's middle.
const REACH_MM: f32 = 160.0;
/// The head is what lies between these depths, relative to its middle.
const SLAB_MM: (f32, f32) = (-110.0, 150.0);

/// The surroundings of a head.
pub struct Patch {
    /// The camera that sees the patch's pixels.
    pub(super) camera: Intrinsics,
    /// The size of those at the head's depth.
    pub(super) pixel_mm: f32,
    /// The point that the patch was cut about.
    pub(super) centre: Point3<f32>,
    /// Smoothed depth with small holes bridged; NaN off the head.
    pub(super) depth: Array2<f32>,
    /// How much of each pixel the sensor measured, from 0 to 1.
    pub(super) measured: Array2<f32>,
    /// Brightness, 0 to 255.
    pub(super) grey: Array2<f32>,
    /// Local contrast at the scale of eyes and lips, with about unit variance in any light.
    pub(super) contrast: Array2<f32>,
}

impl Patch {
    /// Cuts out the head about `centre`; `None` if that is not in the frame.
    pub fn new(frame: &Frame, centre: Point3<f32>) -> Result<Option<Self>, FaceError> {
        let Some(region) = region_about(frame, centre, REACH_MM) else {
            return Ok(None);
        };
        let head = frame.crop(region);
        let source = head.intrinsics();
        let scaled = |pixels: usize, focal: f32| {
            (pixels as f32 * centre.z / focal / PIXEL_MM).round() as usize
        };
        let dim = (
            scaled(region.height, source.fy),
            scaled(region.width, source.fx),
        );
        if !(8..=400).contains(&dim.0) || !(8..=400).contains(&dim.1) {
            return Ok(None);
        }
        let (offsets, on_head) = slab(&head.depth().0, centre.z);
        let (offsets, measured) = (resize(&offsets, dim)?, resize(&on_head, dim)?);
        let depth = bridged(&offsets, &measured, centre.z, PIXEL_MM);
        let grey = resize(&brightness(&repaired_colour(&head, centre.z)), dim)?;
        let contrast = contrast(&grey, &depth, PIXEL_MM)?;
        Ok(Some(Self {
            camera: source.scaled(head.dim(), dim),
            pixel_mm: PIXEL_MM,
            centre,
            depth,
            measured,
            grey,
            contrast,
        }))
    }

    /// A patch with a ninth of the pixels, each from four of the frame's: enough for rough poses.
    pub(super) fn sketch(frame: &Frame, centre: Point3<f32>) -> Result<Self, FaceError> {
        const SIDE: usize = (2.0 * REACH_MM / SKETCH_MM) as usize;
        let (source, (rows, columns)) = (frame.intrinsics(), frame.dim());
        let (focal, middle) = (centre.z / SKETCH_MM, (SIDE - 1) as f32 / 2.0);
        let camera = Intrinsics {
            fx: focal,
            fy: focal,
            cx: middle - centre.x / SKETCH_MM,
            cy: middle - centre.y / SKETCH_MM,
        };
        // Along each axis, the sketch's pixels and the frame's that they take.
        let samples = |axis: usize, len: usize| -> Vec<(usize, usize)> {
            let sample = |half: usize| {
                let at = half as f32 / 2.0 - 0.25;
                let pixel = source.project(camera.unproject(at, at, 1.0))[axis] + 0.5;
                ((0.0..len as f32).contains(&pixel)).then_some((half / 2, pixel as usize))
            };
            (0..2 * SIDE).filter_map(sample).collect()
        };
        let (across, down) = (samples(0, columns), samples(1, rows));
        let depths = frame.depth().0.as_slice().unwrap_or_default();
        let colours = frame.colour().as_slice().unwrap_or_default();
        let mut sums = Array2::from_elem((SIDE, SIDE), [0.0_f32; 4]);
        let cells = sums.as_slice_mut().unwrap_or_default();
        for &(row, y) in &down {
            for &(column, x) in &across {
                let (mm, rgb) = (depths[y * columns + x], colours[y * columns + x]);
                let (on, grey) = (on_head(mm, centre.z), f32::from(luma(rgb)));
                let cell = &mut cells[row * SIDE + column];
                cell[0] += (f32::from(mm) - centre.z) * on;
                cell[1] += on;
                cell[2] += grey;
                cell[3] += f32::from(grey > 0.0);
            }
        }
        let offsets = mapped(&sums, |cell| cell[0] / 4.0);
        let measured = mapped(&sums, |cell| cell[1] / 4.0);
        let depth = bridged(&offsets, &measured, centre.z, SKETCH_MM);
        let grey = mapped(&sums, |cell| cell[2] / cell[3].max(1.0));
        // Gaps in colour are left out, rather than bridged.
        let coloured = zipped(
            &depth,
            &grey,
            |z, grey| if grey > 0.0 { z } else { f32::NAN },
        );
        Ok(Self {
            camera,
            pixel_mm: SKETCH_MM,
            centre,
            contrast: contrast(&grey, &coloured, SKETCH_MM)?,
            depth,
            measured,
            grey,
        })
    }

    /// Where in the patch a point in camera space is seen.
    #[inline]
    pub(super) fn locate(&self, point: Point3<f32>) -> Option<Between> {
        Between::new(self.camera.project(point), self.depth.dim())
    }

    /// As [`Self::locate`], for a point in each lane.
    #[inline(always)]
    pub(super) fn locate_all(&self, point: Vectors) -> Places {
        let Intrinsics { fx, fy, cx, cy } = self.camera;
        let (x, y) = (point.x * fx / point.z + cx, point.y * fy / point.z + cy);
        Places::new(x, y, self.depth.dim())
    }
}

/// The pixels within `reach_mm` of a point, as far as they are in the frame.
pub(super) fn region_about(frame: &Frame, centre: Point3<f32>, reach_mm: f32) -> Option<Region> {
    let camera = frame.intrinsics();
    let pixel = camera.project(centre);
    Region::around(
        pixel.x,
        pixel.y,
        reach_mm * camera.fx / centre.z,
        frame.dim(),
    )
}

/// 1 if a depth belongs to the head at `z_mm`, and otherwise 0.
#[inline(always)]
fn on_head(mm: u16, z_mm: f32) -> f32 {
    let (z, front, back) = (f32::from(mm), z_mm + SLAB_MM.0, z_mm + SLAB_MM.1);
    f32::from((mm > 0) & (z >= front) & (z < back))
}

/// Depth less `z_mm` on the head, and 1 there; both are 0 elsewhere.
#[apply(vectorised)]
fn slab(depth: &Array2<u16>, z_mm: f32) -> (Array2<f32>, Array2<f32>) {
    let on_head = mapped(depth, |mm| on_head(mm, z_mm));
    let offsets = zipped(depth, &on_head, |mm, on| (f32::from(mm) - z_mm) * on);
    (offsets, on_head)
}

/// Smoothed depth. A wide blur counts only where a narrow one finds nothing, which bridges holes.
#[apply(vectorised)]
fn bridged(offsets: &Array2<f32>, measured: &Array2<f32>, z_mm: f32, pixel_mm: f32) -> Array2<f32> {
    let (fine, coarse) = (2.2 / pixel_mm, 7.0 / pixel_mm);
    let both = |narrow: f32, wide: f32| narrow + 0.02 * wide;
    let sum = zipped(&blur(offsets, fine), &blur(offsets, coarse), both);
    let total = zipped(
        &blur(measured, fine),
        &blur(measured, coarse),
        |near, far| {
            let known = (near > 0.3) | (far > 0.45);
            if known { both(near, far) } else { f32::NAN }
        },
    );
    zipped(&sum, &total, |sum, total| z_mm + sum / total)
}

#[apply(vectorised)]
fn brightness(colour: &Colour) -> Array2<f32> {
    mapped(colour, |rgb| f32::from(luma(rgb)))
}

/// Band-passed brightness divided by its local strength, 0 off the head.
#[apply(vectorised)]
fn contrast(
    grey: &Array2<f32>,
    depth: &Array2<f32>,
    pixel_mm: f32,
) -> Result<Array2<f32>, FaceError> {
    let on_head = mapped(depth, |z| f32::from(!z.is_nan()));
    let masked = |image: &Array2<f32>| zipped(image, &on_head, |value, on| value * on);
    // The square root evens out contrast between light and shade.
    let tone = mapped(grey, f32::sqrt);
    let fine = local_mean(&tone, &on_head, 2.6 / pixel_mm);
    // The wide blurs are cheap on cells of about 8 mm.
    let by = (8.0 / pixel_mm) as usize;
    let cell_mm = by as f32 * pixel_mm;
    let small = (grey.nrows().div_ceil(by), grey.ncols().div_ceil(by));
    let weight = resize(&on_head, small)?;
    let wide_mean = |masked: &Array2<f32>, sigma_mm: f32| {
        let sum = blur(&resize(masked, small)?, sigma_mm / cell_mm);
        let total = blur(&weight, sigma_mm / cell_mm);
        let mean = zipped(&sum, &total, |sum, total| sum / total.max(1e-6));
        resize(&mean, grey.dim())
    };
    let wide = wide_mean(&masked(&tone), 12.0)?;
    let band = masked(&zipped(&fine, &wide, |fine, wide| fine - wide));
    let power = wide_mean(&mapped(&band, |value| value * value), 24.0)?;
    Ok(zipped(&band, &power, |value, power| {
        (value / (power + 0.01).sqrt()).clamp(-2.5, 2.5)
    }))
}
