//! The one table of who may make each call. A call with no row is refused, even to an admin.

use crate::api::proto::MAX_REQUEST_BYTES;
use crate::engine::MAX_LIST_BYTES;
use crate::frame::MAX_FILE_BYTES;
use crate::store::Role::{self, Admin, Auditor, Client, Enroller, Kiosk, Screen};

/// The most in a request that holds no capture.
pub(in crate::api) const SMALL_BYTES: usize = 256 << 10;

/// What a request may hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Intake {
    Small,
    Capture,
    Captures,
    /// A list of people.
    List,
    /// Small messages, one after the other.
    Stream,
}

impl Intake {
    pub(super) fn max_bytes(self) -> usize {
        match self {
            Self::Small | Self::Stream => SMALL_BYTES,
            Self::Capture => 2 * MAX_FILE_BYTES + SMALL_BYTES,
            Self::List => MAX_LIST_BYTES + SMALL_BYTES,
            Self::Captures => MAX_REQUEST_BYTES,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub(super) rpc: &'static str,
    pub(super) roles: &'static [Role],
    pub(super) intake: Intake,
    /// Whether it counts as a stream, and not as a call.
    pub(super) streams: bool,
    /// Whether a token that is bound to galleries may make it.
    pub(super) scoped: bool,
}

const fn rule(rpc: &'static str, roles: &'static [Role]) -> Rule {
    Rule {
        rpc,
        roles,
        intake: Intake::Small,
        streams: false,
        scoped: false,
    }
}

impl Rule {
    const fn takes(self, intake: Intake) -> Self {
        Self { intake, ..self }
    }

    const fn streams(mut self) -> Self {
        self.streams = true;
        self
    }

    /// Only for a call whose handler keeps to the caller's galleries, through `fields` and `reveal`.
    const fn scoped(mut self) -> Self {
        self.scoped = true;
        self
    }
}

const ANYONE: &[Role] = &[Admin, Enroller, Client, Auditor, Kiosk, Screen];
const READERS: &[Role] = &[Admin, Enroller, Auditor];

#[rustfmt::skip]
const DEPTHGATE: &[Rule] = &[
    rule("Enroll", &[Admin, Enroller]).scoped().takes(Intake::Captures),
    rule("AddSamples", &[Admin, Enroller]).scoped().takes(Intake::Captures),
    rule("EnrollLive", &[Admin, Enroller, Kiosk]).scoped().streams(),
    rule("Invite", &[Admin, Enroller]).scoped(),
    rule("Identify", &[Admin, Client]).scoped().takes(Intake::Capture),
    rule("Verify", &[Admin, Client]).scoped().takes(Intake::Capture),
    rule("ListPeople", READERS).scoped(),
    rule("GetPerson", READERS).scoped(),
    rule("UpdatePerson", &[Admin, Enroller]).scoped(),
    rule("ImportPeople", &[Admin]).takes(Intake::List),
    rule("SuspendPerson", &[Admin]).scoped(),
    rule("ResumePerson", &[Admin]).scoped(),
    rule("ExportPerson", &[Admin]).scoped().streams(),
    rule("DeletePerson", &[Admin]).scoped(),
    rule("StreamEvents", &[Admin, Auditor]).scoped().streams(),
    rule("VerifyEvents", &[Admin, Auditor]),
    rule("StreamSiteEvents", &[Admin, Auditor]).scoped().streams(),
    rule("ListDaemons", &[Admin, Auditor]),
    rule("ForgetDaemon", &[Admin]),
    rule("ListGalleries", READERS).scoped(),
    rule("GetGallery", READERS).scoped(),
    rule("CreateGallery", &[Admin]),
    rule("DeleteGallery", &[Admin]),
    rule("Backup", &[Admin]).streams(),
    rule("Status", ANYONE).scoped(),
    rule("Examine", &[Admin]),
    rule("Calibrate", &[Admin]),
    rule("WhoAmI", ANYONE).scoped(),
    rule("Preview", &[Admin, Enroller, Kiosk]).scoped().streams(),
    rule("ClaimAtDoor", &[Admin, Client]).scoped(),
    rule("WatchDoor", ANYONE).scoped().streams(),
    rule("CreateToken", &[Admin]),
    rule("ListTokens", &[Admin, Auditor]),
    rule("RevokeToken", &[Admin]),
];

const HEALTH: &[Rule] = &[
    rule("Check", ANYONE).scoped(),
    rule("Watch", ANYONE).scoped().streams(),
];

const REFLECTION: &[Rule] = &[rule("ServerReflectionInfo", ANYONE)
    .scoped()
    .streams()
    .takes(Intake::Stream)];

/// The rule for a path such as `/depthgate.v1.Depthgate/Identify`.
pub(super) fn find(path: &str) -> Option<&'static Rule> {
    let (service, rpc) = path.strip_prefix('/')?.split_once('/')?;
    let rules = match service {
        "depthgate.v1.Depthgate" => DEPTHGATE,
        "grpc.health.v1.Health" => HEALTH,
        "grpc.reflection.v1.ServerReflection" | "grpc.reflection.v1alpha.ServerReflection" => {
            REFLECTION
        }
        _ => return None,
    };
    rules.iter().find(|rule| rule.rpc == rpc)
}
