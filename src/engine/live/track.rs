//! The frames of one face that a live decision may rest on. No I/O, no clock.

use std::time::Duration;

use super::glimpse::Glimpse;
use crate::engine::kin::mostly;
use crate::face::{RefusalKind, TrackId, Tracker};
use crate::matching::Kinship;

/// The most frames in one decision.
const FUSED: usize = 4;
/// The most earlier frames kept to choose from.
const KEPT: usize = 8;
/// Older frames say too little about who is there now.
const MEMORY: Duration = Duration::from_millis(1500);
/// In choosing frames, being this much further away is as bad as a degree of turn.
const MM_PER_DEGREE: f32 = 25.0;

/// The usable frames of the face in view. It outlives any one decision and knows of no call.
pub(in crate::engine) struct Track<F> {
    tracker: Tracker,
    id: TrackId,
    /// Best first.
    frames: Vec<Glimpse<F>>,
}

impl<F: Clone> Track<F> {
    pub(in crate::engine) fn new() -> Self {
        Self {
            tracker: Tracker::default(),
            id: TrackId::default(),
            frames: Vec::new(),
        }
    }

    /// Takes in the newest frame, and returns the earlier ones that may be fused with it.
    pub(in crate::engine) fn observe(
        &mut self,
        newest: &Glimpse<F>,
        kinship: impl Fn(&F, &F) -> Kinship,
    ) -> Vec<F> {
        if newest.is(RefusalKind::SeveralFaces) {
            self.tracker.end();
        }
        if newest.is(RefusalKind::Spoof) {
            self.distrust();
        }
        self.follow(newest);
        if newest.refusal.is_some() || newest.place.is_none() {
            return Vec::new();
        }

        self.frames.retain(|old| newest.at <= old.at + MEMORY);
        let compare = |old: &Glimpse<F>| kinship(&newest.frame, &old.frame);
        let found: Vec<_> = self.frames.iter().map(compare).collect();
        if mostly(Kinship::Different, found.iter().copied()) {
            self.tracker.end();
            self.follow(newest);
        }
        let same = self.frames.iter().zip(found);
        let same = same.filter(|(_, found)| *found == Kinship::Same);
        let support = same.map(|(old, _)| old.frame.clone());
        let support = support.take(FUSED - 1).collect();

        let rank = self.frames.partition_point(|old| flaw(old) < flaw(newest));
        self.frames.insert(rank, newest.clone());
        self.frames.truncate(KEPT);
        support
    }

    /// After a forgery, nothing seen before it counts.
    pub(in crate::engine) fn distrust(&mut self) {
        self.frames.clear();
    }

    /// Changes whenever the face may have been replaced.
    pub(in crate::engine) fn id(&self) -> TrackId {
        self.id
    }

    /// Takes in where a face is, and nothing else of it.
    pub(in crate::engine) fn follow(&mut self, newest: &Glimpse<F>) {
        if let Some(place) = newest.place {
            let id = self.tracker.follow(place, newest.at);
            if std::mem::replace(&mut self.id, id) != id {
                self.frames.clear();
            }
        }
    }
}

/// Lower for frontal and near faces.
fn flaw<F>(glimpse: &Glimpse<F>) -> f32 {
    glimpse.turn_degrees + glimpse.place.map_or(0.0, |place| place.z) / MM_PER_DEGREE
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::glimpse::script::{Frame, kinship, play};
    use super::*;

    /// The numbers of the frames that are fused with the last.
    fn support_of(glimpses: &[Glimpse<Frame>]) -> Vec<u32> {
        let (mut track, mut support) = (Track::new(), Vec::new());
        for glimpse in glimpses {
            support = track.observe(glimpse, kinship);
        }
        support.iter().map(|frame| frame.0).collect()
    }

    fn support(script: &str) -> Vec<u32> {
        support_of(&play(script))
    }

    #[test]
    fn frontal_near_and_recent_frames_are_preferred() {
        assert_eq!(support("a"), [0; 0]);
        assert_eq!(support("aAaAAaAa"), [5, 2, 0]);
        assert_eq!(support("aAAAAAAAAAAAAAAAAa"), [16, 15, 14]);
        let mut leaving = play("aaaaaa");
        for glimpse in &mut leaving {
            glimpse.place.as_mut().unwrap().z += 50.0 * glimpse.frame.0 as f32;
        }
        assert_eq!(support_of(&leaving), [0, 1, 2]);
    }

    #[test]
    fn a_blink_or_a_poor_frame_keeps_the_track() {
        assert_eq!(support("a..a"), [0]);
        assert_eq!(support("a>>>>>>>>>a"), [0]);
    }

    #[test]
    fn nothing_counts_from_before_a_gap_a_crowd_a_spoof_a_stranger_or_a_jump() {
        for script in ["aa........a", "aa2a", "aa#a", "aa/a", "aaza", "aab", "aa#"] {
            assert_eq!(support(script), [0; 0], "{script}");
        }
        let mut jump = play("aaa");
        jump[2].place.as_mut().unwrap().x += 400.0;
        assert_eq!(support_of(&jump), [0; 0]);
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]
        #[test]
        fn only_one_persons_frames_since_the_last_doubt_are_fused(script in "[aaaAbBz.2>#]{1,40}") {
            let mut track = Track::new();
            for newest in play(&script) {
                let support = track.observe(&newest, kinship);
                prop_assert!(support.len() < FUSED);
                for (number, who) in support {
                    prop_assert_eq!(who, newest.frame.1);
                    let since = &script[number as usize..=newest.frame.0 as usize];
                    prop_assert!(!since.contains(['2', '#']));
                }
            }
        }
    }
}
