//! `backup`: the running daemon's store, into one encrypted file.

use std::fs::File;
use std::io::Write;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, bail, ensure};
use clap::Args;
use serde_json::json;

use super::args::Global;
use super::client::{CallError, Client, connect, reply};
use super::{Exit, signals};
use crate::api::proto::BackupRequest;

#[derive(Args)]
pub struct BackupArgs {
    /// The file to make; it must not exist
    file: PathBuf,
}

pub async fn run(global: &Global, args: BackupArgs) -> anyhow::Result<Exit> {
    let (path, name) = (path::absolute(&args.file)?, args.file.display());
    let cannot_write = || format!("cannot write {name}");
    let taken = path.symlink_metadata().is_ok();
    ensure!(!taken, "{name} already exists; choose a new file's name");
    let folder = path.parent().unwrap_or(Path::new("/"));
    let client = connect(global).await?;
    let signal = signals::termination()?;
    // It gets its name only when it is complete, and is deleted on any other way out.
    let mut file = tempfile::Builder::new()
        .prefix(".depthgate-partial-")
        .tempfile_in(folder)
        .with_context(cannot_write)?;
    let write = |data: &[u8]| file.write_all(data).with_context(cannot_write);
    let key = tokio::select! {
        key = download(client, write) => key?,
        () = signal => bail!("interrupted; no backup was made"),
    };
    let keep = || {
        file.as_file().sync_all()?;
        let kept = file.persist_noclobber(&path)?;
        File::open(folder)?.sync_all()?;
        kept.metadata()
    };
    let bytes = keep().with_context(cannot_write)?.len();
    global.output().result(
        &json!({ "file": name.to_string(), "bytes": bytes, "master_key": key }),
        [
            format!("Wrote {name} ({}).", indicatif::DecimalBytes(bytes)),
            format!("Restoring it needs master key {key}, and the newest copy of the ledger."),
        ],
    )?;
    Ok(Exit::Success)
}

/// Returns the id of the master key that the backup is under.
async fn download(
    mut client: Client,
    mut write: impl FnMut(&[u8]) -> anyhow::Result<()>,
) -> anyhow::Result<String> {
    let mut stream = reply(client.backup(BackupRequest {}).await)?;
    while let Some(message) = stream.message().await.map_err(CallError)? {
        write(&message.data)?;
        if let Some(key) = message.complete_under_key {
            return Ok(key);
        }
    }
    bail!("the daemon ended the backup before it was complete")
}
