//! A measured surface beside the mean face, and filters that treat both alike.
//!
//! Both are read at the same cells, so a hole or a turn takes the same away from each.

use nalgebra::{SMatrix, SVector};
use ndarray::{Array2, Axis, Zip, s};

use crate::face::filter::blur;
use crate::face::{Frontal, MeanFace, grid_to_mm};

/// Cells of 4 mm, from the forehead to the lips and from cheek to cheek.
const CELLS: (usize, usize) = (29, 28);
/// The first of them on the frontal grid.
const CORNER: (usize, usize) = (6, 8);
/// A frontal cell is evidence when the sensor measured more than this share of it.
pub(super) const MEASURED: f32 = 0.5;
/// And when the cosine between its normal and the view exceeds this.
pub(super) const FACING: f32 = 0.15;
/// In cells: the blur that quietens depth steps, and the one that leaves no features.
const FINE: f32 = 0.8;
const COARSE: f32 = 2.5;

/// Whether a place in face space is skin on everyone, and moves little in speech.
pub(super) fn in_core(x: f32, y: f32) -> bool {
    let power = |v: f32| v * v * (0.6 + 0.4 * v.abs());
    power(x / 54.0) + power((y - 15.0) / 56.0) < 1.0
}

/// Whether it is on the nose or at its foot.
pub(super) fn on_nose(x: f32, y: f32) -> bool {
    let height = if y < 24.0 { 36.0 } else { 22.0 };
    (x / 24.0).powi(2) + ((y - 24.0) / height).powi(2) < 1.0
}

fn place((row, column): (usize, usize)) -> (f32, f32) {
    grid_to_mm(
        (CORNER.0 + 2 * row) as f32 + 0.5,
        (CORNER.1 + 2 * column) as f32 + 0.5,
    )
}

/// How a surface follows the mean face.
#[derive(Debug, Clone, Copy)]
pub(super) struct Agreement {
    /// How much of the mean face's relief it has: 0 for none, 1 for as much.
    pub gain: f32,
    /// How little else it has, from -1 to 1.
    pub correlation: f32,
}

/// The depth of a surface and of the mean face.
#[derive(Clone)]
pub(super) struct Relief {
    /// The surface, then the mean face.
    maps: [Array2<f32>; 2],
    /// How far each cell counts; 0 where nothing was measured.
    weight: Array2<f32>,
}

