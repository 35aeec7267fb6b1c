//! The JSON that MQTT and webhooks both carry.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::engine::{Pass, Ruled, Ruling};

/// The kinds of message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Someone may come in.
    Granted,
    /// Someone may not.
    Denied,
    /// Forgeries keep coming.
    Alert,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 3] = [Self::Granted, Self::Denied, Self::Alert];

    pub(super) fn of(ruling: &Ruling) -> Self {
        match ruling.kind {
            Ruled::Granted(_) => Self::Granted,
            Ruled::Denied(_) => Self::Denied,
            Ruled::Alert => Self::Alert,
        }
    }
}

#[derive(Serialize)]
struct Message<'a> {
    id: &'a str,
    door: &'a str,
    time: String,
    kind: Kind,
    reason: &'a str,
    source: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    person: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires: Option<String>,
}

/// The pass, if the ruling is a grant.
pub(super) fn pass(ruling: &Ruling) -> Option<&Pass> {
    match &ruling.kind {
        Ruled::Granted(pass) => Some(pass),
        _ => None,
    }
}

/// The reason code for a grant that no longer stands.
pub(super) fn why_void(ruling: &Ruling) -> &'static str {
    match pass(ruling) {
        Some(pass) if pass.lapses > std::time::Instant::now() => "withdrawn",
        _ => "expired",
    }
}

pub(super) fn json(door: &str, ruling: &Ruling) -> Vec<u8> {
    // Milliseconds, since many parsers of RFC 3339 take no more than six decimals.
    let text = |time: Timestamp| format!("{time:.3}");
    let message = Message {
        id: &ruling.id,
        door,
        time: text(ruling.time),
        kind: Kind::of(ruling),
        reason: ruling.kind.reason(),
        source: ruling.source.code(),
        person: pass(ruling).map(|pass| pass.person.as_str()),
        expires: pass(ruling).map(|pass| text(pass.expires)),
    };
    serde_json::to_vec(&message).expect("it holds only text")
}
