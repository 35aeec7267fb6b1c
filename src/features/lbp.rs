//! Uniform local binary patterns (Ojala and others), numbered as scikit-image's `nri_uniform`.

use std::f32::consts::TAU;

use ndarray::Array2;

use super::codes::{ROUNDING, block_histograms, sign_codes};
use super::plane::check_size;
use super::{MethodError, Plane};

const RADIUS: usize = 2;
/// The 58 patterns with at most two changes around the circle, and one label for the rest.
const LABELS: usize = 59;
const GRID: usize = 7;

/// Histograms of uniform patterns in 7x7 blocks: 2,891 numbers.
pub fn lbp(plane: &Plane) -> Result<Vec<f32>, MethodError> {
    check_size(plane)?;
    Ok(block_histograms(&labels(plane), LABELS, GRID))
}

fn labels(plane: &Plane) -> Array2<u8> {
    let mut table = [58; 256];
    (table[0], table[255]) = (0, 57);
    for ones in 1..8 {
        for turn in 0..8 {
            let pattern = ((1u8 << ones) - 1).rotate_right(turn.into());
            table[usize::from(pattern)] = 1 + (ones - 1) * 8 + turn;
        }
    }
    // A neighbour that equals the centre counts as brighter.
    sign_codes(
        plane,
        &std::array::from_fn::<_, 8, _>(difference),
        -ROUNDING,
    )
    .mapv(|pattern| table[usize::from(pattern)])
}

/// The filter that takes the centre from a neighbour, which is read bilinearly.
fn difference(neighbour: usize) -> Array2<f32> {
    let (sin, cos) = (TAU * neighbour as f32 / 8.0).sin_cos();
    let share = |index: usize, offset: f32| {
        (1.0 - (index as f32 - RADIUS as f32 * (1.0 + offset)).abs()).max(0.0)
    };
    let side = 2 * RADIUS + 1;
    let mut filter = Array2::from_shape_fn((side, side), |(y, x)| share(y, -sin) * share(x, cos));
    filter[[RADIUS, RADIUS]] -= 1.0;
    filter
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::features::codes::tests::reference;

    #[test]
    fn the_labels_are_scikit_images() {
        let plane = reference("image").mapv(f32::from);
        assert_eq!(labels(&plane), reference("lbp"));
    }

    #[test]
    fn a_neighbour_that_equals_the_centre_is_brighter() {
        let flat = labels(&Plane::from_elem((16, 16), 254.7));
        assert!(flat.iter().all(|&label| label == 57));
    }
}
