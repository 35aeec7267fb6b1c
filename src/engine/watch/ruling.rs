//! What a watched door tells its outputs and its screen.

use std::time::Instant;

use jiff::Timestamp;

use crate::engine::{Reason, Source};
use crate::face::Refusal;
use crate::store::{Alias, CardNumber, PersonId};

/// How a visit ended, or an alert.
#[derive(Debug, Clone)]
pub struct Ruling {
    /// Random, and the same at every output, so that a receiver can drop repeats.
    pub id: String,
    /// When it was made.
    pub time: Timestamp,
    /// When it was made, by the clock that cannot be set.
    pub made: Instant,
    /// Where the frames came from.
    pub source: Source,
    /// What was ruled.
    pub kind: Ruled,
}

/// What a door can rule.
#[derive(Debug, Clone)]
pub enum Ruled {
    /// This person is at the door, and may come in.
    Granted(Pass),
    /// Whoever is at the door may not.
    Denied(Reason),
    /// Forgeries keep coming, so each visit now waits before its first try.
    Alert,
}

/// Who was let in, and until when that holds.
#[derive(Debug, Clone)]
pub struct Pass {
    /// Their opaque id.
    pub id: PersonId,
    /// What callers know them as.
    pub person: Alias,
    /// Their card, if they have one.
    pub card: Option<CardNumber>,
    /// After this, nobody may act on it.
    pub expires: Timestamp,
    /// The same moment, by the clock that cannot be set.
    pub lapses: Instant,
}

impl Ruled {
    /// The stable word that programs rely on, which is also its event's kind.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Granted(_) => "granted",
            Self::Denied(_) => "denied",
            Self::Alert => "alert",
        }
    }

    /// The stable code of its reason.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Granted(_) => Reason::Match.code(),
            Self::Denied(reason) => reason.code(),
            Self::Alert => "repeated_forgeries",
        }
    }
}

/// What the door shows to whoever stands at it. It never says who they are, or why they are denied.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DoorState {
    /// The camera gives no frames, or they cannot be examined.
    Blind,
    /// An enrolment has the camera.
    Paused,
    /// Nobody is in the zone.
    Idle,
    /// Someone is in the zone, and must present a card.
    NeedsCard,
    /// Someone is in the zone, or expected there. The refusal says what they could do better.
    Looking(Option<Refusal>),
    /// The visit was granted.
    Granted,
    /// The visit was denied.
    Denied,
}

impl DoorState {
    /// The stable word that programs rely on.
    pub fn code(self) -> &'static str {
        match self {
            Self::Blind => "blind",
            Self::Paused => "paused",
            Self::Idle => "idle",
            Self::NeedsCard => "needs_card",
            Self::Looking(_) => "looking",
            Self::Granted => "granted",
            Self::Denied => "denied",
        }
    }
}

/// Who someone at the door says that they are.
#[derive(Debug, Clone)]
pub enum Claim {
    /// By their alias.
    Person(Alias),
    /// By the card that they presented.
    Card(CardNumber),
}
