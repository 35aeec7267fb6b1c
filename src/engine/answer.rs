//! What the engine says about a face.

use std::borrow::Cow;

use super::Medium;
use super::events::Grounds;
use crate::camera::SourceKind;
use crate::face::{Liveness, Refusal, RefusalKind};
use crate::matching::Candidate;
use crate::store::Alias;

/// How an attempt ended, broadly.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// The face is one person's, and passed every check.
    Match,
    /// A good face, but nobody's that was asked about.
    Unknown,
    /// Two people are too alike to choose between.
    Ambiguous,
    /// The face could not be trusted.
    Refused(RefusalKind),
    /// There was no working camera.
    CameraDown,
    /// Samples are stored.
    Enrolled,
    /// Good faces, but not ones that may be stored under this person.
    Conflict,
}

/// Where frames came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// The caller.
    Upload,
    /// The daemon's Kinect.
    Kinect,
    /// A recording.
    Replay,
    /// The simulator.
    Simulated,
    /// Nowhere: the daemon was started with no camera.
    None,
}

impl Source {
    /// The stable word that programs rely on.
    pub fn code(self) -> &'static str {
        match self {
            Self::Upload => "upload",
            Self::Kinect => "kinect",
            Self::Replay => "replay",
            Self::Simulated => "simulated",
            Self::None => "none",
        }
    }
}

impl From<SourceKind> for Source {
    fn from(kind: SourceKind) -> Self {
        match kind {
            SourceKind::None => Self::None,
            SourceKind::Kinect => Self::Kinect,
            SourceKind::Replay => Self::Replay,
            SourceKind::Simulated => Self::Simulated,
        }
    }
}

/// Exactly why an attempt ended as it did.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reason {
    /// The face is the first candidate's.
    Match,
    /// Nobody is close enough.
    BelowThreshold,
    /// The face is that of a person who is suspended.
    Suspended,
    /// The face is that of a person whose expiry has passed.
    Expired,
    /// There is nobody to compare with.
    EmptyGallery,
    /// The recipe can rank but not decide.
    Uncalibrated,
    /// The runner-up is too close.
    Ambiguous,
    /// The colour is an enrolled person's, but the depth clearly is not.
    ShapeMismatch,
    /// The site has been out of reach for longer than the local copy may be trusted.
    SiteOffline,
    /// The site may have changes that the local copy lacks.
    SiteCatchingUp,
    /// A door that asks for a claim got none.
    NoClaim,
    /// Nobody has the card or alias that was claimed.
    UnknownClaim,
    /// The person is in none of the door's galleries.
    NotAllowedHere,
    /// One visit has made too many claims.
    TooManyTries,
    /// The visitor did not face the camera for long enough to be tried.
    TooBrief,
    /// The frame may not be enrolled or matched.
    Refused(Refusal),
    /// The camera is not working, for the cause given in words.
    CameraDown(String),
    /// The deadline came before any frame had been examined.
    NoFrame,
    /// The deadline came before a live enrolment had all its samples.
    Incomplete,
    /// The sample is stored.
    Enrolled,
    /// The sample was stored before.
    AlreadyEnrolled,
    /// Nothing links the sample to the person's others.
    Unconfirmed,
    /// An enrolment's samples show more than one person.
    DifferentPeople,
    /// Added samples do not match the person's earlier ones.
    NotThisPerson,
    /// The face is enrolled under this other alias.
    Duplicate(Alias),
}

