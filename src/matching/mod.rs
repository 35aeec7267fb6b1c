//! Ranking a gallery against a probe and deciding. Nothing here knows of storage or clocks.

mod calibration;
mod classifier;
mod comparer;
mod context;
mod crc;
mod decision;
mod forest;
mod fusion;
mod index;
mod matcher;
mod nearest;
mod norm;
mod ranker;
mod scope;
mod sets;
mod sketch;
mod space;
mod src;
mod tail;
mod tree;
mod weights;

pub use calibration::{Calibration, Score};
pub use classifier::{MOST_CLASSES, Trained, Training};
pub use comparer::{Comparer, Pair, Scores};
pub use context::Context;
pub use decision::{Candidate, DEFAULT_FALSE_MATCH_RATE, Decision, Search, Verdict};
pub use forest::{Forest, ForestParams};
pub use fusion::Fusion;
pub use index::Index;
pub use matcher::{Calibrations, Kinship, Matcher};
pub use ranker::{Gallery, Ranker};
pub use scope::Scope;
pub use sketch::{Sketched, Sketching};
pub use tail::threshold;
pub use weights::Weights;
