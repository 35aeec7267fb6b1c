//! The poses that a guided enrolment asks for. No I/O, no clock.

use std::time::{Duration, Instant};

/// Not everyone can turn their head, so after this long any pose will do.
const PATIENCE: Duration = Duration::from_millis(2500);

/// The most yaw that is straight ahead.
const STRAIGHT_DEGREES: f32 = 12.0;

/// The least turn from the first sample that is one.
const TURN_DEGREES: f32 = 8.0;

/// How to hold the head. Left and right are the person's own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Posture {
    /// Facing the camera.
    Straight,
    /// A little to their left, which is the image's right.
    Left,
    /// A little to their right.
    Right,
}

impl Posture {
    /// The pose of the sample that follows `taken` others. Each gets a third of them.
    pub(super) fn of_sample(taken: usize, wanted: usize) -> Self {
        match 3 * taken / wanted {
            0 => Self::Straight,
            1 => Self::Left,
            _ => Self::Right,
        }
    }

    /// The stable code of the hint that asks for it.
    pub fn code(self) -> &'static str {
        match self {
            Self::Straight => "pose_straight",
            Self::Left => "pose_left",
            Self::Right => "pose_right",
        }
    }

    /// The hint in words.
    pub fn message(self) -> &'static str {
        match self {
            Self::Straight => "Look straight at the camera.",
            Self::Left => "Turn a little to your left.",
            Self::Right => "Turn a little to your right.",
        }
    }
}

/// Says which usable frames may become samples.
#[derive(Default)]
pub(super) struct Guide {
    /// The pose being waited for, and since when.
    asked: Option<(Posture, Instant)>,
    /// The yaw of the first frame accepted: someone beside the camera never has a yaw of zero.
    ahead: Option<f32>,
}

impl Guide {
    /// `yaw` is in degrees towards the image's right.
    pub(super) fn accepts(&mut self, posture: Posture, yaw: f32, at: Instant) -> bool {
        self.asked.take_if(|(asked, _)| *asked != posture);
        let (_, since) = *self.asked.get_or_insert((posture, at));
        let turn = yaw - self.ahead.unwrap_or(0.0);
        let held = match posture {
            Posture::Straight => turn.abs() <= STRAIGHT_DEGREES,
            Posture::Left => turn >= TURN_DEGREES,
            Posture::Right => turn <= -TURN_DEGREES,
        };
        let accepted = held || at >= since + PATIENCE;
        if accepted {
            self.ahead.get_or_insert(yaw);
        }
        accepted
    }
}

#[cfg(test)]
mod tests {
    use super::Posture::{Left, Right, Straight};
    use super::*;

    #[test]
    fn the_poses_share_the_samples_and_begin_straight() {
        let poses = |wanted| Vec::from_iter((0..wanted).map(|n| Posture::of_sample(n, wanted)));
        assert_eq!(poses(1), [Straight]);
        assert_eq!(poses(3), [Straight, Left, Right]);
        assert_eq!(poses(5), [Straight, Straight, Left, Left, Right]);
    }

    #[test]
    fn a_turn_counts_from_the_first_sample_and_in_its_own_direction() {
        let (mut guide, now) = (Guide::default(), Instant::now());
        let frames = [
            (Straight, 30.0, false),
            (Straight, 10.0, true),
            (Left, 12.0, false),
            (Left, -10.0, false),
            (Left, 20.0, true),
            (Right, 20.0, false),
            (Right, 0.0, true),
        ];
        for (posture, yaw, accepted) in frames {
            assert_eq!(guide.accepts(posture, yaw, now), accepted, "{yaw}");
        }
    }
}
