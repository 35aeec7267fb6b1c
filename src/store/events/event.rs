//! What the audit trail records. A variant's place is its code on disk: add new ones at the end.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::store::{GalleryName, PersonId};

/// Who did something.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Actor {
    /// The daemon, unasked.
    #[default]
    Daemon,
    /// The user with this uid, on the Unix socket.
    Local(u32),
    /// The holder of the token with this id.
    Token([u8; 8]),
    /// A caller who has shown no valid token.
    Anonymous,
}

impl std::fmt::Display for Actor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Daemon => f.write_str("daemon"),
            Self::Local(uid) => write!(f, "uid:{uid}"),
            Self::Token(id) => write!(f, "token:{}", hex::encode(id)),
            Self::Anonymous => f.write_str("anonymous"),
        }
    }
}

/// An event in its place in the trail.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Its number. Numbers rise, and none is used twice.
    pub seq: u64,
    /// When it happened, by this machine's clock.
    pub time: Timestamp,
    /// Who did it.
    pub actor: Actor,
    /// What happened.
    pub event: Event,
}

/// Something that happened. Its texts are the program's own codes, never a caller's words.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant's text covers its fields")]
pub enum Event {
    /// The daemon started; `unclean` if its last run has no `Stopped`.
    Started { unclean: bool },
    /// The daemon stopped when asked to.
    Stopped,
    /// The store had no trail beside it, so a new one was begun.
    TrailRestarted,
    /// This many failed or forbidden calls came too fast to get an event each.
    Omitted { count: u64 },
    /// A face was decided on.
    Decided(Box<Decision>),
    /// A person was enrolled or, unless `created`, given more samples, in spite of the checks
    /// whose reason codes are in `overridden`.
    Enrolled {
        person: PersonId,
        created: bool,
        samples: u32,
        overridden: Vec<String>,
    },
    /// An enrolment was refused, with this reason code. `person` is set if they already exist.
    EnrolmentRefused {
        person: Option<PersonId>,
        reason: String,
        duplicate_of: Option<PersonId>,
    },
    /// These fields of a person's record changed, such as `name`, `card` or `expires`.
    Updated {
        person: PersonId,
        fields: Vec<String>,
    },
    /// A person was suspended.
    Suspended { person: PersonId },
    /// A suspension was lifted.
    Resumed { person: PersonId },
    /// A person was erased: on request, or by the daemon when their retention period ended.
    Erased { person: PersonId },
    /// A person's data was handed out.
    Exported { person: PersonId },
    /// This many people are past the retention period, but were kept because the clock is in doubt.
    RetentionHeld { people: u32 },
    /// A gallery was made.
    GalleryCreated { gallery: GalleryName },
    /// A gallery was deleted, and `moved` of its people were put in another.
    GalleryDeleted { gallery: GalleryName, moved: u32 },
    /// A token with this id and role was made.
    TokenCreated { token: [u8; 8], role: String },
    /// The token with this id was revoked.
    TokenRevoked { token: [u8; 8] },
    /// A call came with no valid token.
    AuthenticationFailed,
    /// A caller asked for an RPC that is beyond their rights.
    Forbidden { rpc: String },
    /// A backup was handed out.
    BackedUp,
    /// The store was restored from a backup.
    Restored { without_ledger: bool },
    /// The master key was replaced.
    KeyRotated,
    /// A person was added from a list, with no samples.
    Listed { person: PersonId },
    /// Forgeries keep coming at the door.
    Alert,
    /// An output did not pass on a person's grant, with this reason code.
    Undelivered {
        output: String,
        person: PersonId,
        reason: String,
    },
    /// An output reached its peer.
    OutputUp { output: String },
    /// An output lost its peer, or failed to reach it.
    OutputDown { output: String },
    /// Thresholds were fitted to this many enrolled people, for the next start.
    Calibrated { people: u32 },
}

/// How one attempt at a face ended, and what that rested on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// Whether a watched door decided, and not a caller's question.
    pub at_door: bool,
    /// Among whom.
    pub gallery: GalleryName,
    /// The broad outcome's code.
    pub outcome: String,
    /// The reason's code.
    pub reason: String,
    /// The code of where the frames came from.
    pub source: String,
    /// The code of what the liveness check found.
    pub liveness: String,
    /// Whether the probe had no depth.
    pub photo: bool,
    /// Whose face it is, where that was established, even if they were then turned away.
    pub person: Option<PersonId>,
    /// Who it was said to be, in a verification.
    pub claimed: Option<PersonId>,
    /// Who scored highest. For a stranger this is someone else.
    pub closest: Option<Closest>,
    /// How the face was placed, where it was measured.
    pub stance: Option<Stance>,
}

