//! Bridging the gaps that registration leaves in colour.

use crate::frame::{Colour, Frame};

/// The widest gap in colour that is bridged.
const GAP_MM: f32 = 22.0;

/// The frame's colour with narrow black gaps bridged, for a subject `z_mm` away.
///
/// Where colour has been mapped onto the depth grid, every pixel that it missed is pure black, and
/// those streaks would be the strongest edges of the face.
pub(super) fn repaired_colour(frame: &Frame, z_mm: f32) -> Colour {
    let widest = (GAP_MM * frame.intrinsics().fx / z_mm).ceil() as usize;
    let mut colour = frame.colour().clone();
    let pixels = colour.as_slice_mut().unwrap_or_default();
    for row in pixels.chunks_exact_mut(frame.dim().1) {
        let mut last = None;
        for x in 0..row.len() {
            if row[x] == [0; 3] {
                continue;
            }
            if let Some(start) = last.filter(|&start| (1..=widest).contains(&(x - start - 1))) {
                let (from, to): ([u8; 3], [u8; 3]) = (row[start], row[x]);
                for (step, between) in (1_usize..).zip(&mut row[start + 1..x]) {
                    let share = step as f32 / (x - start) as f32;
                    *between = std::array::from_fn(|c| {
                        (f32::from(from[c]) * (1.0 - share) + f32::from(to[c]) * share) as u8
                    });
                }
            }
            last = Some(x);
        }
    }
    colour
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::frame::{Intrinsics, RawDepth};

    #[test]
    fn only_narrow_gaps_between_colours_are_bridged_at_any_focal_length() {
        let repaired = |focal| {
            let colour = array![[0, 10, 0, 30, 0, 0, 0, 70, 0]].mapv(|level| [level; 3]);
            let depth = RawDepth(colour.mapv(|_| 0));
            let frame = Frame::new(colour, depth, Intrinsics::centred(focal, 9, 1)).unwrap();
            repaired_colour(&frame, GAP_MM).mapv(|rgb| rgb[0])
        };
        assert_eq!(repaired(2.0), array![[0, 10, 20, 30, 0, 0, 0, 70, 0]]);
        assert_eq!(repaired(1e30), array![[0, 10, 20, 30, 40, 50, 60, 70, 0]]);
    }
}
