//! Which frames a live enrolment keeps, and what it tells the person. No I/O, no clock.

use std::time::{Duration, Instant};

use super::Tally;
use crate::face::Refusal;

/// Samples are this far apart, so that they differ in pose and noise.
const SPACING: Duration = Duration::from_millis(400);

/// After this long with no single face in view, the next may be somebody else's.
const ABSENCE: Duration = Duration::from_secs(1);

/// What to tell the person.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    /// Nothing has been seen yet.
    LookAtCamera,
    /// All is well.
    KeepLooking,
    /// The latest frame was refused.
    Fix(Refusal),
}

impl Hint {
    /// The stable code that programs rely on.
    pub fn code(self) -> &'static str {
        match self {
            Self::LookAtCamera => "look_at_camera",
            Self::KeepLooking => "keep_looking",
            Self::Fix(refusal) => refusal.code(),
        }
    }

    /// The hint in words.
    pub fn message(self) -> &'static str {
        match self {
            Self::LookAtCamera => "Look at the camera.",
            Self::KeepLooking => "Keep looking at the camera, and move your head a little.",
            Self::Fix(refusal) => refusal.message(),
        }
    }
}

/// How far a live enrolment has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    /// Samples taken.
    pub taken: usize,
    /// Samples needed.
    pub wanted: usize,
    /// What to tell the person.
    pub hint: Hint,
}

/// `F` is whatever the caller needs to store or report a frame.
pub(super) struct Sitting<F> {
    wanted: usize,
    taken: Vec<F>,
    taken_at: Option<Instant>,
    absent_since: Option<Instant>,
    hint: Hint,
    refusals: Tally<F>,
}

impl<F> Sitting<F> {
    pub(super) fn new(wanted: usize) -> Self {
        Self {
            wanted,
            taken: Vec::new(),
            taken_at: None,
            absent_since: None,
            hint: Hint::LookAtCamera,
            refusals: Tally::default(),
        }
    }

    pub(super) fn progress(&self) -> Progress {
        Progress {
            taken: self.taken.len(),
            wanted: self.wanted,
            hint: self.hint,
        }
    }

    pub(super) fn is_complete(&self) -> bool {
        self.taken.len() >= self.wanted
    }

    /// Returns the progress, if it has changed.
    pub(super) fn observe(
        &mut self,
        frame: F,
        refusal: Option<Refusal>,
        at: Instant,
    ) -> Option<Progress> {
        let before = self.progress();
        if !matches!(refusal, Some(Refusal::NoFace | Refusal::SeveralFaces)) {
            self.absent_since = None;
        } else if at >= *self.absent_since.get_or_insert(at) + ABSENCE {
            self.taken.clear();
        }
        self.hint = refusal.map_or(Hint::KeepLooking, Hint::Fix);
        if let Some(refusal) = refusal {
            self.refusals.add(refusal, frame);
        } else if self.taken_at.is_none_or(|last| at >= last + SPACING) {
            self.taken.push(frame);
            self.taken_at = Some(at);
        }
        Some(self.progress()).filter(|now| *now != before)
    }

    /// Every sample wanted, or else the frame that best explains why not, if any does.
    pub(super) fn finish(self) -> Result<Vec<F>, Option<(Refusal, F)>> {
        match (self.is_complete(), self.hint) {
            (true, _) => Ok(self.taken),
            (false, Hint::KeepLooking) => Err(None),
            (false, _) => Err(self.refusals.most_telling()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Refusal::{NoFace, SeveralFaces, TooFar};

    /// Plays runs of frames, numbered from 0, at 10 a second.
    fn sit(runs: &[(Option<Refusal>, usize)]) -> (Sitting<u32>, Vec<(usize, Hint)>) {
        let (mut sitting, start, mut told) = (Sitting::new(3), Instant::now(), Vec::new());
        let frames = runs.iter().flat_map(|(refusal, n)| vec![*refusal; *n]);
        for (frame, refusal) in (0..).zip(frames) {
            let at = start + Duration::from_millis(100) * frame;
            told.extend(
                sitting
                    .observe(frame, refusal, at)
                    .map(|p| (p.taken, p.hint)),
            );
        }
        (sitting, told)
    }

    #[test]
    fn samples_are_spread_over_time_and_only_changes_are_told() {
        let (sitting, told) = sit(&[(Some(TooFar), 5), (None, 9)]);
        assert_eq!(sitting.finish(), Ok(vec![5, 9, 13]));
        let good = Hint::KeepLooking;
        assert_eq!(
            told,
            [(0, Hint::Fix(TooFar)), (1, good), (2, good), (3, good)]
        );
    }

    #[test]
    fn a_blink_keeps_the_samples_but_an_absence_drops_them() {
        for gone in [NoFace, SeveralFaces] {
            let (blink, _) = sit(&[(None, 5), (Some(gone), 3), (None, 1)]);
            assert_eq!(blink.finish(), Ok(vec![0, 4, 8]));
            let (swap, _) = sit(&[(None, 5), (Some(gone), 11), (None, 9)]);
            assert_eq!(swap.finish(), Ok(vec![16, 20, 24]));
        }
    }

    #[test]
    fn an_unfinished_sitting_gives_no_samples_and_says_why() {
        assert_eq!(
            sit(&[(None, 5), (Some(TooFar), 2)]).0.finish(),
            Err(Some((TooFar, 6)))
        );
        assert_eq!(sit(&[(Some(NoFace), 2), (None, 5)]).0.finish(), Err(None));
    }
}
