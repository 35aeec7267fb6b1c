//! One person's stay in the zone: which frames are tried, and whether it is still them. No I/O, no
//! clock.

use std::time::{Duration, Instant};

use crate::engine::live::{Glimpse, Identification, Step, Track};
use crate::engine::{Answer, Reason, Source};
use crate::face::{Liveness, Refusal, RefusalKind, TrackId};
use crate::matching::Kinship;

/// The waits before the second and the third try. The last is for someone who has stopped walking.
const SPACING: [Duration; 2] = [Duration::from_millis(300), Duration::from_millis(800)];
/// After a frame that was a forgery, a face must pass for this long before it is tried.
const AFTER_A_SPOOF: Duration = Duration::from_millis(300);
/// One frame vouches for no more time than this.
const LONGEST_FRAME: Duration = Duration::from_millis(150);
/// Fewer frames than this may be the finder's mistake: they are neither a visitor nor a new one.
const CONVINCING: u32 = 3;

/// The frames that one try rests on.
pub(super) struct Try<F> {
    pub(super) newest: F,
    pub(super) support: Vec<F>,
}

/// The tries that lead to one ruling.
pub(super) struct Attempt {
    pub(super) began: Instant,
    tries: Identification<()>,
    is_last: bool,
    /// The latest try's answer, unless an earlier one was a forgery.
    answer: Option<Answer>,
    frames: u32,
    /// For how long the face has passed every check, since any frame that was a forgery.
    proven: Duration,
    doubted: bool,
    last_frame: Instant,
}

impl Attempt {
    pub(super) fn new(at: Instant) -> Self {
        Self {
            began: at,
            tries: Identification::spaced(SPACING),
            is_last: false,
            answer: None,
            frames: 0,
            proven: Duration::ZERO,
            doubted: false,
            last_frame: at,
        }
    }

    /// Counts a frame that cannot be tried because nobody has been claimed.
    pub(super) fn pass(&mut self) {
        self.frames += 1;
    }

    /// Whether to try this frame, when a face must first pass its checks for `wait`.
    pub(super) fn wants<F>(&mut self, seen: &Glimpse<F>, wait: Duration) -> bool {
        self.frames += 1;
        let gap = seen.at - std::mem::replace(&mut self.last_frame, seen.at);
        if seen.is(RefusalKind::Spoof) {
            (self.proven, self.doubted) = (Duration::ZERO, true);
        } else if seen.refusal.is_none() {
            self.proven += gap.min(LONGEST_FRAME);
            if self.proven < wait.max(AFTER_A_SPOOF * self.doubted.into()) {
                return false;
            }
        }
        let step = self.tries.observe((), seen.refusal, seen.at);
        self.is_last |= step == Step::LastTry;
        step != Step::Wait
    }

    /// Takes a try's answer, and gives the ruling if that ends the attempt.
    pub(super) fn answered(&mut self, answer: Answer) -> Option<Answer> {
        if answer.reason.knows_who() {
            return Some(answer);
        }
        let forged = |answer: &Answer| answer.liveness == Liveness::Failed;
        if forged(&answer) || !self.answer.as_ref().is_some_and(forged) {
            self.answer = Some(answer);
        }
        self.answer.take_if(|_| self.is_last)
    }

    pub(super) fn has_tried(&self) -> bool {
        self.answer.is_some()
    }

    /// Whether enough was seen for there to be anyone to deny.
    pub(super) fn is_convincing(&self) -> bool {
        self.has_tried() || self.frames >= CONVINCING
    }

    /// Why it came to nothing; `otherwise` if no frame says.
    pub(super) fn give_up(self, otherwise: Reason, source: Source) -> Answer {
        self.answer.unwrap_or_else(|| {
            let refusal = self.tries.give_up().map(|(refusal, ())| refusal);
            Answer::blind(refusal.map_or(otherwise, Reason::Refused), source)
        })
    }
}

/// Someone in the zone.
pub(super) struct Visit<F> {
    pub(super) last_seen: Instant,
    /// `None` once the visit has been ruled on.
    pub(super) attempt: Option<Attempt>,
    /// What they could do better, by the newest frame.
    pub(super) hint: Option<Refusal>,
    /// Whether any frame had a face that could be placed, and not only a shape in the dark.
    pub(super) placed: bool,
    /// How many claims they have made.
    pub(super) claims: u32,
    track: Track<F>,
    /// The face that was last tried, and its track.
    face: Option<(F, TrackId)>,
    /// The usable frames in a row that showed someone else.
    strange: u32,
}

/// Whose face a frame shows.
pub(super) enum Whose<F> {
    /// The visitor's, for all that is known; with the earlier frames that may be fused with it.
    Theirs(Vec<F>),
    /// Perhaps another's.
    Doubtful,
    /// The next visitor's.
    Another,
}

impl<F: Clone> Visit<F> {
    pub(super) fn new(at: Instant) -> Self {
        Self {
            last_seen: at,
            attempt: Some(Attempt::new(at)),
            hint: None,
            placed: false,
            claims: 0,
            track: Track::new(),
            face: None,
            strange: 0,
        }
    }

    /// Someone who must leave before anyone is tried.
    pub(super) fn spent(at: Instant) -> Self {
        Self {
            attempt: None,
            placed: true,
            ..Self::new(at)
        }
    }

    /// Whether a face has been ruled on, and the last usable frame was not another's.
    pub(super) fn is_settled(&self) -> bool {
        self.attempt.is_none() && self.face.is_some() && self.strange == 0
    }

    /// Notes a face that is there but may not be tried.
    pub(super) fn glimpse(&mut self, seen: &Glimpse<F>) {
        self.last_seen = seen.at;
        self.track.follow(seen);
    }

    /// Takes in a face that looks at the camera from within the zone.
    pub(super) fn face(
        &mut self,
        seen: &Glimpse<F>,
        kinship: impl Fn(&F, &F) -> Kinship,
    ) -> Whose<F> {
        (self.last_seen, self.hint) = (seen.at, seen.refusal);
        self.placed |= seen.place.is_some();
        let support = self.track.observe(seen, &kinship);
        let Some((face, track)) = self.face.as_mut().filter(|_| seen.refusal.is_none()) else {
            return Whose::Theirs(support);
        };
        let strange = match kinship(&seen.frame, face) {
            Kinship::Different => true,
            Kinship::Unsure => *track != self.track.id(),
            Kinship::Same => {
                *track = self.track.id();
                false
            }
        };
        self.strange = if strange { self.strange + 1 } else { 0 };
        match self.strange {
            0 => Whose::Theirs(support),
            1..CONVINCING => Whose::Doubtful,
            _ => Whose::Another,
        }
    }

    /// Remembers the face that is being tried.
    pub(super) fn trying(&mut self, seen: &Glimpse<F>) {
        if seen.refusal.is_none() {
            self.face = Some((seen.frame.clone(), self.track.id()));
        }
    }

    /// After a forgery, nothing seen before it counts, and no other face takes the visit's place.
    pub(super) fn distrust(&mut self) {
        self.track.distrust();
        self.face = None;
    }
}
