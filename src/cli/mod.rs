//! The command line. Every command that touches people does so through the daemon's gRPC service.

mod args;
mod backup;
mod calibrate;
mod cert;
mod client;
mod config;
mod demo;
#[cfg(test)]
mod docs_tests;
mod doctor;
mod door;
mod enroll;
mod eval;
mod events;
mod export;
mod files;
mod galleries;
mod import;
mod inspect;
mod key;
mod list;
mod listen;
mod manual;
mod models;
mod osdp;
mod output;
mod packaged;
mod people;
mod profile;
mod recognise;
mod record;
mod remote;
mod restore;
mod serve;
mod signals;
mod site;
mod status;
mod systemd;
mod tokens;
mod uploads;

use std::process::ExitCode;

use clap::Parser;

use args::{Cli, Command};
use galleries::GalleriesCommand;
use people::PeopleCommand;
use tokens::TokensCommand;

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

impl Exit {
    fn success_if(accepted: bool) -> Self {
        if accepted {
            Self::Success
        } else {
            Self::Refused
        }
    }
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

fn dispatch(
    Cli {
        mut global,
        command,
    }: Cli,
) -> anyhow::Result<Exit> {
    global.packaged = packaged::is_meant(&global, &command);
    let global = &global;
    match command {
        Command::Demo(args) => host(demo::run(global, args)),
        Command::Serve(args) => host(serve::run(global, args)),
        Command::Doctor(args) => host(doctor::run(global, args)),
        Command::Record(args) => call(record::run(global, args)),
        Command::Eval(args) => eval::run(global, args),
        Command::Calibrate(args) => call(calibrate::run(global, args)),
        Command::Backup(args) => call(backup::run(global, args)),
        Command::Restore(args) => restore::run(global, args),
        Command::Key { command } => key::run(global, command),
        Command::Site { command } => site::run(global, command),
        Command::Inspect(args) => inspect::run(global, args),
        Command::Models(args) => models::run(global, args),
        Command::Cert(args) => cert::run(global, args),
        Command::Completions { shell } => manual::completions(shell),
        Command::ManPages { folder } => manual::man_pages(&folder),
        Command::Osdp { command } => osdp::run(global, command),
        Command::Tokens { command } => {
            call(tokens::run(global, command.unwrap_or(TokensCommand::List)))
        }
        Command::Events(args) => call(events::run(global, args)),
        Command::Door { command } => call(door::run(global, command)),
        Command::Status => call(status::run(global)),
        Command::Enroll(args) => call(enroll::run(global, args)),
        Command::Identify(args) => call(recognise::identify(global, args)),
        Command::Verify(args) => call(recognise::verify(global, args)),
        Command::Import(args) => call(import::run(global, args)),
        Command::People { command } => call(people::run(
            global,
            command.unwrap_or(PeopleCommand::List { search: None }),
        )),
        Command::Galleries { command } => call(galleries::run(
            global,
            command.unwrap_or(GalleriesCommand::List),
        )),
    }
}

/// Runs a client's command. It only waits, so one thread is enough, and starts soonest.
fn call(command: impl Future<Output = anyhow::Result<Exit>>) -> anyhow::Result<Exit> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(command)
}

/// Runs a command that hosts the daemon. Work that outlasted the drain is not waited for.
fn host(command: impl Future<Output = anyhow::Result<Exit>>) -> anyhow::Result<Exit> {
    crate::engine::tune_heaps();
    let runtime = tokio::runtime::Runtime::new()?;
    let exit = runtime.block_on(command);
    runtime.shutdown_background();
    exit
}
