//! Findings as files: one page to read, and the same figures as JSON and CSV.

mod charts;
mod page;
mod sheets;
mod tables;
#[cfg(test)]
mod tests;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::{EvalError, Findings, Performance, Study};

const FILES: [&str; 6] = [
    "report.html",
    "report.json",
    "report.csv",
    "report-curves.csv",
    "report-variations.csv",
    "report-failures.csv",
];

/// Writes `report.html`, `report.json`, `report.csv` and three more tables in `folder`, which is
/// made if missing. No file is replaced until all are written.
pub fn write_report(
    findings: &Findings,
    folder: &Path,
) -> Result<[PathBuf; FILES.len()], EvalError> {
    let paths = FILES.map(|name| folder.join(name));
    write(findings, folder, &paths).map_err(|cause| EvalError::Report {
        folder: folder.to_owned(),
        cause,
    })?;
    Ok(paths)
}

fn write(findings: &Findings, folder: &Path, paths: &[PathBuf]) -> io::Result<()> {
    let contents: [_; FILES.len()] = [
        page::page(findings)?.into_string().into_bytes(),
        serde_json::to_vec_pretty(findings)?,
        sheets::results(findings)?,
        sheets::curves(findings)?,
        sheets::variations(findings)?,
        sheets::failures(findings)?,
    ];
    fs::create_dir_all(folder)?;
    let mut drafts = Vec::new();
    for bytes in contents {
        let mut draft = NamedTempFile::new_in(folder)?;
        draft.write_all(&bytes)?;
        draft.as_file().sync_all()?;
        drafts.push(draft);
    }
    for (draft, path) in drafts.into_iter().zip(paths) {
        draft.persist(path)?;
    }
    Ok(())
}

/// Best first: by rank 1, then by equal error rate.
fn ranked(study: &Study) -> Vec<&Performance> {
    let mut results: Vec<_> = study.results.iter().collect();
    // `max` and `min` pass over NaN, which so comes last.
    let key = |result: &Performance| (result.rank1.max(0.0), result.eer.min(1.0));
    results.sort_by(|a, b| {
        let (a, b) = (key(a), key(b));
        b.0.total_cmp(&a.0).then(a.1.total_cmp(&b.1))
    });
    results
}
