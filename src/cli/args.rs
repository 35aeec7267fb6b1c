//! The commands, and the options that all of them share. Each command's own are in its module.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::{Args, Parser, Subcommand};

use super::backup::BackupArgs;
use super::calibrate::CalibrateArgs;
use super::cert::CertArgs;
use super::demo::DemoArgs;
use super::doctor::DoctorArgs;
use super::door::DoorCommand;
use super::enroll::EnrollArgs;
use super::eval::EvalArgs;
use super::events::EventsArgs;
use super::galleries::GalleriesCommand;
use super::import::ImportArgs;
use super::inspect::InspectArgs;
use super::key::KeyCommand;
use super::models::ModelsArgs;
use super::osdp::OsdpCommand;
use super::output::Output;
use super::people::PeopleCommand;
use super::recognise::{IdentifyArgs, VerifyArgs};
use super::record::RecordArgs;
use super::remote::Remote;
use super::restore::RestoreArgs;
use super::serve::ServeArgs;
use super::site::SiteCommand;
use super::tokens::TokensCommand;

/// Face recognition for the Kinect v1.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 success or all matched, 1 refused or not matched, 2 error."
)]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Enrol and recognise simulated people, with no camera and a temporary store
    Demo(DemoArgs),
    /// Run the daemon
    Serve(ServeArgs),
    /// Show the daemon's profile, people, camera and door
    Status,
    /// Check the Kinect, the picture, the store, the config and the outputs, and say how to mend each fault
    Doctor(DoctorArgs),
    /// Pass a card to the watched door, or follow its state
    Door {
        #[command(subcommand)]
        command: DoorCommand,
    },
    /// Enrol a person, or add samples to one, from captures or the live camera
    Enroll(EnrollArgs),
    /// Say who is in each capture, or in front of the camera
    Identify(IdentifyArgs),
    /// Say whether each capture, or the face at the camera, is one given person
    Verify(VerifyArgs),
    /// Enrol everyone in a folder
    Import(ImportArgs),
    /// List, show, change, import or erase people
    People {
        #[command(subcommand)]
        command: Option<PeopleCommand>,
    },
    /// List, make or delete named sets of people
    Galleries {
        #[command(subcommand)]
        command: Option<GalleriesCommand>,
    },
    /// Make, list or revoke the tokens that callers on TCP need
    Tokens {
        #[command(subcommand)]
        command: Option<TokensCommand>,
    },
    /// Make a TLS certificate and its key; needs no daemon
    Cert(CertArgs),
    /// Share a secure channel key with an OSDP panel; needs no daemon
    Osdp {
        #[command(subcommand)]
        command: OsdpCommand,
    },
    /// Write the running daemon's store to an encrypted file
    Backup(BackupArgs),
    /// Replace the store with a backup's, less whoever was barred since; stop the daemon first
    Restore(RestoreArgs),
    /// Replace the master key
    Key {
        #[command(subcommand)]
        command: KeyCommand,
    },
    /// Make a site's key, list its daemons, read their events, or leave it
    Site {
        #[command(subcommand)]
        command: SiteCommand,
    },
    /// Show, follow, export or verify the audit trail
    Events(EventsArgs),
    /// Measure a profile, or compare methods, on a set of people; needs no daemon
    Eval(EvalArgs),
    /// Fit this site's own thresholds to the people who are enrolled, or to a folder of people
    Calibrate(CalibrateArgs),
    /// Draw the stages that a capture goes through; needs no daemon
    Inspect(InspectArgs),
    /// List or download the models of the full profile; needs no daemon
    Models(ModelsArgs),
    /// Record the camera to a folder that can be replayed; stop the daemon first
    Record(RecordArgs),
    /// Print a shell's completions for these commands
    Completions {
        /// The shell to print them for
        shell: clap_complete::Shell,
    },
    /// Write a man page for each of these commands
    ManPages {
        /// Where to put them, such as ~/.local/share/man/man1
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

/// Options accepted before or after any command.
#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// The folder with the store and the daemon's socket [default: ~/.local/share/depthgate, or
    /// the packaged service's]
    #[arg(long, global = true, env = "DEPTHGATE_DATA_DIR", value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// The folder with the model files [default: models, in the data directory]
    #[arg(long, global = true, env = "DEPTHGATE_MODELS", value_name = "DIR")]
    pub models: Option<PathBuf>,
    /// The gallery to use [default: default]
    #[arg(long, global = true, value_name = "NAME", value_parser = not_blank)]
    pub gallery: Option<String>,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    pub json: bool,
    #[command(flatten)]
    pub remote: Remote,
    /// Whether the command is about the Debian package's service.
    #[arg(skip)]
    pub packaged: bool,
}

impl Global {
    /// Where results go.
    pub fn output(&self) -> Output {
        Output { json: self.json }
    }

    /// The data directory that was asked for, else the user's own.
    pub fn data_dir(&self) -> anyhow::Result<PathBuf> {
        let default = || Some(dirs::data_dir()?.join("depthgate"));
        (self.data_dir.clone().or_else(default))
            .context("this user has no home folder: pass --data-dir or set DEPTHGATE_DATA_DIR")
    }
}

/// Parses text that may not be left empty, as a script's unset variable would leave it.
pub fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() {
        return Err("it may not be blank");
    }
    Ok(text.to_owned())
}

/// Parses a time typed as a number of seconds.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    duration(text.parse().unwrap_or(f64::NAN))
}

/// Checks a number of seconds.
pub fn duration(seconds: f64) -> Result<Duration, &'static str> {
    if !(0.1..=86_400.0).contains(&seconds) {
        return Err("expected a number of seconds from 0.1 to 86400");
    }
    Ok(Duration::from_secs_f64(seconds))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_definition_is_consistent() {
        Cli::command().debug_assert();
    }

    #[test]
    fn shared_options_go_before_or_after_the_command() {
        for line in [
            "depthgate --json --gallery staff --data-dir d people list",
            "depthgate people --json list --gallery staff --data-dir d",
            "depthgate identify a.png --json --gallery staff b.png --data-dir d",
        ] {
            let global = Cli::try_parse_from(line.split(' ')).unwrap().global;
            assert!(global.json);
            assert_eq!(global.gallery.as_deref(), Some("staff"));
            assert_eq!(global.data_dir().unwrap(), PathBuf::from("d"));
        }
    }

    #[test]
    fn a_time_is_a_sensible_number() {
        assert_eq!(seconds("1.5"), Ok(Duration::from_millis(1500)));
        for text in ["0", "-1", "nan", "inf", "1e30", "5s", ""] {
            assert!(seconds(text).is_err(), "{text}");
        }
    }
}
