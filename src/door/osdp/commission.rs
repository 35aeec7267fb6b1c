//! Install mode: a short while in which a panel may set the reader's key. No card is presented.

use std::io;
use std::time::{Duration, Instant};

use super::line::Line;
use super::reader::{Outcome, Reader};
use super::{OsdpConfig, OsdpError, key};

/// How far a panel got.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Commissioned {
    /// Nothing spoke to this address.
    NoPanel,
    /// A panel spoke, but set no key.
    NoKey,
    /// Its key is saved, but it has opened no session with it.
    Saved,
    /// Its key is saved, and works.
    Proven,
}

/// A reader in install mode, on an open port.
pub struct Commissioning<'a> {
    config: &'a OsdpConfig,
    line: Line,
    reader: Reader,
}

impl<'a> Commissioning<'a> {
    /// Checks that a key could be saved, and opens the port.
    pub fn open(config: &'a OsdpConfig) -> Result<Self, OsdpError> {
        config.check_settings()?;
        key::draft(&config.key_file)
            .map_err(|cause| OsdpError::Key(config.key_file.clone(), cause))?;
        Ok(Self {
            config,
            line: Line::open(config).map_err(|cause| port_error(config, cause))?,
            reader: Reader::installing(config)?,
        })
    }

    /// Answers until the panel has set a key and used it, or the window ends. A key that is in
    /// the file stays there until the panel sets another.
    pub fn run(mut self, window: Duration) -> Result<Commissioned, OsdpError> {
        let (config, began) = (self.config, Instant::now());
        let mut reached = Commissioned::NoPanel;
        while began.elapsed() < window {
            let command = self.line.listen().map_err(|e| port_error(config, e))?;
            let Some(answer) = command.and_then(|command| self.reader.answer(command, None)) else {
                continue;
            };
            (self.line.send(&answer.bytes)).map_err(|e| port_error(config, e))?;
            reached = match (answer.key_change, reached) {
                (Some(Err(cause)), _) => {
                    return Err(OsdpError::Key(config.key_file.clone(), cause));
                }
                (Some(Ok(())), _) => Commissioned::Saved,
                (None, Commissioned::Saved) if answer.outcome == Outcome::Secure => {
                    return Ok(Commissioned::Proven);
                }
                (None, Commissioned::NoPanel) => Commissioned::NoKey,
                (None, reached) => reached,
            };
        }
        Ok(reached)
    }
}

fn port_error(config: &OsdpConfig, cause: io::Error) -> OsdpError {
    OsdpError::Port(config.port.clone(), cause)
}
