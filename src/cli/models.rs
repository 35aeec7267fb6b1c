//! `models`, and the loading of the models for every command that looks at faces itself.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::json;

use super::Exit;
use super::args::Global;
use super::config::{Config, ConfigFile};
use super::output::{Output, note, progress_bar, table};
use crate::pipeline::{ModelError, ModelFile, Models};

#[derive(Args)]
pub struct ModelsArgs {
    #[command(subcommand)]
    command: Option<ModelsCommand>,
    #[command(flatten)]
    config: ConfigFile,
}

#[derive(Subcommand)]
enum ModelsCommand {
    /// Show which models are installed, and check them
    List,
    /// Download every model that is missing or damaged
    Fetch {
        /// A folder on a web server to ask instead of the models' publishers
        #[arg(long, value_name = "URL", env = "DEPTHGATE_MODELS_FROM", value_parser = web_address)]
        from: Option<String>,
        /// Leave out ResNet-18 (47 MB), which only eval uses
        #[arg(long)]
        daemon_only: bool,
    },
}

fn web_address(text: &str) -> Result<String, &'static str> {
    match text.parse::<ureq::http::Uri>() {
        Ok(uri) if matches!(uri.scheme_str(), Some("http" | "https")) => Ok(text.to_owned()),
        _ => Err("expected an http:// or https:// address; files on a disk can simply be copied"),
    }
}

/// The models in force, or `None` if they are not all installed. A damaged one is an error.
pub fn load(global: &Global, config: &Config) -> anyhow::Result<Option<Models>> {
    let folder = folder(global, config);
    if let Some(own) = &config.embedding {
        return Ok(Some(Models::with_own_embedding(&folder?, own)?));
    }
    // A user with no home, who names no folder, has no models.
    match folder.map_or(Ok(None), |folder| Models::open(&folder)) {
        // A fetch that reached one publisher of two leaves this, and must not make things worse.
        Err(error @ ModelError::Incomplete(_)) => {
            note(format_args!("warning: {error}"));
            Ok(None)
        }
        models => Ok(models?),
    }
}

/// Where the models are kept.
pub fn folder(global: &Global, config: &Config) -> anyhow::Result<PathBuf> {
    match global.models.as_ref().or(config.models.as_ref()) {
        Some(folder) => Ok(folder.clone()),
        None => Ok(config.data_dir(global)?.join("models")),
    }
}

pub fn run(global: &Global, args: ModelsArgs) -> anyhow::Result<Exit> {
    let config = args.config.load(global)?;
    let (out, folder) = (global.output(), folder(global, &config)?);
    let files: &[ModelFile] = match config.embedding {
        Some(_) => &[ModelFile::YUNET, ModelFile::RESNET],
        None => &[ModelFile::YUNET, ModelFile::DLIB, ModelFile::RESNET],
    };
    let Some(ModelsCommand::Fetch { from, daemon_only }) = args.command else {
        let published = files.iter().map(|file| match file.find(&folder) {
            Ok(Some((path, _))) => (path, Ok(true)),
            lacking => (file.path(&folder), lacking.map(|_| false)),
        });
        let own = config.embedding.iter();
        let own = own.map(|own| (own.file.clone(), own.load().map(|_| true)));
        return list(out, published.chain(own));
    };
    let mut exit = Exit::Success;
    for file in files
        .iter()
        .filter(|&&file| !daemon_only || file != ModelFile::RESNET)
    {
        match fetch(file, &folder, from.as_deref()) {
            Ok((state, path)) => {
                let path = path.display().to_string();
                let object = json!({ "model": file.name, "path": path, "state": state });
                out.result(&object, [format!("{state}: {path}")])?;
            }
            Err(error) => exit = out.failure("model", file.name, &error)?,
        }
    }
    Ok(exit)
}

fn fetch(
    file: &ModelFile,
    folder: &Path,
    mirror: Option<&str>,
) -> anyhow::Result<(&'static str, PathBuf)> {
    let state = match file.find(folder) {
        Ok(Some((path, _))) => return Ok(("installed", path)),
        Ok(None) => "fetched",
        Err(ModelError::Damaged { .. }) => "replaced",
        Err(error) => return Err(error.into()),
    };
    let bar = progress_bar("fetching", file.bytes).with_message(file.name);
    file.fetch(folder, mirror, &bar)?;
    Ok((state, file.path(folder)))
}

/// Prints each file, given whether it was found.
fn list(
    out: Output,
    files: impl Iterator<Item = (PathBuf, Result<bool, ModelError>)>,
) -> anyhow::Result<Exit> {
    let (mut rows, mut exit) = (Vec::new(), Exit::Success);
    for (path, found) in files {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let path = path.display().to_string();
        match found {
            Ok(found) => {
                let state = if found { "installed" } else { "missing" };
                out.object(&json!({ "model": name, "path": path, "state": state }))?;
                rows.push([state.to_owned(), path]);
            }
            Err(error) => exit = out.failure("model", &name, &error.into())?,
        }
    }
    out.lines(table(rows))?;
    Ok(exit)
}
