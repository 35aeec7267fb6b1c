//! The ways in which a face is cut out for its descriptors.

use nalgebra::{Point2, Rotation2, Vector2};

use super::gaps::repaired_colour;
use super::imaging::{resize_colour, warp_depth};
use super::landmarks::{BOX_MM, FOR_CHIP, MIDDLE};
use super::warp::warp;
use super::{Face, FaceError, HoleFill};
use crate::frame::{Colour, FilledDepth, RawDepth};

const SIDE: usize = 100;

/// A small error in the box, such as the detector makes from one capture to the next.
#[derive(Debug, Clone, Copy, Default)]
pub struct Jitter {
    /// To the right and down, as shares of the side.
    pub shift: (f32, f32),
    /// Added to the side, as a share of it.
    pub growth: f32,
    /// Clockwise, in degrees.
    pub roll: f32,
}

/// A face on a small grid of its own.
pub struct RiseInput {
    /// Its colour.
    pub colour: Colour,
    /// Its depth as measured.
    pub raw: RawDepth,
    /// Its depth with holes filled.
    pub filled: FilledDepth,
}

impl RiseInput {
    /// The paper's crop: the detector's box at 100x100. A face that Viola-Jones did not find gets
    /// the box that it would have had.
    pub fn boxed(face: &Face, jitter: Jitter, fill: HoleFill) -> Self {
        let frame = &face.crop.frame;
        let (centre, size) = face.crop.detection.map_or_else(
            || {
                let middle = face.fit.pose.place(MIDDLE);
                (
                    frame.intrinsics().project(middle),
                    BOX_MM * frame.intrinsics().fx / middle.z,
                )
            },
            |found| (found.centre, found.size),
        );
        let centre = centre + Vector2::new(jitter.shift.0, jitter.shift.1) * size;
        let step = Rotation2::new(jitter.roll.to_radians()).matrix()
            * (size * (1.0 + jitter.growth) / SIDE as f32);
        let middle = (SIDE - 1) as f32 / 2.0;
        // In plain numbers, which vectorise.
        let ([[a, c], [b, d]], [[left, top]]) = (step.data.0, centre.coords.data.0);
        let source = |x: f32, y: f32| {
            let (x, y) = (x - middle, y - middle);
            Point2::new(left + (a * x + b * y), top + (c * x + d * y))
        };
        let raw = warp_depth(frame.depth(), (SIDE, SIDE), source);
        Self {
            colour: warp(&face.repaired_colour(), (SIDE, SIDE), source),
            filled: fill.apply(&raw),
            raw,
        }
    }

    /// A face that is already cut out: each whole image at 100x100, with its holes unfilled.
    pub fn precropped(colour: &Colour, depth: &RawDepth) -> Result<Self, FaceError> {
        let (rows, columns) = depth.0.dim();
        let place = |at: f32, len: usize| (at + 0.5) * len as f32 / SIDE as f32 - 0.5;
        let source = |x, y| Point2::new(place(x, columns), place(y, rows));
        let raw = warp_depth(depth, (SIDE, SIDE), source);
        Ok(Self {
            colour: resize_colour(colour, (SIDE, SIDE))?,
            filled: HoleFill::None.apply(&raw),
            raw,
        })
    }

    /// The same face, with its measured depth filled another way.
    pub fn refilled(&self, fill: HoleFill) -> Self {
        Self {
            colour: self.colour.clone(),
            raw: self.raw.clone(),
            filled: fill.apply(&self.raw),
        }
    }

    /// The face turned frontal, with its hidden parts mirrored and its brightness levelled.
    pub fn frontal(face: &Face) -> Self {
        let whole = face.frontal.completed();
        let gain = 120.0 * whole.seen.sum() / (&whole.grey * &whole.seen).sum().max(1.0);
        let filled = &whole.depth + face.fit.pose.origin.z;
        Self {
            colour: whole.grey.mapv(|grey| [(grey * gain) as u8; 3]),
            raw: RawDepth((&filled * &face.frontal.measured.mapv(f32::round)).mapv(|mm| mm as u16)),
            filled: FilledDepth(filled),
        }
    }
}

impl Face {
    /// The crop's colour, with its narrow black gaps bridged.
    pub fn repaired_colour(&self) -> Colour {
        repaired_colour(&self.crop.frame, self.crop.centre.z)
    }

    /// The eyes, nose tip and mouth corners: between YuNet's and the pose's, which err differently.
    pub fn five_points(&self) -> [Point2<f32>; 5] {
        let camera = self.crop.frame.intrinsics();
        let fitted = FOR_CHIP.map(|point| camera.project(self.fit.pose.place(point.into())));
        let Some(seen) = self.landmarks else {
            return fitted;
        };
        // A side view hides half of the points, and a poor fit may be on the wrong place altogether.
        let trusted = self.fit.pose.turn() < 50.0 && self.fit.cost() < 0.0;
        let share = if trusted { 0.5 } else { 0.0 };
        std::array::from_fn(|i| seen[i] + (fitted[i] - seen[i]) * share)
    }
}

impl Jitter {
    /// Errors in every direction.
    pub const AROUND: [Self; 8] = [
        Self::new(0.025, 0.0, 0.03, 0.0),
        Self::new(-0.025, 0.0, -0.03, 0.0),
        Self::new(0.0, 0.025, -0.03, 0.0),
        Self::new(0.0, -0.025, 0.03, 0.0),
        Self::new(0.015, 0.015, 0.0, 6.0),
        Self::new(-0.015, 0.015, 0.0, -6.0),
        Self::new(0.0, 0.0, 0.07, -3.0),
        Self::new(0.0, 0.0, -0.07, 3.0),
    ];

    const fn new(right: f32, down: f32, growth: f32, roll: f32) -> Self {
        Self {
            shift: (right, down),
            growth,
            roll,
        }
    }
}
