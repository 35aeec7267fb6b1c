//! The door's state machine: what it sees goes in; tries and rulings come out. No I/O, no clock.

use std::time::{Duration, Instant};

use super::brake::Brake;
use super::visit::{Attempt, Try, Visit, Whose};
use super::{DoorConfig, DoorMode, DoorState};
use crate::engine::live::Glimpse;
use crate::engine::{Answer, Reason, Source};
use crate::face::{Liveness, Refusal, RefusalKind};
use crate::matching::Kinship;
use crate::store::PersonId;

/// A visit is over when the zone has shown no face for this long.
const GONE: Duration = Duration::from_millis(600);
/// Someone who gives no usable frame for this long is denied.
const PATIENCE: Duration = Duration::from_secs(20);
/// A face that is turned further than this is not asking to come in.
const FACING_DEGREES: f32 = 45.0;
/// The claims that one visit may make, and the denied faces that may follow each other with no gap.
const MOST_IN_A_ROW: u32 = 3;

/// A visitor who has had their ruling is looked at this often.
const LINGERING: Duration = Duration::from_millis(120);

/// What a frame shows of the zone.
pub(super) enum Sight<F> {
    Empty,
    /// A face just outside it.
    Fringe(Glimpse<F>),
    Inside(Glimpse<F>),
}

/// What to make known.
#[derive(Debug)]
pub(super) enum Act {
    Rule(Box<Answer>),
    Alert,
}

/// `F` is whatever the caller needs to compare and answer for a frame.
pub(super) struct Porter<F> {
    mode: DoorMode,
    source: Source,
    /// How long a ruling is shown, and how long a claim waits.
    show_for: Duration,
    claim_for: Duration,
    visit: Option<Visit<F>>,
    /// Who the visitor is said to be, and since when.
    claim: Option<(PersonId, Instant)>,
    /// Since the zone was last empty: who was let in last, and how many were denied after them.
    let_in: Option<PersonId>,
    denied: u32,
    shown: Option<(DoorState, Instant)>,
    brake: Brake,
    acts: Vec<Act>,
}

impl<F: Clone> Porter<F> {
    pub(super) fn new(config: &DoorConfig, source: Source) -> Self {
        Self {
            mode: config.mode,
            source,
            show_for: config.grant(),
            claim_for: config.claim(),
            visit: None,
            claim: None,
            let_in: None,
            denied: 0,
            shown: None,
            brake: Brake::default(),
            acts: Vec::new(),
        }
    }

    /// What has been decided since this was last called.
    pub(super) fn acts(&mut self) -> Vec<Act> {
        std::mem::take(&mut self.acts)
    }

    /// Who a try must be verified as.
    pub(super) fn claimed(&self) -> Option<PersonId> {
        self.claim.map(|(person, _)| person)
    }

    /// Whether the frame captured `at` can be passed over: the visitor has had their ruling, and
    /// was seen a moment ago with no sign of being someone else.
    pub(super) fn can_spare(&self, at: Instant) -> bool {
        let lingers = |visit: &Visit<F>| visit.is_settled() && at < visit.last_seen + LINGERING;
        self.claim.is_none() && self.visit.as_ref().is_some_and(lingers)
    }

    /// Takes in the frame captured `at`. A try's answer must go to [`Self::answered`].
    pub(super) fn see(
        &mut self,
        at: Instant,
        sight: Sight<F>,
        kinship: impl Fn(&F, &F) -> Kinship,
    ) -> Option<Try<F>> {
        self.wait_until(at);
        // The pose of a print, or of a crowd's nearest face, says nothing.
        let faces = |seen: &Glimpse<F>| {
            seen.turn_degrees <= FACING_DEGREES
                || seen.is(RefusalKind::Spoof)
                || seen.is(RefusalKind::SeveralFaces)
        };
        match (sight, &mut self.visit) {
            (Sight::Inside(seen), _) if faces(&seen) => return self.face(seen, &kinship),
            (Sight::Inside(seen) | Sight::Fringe(seen), Some(visit)) => visit.glimpse(&seen),
            (Sight::Empty, Some(visit)) if at >= visit.last_seen + GONE => self.leave(at),
            _ => {}
        }
        None
    }

    fn face(&mut self, seen: Glimpse<F>, kinship: &impl Fn(&F, &F) -> Kinship) -> Option<Try<F>> {
        // A coat stand in the dark must not keep the door from the next person.
        let stale = |visit: &Visit<F>| !visit.placed && visit.attempt.is_none();
        if self.visit.as_ref().is_some_and(stale) && seen.place.is_some() {
            self.visit = None;
        }
        if self.visit.is_none() {
            self.shown = None;
        }
        let visit = self.visit.get_or_insert_with(|| Visit::new(seen.at));
        let support = match visit.face(&seen, kinship) {
            Whose::Theirs(support) => support,
            Whose::Another if self.denied < MOST_IN_A_ROW => {
                self.end_visit(seen.at);
                return self.face(seen, kinship);
            }
            Whose::Another | Whose::Doubtful => return None,
        };
        let attempt = visit.attempt.as_mut()?;
        let claimed = self.claim.is_some_and(|(_, since)| seen.at > since);
        if self.mode == DoorMode::CardAndFace && !claimed {
            attempt.pass();
            return None;
        }
        attempt.wants(&seen, self.brake.wait(seen.at)).then(|| {
            visit.trying(&seen);
            Try {
                newest: seen.frame,
                support,
            }
        })
    }

