//! What the state machines need to know of a frame.

use std::sync::Arc;
use std::time::Instant;

use nalgebra::Point3;

use super::feed::Seen;
use crate::engine::acceptance::{self, Medium};
use crate::face::{Refusal, RefusalKind};
use crate::matching::{Kinship, Matcher};
use crate::pipeline::Observation;

/// `F` is whatever the caller needs to compare, store or answer for the frame.
#[derive(Debug, Clone)]
pub(in crate::engine) struct Glimpse<F> {
    pub(in crate::engine) frame: F,
    pub(in crate::engine) at: Instant,
    /// Why it may not be enrolled or matched.
    pub(in crate::engine) refusal: Option<Refusal>,
    /// Where the face is, in camera space, if one could be placed.
    pub(in crate::engine) place: Option<Point3<f32>>,
    /// 0 if no face could be placed.
    pub(in crate::engine) turn_degrees: f32,
    /// Degrees towards the image's right; 0 if no face could be placed.
    pub(in crate::engine) yaw: f32,
}

impl<F> Glimpse<F> {
    pub(in crate::engine) fn is(&self, kind: RefusalKind) -> bool {
        self.refusal.is_some_and(|refusal| refusal.kind() == kind)
    }
}

impl From<Seen> for Glimpse<Arc<Observation>> {
    fn from(seen: Seen) -> Self {
        let sample = seen.observation.sample.as_ref();
        Self {
            at: seen.shot.captured,
            refusal: acceptance::usable(&seen.observation, Medium::Depth).err(),
            place: sample.and_then(|sample| Some(sample.pose?.origin)),
            turn_degrees: sample.map_or(0.0, |sample| sample.turn_degrees),
            yaw: (sample.and_then(|sample| sample.pose)).map_or(0.0, |pose| pose.yaw()),
            frame: seen.observation,
        }
    }
}

/// Compares the faces in a frame and an earlier one.
pub(in crate::engine) fn kinship(
    matcher: &Matcher,
) -> impl Fn(&Arc<Observation>, &Arc<Observation>) -> Kinship {
    |later, earlier| match (&later.sample, &earlier.sample) {
        (Some(later), Some(earlier)) => matcher.kinship(&later.template, &earlier.template),
        _ => Kinship::Unsure,
    }
}

/// Scripted frames for the state machines' tests.
#[cfg(test)]
pub(in crate::engine) mod script {
    use std::time::Duration;

    use super::*;

    /// A frame's number, and a letter for whose face it shows.
    pub type Frame = (u32, char);

    /// One letter is one person; `z` is clearly nobody else, and the others cannot be told apart.
    pub fn kinship(a: &Frame, b: &Frame) -> Kinship {
        match (a.1, b.1) {
            (a, b) if a == b => Kinship::Same,
            ('z', _) | (_, 'z') => Kinship::Different,
            _ => Kinship::Unsure,
        }
    }

    /// Ten frames a second. A letter is a frontal face, or a turned one if a capital. The rest:
    /// `.` nobody, `2` two faces, `>` too far, `#` a spoof, `/` a turned face taken for a spoof.
    pub fn play(script: &str) -> Vec<Glimpse<Frame>> {
        let start = Instant::now();
        let glimpse = |(number, sign): (u32, char)| Glimpse {
            frame: (number, sign.to_ascii_lowercase()),
            at: start + Duration::from_millis(100) * number,
            refusal: match sign {
                '.' => Some(Refusal::NoFace),
                '2' => Some(Refusal::SeveralFaces),
                '>' => Some(Refusal::TooFar),
                '#' | '/' => Some(Refusal::Flat),
                _ => None,
            },
            place: (!".2".contains(sign)).then(|| Point3::new(0.0, 0.0, 800.0)),
            turn_degrees: 40.0 * f32::from(sign.is_uppercase() || sign == '/'),
            yaw: 40.0 * f32::from(sign.is_uppercase()),
        };
        (0..).zip(script.chars()).map(glimpse).collect()
    }
}
