//! The trail's bytes. A frame is a 16-bit length, a postcard body, and an HMAC-SHA256 of the tag
//! before it and that body. A segment is a run of frames, and the head file is one.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Record, TrailError};
use crate::store::Secret;

pub(super) type Tag = [u8; 32];

const MAX_BODY: usize = 16 << 10;
pub(super) const MAX_FRAME: usize = size_of::<u16>() + MAX_BODY + size_of::<Tag>();

/// Stands before the head's frame, so that no record can pass for a head. It names the format.
const BEFORE_HEAD: Tag = *b"depthgate audit trail, format 1.";
const FORMAT_AT: usize = BEFORE_HEAD.len() - 2;

/// What is wrong with some bytes of the trail.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Flaw {
    #[error("the file is missing")]
    Missing,
    #[error("a record is cut short")]
    CutShort,
    #[error("a record was changed, removed or moved, or belongs to another store")]
    Altered,
    #[error("a record is in a format that this depthgate does not know")]
    Unreadable,
}

/// One file of records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Segment {
    pub first: u64,
    pub last: u64,
    pub bytes: u64,
    /// The tag that its first record follows.
    pub before: Tag,
}

/// One chain of segments, oldest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Lane {
    pub segments: Vec<Segment>,
    /// The tag of its newest record.
    pub tip: Tag,
    /// The highest number that it no longer holds.
    pub dropped: u64,
}

/// The extent of the trail.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Head {
    pub newest: u64,
    /// Whether the daemon's last start has a stop after it.
    pub stopped: bool,
    /// Acts, then traffic.
    pub lanes: [Lane; 2],
}

impl Head {
    /// An empty trail whose numbers follow `newest`. Its chains start at random, so that no other
    /// trail's records fit in it.
    pub(super) fn after(newest: u64) -> Self {
        let lane = |_| Lane {
            segments: Vec::new(),
            tip: rand::random(),
            dropped: newest,
        };
        Self {
            newest,
            stopped: true,
            lanes: std::array::from_fn(lane),
        }
    }
}

/// The keyed hash.
pub(super) struct Chain(pub Secret);

impl Chain {
    /// Appends the frame of a body from [`encode`] that follows `tip`, and moves `tip` on.
    pub(super) fn seal(&self, tip: &mut Tag, body: &[u8], out: &mut Vec<u8>) {
        *tip = self.0.sign(&[tip, body]);
        out.extend((body.len() as u16).to_le_bytes());
        out.extend(body);
        out.extend(*tip);
    }

    /// Takes the frame that follows `tip` off the front of `bytes`. A flaw changes neither.
    pub(super) fn open<T: DeserializeOwned>(
        &self,
        tip: &mut Tag,
        bytes: &mut &[u8],
    ) -> Result<T, Flaw> {
        let (body, tag, rest) = split(bytes)?;
        if !self.0.signed(&[tip, body], tag) {
            return Err(Flaw::Altered);
        }
        let value = decode(body)?;
        (*tip, *bytes) = (*tag, rest);
        Ok(value)
    }

    pub(super) fn seal_head(&self, head: &Head) -> Result<Vec<u8>, TrailError> {
        let mut file = Vec::new();
        self.seal(&mut { BEFORE_HEAD }, &encode(head)?, &mut file);
        Ok(file)
    }

    pub(super) fn open_head(&self, mut file: &[u8]) -> Result<Head, Flaw> {
        let (body, tag, _) = split(file)?;
        let has_format = |digit| {
            let mut before = BEFORE_HEAD;
            before[FORMAT_AT] = digit;
            self.0.signed(&[&before, body], tag)
        };
        if (BEFORE_HEAD[FORMAT_AT] + 1..=b'9').any(has_format) {
            return Err(Flaw::Unreadable);
        }
        let head = self.open(&mut { BEFORE_HEAD }, &mut file)?;
        file.is_empty().then_some(head).ok_or(Flaw::Altered)
    }
}

pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>, TrailError> {
    postcard::to_stdvec(value)
        .ok()
        .filter(|body| body.len() <= MAX_BODY)
        .ok_or(TrailError::TooLarge)
}

fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T, Flaw> {
    match postcard::take_from_bytes(body) {
        Ok((value, [])) => Ok(value),
        _ => Err(Flaw::Unreadable),
    }
}

/// A frame's body and tag, and what follows it.
fn split(bytes: &[u8]) -> Result<(&[u8], &Tag, &[u8]), Flaw> {
    let (length, rest) = bytes.split_first_chunk().ok_or(Flaw::CutShort)?;
    let length = usize::from(u16::from_le_bytes(*length));
    if length > MAX_BODY {
        return Err(Flaw::Altered);
    }
    let (body, rest) = rest.split_at_checked(length).ok_or(Flaw::CutShort)?;
    let (tag, rest) = rest.split_first_chunk().ok_or(Flaw::CutShort)?;
    Ok((body, tag, rest))
}

/// The records in a segment or a head file (which has none), without checking any tag. A fuzzer
/// cannot forge tags, and this lets it reach all the parsing behind them.
pub fn parse_untrusted(mut file: &[u8]) -> Result<Vec<Record>, Flaw> {
    let mut records = Vec::new();
    while !file.is_empty() {
        let (body, _, rest) = split(file)?;
        match decode(body) {
            Ok(record) => records.push(record),
            Err(_) => drop(decode::<Head>(body)?),
        }
        file = rest;
    }
    Ok(records)
}
