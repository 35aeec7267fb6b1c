//! A head's surface and texture at a fixed metric scale, whatever its distance.

use nalgebra::Point3;
use ndarray::{Array2, Zip};

use super::FaceError;
use super::imaging::{Between, blur, local_mean, resize};
use crate::frame::{Colour, Frame, Intrinsics, Region, luma};

/// The size of a patch's pixel at the head's depth.
pub(super) const PIXEL_MM: f32 = 2.0;
/// How far a patch reaches from the head's middle.
const REACH_MM: f32 = 160.0;
/// The head is what lies between these depths, relative to its middle.
const SLAB_MM: (f32, f32) = (-110.0, 150.0);
/// The widest gap in colour that is bridged.
const GAP_MM: f32 = 22.0;

/// The surroundings of a head.
pub struct Patch {
    /// The camera that sees the patch's pixels.
    pub(super) camera: Intrinsics,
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
        let slab = centre.z + SLAB_MM.0..centre.z + SLAB_MM.1;
        let on_head = head
            .depth()
            .0
            .mapv(|mm| f32::from(mm > 0 && slab.contains(&f32::from(mm))));
        let offsets = Zip::from(&head.depth().0)
            .and(&on_head)
            .map_collect(|&mm, &on| (f32::from(mm) - centre.z) * on);
        let (offsets, measured) = (resize(&offsets, dim)?, resize(&on_head, dim)?);

        // A wide blur counts only where a narrow one finds nothing, which bridges holes.
        let mut depth = blur(&offsets, 1.1)?;
        let (near, far) = (blur(&measured, 1.1)?, blur(&measured, 3.5)?);
        let wide = blur(&offsets, 3.5)?;
        Zip::from(&mut depth)
            .and(&near)
            .and(&wide)
            .and(&far)
            .for_each(|z, &near, &wide, &far| {
                let known = near > 0.3 || far > 0.45;
                *z = if known {
                    centre.z + (*z + 0.02 * wide) / (near + 0.02 * far)
                } else {
                    f32::NAN
                };
            });

        let grey = resize(
            &repaired_colour(&head, centre.z).mapv(|rgb| f32::from(luma(rgb))),
            dim,
        )?;
        let contrast = contrast(&grey, &depth.mapv(|z| f32::from(z.is_finite())))?;
        Ok(Some(Self {
            camera: source.scaled(head.dim(), dim),
            centre,
            depth,
            measured,
            grey,
            contrast,
        }))
    }

    /// Where in the patch a point in camera space is seen.
    #[inline]
    pub(super) fn locate(&self, point: Point3<f32>) -> Option<Between> {
        Between::new(self.camera.project(point), self.depth.dim())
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

/// Band-passed brightness divided by its local strength, 0 off the head.
fn contrast(grey: &Array2<f32>, on_head: &Array2<f32>) -> Result<Array2<f32>, FaceError> {
    // The square root evens out contrast between light and shade.
    let tone = grey.mapv(f32::sqrt);
    let fine = local_mean(&tone, on_head, 1.3)?;
    // The wide blurs are cheap on a quarter of the width.
    let small = (grey.nrows().div_ceil(4), grey.ncols().div_ceil(4));
    let weight = resize(on_head, small)?;
    let wide_mean = |image: &Array2<f32>, sigma: f32| -> Result<Array2<f32>, FaceError> {
        let mut mean = blur(&resize(&(image * on_head), small)?, sigma / 4.0)?;
        mean.zip_mut_with(&blur(&weight, sigma / 4.0)?, |sum, &total| {
            *sum /= total.max(1e-6)
        });
        Ok(resize(&mean, grey.dim())?)
    };
    let mut band = (fine - wide_mean(&tone, 6.0)?) * on_head;
    let power = wide_mean(&(&band * &band), 12.0)?;
    band.zip_mut_with(&power, |value, &power| {
        *value = (*value / (power + 0.01).sqrt()).clamp(-2.5, 2.5)
    });
    Ok(band)
}

/// The frame's colour with narrow black gaps bridged, for a subject `z_mm` away.
///
/// Where colour has been mapped onto the depth grid, every pixel that it missed is pure black, and
/// those streaks would be the strongest edges of the face.
pub(super) fn repaired_colour(frame: &Frame, z_mm: f32) -> Colour {
    let widest = (GAP_MM * frame.intrinsics().fx / z_mm).ceil() as usize;
    let mut colour = frame.colour().clone();
    for mut row in colour.rows_mut() {
        let mut last = None;
        for x in 0..row.len() {
            if row[x] == [0; 3] {
                continue;
            }
            if let Some(start) = last.filter(|&start| (2..=widest + 1).contains(&(x - start))) {
                let (from, to): ([u8; 3], [u8; 3]) = (row[start], row[x]);
                for between in start + 1..x {
                    let share = (between - start) as f32 / (x - start) as f32;
                    row[between] = std::array::from_fn(|c| {
                        (f32::from(from[c]) * (1.0 - share) + f32::from(to[c]) * share) as u8
                    });
                }
            }
            last = Some(x);
        }
    }
    colour
}
