//! `people import`: sends a list as it is, for the daemon to read.

use std::path::Path;

use anyhow::Context;
use serde_json::json;

use super::Exit;
use super::args::Global;
use super::client::{Client, reply};
use super::output::{self, count};
use crate::api::proto::ImportPeopleRequest;
use crate::engine::MAX_LIST_BYTES;
use crate::text::read_at_most;

pub async fn run(
    mut client: Client,
    global: &Global,
    file: &Path,
    dry_run: bool,
) -> anyhow::Result<Exit> {
    let (out, named) = (global.output(), || file.display().to_string());
    let request = ImportPeopleRequest {
        csv: read_at_most(file, MAX_LIST_BYTES).with_context(named)?,
        dry_run,
        gallery: global.gallery.clone().unwrap_or_default(),
    };
    let report = reply(client.import_people(request).await).with_context(named)?;
    let faults = report.faults.iter();
    let faults = faults.map(|fault| json!({ "row": fault.row, "message": fault.message }));
    out.object(&json!({
        "created": report.created,
        "updated": report.updated,
        "unchanged": report.unchanged,
        "dry_run": dry_run,
        "faulty_rows": report.faulty_rows,
        "faults": faults.collect::<Vec<_>>(),
        "ignored_columns": report.ignored_columns,
    }))?;
    if !report.ignored_columns.is_empty() {
        let titles = report.ignored_columns.join("\", \"");
        output::note(format_args!("Columns not read: \"{titles}\""));
    }
    if let Some(last) = report.faults.last() {
        for fault in &report.faults {
            output::note(format_args!("row {}: {}", fault.row, fault.message));
        }
        let listed = report.faults.chunk_by(|a, b| a.row == b.row).count();
        if listed < report.faulty_rows as usize {
            output::note(format_args!("There are more after row {}.", last.row));
        }
        let rows = count(report.faulty_rows, "row is", "rows are");
        anyhow::bail!("{}: {rows} faulty, so nothing was imported", named());
    }
    let counts = format!(
        "{} new, {} updated, {} unchanged",
        report.created, report.updated, report.unchanged
    );
    out.text(match dry_run {
        true => format!("Would import: {counts}. Nothing was stored."),
        false => format!("Imported: {counts}."),
    })?;
    Ok(Exit::Success)
}
