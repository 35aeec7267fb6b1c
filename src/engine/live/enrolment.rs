//! Which frames a live enrolment keeps, and what it tells the person. No I/O, no clock.

use std::time::{Duration, Instant};

use super::Tally;
use super::glimpse::Glimpse;
use super::guide::{Guide, Posture};
use crate::engine::Reason;
use crate::engine::kin::{FRONTAL_DEGREES, mostly};
use crate::face::{Refusal, RefusalKind, TrackId, Tracker};
use crate::matching::Kinship;

/// Samples are this far apart, so that they differ in pose and noise.
const SPACING: Duration = Duration::from_millis(400);

/// The same when guided, with time to read each hint.
const GUIDED_SPACING: Duration = Duration::from_millis(700);

/// A real face is misjudged in the odd frame. A spoof that lasts this long ends the sitting.
const SPOOF_PATIENCE: Duration = Duration::from_millis(300);

/// Under a weak profile a smile is enough to make a face unlike its samples, so that gets longer.
const UNLIKE_PATIENCE: Duration = Duration::from_secs(2);

/// What to tell the person.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    /// Nothing has been seen yet, or the face cannot be confirmed as it is held.
    LookAtCamera,
    /// All is well.
    KeepLooking,
    /// All is well, and a guided enrolment wants this pose.
    Hold(Posture),
    /// The latest frame was refused.
    Fix(Refusal),
}

impl Hint {
    /// The stable code that programs rely on.
    pub fn code(self) -> &'static str {
        match self {
            Self::LookAtCamera => "look_at_camera",
            Self::KeepLooking => "keep_looking",
            Self::Hold(posture) => posture.code(),
            Self::Fix(refusal) => refusal.code(),
        }
    }

    /// The hint in words.
    pub fn message(self) -> &'static str {
        match self {
            Self::LookAtCamera => "Look at the camera.",
            Self::KeepLooking => "Keep looking at the camera, and move your head a little.",
            Self::Hold(posture) => posture.message(),
            Self::Fix(refusal) => refusal.message(),
        }
    }
}

/// What a live enrolment is to take.
#[derive(Debug, Clone, Copy)]
pub struct Plan {
    /// How many samples.
    pub samples: usize,
    /// Whether to ask for a few poses.
    pub guided: bool,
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

/// Since when something has been wrong with a face seen from the front.
#[derive(Default)]
struct Doubt(Option<Instant>);

impl Doubt {
    /// Takes in a doubtful frame. A turned head proves nothing.
    fn lasts<F>(&mut self, glimpse: &Glimpse<F>, patience: Duration) -> bool {
        let frontal = glimpse.turn_degrees <= FRONTAL_DEGREES;
        self.0 = frontal.then(|| self.0.unwrap_or(glimpse.at));
        self.0.is_some_and(|since| glimpse.at >= since + patience)
    }
}

/// `F` is whatever the caller needs to compare, store or report a frame.
///
/// It never starts again: whoever gave the first sample is the only one who can finish it.
pub(super) struct Sitting<F> {
    wanted: usize,
    guide: Option<Guide>,
    taken: Vec<F>,
    /// When the latest sample was taken, and on which track.
    latest: Option<(Instant, TrackId)>,
    tracker: Tracker,
    spoof: Doubt,
    unlike: Doubt,
    hint: Hint,
    refusals: Tally<F>,
    stopped: Option<(Reason, F)>,
}

impl<F> Sitting<F> {
    pub(super) fn new(plan: Plan) -> Self {
        Self {
            wanted: plan.samples,
            guide: plan.guided.then(Guide::default),
            taken: Vec::new(),
            latest: None,
            tracker: Tracker::default(),
            spoof: Doubt::default(),
            unlike: Doubt::default(),
            hint: Hint::LookAtCamera,
            refusals: Tally::default(),
            stopped: None,
        }
    }

    pub(super) fn progress(&self) -> Progress {
        Progress {
            taken: self.taken.len(),
            wanted: self.wanted,
            hint: self.hint,
        }
    }

