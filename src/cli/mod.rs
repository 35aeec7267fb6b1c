//! The command line. Every command that touches people does so through the daemon's gRPC service.

mod args;
mod output;

use std::process::ExitCode;

use clap::Parser;

use args::{Cli, Command};

/// How a command ended. Of several results, the greatest is the command's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// It succeeded, or every probe matched.
    Success = 0,
    /// It was refused, or a probe did not match.
    Refused = 1,
    /// It could not be carried out.
    Error = 2,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Runs the command that the process was given.
pub fn run() -> Exit {
    dispatch(Cli::parse()).unwrap_or_else(|error| {
        if !error.is::<output::Closed>() {
            output::report(&error);
        }
        Exit::Error
    })
}

fn dispatch(Cli { global, command }: Cli) -> anyhow::Result<Exit> {
    let _ = global;
    match command {}
}