    /// Takes the answer to the try of the frame captured `at`.
    pub(super) fn answered(&mut self, at: Instant, answer: Answer) {
        let Some(visit) = &mut self.visit else { return };
        if answer.liveness == Liveness::Failed {
            visit.distrust();
        }
        if let Some(ruling) = (visit.attempt.as_mut()).and_then(|tries| tries.answered(answer)) {
            self.rule(at, ruling);
        }
    }

    /// Takes a claim, or the reason why nobody here can be who it says.
    pub(super) fn claim(&mut self, at: Instant, claim: Result<PersonId, Box<Answer>>) {
        let made = self.visit.as_mut().map_or(1, |visit| {
            visit.claims += 1;
            visit.claims
        });
        match claim {
            Err(refusal) => self.rule(at, *refusal),
            Ok(person) if made > MOST_IN_A_ROW => {
                self.claim = Some((person, at));
                self.rule(at, Answer::blind(Reason::TooManyTries, self.source));
            }
            Ok(person) => {
                // Tries that were spent on another claim end in that claim's denial.
                let attempt = self.visit.as_ref().and_then(|visit| visit.attempt.as_ref());
                let tried = attempt.is_some_and(Attempt::has_tried);
                if tried && self.claimed() == Some(person) {
                    return;
                }
                if tried {
                    self.give_up(at);
                }
                (self.claim, self.shown, self.let_in) = (Some((person, at)), None, None);
                if let Some(visit) = &mut self.visit {
                    visit.attempt = Some(Attempt::new(at));
                }
            }
        }
    }

    /// Lets time pass.
    pub(super) fn wait_until(&mut self, at: Instant) {
        let attempt = self.visit.as_ref().and_then(|visit| visit.attempt.as_ref());
        let over = match self.claim {
            Some((_, since)) => at >= since + self.claim_for,
            None => attempt.is_some_and(|attempt| at >= attempt.began + PATIENCE),
        };
        if over {
            self.give_up(at);
        }
    }

    /// Ends any visit, because the zone is empty or cannot be seen.
    pub(super) fn leave(&mut self, at: Instant) {
        self.end_visit(at);
        (self.let_in, self.denied) = (None, 0);
    }

    /// An enrolment has the camera. Whoever is there afterwards must leave before they are tried.
    pub(super) fn pause(&mut self, at: Instant) {
        self.leave(at);
        (self.visit, self.shown) = (Some(Visit::spent(at)), None);
    }

    /// What to show.
    pub(super) fn state(&self, at: Instant) -> DoorState {
        let open = self.visit.as_ref().filter(|visit| visit.attempt.is_some());
        // A hint that a forgery has been seen through would help its maker.
        let hint = (open.and_then(|visit| visit.hint))
            .filter(|refusal| refusal.kind() != RefusalKind::Spoof);
        match self.shown {
            Some((state, since)) if at < since + self.show_for => state,
            Some((DoorState::Denied, _)) if self.visit.is_some() => DoorState::Denied,
            _ if self.claim.is_some() => DoorState::Looking(hint),
            _ if open.is_none() => DoorState::Idle,
            _ if self.mode == DoorMode::CardAndFace => DoorState::NeedsCard,
            _ => DoorState::Looking(hint),
        }
    }

    fn end_visit(&mut self, at: Instant) {
        let attempt = self.visit.as_ref().and_then(|visit| visit.attempt.as_ref());
        // A claim that has had no try waits for its face to come back.
        let due = match self.claim {
            Some(_) => Attempt::has_tried,
            None => Attempt::is_convincing,
        };
        if attempt.is_some_and(due) {
            self.give_up(at);
        }
        self.visit = None;
    }

    fn give_up(&mut self, at: Instant) {
        let otherwise = match (self.mode, self.claim, &self.visit) {
            (DoorMode::CardAndFace, None, _) => Reason::NoClaim,
            (_, _, Some(_)) => Reason::TooBrief,
            (_, _, None) => Reason::Refused(Refusal::NoFace),
        };
        let attempt = self.visit.as_mut().and_then(|visit| visit.attempt.take());
        let attempt = attempt.unwrap_or_else(|| Attempt::new(at));
        self.rule(at, attempt.give_up(otherwise, self.source));
    }

    fn rule(&mut self, at: Instant, mut answer: Answer) {
        if let Some(visit) = &mut self.visit {
            visit.attempt = None;
        }
        let claimed = self.claim.take().map(|(person, _)| person);
        if !matches!(answer.reason, Reason::UnknownClaim | Reason::NotAllowedHere) {
            answer.grounds.claimed = claimed;
        }
        if answer.reason == Reason::Match {
            self.denied = 0;
            // The face only seemed to be a new visitor's.
            if std::mem::replace(&mut self.let_in, answer.grounds.person) == self.let_in {
                return;
            }
            self.shown = Some((DoorState::Granted, at));
        } else {
            self.denied += u32::from(self.visit.is_some());
            self.shown = Some((DoorState::Denied, at));
        }
        let alert = answer.liveness == Liveness::Failed && self.brake.forged(at);
        self.acts.push(Act::Rule(Box::new(answer)));
        self.acts.extend(alert.then_some(Act::Alert));
    }
}
