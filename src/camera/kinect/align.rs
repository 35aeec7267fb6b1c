//! Raw 11-bit disparity to millimetres on the colour camera's pixels, by a typical Kinect's figures.

use super::{HEIGHT, WIDTH};
use crate::frame::Intrinsics;
use crate::frame::disparity::{RAW_LIMIT, raw_to_mm};

/// The reference plane's distance, 1200 mm, over a pixel's size there, 2 x 1.042 mm.
const DEPTH_FOCAL: f32 = 575.8;
/// How far the colour camera sits to the right of the infrared one.
const BASELINE_MM: f32 = 25.0;
/// Where the middle of the depth image falls, from the middle of the colour image, for a far point.
/// Fitted by laying depth edges on colour edges in a recording of one Kinect.
const OFFSET_PX: (f32, f32) = (1.0, 26.0);

fn millimetres(raw: usize) -> f32 {
    raw_to_mm(raw as f32)
}

/// Where a row or column of the depth image falls in the colour image, plus a half for rounding.
fn target(index: usize, len: usize, offset: f32) -> f32 {
    let middle = (len - 1) as f32 / 2.0;
    (index as f32 - middle) * Intrinsics::KINECT_FOCAL / DEPTH_FOCAL + middle + offset + 0.5
}

pub struct NominalAligner {
    /// By raw value: millimetres, and the parallax in pixels.
    by_raw: Vec<(u16, f32)>,
    columns: Vec<f32>,
}

impl NominalAligner {
    pub fn new() -> Self {
        Self {
            by_raw: (0..RAW_LIMIT)
                .map(millimetres)
                .map(|mm| {
                    (
                        mm.round() as u16,
                        Intrinsics::KINECT_FOCAL * BASELINE_MM / mm,
                    )
                })
                .collect(),
            columns: (0..WIDTH).map(|x| target(x, WIDTH, OFFSET_PX.0)).collect(),
        }
    }

    /// Each pixel gets the nearest surface that falls on it, or 0. The depth camera's pixels are
    /// the smaller, so a smooth surface has no gaps, and nothing is interpolated.
    pub fn align(&self, raw: &[u16]) -> Vec<u16> {
        let mut aligned = vec![0u16; WIDTH * HEIGHT];
        let (rows, _) = aligned.as_chunks_mut::<WIDTH>();
        for (y, raw_row) in raw.chunks_exact(WIDTH).enumerate() {
            let Some(row) = cell(rows, target(y, HEIGHT, OFFSET_PX.1)) else {
                continue;
            };
            for (&raw, column) in raw_row.iter().zip(&self.columns) {
                if let Some(&(mm, parallax)) = self.by_raw.get(usize::from(raw))
                    && let Some(pixel) = cell(row, column - parallax)
                    && (*pixel == 0 || mm < *pixel)
                {
                    *pixel = mm;
                }
            }
        }
        aligned
    }
}

fn cell<T>(cells: &mut [T], position: f32) -> Option<&mut T> {
    cells.get_mut(position as usize).filter(|_| position >= 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_has_a_kinects_steps() {
        let step_at = |mm: f32| {
            let raw = (0..).find(|&raw| millimetres(raw) >= mm).unwrap();
            millimetres(raw) - millimetres(raw - 1)
        };
        assert!((millimetres(801) - 1198.0).abs() < 1.0);
        assert!((step_at(700.0) - 1.4).abs() < 0.1);
        assert!((step_at(1200.0) - 4.1).abs() < 0.1);
    }

    #[test]
    fn no_data_stays_no_data() {
        for raw in [1055, 2047, u16::MAX] {
            let aligned = NominalAligner::new().align(&vec![raw; WIDTH * HEIGHT]);
            assert!(aligned.iter().all(|&mm| mm == 0));
        }
    }

    #[test]
    fn a_near_post_hides_the_wall_and_leaves_one_shadow() {
        let raw: Vec<u16> = (0..WIDTH * HEIGHT)
            .map(|i| {
                if (300..340).contains(&(i % WIDTH)) {
                    600
                } else {
                    1000
                }
            })
            .collect();
        let aligned = NominalAligner::new().align(&raw);
        let runs: Vec<_> = aligned[240 * WIDTH..][100..540]
            .chunk_by(|a, b| a == b)
            .map(|run| (run[0], run.len()))
            .collect();
        let [post, wall] = [600, 1000].map(|raw| millimetres(raw).round() as u16);
        let order: Vec<_> = runs.iter().map(|run| run.0).collect();
        assert_eq!(order, [wall, post, 0, wall]);
        assert!((35..=38).contains(&runs[1].1), "{runs:?}");
    }
}
