//! What is recorded about an access token. Its secret is not: only a hash of it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{DisplayName, GalleryName, StoreError, TokenId};

/// What a token is for. A variant's place is its code on disk.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Role {
    /// Everything.
    Admin,
    /// Enrols people and keeps their records.
    Enroller,
    /// Identifies, verifies and passes cards to the door.
    Client,
    /// Reads records and events.
    Auditor,
    /// Runs a live enrolment, unattended.
    Kiosk,
    /// Shows the door's state.
    Screen,
}

impl Role {
    /// Its name, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Enroller => "enroller",
            Self::Client => "client",
            Self::Auditor => "auditor",
            Self::Kiosk => "kiosk",
            Self::Screen => "screen",
        }
    }
}

/// What a caller may do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rights {
    /// Which calls.
    pub role: Role,
    /// In which galleries; all if `None`.
    pub galleries: Option<BTreeSet<GalleryName>>,
    /// Whether answers hold candidates and scores.
    pub scores: bool,
}

/// A token that has not been revoked.
#[derive(Clone, Serialize, Deserialize)]
pub struct Token {
    /// What events and admins know it by.
    pub id: TokenId,
    /// What it is for, in its maker's words.
    pub name: DisplayName,
    /// What its holder may do.
    pub rights: Rights,
    /// When it was made.
    pub created: Timestamp,
    /// The SHA-256 of its text.
    pub digest: [u8; 32],
}

impl Token {
    /// The bytes that the store seals.
    pub fn encode(&self) -> Result<Vec<u8>, StoreError> {
        postcard::to_stdvec(self).map_err(StoreError::Encode)
    }

    /// Reads what [`Token::encode`] wrote.
    pub fn decode(record: &[u8]) -> Result<Self, StoreError> {
        postcard::from_bytes(record)
            .map_err(|_| StoreError::Damaged("a token is unreadable".into()))
    }
}
