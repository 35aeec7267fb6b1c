//! The average face that every capture is registered to.

use std::sync::{Arc, LazyLock};

use nalgebra::{Point3, Vector3};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::refine::Batch;

/// Rows and columns of every frontal map.
pub const GRID: (usize, usize) = (88, 72);
/// The size of a frontal map's cell.
const CELL_MM: f32 = 2.0;
/// The row of the eyes.
const EYE_ROW: f32 = 28.0;

/// The x and y, in face space, of a position on the frontal grid.
#[inline]
pub fn grid_to_mm(row: f32, column: f32) -> (f32, f32) {
    (
        (column - (GRID.1 - 1) as f32 / 2.0) * CELL_MM,
        (row - EYE_ROW) * CELL_MM,
    )
}

/// The row and column of a position in face space.
#[inline]
pub fn mm_to_grid(x: f32, y: f32) -> (f32, f32) {
    (
        y / CELL_MM + EYE_ROW,
        x / CELL_MM + (GRID.1 - 1) as f32 / 2.0,
    )
}

/// The statistics of many faces on the frontal grid.
#[derive(Clone, Serialize, Deserialize)]
pub struct FaceMaps {
    /// Mean z in face space.
    pub depth: Array2<f32>,
    /// The standard deviation of z between faces.
    pub spread: Array2<f32>,
    /// Mean local contrast.
    pub contrast: Array2<f32>,
}

/// A point of the mean face that registration uses.
#[derive(Clone, Copy)]
pub(super) struct Marker {
    pub point: Point3<f32>,
    /// Out of the face.
    pub normal: Vector3<f32>,
    /// How far real faces lie from it along the normal, in millimetres.
    pub spread: f32,
    pub contrast: f32,
    /// How far it stays put when the face speaks or smiles, from 0 to 1.
    pub rigidity: f32,
}

/// The mean face, prepared for registration.
pub struct MeanFace {
    maps: FaceMaps,
    pub(super) normals: Array2<Vector3<f32>>,
    /// Markers 12, 8 and 4 mm apart.
    pub(super) markers: [Vec<Marker>; 3],
    /// The same, laid out for refining.
    pub(super) batches: [Vec<Batch>; 3],
}

impl MeanFace {
    /// The one that ships, which `make fit` writes.
    pub fn shipped() -> Arc<Self> {
        static SHIPPED: LazyLock<Arc<MeanFace>> = LazyLock::new(|| {
            let maps = postcard::from_bytes(include_bytes!("mean_face.bin"));
            Arc::new(MeanFace::new(maps.expect("the mean face is built in")))
        });
        SHIPPED.clone()
    }

    /// Prepares fitted maps.
    pub fn new(maps: FaceMaps) -> Self {
        let z =
            |row: usize, column: usize| maps.depth[[row.min(GRID.0 - 1), column.min(GRID.1 - 1)]];
        let normals = Array2::from_shape_fn(GRID, |(row, column)| {
            let across = z(row, column + 1) - z(row, column.saturating_sub(1));
            let down = z(row + 1, column) - z(row.saturating_sub(1), column);
            Vector3::new(across, down, -2.0 * CELL_MM).normalize()
        });
        let markers: [Vec<Marker>; 3] = [6, 4, 2].map(|step| {
            // Columns are counted from the middle outwards, so that neither side is favoured.
            let on_lattice = |row: usize, column: usize| {
                row.is_multiple_of(step)
                    && column.max(GRID.1 - 1 - column) % step == (GRID.1 / 2 + step / 4) % step
            };
            normals
                .indexed_iter()
                .filter(|&((row, column), _)| on_lattice(row, column) && on_face(row, column))
                .map(|((row, column), &normal)| {
                    let (x, y) = grid_to_mm(row as f32, column as f32);
                    Marker {
                        point: Point3::new(x, y, z(row, column)),
                        normal,
                        spread: (maps.spread[[row, column]] * -normal.z).max(1.8),
                        contrast: maps.contrast[[row, column]],
                        rigidity: 1.0 - 0.6 * ((y - 42.0) / 12.0).clamp(0.0, 1.0),
                    }
                })
                .collect()
        });
        Self {
            maps,
            normals,
            batches: markers.each_ref().map(|markers| Batch::all(markers)),
            markers,
        }
    }

    /// The fitted maps.
    pub fn maps(&self) -> &FaceMaps {
        &self.maps
    }
}

/// Whether a cell is skin on nearly everyone: an oval from the forehead to the chin.
fn on_face(row: usize, column: usize) -> bool {
    let (x, y) = grid_to_mm(row as f32, column as f32);
    let height = if y < 12.0 { 62.0 } else { 88.0 };
    (x / 62.0).abs().powf(2.4) + ((y - 12.0) / height).abs().powf(2.4) < 1.0
}
