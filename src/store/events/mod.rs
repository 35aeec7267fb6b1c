//! The audit trail: numbered events in files of their own, under a keyed hash chain.
//! `docs/events.md` describes the format and what it promises.
//!
//! Acts and traffic share one series of numbers but fill separate lanes of segment files, so that
//! neither pushes the other out. The head file says where each segment ends. An event exists, and
//! can be read, only once a synced head covers it.

mod cursor;
mod error;
mod event;
mod files;
mod format;
mod offline;
mod queue;
#[cfg(test)]
mod tests;
mod trail;

pub use cursor::{Batch, Cursor};
pub use error::TrailError;
pub use event::{Actor, Closest, Decision, Event, Record, Stance};
pub use files::Verified;
pub use format::{Flaw, parse_untrusted};
pub(super) use offline::OfflineTrail;
pub(super) use trail::FOLDER;
pub use trail::Trail;
