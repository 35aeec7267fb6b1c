//! Which frames of a live identification are decided on, and when it is over. No I/O, no clock.

use std::time::{Duration, Instant};

use super::Tally;
use crate::face::{Refusal, RefusalKind};

/// The decisions that one call may make. The threshold allows for as many.
pub(in crate::engine) const TRIES: u32 = 3;

/// Frames closer together than this are so alike that a second try would be wasted.
const SPACING: Duration = Duration::from_millis(250);

/// A real face is unclear in the odd frame. After this many, one counts as a spoof does.
const FREE_UNCLEAR: u32 = 30;

/// What to do with a frame.
#[derive(Debug, PartialEq, Eq)]
pub(in crate::engine) enum Step {
    /// Nothing.
    Wait,
    /// Decide on it, and go on unless it matches.
    Try,
    /// Decide on it, and answer with that.
    LastTry,
}

/// `F` is whatever the caller needs to answer for a frame.
pub(in crate::engine) struct Identification<F> {
    /// The least time before each try but the first.
    spacing: [Duration; TRIES as usize - 1],
    tries: u32,
    unclear: u32,
    tried_at: Option<Instant>,
    refusals: Tally<F>,
}

impl<F> Identification<F> {
    pub(in crate::engine) fn new() -> Self {
        Self::spaced([SPACING; _])
    }

    pub(in crate::engine) fn spaced(spacing: [Duration; TRIES as usize - 1]) -> Self {
        Self {
            spacing,
            tries: 0,
            unclear: 0,
            tried_at: None,
            refusals: Tally::default(),
        }
    }

    pub(in crate::engine) fn observe(
        &mut self,
        frame: F,
        refusal: Option<Refusal>,
        at: Instant,
    ) -> Step {
        // A spoof uses up a try, or a forgery could be waved about until one frame passed.
        self.unclear += u32::from(refusal == Some(Refusal::Unclear));
        let suspect = |refusal: &Refusal| {
            refusal.kind() == RefusalKind::Spoof
                || (*refusal == Refusal::Unclear && self.unclear > FREE_UNCLEAR)
        };
        if let Some(refusal) = refusal.filter(|refusal| !suspect(refusal)) {
            self.refusals.add(refusal, frame);
            return Step::Wait;
        }
        let too_soon = |last| at < last + self.spacing[self.tries as usize - 1];
        if self.tries == TRIES || self.tried_at.is_some_and(too_soon) {
            return Step::Wait;
        }
        self.tries += 1;
        self.tried_at = Some(at);
        if self.tries < TRIES {
            Step::Try
        } else {
            Step::LastTry
        }
    }

    /// The frame that best explains why there was nothing to try.
    pub(in crate::engine) fn give_up(self) -> Option<(Refusal, F)> {
        self.refusals.most_telling()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The frames, at 25 a second, that were decided on.
    fn tried(frames: impl IntoIterator<Item = Option<Refusal>>) -> Vec<(u32, Step)> {
        let (mut call, start) = (Identification::new(), Instant::now());
        let at = |frame| start + Duration::from_millis(40) * frame;
        (0..)
            .zip(frames)
            .map(|(frame, refusal)| (frame, call.observe((), refusal, at(frame))))
            .filter(|(_, step)| *step != Step::Wait)
            .collect()
    }

    #[test]
    fn a_lingering_face_or_forgery_gets_three_spaced_tries() {
        for refusal in [None, Some(Refusal::Flat)] {
            let expected = [(0, Step::Try), (7, Step::Try), (14, Step::LastTry)];
            assert_eq!(tried([refusal; 100]), expected);
        }
    }

    #[test]
    fn a_surface_that_stays_unclear_runs_out_of_tries() {
        let expected = [(30, Step::Try), (37, Step::Try), (44, Step::LastTry)];
        assert_eq!(tried([Some(Refusal::Unclear); 100]), expected);
    }

    #[test]
    fn poor_frames_use_no_try() {
        let frames = [Some(Refusal::TooFar); 50].into_iter().chain([None]);
        assert_eq!(tried(frames), [(50, Step::Try)]);
    }

    #[test]
    fn darkness_is_the_answer_when_nothing_better_came() {
        let mut call = Identification::new();
        call.observe("dark", Some(Refusal::TooDark), Instant::now());
        call.observe("empty", Some(Refusal::NoFace), Instant::now());
        assert_eq!(call.give_up(), Some((Refusal::TooDark, "dark")));
    }
}
