//! Whether a face is where the last one was. No I/O, no clock.

use std::time::{Duration, Instant};

use nalgebra::Point3;

/// A face unseen for longer than this could have been replaced.
const LONGEST_GAP: Duration = Duration::from_millis(700);
/// How far a face seems to move between two frames when its fit slips or the head turns.
const SLACK_MM: f32 = 80.0;
/// A brisk walk.
const FASTEST_MM_PER_SECOND: f32 = 1500.0;

/// One unbroken sighting of a face. Two tracks of one [`Tracker`] never share an id.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct TrackId(u64);

/// Follows one face by its place in space and time. It cannot see a swap at the very same place,
/// so whoever can compare faces ends the track then.
#[derive(Debug, Default)]
pub struct Tracker {
    track: TrackId,
    last: Option<(Point3<f32>, Instant)>,
}

impl Tracker {
    /// The track of the only face in a frame, which is a new one after a gap or a jump.
    pub fn follow(&mut self, place: Point3<f32>, at: Instant) -> TrackId {
        let continues = self.last.is_some_and(|(before, then)| {
            at.checked_duration_since(then).is_some_and(|gap| {
                let reach = SLACK_MM + FASTEST_MM_PER_SECOND * gap.as_secs_f32();
                gap <= LONGEST_GAP && (place - before).norm() <= reach
            })
        });
        if !continues {
            self.track.0 += 1;
        }
        self.last = Some((place, at));
        self.track
    }

    /// Makes the next face start a new track.
    pub fn end(&mut self) {
        self.last = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tracks of a face at these milliseconds and distances.
    fn tracks(path: &[(u64, f32)]) -> Vec<u64> {
        let (mut tracker, start) = (Tracker::default(), Instant::now());
        let follow = |&(ms, z): &(u64, f32)| {
            let at = start + Duration::from_millis(ms);
            tracker.follow(Point3::new(0.0, 0.0, z), at).0
        };
        path.iter().map(follow).collect()
    }

    #[test]
    fn a_walk_is_one_track_even_with_dropped_frames() {
        let path = [(0, 1500.0), (33, 1460.0), (500, 900.0), (533, 900.0)];
        assert_eq!(tracks(&path), [1; 4]);
    }

    #[test]
    fn a_gap_a_jump_or_a_nonsensical_step_starts_another() {
        assert_eq!(tracks(&[(0, 800.0), (800, 800.0), (833, 800.0)]), [1, 2, 2]);
        assert_eq!(tracks(&[(0, 1100.0), (33, 800.0), (66, 800.0)]), [1, 2, 2]);
        assert_eq!(tracks(&[(33, 800.0), (0, 800.0)]), [1, 2]);
        assert_eq!(tracks(&[(0, 800.0), (33, f32::NAN)]), [1, 2]);
    }
}