    pub(super) fn is_over(&self) -> bool {
        self.stopped.is_some() || self.taken.len() >= self.wanted
    }

    /// Returns the progress, if it has changed.
    pub(super) fn observe(
        &mut self,
        glimpse: Glimpse<F>,
        kinship: impl Fn(&F, &F) -> Kinship,
    ) -> Option<Progress> {
        let before = self.progress();
        let track = (glimpse.place).map(|place| self.tracker.follow(place, glimpse.at));
        match glimpse.refusal {
            Some(refusal) => self.refuse(glimpse, refusal),
            None => self.consider(glimpse, track.unwrap_or_default(), kinship),
        }
        Some(self.progress()).filter(|now| *now != before)
    }

    fn refuse(&mut self, glimpse: Glimpse<F>, refusal: Refusal) {
        let (reason, begun) = (Reason::Refused(refusal), !self.taken.is_empty());
        self.hint = match refusal.kind() {
            RefusalKind::Spoof => Hint::LookAtCamera,
            _ => Hint::Fix(refusal),
        };
        match refusal.kind() {
            RefusalKind::SeveralFaces if begun => self.stopped = Some((reason, glimpse.frame)),
            RefusalKind::Spoof if self.spoof.lasts(&glimpse, SPOOF_PATIENCE) => {
                self.stopped = Some((reason, glimpse.frame));
            }
            RefusalKind::Spoof if begun => {}
            _ => self.refusals.add(refusal, glimpse.frame),
        }
    }

    fn consider(
        &mut self,
        glimpse: Glimpse<F>,
        track: TrackId,
        kinship: impl Fn(&F, &F) -> Kinship,
    ) {
        let compare = |sample| kinship(&glimpse.frame, sample);
        let found: Vec<_> = self.taken.iter().map(compare).collect();
        let linked = match self.latest {
            None => true,
            Some((_, latest)) if latest == track => found.contains(&Kinship::Same),
            // Anyone could have stepped in since, so one chance likeness is not enough.
            Some(_) => mostly(Kinship::Same, found.iter().copied()),
        };
        if mostly(Kinship::Different, found) {
            self.stopped = Some((Reason::DifferentPeople, glimpse.frame));
        } else if !linked {
            self.hint = Hint::LookAtCamera;
            self.tracker.end();
            if self.unlike.lasts(&glimpse, UNLIKE_PATIENCE) {
                self.stopped = Some((Reason::Unconfirmed, glimpse.frame));
            }
        } else {
            (self.spoof, self.unlike) = Default::default();
            let posture = self.posture();
            let (posed, spacing) = match &mut self.guide {
                Some(guide) => (
                    guide.accepts(posture, glimpse.yaw, glimpse.at),
                    GUIDED_SPACING,
                ),
                None => (true, SPACING),
            };
            if posed && self.latest.is_none_or(|(at, _)| glimpse.at >= at + spacing) {
                if self.taken.is_empty() {
                    self.refusals = Tally::default();
                }
                self.taken.push(glimpse.frame);
                self.latest = Some((glimpse.at, track));
            }
            self.hint = match self.guide {
                Some(_) => Hint::Hold(self.posture()),
                None => Hint::KeepLooking,
            };
        }
    }

    fn posture(&self) -> Posture {
        Posture::of_sample(self.taken.len(), self.wanted)
    }