impl Reason {
    /// The broad outcome.
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Match => Outcome::Match,
            Self::BelowThreshold | Self::EmptyGallery | Self::Uncalibrated => Outcome::Unknown,
            Self::Suspended | Self::Expired => Outcome::Unknown,
            Self::NoClaim | Self::UnknownClaim | Self::NotAllowedHere | Self::TooManyTries => {
                Outcome::Unknown
            }
            Self::SiteOffline | Self::SiteCatchingUp => Outcome::Unknown,
            Self::Ambiguous => Outcome::Ambiguous,
            Self::Refused(refusal) => Outcome::Refused(refusal.kind()),
            Self::CameraDown(_) | Self::NoFrame => Outcome::CameraDown,
            Self::Incomplete | Self::TooBrief => Outcome::Refused(RefusalKind::PoorQuality),
            Self::Enrolled | Self::AlreadyEnrolled => Outcome::Enrolled,
            Self::ShapeMismatch => Outcome::Refused(RefusalKind::Spoof),
            Self::Unconfirmed
            | Self::DifferentPeople
            | Self::NotThisPerson
            | Self::Duplicate(_) => Outcome::Conflict,
        }
    }

    /// Whether it says whose face it is, so that another try would change nothing.
    pub(super) fn knows_who(&self) -> bool {
        matches!(self, Self::Match | Self::Suspended | Self::Expired)
    }

    /// The stable code that programs rely on.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Match => "match",
            Self::BelowThreshold => "below_threshold",
            Self::Suspended => "suspended",
            Self::Expired => "expired",
            Self::EmptyGallery => "empty_gallery",
            Self::Uncalibrated => "uncalibrated",
            Self::Ambiguous => "ambiguous",
            Self::SiteOffline => "site_offline",
            Self::SiteCatchingUp => "site_catching_up",
            Self::NoClaim => "no_claim",
            Self::UnknownClaim => "unknown_claim",
            Self::NotAllowedHere => "not_allowed_here",
            Self::TooManyTries => "too_many_tries",
            Self::TooBrief => "too_brief",
            Self::Refused(refusal) => refusal.code(),
            Self::CameraDown(_) => "camera_down",
            Self::NoFrame => "no_frame",
            Self::Incomplete => "incomplete",
            Self::Enrolled => "enrolled",
            Self::AlreadyEnrolled => "already_enrolled",
            Self::ShapeMismatch => "shape_mismatch",
            Self::Unconfirmed => "unconfirmed",
            Self::DifferentPeople => "different_people",
            Self::NotThisPerson => "not_this_person",
            Self::Duplicate(_) => "duplicate",
        }
    }

    /// The reason in words.
    pub fn message(&self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::Match => "The face was recognised.",
            Self::BelowThreshold => "The face was not recognised.",
            Self::Suspended => "This person is suspended.",
            Self::Expired => "This person's enrolment has expired.",
            Self::EmptyGallery => "Nobody is enrolled in this gallery.",
            Self::Uncalibrated => "This recipe has no calibration, so it can rank but not match.",
            Self::Ambiguous => "The face is too close to more than one person to choose.",
            Self::SiteOffline => {
                "The site's database has been out of reach for too long, so nobody is recognised."
            }
            Self::SiteCatchingUp => {
                "This daemon has yet to catch up with its site, so nobody is recognised."
            }
            Self::NoClaim => "No card was presented.",
            Self::UnknownClaim => "Nobody has that card or id.",
            Self::NotAllowedHere => "This person is in none of the door's galleries.",
            Self::TooManyTries => "There have been too many tries. Step away and come back.",
            Self::TooBrief => "The face was not seen for long enough. Look at the camera and wait.",
            Self::Refused(refusal) => refusal.message(),
            Self::CameraDown(cause) => {
                return format!("There is no working camera: {cause}").into();
            }
            Self::NoFrame => "No frame from the camera could be examined before the deadline.",
            Self::Incomplete => "Time ran out before enough samples were taken. Try again.",
            Self::Enrolled => "Enrolled.",
            Self::AlreadyEnrolled => "This capture was already enrolled, and is not stored twice.",
            Self::ShapeMismatch => "The shape of the face does not belong with its picture.",
            Self::Unconfirmed => {
                "The face could not be confirmed as the one in the other samples. Try again from the front."
            }
            Self::DifferentPeople => "These seem to be the faces of more than one person.",
            Self::NotThisPerson => "The face does not match this person's earlier samples.",
            Self::Duplicate(_) => "This face is already enrolled as another person.",
        })
    }
}

/// The answer to "who is this?" or "is this that person?".
#[derive(Debug, Clone)]
pub struct Answer {
    /// How it ended.
    pub reason: Reason,
    /// Where the frames came from.
    pub source: Source,
    /// Whether they had depth.
    pub medium: Medium,
    /// What the liveness check found.
    pub liveness: Liveness,
    /// Who it is, only on a match.
    pub person: Option<Alias>,
    /// The closest people, best first, whenever a face could be scored.
    pub candidates: Vec<Candidate<Alias>>,
    pub(super) grounds: Grounds,
}

impl Answer {
    /// An answer for which no face was looked at.
    pub(super) fn blind(reason: Reason, source: Source) -> Self {
        Self {
            reason,
            source,
            medium: Medium::Depth,
            liveness: Liveness::NotAssessed,
            person: None,
            candidates: Vec::new(),
            grounds: Grounds::default(),
        }
    }
}
