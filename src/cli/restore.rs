//! `restore`: a backup, into a stopped daemon's data directory or a new one.

use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use serde_json::json;

use super::Exit;
use super::args::Global;
use super::config::ConfigFile;
use super::key::MasterKeyArg;
use super::output::{Output, count};
use crate::store::{self, RestoreOptions, Restored};

#[derive(Args)]
pub struct RestoreArgs {
    /// A file that `depthgate backup` made
    file: PathBuf,
    /// The master key that the backup was made under, if the data directory lacks it
    #[arg(long, value_name = "FILE")]
    backup_key: Option<PathBuf>,
    /// The newest copy of the old data directory's `ledger`
    #[arg(long, value_name = "FILE")]
    ledger: Option<PathBuf>,
    /// Go ahead with no current ledger, though barred people and tokens may come back
    #[arg(long)]
    without_ledger: bool,
    /// Go ahead though people in the present store are not in the backup, and will be lost
    #[arg(long)]
    discard_newer: bool,
    #[command(flatten)]
    master_key: MasterKeyArg,
    #[command(flatten)]
    config: ConfigFile,
}

pub fn run(global: &Global, args: RestoreArgs) -> anyhow::Result<Exit> {
    let config = args.config.load(global)?;
    let data_dir = config.data_dir(global)?;
    let options = RestoreOptions {
        master_key: args.master_key.path(&config),
        backup_key: args.backup_key,
        ledger: args.ledger,
        without_ledger: args.without_ledger,
        discard_newer: args.discard_newer,
    };
    let name = || args.file.display().to_string();
    let file = BufReader::new(File::open(&args.file).with_context(name)?);
    let restored = store::restore(file, &data_dir, &options).with_context(name)?;
    report(global.output(), &restored)?;
    Ok(Exit::Success)
}

fn report(out: Output, restored: &Restored) -> anyhow::Result<()> {
    let (key, key_file) = &restored.key;
    let people = |n| count(n, "person", "people");
    let mut lines = vec![
        format!(
            "Restored {} as of {:.0}, of whom {} suspended.",
            people(restored.people),
            restored.taken,
            count(restored.suspended, "is", "are"),
        ),
        format!("Left out {} erased since.", people(restored.erased)),
    ];
    if restored.discarded > 0 {
        let discarded = people(restored.discarded);
        lines.push(format!("Discarded {discarded} that the backup lacks."));
    }
    if let Some(time) = restored.ledger_until {
        lines.push(format!("The ledger's last entry is from {time:.0}."));
    }
    lines.push(format!(
        "The master key is {key}, in {}.",
        key_file.display()
    ));
    let back = restored.may_be_back.as_ref().map(|(people, tokens)| {
        let tokens: Vec<_> = tokens.iter().map(hex::encode).collect();
        let warning = "There was no current ledger. Any of these may have come back after being \
                       erased, suspended or revoked:";
        lines.push(warning.to_owned());
        lines.extend(people.iter().map(|p| format!("  person {}", p.as_str())));
        lines.extend(tokens.iter().map(|token| format!("  token {token}")));
        json!({ "people": people, "tokens": tokens })
    });
    let object = json!({
        "taken": restored.taken,
        "people": restored.people,
        "suspended": restored.suspended,
        "erased": restored.erased,
        "discarded": restored.discarded,
        "ledger_until": restored.ledger_until,
        "may_have_come_back": back,
        "master_key": key.to_string(),
    });
    out.result(&object, lines)
}
