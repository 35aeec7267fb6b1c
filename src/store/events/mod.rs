//! The audit trail. `docs/events.md` describes it.

mod event;

pub use event::{Actor, Closest, Decision, Event, Record, Stance};