impl Relief {
    pub fn new(face: &Frontal, mean: &MeanFace) -> Self {
        let mut maps = [(); 2].map(|()| Array2::zeros(CELLS));
        let weight = Array2::from_shape_fn(CELLS, |cell| {
            let (x, y) = place(cell);
            let (mut count, mut facing, mut sums) = (0.0, 0.0, [0.0; 2]);
            for (down, across) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                let at = [CORNER.0 + 2 * cell.0 + down, CORNER.1 + 2 * cell.1 + across];
                if face.measured[at] > MEASURED && face.seen[at] > FACING {
                    count += 1.0;
                    facing += face.seen[at];
                    sums[0] += face.depth[at];
                    sums[1] += mean.maps().depth[at];
                }
            }
            if count == 0.0 || !in_core(x, y) {
                return 0.0;
            }
            for (map, sum) in maps.iter_mut().zip(sums) {
                map[cell] = sum / count;
            }
            // What the camera saw at a glancing angle is less sure.
            count.min(2.0 * facing) / 4.0
        });
        Self { maps, weight }
    }

    /// The part at the places that `keep` accepts.
    pub fn only(&self, keep: impl Fn(f32, f32) -> bool) -> Self {
        let mut part = self.clone();
        for (cell, weight) in part.weight.indexed_iter_mut() {
            let (x, y) = place(cell);
            *weight *= f32::from(keep(x, y));
        }
        part
    }

    /// What is left when the best plane is taken away.
    pub fn beyond_plane(&self) -> Option<Self> {
        self.beyond(|u, v| [1.0, u, v])
    }

    /// What is left when the best quadric is: a cylinder, a ball or a saddle leaves next to nothing.
    pub fn beyond_quadric(&self) -> Option<Self> {
        self.beyond(|u, v| [1.0, u, v, u * u, u * v, v * v])
    }

    /// What is left when the best smooth dome is, however lopsided, pointed or blunt.
    pub fn beyond_dome(&self) -> Option<Self> {
        self.beyond(|u, v| {
            let (uu, vv) = (u * u, v * v);
            [
                1.0,
                u,
                v,
                uu,
                u * v,
                vv,
                uu * u,
                uu * v,
                u * vv,
                vv * v,
                uu * uu,
                uu * vv,
            ]
        })
    }

    /// What is left when any one profile and any one section are: paper bends only one way.
    pub fn beyond_bends(&self) -> Self {
        let mut left = self.clone();
        for axis in [0, 1, 0, 1, 0, 1].map(Axis) {
            let total = self.weight.sum_axis(axis) + 1e-6;
            for map in &mut left.maps {
                let mean = (&*map * &self.weight).sum_axis(axis) / &total;
                *map -= &mean.insert_axis(axis);
            }
        }
        left
    }

    fn beyond<const N: usize>(&self, terms: impl Fn(f32, f32) -> [f32; N]) -> Option<Self> {
        let cells = || {
            let counted = self.weight.indexed_iter().filter(|(_, w)| **w > 0.0);
            counted.map(|(cell, &weight)| {
                let (x, y) = place(cell);
                (
                    cell,
                    weight,
                    SVector::from(terms(x / 50.0, (y - 15.0) / 50.0)),
                )
            })
        };
        // Half a face leaves the higher terms nearly undetermined, hence the small ridge.
        let mut normal = SMatrix::<f32, N, N>::identity() * 2e-3;
        let mut moments = [SVector::<f32, N>::zeros(); 2];
        for (cell, weight, terms) in cells() {
            let weighted = terms * weight;
            for (column, term) in normal.data.0.iter_mut().zip(&terms) {
                *column = std::array::from_fn(|row| column[row] + weighted[row] * term);
            }
            for (moment, map) in moments.iter_mut().zip(&self.maps) {
                *moment += weighted * map[cell];
            }
        }
        let system = normal.cholesky()?;
        let fits = moments.map(|moment| system.solve(&moment));
        let mut left = self.clone();
        for (cell, _, terms) in cells() {
            for (map, fit) in left.maps.iter_mut().zip(&fits) {
                map[cell] -= fit.dot(&terms);
            }
        }
        Some(left)
    }

    /// With the sensor's steps and noise smoothed away.
    pub fn quiet(&self) -> Self {
        self.blurred(FINE)
    }

    /// Only what is of the size of a nose, an eye socket or a lip.
    pub fn features(&self) -> Self {
        let mut band = self.quiet();
        for (map, coarse) in band.maps.iter_mut().zip(&self.blurred(COARSE).maps) {
            *map -= coarse;
        }
        band
    }

    fn blurred(&self, sigma: f32) -> Self {
        let total = blur(&self.weight, sigma) + 1e-6;
        let mean = |map: &Array2<f32>| blur(&(map * &self.weight), sigma) / &total;
        Self {
            maps: self.maps.each_ref().map(mean),
            weight: self.weight.clone(),
        }
    }

    /// The steps from each cell to the next, across and then down.
    pub fn slopes(&self) -> Option<Self> {
        let between = |map: &Array2<f32>, step: fn(f32, f32) -> f32| {
            let [across, down] = [s![1.., ..-1], s![..-1, 1..]].map(|before| {
                Zip::from(map.slice(s![1.., 1..]))
                    .and(map.slice(before))
                    .map_collect(|&here, &before| step(here, before))
            });
            ndarray::concatenate(Axis(0), &[across.view(), down.view()]).ok()
        };
        let slope = |map| between(map, |here, before| here - before);
        Some(Self {
            maps: [slope(&self.maps[0])?, slope(&self.maps[1])?],
            weight: between(&self.weight, f32::min)?,
        })
    }

    /// NaN where there is nothing to compare.
    pub fn agreement(&self) -> Agreement {
        let [surface, product, mean] = self.covariances();
        Agreement {
            gain: product / mean,
            correlation: product / (surface * mean + 1e-6).sqrt(),
        }
    }

    /// Of the mean face's [slopes](Self::slopes) over `least_mm` a cell, the share that the
    /// surface has at least `gain` of. A few cliffs can match a mean slope, but not this.
    pub fn share_followed(&self, least_mm: f32, gain: f32) -> f32 {
        let (mut steep, mut followed) = (0.0, 0.0);
        Zip::from(&self.maps[0])
            .and(&self.maps[1])
            .and(&self.weight)
            .for_each(|&a, &b, &weight| {
                if b.abs() > least_mm {
                    steep += weight;
                    followed += weight * f32::from(a / b > gain);
                }
            });
        followed / steep
    }

    /// The standard deviation of the surface, in millimetres.
    pub fn spread_mm(&self) -> f32 {
        self.covariances()[0].abs().sqrt()
    }

    /// That of its distance from the mean face.
    pub fn misfit_mm(&self) -> f32 {
        let [surface, product, mean] = self.covariances();
        (surface - 2.0 * product + mean).abs().sqrt()
    }

    /// Of the surface with itself, of the two together, and of the mean face with itself.
    fn covariances(&self) -> [f32; 3] {
        let mut sums = [0.0; 6];
        Zip::from(&self.maps[0])
            .and(&self.maps[1])
            .and(&self.weight)
            .for_each(|&a, &b, &weight| {
                for (sum, term) in sums.iter_mut().zip([1.0, a, b, a * a, a * b, b * b]) {
                    *sum += weight * term;
                }
            });
        let [_, a, b, aa, ab, bb] = sums.map(|sum| sum / sums[0]);
        [aa - a * a, ab - a * b, bb - b * b]
    }
}
