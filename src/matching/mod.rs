//! Ranking a gallery against a probe and deciding. Nothing here knows of storage or clocks.

mod index;

pub use index::{Candidate, Decision, Index, Matcher, Search, Trained, Training, Verdict};
