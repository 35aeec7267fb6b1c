//! The paper's rule template: landmarks on the depth of the face turned frontal.

use nalgebra::{Point2, Point3};
use ndarray::Array2;

use super::filter::local_mean;
use super::imaging::Between;
use super::{Frontal, GRID, grid_to_mm, mm_to_grid};

/// Landmarks in face space. Pairs are the image's left, then its right.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Keypoints {
    /// The point nearest to a camera ahead and a little below.
    pub nose_tip: Point3<f32>,
    /// The lowest point of the ridge between the eyes.
    pub bridge: Point3<f32>,
    /// The hollows beside it, each centred on the dark of its eye, as a socket can be nearly flat.
    pub eyes: [Point3<f32>; 2],
    /// The inner ends of the ridges above those.
    pub inner_brows: [Point3<f32>; 2],
    /// Their outer ends.
    pub outer_brows: [Point3<f32>; 2],
    /// The prominence below the lips.
    pub chin: Point3<f32>,
    /// Where the surface falls away beneath it.
    pub chin_bottom: Point3<f32>,
}

impl Keypoints {
    /// Labels a face whose hidden parts have been [completed](Frontal::completed).
    pub fn new(face: &Frontal) -> Self {
        let everywhere = Array2::ones(GRID);
        let smooth = local_mean(&face.depth, &everywhere, 1.2);
        // Positive where the surface lies behind its surroundings.
        let hollow = &smooth - &local_mean(&face.depth, &everywhere, 5.0);
        // Each rule is a weighted mean over a window, which noise moves less than it does a maximum.
        let find =
            |(x, y): (f32, f32), (across, down): (f32, f32), merit: &dyn Fn([usize; 2]) -> f32| {
                let (top, left) = mm_to_grid(x - 2.5 * across, y - 2.5 * down);
                let (bottom, right) = mm_to_grid(x + 2.5 * across, y + 2.5 * down);
                let (mut total, mut sum) = (0.0, Point2::origin());
                for row in top as usize..(bottom as usize + 1).min(GRID.0 - 1) {
                    for column in left as usize..(right as usize + 1).min(GRID.1 - 1) {
                        let (u, v) = grid_to_mm(row as f32, column as f32);
                        let prior = (((u - x) / across).powi(2) + ((v - y) / down).powi(2)) / 2.0;
                        let weight = (merit([row, column]).clamp(-30.0, 30.0) - prior).exp();
                        total += weight;
                        sum += Point2::new(column as f32, row as f32).coords * weight;
                    }
                }
                let at = sum / total;
                let (x, y) = grid_to_mm(at.y, at.x);
                Point3::new(
                    x,
                    y,
                    Between::new(at, GRID).map_or(0.0, |at| at.value(&smooth)),
                )
            };
        let pair = |(x, y): (f32, f32), window, merit: &dyn Fn([usize; 2]) -> f32| {
            [-x, x].map(|x| find((x, y), window, merit))
        };
        let ridge = |cell| -hollow[cell];
        let falling =
            |[row, column]: [usize; 2]| face.seen[[row - 1, column]] - face.seen[[row + 1, column]];
        Self {
            nose_tip: find((0.0, 30.0), (6.0, 7.0), &|cell| {
                (0.35 * (grid_to_mm(cell[0] as f32, 0.0).1 - 30.0) - smooth[cell] - 25.0) / 1.5
            }),
            bridge: find((0.0, -4.0), (1.5, 7.0), &|cell| smooth[cell] / 1.5),
            eyes: pair((33.0, 0.0), (5.0, 5.5), &|cell| {
                hollow[cell] / 2.0 - 3.0 * face.contrast[cell]
            }),
            inner_brows: pair((14.0, -17.0), (4.0, 5.0), &ridge),
            outer_brows: pair((47.0, -14.0), (4.0, 5.0), &ridge),
            chin: find((0.0, 92.0), (5.0, 8.0), &ridge),
            chin_bottom: find((0.0, 106.0), (4.0, 8.0), &|cell| 8.0 * falling(cell)),
        }
    }

    /// Every landmark.
    pub fn all(&self) -> Vec<Point3<f32>> {
        let pairs = [self.eyes, self.inner_brows, self.outer_brows].concat();
        [
            &[self.nose_tip, self.bridge, self.chin, self.chin_bottom],
            &pairs[..],
        ]
        .concat()
    }
}
