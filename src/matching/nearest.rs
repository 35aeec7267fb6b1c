//! Nearest neighbour, by cosine about the gallery's mean.

use nalgebra::{DMatrix, DVector};

use super::Gallery;
use super::space::{centre, directions};

pub(super) struct Nearest {
    centre: DVector<f32>,
    /// The gallery's directions, one a row.
    rows: DMatrix<f32>,
    sizes: Vec<usize>,
}

impl Nearest {
    pub fn fit(gallery: &Gallery) -> Self {
        let centre = centre(gallery);
        Self {
            rows: directions(gallery.concat().chunks(1), &centre).transpose(),
            sizes: gallery.iter().map(Vec::len).collect(),
            centre,
        }
    }

    /// For each row, its cosine with each person's closest row.
    pub fn scores(&self, rows: &[&[f32]]) -> Vec<Vec<f32>> {
        let cosines = &self.rows * directions(rows.chunks(1), &self.centre);
        let best = |cosines: &[f32]| {
            let mut cosines = cosines.iter().copied();
            (self.sizes.iter())
                .map(|&size| cosines.by_ref().take(size).fold(-1.0, f32::max))
                .collect()
        };
        let each = cosines.as_slice().chunks(self.rows.nrows());
        each.map(best).collect()
    }
}
