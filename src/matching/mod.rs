//! Ranking a gallery against a probe and deciding. Nothing here knows of storage or clocks.

mod calibration;
mod channel;
mod classifier;
mod decision;
mod forest;
mod fusion;
mod index;
mod norm;
mod tail;
mod tree;

pub use calibration::{Calibration, Pair};
pub use channel::{CHANNELS, Channel, Comparer, Scores};
pub use classifier::{Trained, Training};
pub use decision::{Candidate, DEFAULT_FALSE_MATCH_RATE, Decision, Search, Verdict};
pub use forest::{Forest, ForestParams};
pub use fusion::Fusion;
pub use index::{Index, Kinship, Matcher};
pub use norm::Context;
