//! The door as an OSDP card reader. `docs/osdp.md` is its manual.

mod commission;
mod config;
mod frame;
mod key;
mod line;
mod output;
mod reader;
mod wiegand;

use std::io;
use std::path::PathBuf;

pub use commission::{Commissioned, Commissioning};
pub use config::OsdpConfig;
pub use key::Key;
pub use output::{Osdp, start};
pub use wiegand::Format;

use crate::engine::EngineError;

/// Why the reader cannot start.
#[derive(Debug, thiserror::Error)]
pub enum OsdpError {
    /// A value in `[osdp]` is wrong.
    #[error("[osdp]: {0}")]
    Setting(String),
    /// The reader has not been commissioned.
    #[error(
        "there is no OSDP key in {}; make one with `depthgate osdp keygen`, or let the panel set \
         one with `depthgate osdp commission`",
        .0.display()
    )]
    NoKey(PathBuf),
    /// The key's file cannot be read or written, or holds no usable key.
    #[error("the OSDP key {}: {}", .0.display(), .1)]
    Key(PathBuf, io::Error),
    /// The port cannot be used.
    #[error("{}: {}", .0.display(), .1)]
    Port(PathBuf, io::Error),
    /// libosdp refused its settings.
    #[error("cannot set up the OSDP reader: {0}")]
    Library(#[from] libosdp::OsdpError),
    /// The system gave no thread.
    #[error("cannot start the OSDP thread: {0}")]
    Thread(io::Error),
    /// The door gives no outlet.
    #[error(transparent)]
    Engine(#[from] EngineError),
}