    /// Every sample wanted, or else the frame that best explains why not, if any does.
    pub(super) fn finish(self) -> Result<Vec<F>, Option<(Reason, F)>> {
        if self.stopped.is_some() {
            Err(self.stopped)
        } else if self.is_over() {
            Ok(self.taken)
        } else if matches!(self.hint, Hint::KeepLooking | Hint::Hold(_)) {
            Err(None)
        } else {
            let telling = self.refusals.most_telling();
            Err(telling.map(|(refusal, frame)| (Reason::Refused(refusal), frame)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::glimpse::script::{kinship, play};
    use super::*;
    use Hint::{Fix, KeepLooking, LookAtCamera};
    use Refusal::{Flat, SeveralFaces, TooFar};

    type Ending = Result<Vec<u32>, Option<Reason>>;

    /// The numbers of the three frames taken, and what the person was told.
    fn sit(script: &str) -> (Ending, Vec<(usize, Hint)>) {
        sit_as(script, false)
    }

    fn sit_as(script: &str, guided: bool) -> (Ending, Vec<(usize, Hint)>) {
        let (mut sitting, mut told) = (Sitting::new(Plan { samples: 3, guided }), Vec::new());
        for glimpse in play(script) {
            if !sitting.is_over() {
                told.extend(sitting.observe(glimpse, kinship).map(|p| (p.taken, p.hint)));
            }
        }
        let ending = match sitting.finish() {
            Ok(frames) => Ok(frames.iter().map(|frame| frame.0).collect()),
            Err(why) => Err(why.map(|why| why.0)),
        };
        (ending, told)
    }

    fn refused(refusal: Refusal) -> Ending {
        Err(Some(Reason::Refused(refusal)))
    }

    #[test]
    fn samples_are_spread_over_time_and_only_changes_are_told() {
        let (ending, told) = sit(">>>>>aaaaaaaaa");
        assert_eq!(ending, Ok(vec![5, 9, 13]));
        let good = KeepLooking;
        assert_eq!(told, [(0, Fix(TooFar)), (1, good), (2, good), (3, good)]);
    }

    #[test]
    fn a_guided_sitting_waits_for_each_pose_but_not_for_ever() {
        let (ending, told) = sit_as(&"a".repeat(60), true);
        assert_eq!(ending, Ok(vec![0, 26, 52]));
        let (left, right) = (Hint::Hold(Posture::Left), Hint::Hold(Posture::Right));
        assert_eq!(told[..2], [(1, left), (2, right)]);
        let turning = format!("{}{}", "a".repeat(10), "A".repeat(30));
        assert_eq!(sit_as(&turning, true).0, Ok(vec![0, 10, 36]));
        assert_eq!(sit_as("..aaaa", true).0, Err(None));
    }

    #[test]
    fn the_same_person_may_blink_or_step_away() {
        assert_eq!(sit("aaaaa...a").0, Ok(vec![0, 4, 8]));
        assert_eq!(sit("aaaaa...........a").0, Ok(vec![0, 4, 16]));
        assert_eq!(sit("aaaaabbbbbbbbbbba").0, Ok(vec![0, 4, 16]));
        assert_eq!(sit("22aaaaaaaaa").0, Ok(vec![2, 6, 10]));
    }

    #[test]
    fn a_swap_a_second_face_or_a_spoof_ends_it() {
        assert_eq!(sit("aazaaaaaaaa").0, Err(Some(Reason::DifferentPeople)));
        for between in ["", "..........."] {
            let script = format!("aa{between}{}aaaaaaaaa", "b".repeat(21));
            assert_eq!(sit(&script).0, Err(Some(Reason::Unconfirmed)));
        }
        assert_eq!(sit("aa2aaaaaaaa").0, refused(SeveralFaces));
        assert_eq!(sit("aa####aaaaaaaa").0, refused(Flat));
    }

    #[test]
    fn a_turning_head_gets_a_hint_and_is_never_called_a_spoof() {
        let (ending, told) = sit("aA////BBBBBB#aaaaa");
        assert_eq!(ending, Ok(vec![0, 13, 17]));
        assert_eq!(told[..2], [(1, KeepLooking), (1, LookAtCamera)]);
        assert_eq!(sit("//a////////").0, Err(None));
    }

    #[test]
    fn an_unfinished_sitting_gives_no_samples_and_says_why() {
        assert_eq!(sit("aaaaa>>").0, refused(TooFar));
        assert_eq!(sit("////////").0, refused(Flat));
        assert_eq!(sit("..aaaaa").0, Err(None));
    }
}