/// The highest scores of a decision.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Closest {
    /// Whose they are.
    pub person: PersonId,
    /// The fused score.
    pub score: f32,
    /// RISE's score.
    pub rise: f32,
    /// ADM's score.
    pub adm: f32,
    /// The embedding's score, where the recipe has one.
    pub embedding: Option<f32>,
    /// The score that a match needed, where that can be set against `score`.
    pub threshold: Option<f32>,
}

/// Where a face was.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stance {
    /// Degrees towards the image's right.
    pub yaw: f32,
    /// Degrees upwards.
    pub pitch: f32,
    /// Millimetres from the camera.
    pub distance_mm: f32,
}

impl Event {
    /// Every value of [`Self::kind`].
    pub const KINDS: &[&str] = &[
        "started",
        "stopped",
        "trail_restarted",
        "omitted",
        "identified",
        "verified",
        "refused",
        "granted",
        "denied",
        "enrolled",
        "samples_added",
        "enrolment_refused",
        "updated",
        "suspended",
        "resumed",
        "erased",
        "exported",
        "retention_held",
        "gallery_created",
        "gallery_deleted",
        "token_created",
        "token_revoked",
        "authentication_failed",
        "forbidden",
        "backed_up",
        "restored",
        "key_rotated",
        "listed",
        "alert",
        "undelivered",
        "output_up",
        "output_down",
        "calibrated",
    ];

    /// The stable word that programs rely on.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Started { .. } => "started",
            Self::Stopped => "stopped",
            Self::TrailRestarted => "trail_restarted",
            Self::Omitted { .. } => "omitted",
            Self::Decided(decision) => match (decision.at_door, decision.outcome == "match") {
                (true, true) => "granted",
                (true, false) => "denied",
                (false, true) if decision.claimed.is_some() => "verified",
                (false, true) => "identified",
                (false, false) => "refused",
            },
            Self::Enrolled { created: true, .. } => "enrolled",
            Self::Enrolled { .. } => "samples_added",
            Self::EnrolmentRefused { .. } => "enrolment_refused",
            Self::Updated { .. } => "updated",
            Self::Suspended { .. } => "suspended",
            Self::Resumed { .. } => "resumed",
            Self::Erased { .. } => "erased",
            Self::Exported { .. } => "exported",
            Self::RetentionHeld { .. } => "retention_held",
            Self::GalleryCreated { .. } => "gallery_created",
            Self::GalleryDeleted { .. } => "gallery_deleted",
            Self::TokenCreated { .. } => "token_created",
            Self::TokenRevoked { .. } => "token_revoked",
            Self::AuthenticationFailed => "authentication_failed",
            Self::Forbidden { .. } => "forbidden",
            Self::BackedUp => "backed_up",
            Self::Restored { .. } => "restored",
            Self::KeyRotated => "key_rotated",
            Self::Listed { .. } => "listed",
            Self::Alert => "alert",
            Self::Undelivered { .. } => "undelivered",
            Self::OutputUp { .. } => "output_up",
            Self::OutputDown { .. } => "output_down",
            Self::Calibrated { .. } => "calibrated",
        }
    }

    /// The person that it is known to be about.
    pub fn person(&self) -> Option<PersonId> {
        match self {
            Self::Decided(decision) => decision.person,
            Self::EnrolmentRefused { person, .. } => *person,
            Self::Enrolled { person, .. }
            | Self::Updated { person, .. }
            | Self::Listed { person }
            | Self::Undelivered { person, .. }
            | Self::Suspended { person }
            | Self::Resumed { person }
            | Self::Erased { person }
            | Self::Exported { person } => Some(*person),
            _ => None,
        }
    }

    /// The gallery that it happened in or to.
    pub fn gallery(&self) -> Option<&GalleryName> {
        match self {
            Self::Decided(decision) => Some(&decision.gallery),
            Self::GalleryCreated { gallery } | Self::GalleryDeleted { gallery, .. } => {
                Some(gallery)
            }
            _ => None,
        }
    }

    /// Its details, if it is a decision.
    pub fn decision(&self) -> Option<&Decision> {
        match self {
            Self::Decided(decision) => Some(decision),
            _ => None,
        }
    }

    /// Whether it changed nothing, so that anyone with a camera or a connection can cause a flood.
    pub fn is_traffic(&self) -> bool {
        matches!(
            self,
            Self::Decided(_)
                | Self::EnrolmentRefused { .. }
                | Self::AuthenticationFailed
                | Self::Forbidden { .. }
                | Self::Omitted { .. }
                | Self::Alert
                | Self::Undelivered { .. }
                | Self::OutputUp { .. }
                | Self::OutputDown { .. }
        )
    }
}
