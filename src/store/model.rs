//! What is recorded about a person. Changing a field changes the format: add a migration.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Actor, Alias, CardNumber, ConsentText, DisplayName, GalleryName, Notice};

/// A person's random internal id, which stands for them in keys and logs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PersonId(pub(super) [u8; 16]);

impl PersonId {
    /// The id that displays as `text`.
    pub fn from_hex(text: &str) -> Option<Self> {
        hex::FromHex::from_hex(text).ok().map(Self)
    }
}

impl fmt::Debug for PersonId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for PersonId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// A token's opaque id.
pub type TokenId = [u8; 8];

/// A sample's random id among its person's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SampleId(pub(super) [u8; 8]);

/// A person's entry for one stored crop.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SampleInfo {
    /// Where its crop and templates are.
    pub id: SampleId,
    digest: [u8; 32],
}

impl SampleInfo {
    /// A new entry for the crop with these bytes.
    pub fn new(crop: &[u8]) -> Self {
        Self {
            id: SampleId(rand::random()),
            digest: Sha256::digest(crop).into(),
        }
    }

    /// Whether both were made from the very same crop.
    pub fn same_crop(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

/// A record that a person agreed to be enrolled.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Consent {
    /// How they agreed.
    pub text: ConsentText,
    /// When this was first recorded.
    pub time: Timestamp,
    /// Who recorded it.
    pub actor: Actor,
    /// The notice that they were shown.
    pub notice: Option<Notice>,
}

/// A keyed hash of an alias and a request id.
pub type RequestTag = [u8; 16];

/// An enrolment that has been carried out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    /// What its retries are known by.
    pub tag: RequestTag,
    /// Whether it made the person.
    pub created: bool,
    /// How many samples it stored.
    pub samples: u32,
}

/// An enrolled person, without their biometric data.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    /// Their internal id.
    pub id: PersonId,
    /// What callers know them as.
    pub alias: Alias,
    /// Their name for display.
    pub name: Option<DisplayName>,
    /// The galleries that they are in.
    pub galleries: BTreeSet<GalleryName>,
    /// Each different consent that they gave, oldest first.
    pub consents: Vec<Consent>,
    /// Their samples, oldest first.
    pub samples: Vec<SampleInfo>,
    /// When they were first enrolled.
    pub created: Timestamp,
    /// When this record last changed.
    pub updated: Timestamp,
    /// Whether they are barred until resumed. The ledger keeps this, not their record.
    #[serde(skip)]
    pub suspended: bool,
    /// From when they are no longer let in.
    pub expires: Option<Timestamp>,
    /// Their access card.
    pub card: Option<CardNumber>,
    /// About when they were last recognised.
    pub last_seen: Option<Timestamp>,
    /// Whether `expires` is known to have passed, whatever the clock says now.
    pub expired: bool,
    /// The latest enrolments that came with a request id, oldest first.
    pub requests: Vec<Request>,
}

impl Person {
    /// Someone new, with a fresh id and nothing else.
    pub fn new(alias: Alias, now: Timestamp) -> Self {
        Self {
            id: PersonId(rand::random()),
            alias,
            name: None,
            galleries: BTreeSet::new(),
            consents: Vec::new(),
            samples: Vec::new(),
            created: now,
            updated: now,
            suspended: false,
            expires: None,
            card: None,
            last_seen: None,
            expired: false,
            requests: Vec::new(),
        }
    }
}
