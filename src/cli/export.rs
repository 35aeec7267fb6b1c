//! `people export`: writes what the daemon sends as a folder, or as one JSON document.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Map, Value, json};

use super::Exit;
use super::client::{CallError, Client, reply};
use super::files::write_private;
use super::output::Output;
use crate::api::proto::ExportPersonRequest;
use crate::engine::EXPORT_RECORD;

type Files = BTreeMap<String, Vec<u8>>;

pub async fn run(
    client: Client,
    out: Output,
    person: String,
    target: Option<PathBuf>,
) -> anyhow::Result<Exit> {
    let Some(target) = target else {
        let document = document(fetch(client, &person).await?)?;
        Output { json: true }.object(&document)?;
        return Ok(Exit::Success);
    };
    let name = || target.display().to_string();
    let is_document = is_document(&target).with_context(name)?;
    let files = fetch(client, &person).await?;
    let written = if is_document {
        write_document(&target, files)
    } else {
        write_folder(&target, files)
    };
    let path = written.with_context(name)?.display().to_string();
    out.result(
        &json!({ "person": person, "output": path }),
        [format!(
            "{person}: exported to {path}, which is not encrypted"
        )],
    )?;
    Ok(Exit::Success)
}

/// Fails before anything is fetched if `target` cannot be used.
fn is_document(target: &Path) -> anyhow::Result<bool> {
    if target.is_dir() {
        return Ok(false);
    }
    ensure!(
        target.symlink_metadata().is_err(),
        "it already exists, and an export overwrites nothing"
    );
    let extension = target.extension().unwrap_or_default().to_ascii_lowercase();
    match extension.to_str() {
        Some("zip" | "tar" | "gz" | "tgz" | "csv" | "pdf") => {
            bail!("an export is a .json file or a folder")
        }
        other => Ok(other == Some("json")),
    }
}

async fn fetch(mut client: Client, person: &str) -> anyhow::Result<Files> {
    let person = person.to_owned();
    let mut parts = reply(client.export_person(ExportPersonRequest { person }).await)?;
    let mut files = Files::new();
    while let Some(part) = parts.message().await.map_err(CallError)? {
        let mut steps = Path::new(&part.file).components();
        ensure!(
            steps.all(|step| matches!(step, Component::Normal(_))),
            "the daemon named a file outside the export"
        );
        files.entry(part.file).or_default().extend(part.data);
    }
    Ok(files)
}

/// The person's record, with every other file under `files` in Base64.
fn document(mut files: Files) -> anyhow::Result<Value> {
    let record = files.remove(EXPORT_RECORD).unwrap_or_default();
    let mut record: Map<_, _> = serde_json::from_slice(&record)?;
    let encode = |(name, bytes)| (name, Value::from(BASE64_STANDARD.encode(bytes)));
    record.insert("files".into(), files.into_iter().map(encode).collect());
    Ok(record.into())
}

fn write_document(target: &Path, files: Files) -> anyhow::Result<PathBuf> {
    write_private(target, format!("{:#}\n", document(files)?))?;
    Ok(target.to_owned())
}

/// Fills a new folder, and leaves nothing if that fails. It is `target`, or inside it if that exists.
fn write_folder(target: &Path, files: Files) -> anyhow::Result<PathBuf> {
    let private_folder = |path: &Path| DirBuilder::new().mode(0o700).recursive(true).create(path);
    let inside = target.is_dir();
    let parent = target.parent().filter(|_| !inside).unwrap_or(target);
    let folder = tempfile::Builder::new()
        .prefix("depthgate-export-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(parent)?;
    for (name, bytes) in files {
        let path = folder.path().join(name);
        private_folder(path.parent().unwrap_or(folder.path()))?;
        write_private(&path, bytes)?;
    }
    if inside {
        return Ok(folder.keep());
    }
    // A folder is never renamed over a file, or over a folder that holds anything.
    fs::rename(folder.path(), target)?;
    Ok(target.to_owned())
}
