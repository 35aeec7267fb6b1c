//! Ranking a gallery against a probe and deciding. Nothing here knows of storage or clocks.

mod forest;
mod index;
mod tree;

pub use forest::{Forest, ForestParams};
pub use index::{Candidate, Decision, Index, Matcher, Search, Trained, Training, Verdict};
