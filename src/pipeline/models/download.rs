//! Downloading a published model.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bzip2::read::MultiBzDecoder;
use indicatif::ProgressBar;
use tempfile::NamedTempFile;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use super::ModelFile;

/// Short, because `make demo` waits this long for each source on a machine that is offline.
const CONNECT: Duration = Duration::from_secs(5);
const SILENCE: Duration = Duration::from_secs(30);
const WHOLE: Duration = Duration::from_secs(3600);

/// Why a model was not fetched. Whatever the folder held is still there.
#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    /// No source gave the model.
    #[error(
        "cannot download it ({}). To place it by hand, save {origin}{} as {}",
        failures.join("; "),
        if compressed(origin) { ", unpacked with bunzip2," } else { "" },
        path.display()
    )]
    Unavailable {
        /// Each address, with what went wrong there.
        failures: Vec<String>,
        /// Where it is published.
        origin: &'static str,
        /// Where it belongs.
        path: PathBuf,
    },
    /// The folder cannot take it.
    #[error("cannot write to {}: {}; --models names another folder", .0.display(), .1)]
    Unwritable(PathBuf, io::Error),
}

impl ModelFile {
    /// Downloads it into `folder`, where it appears only once it is whole and checked.
    ///
    /// A `mirror` is asked instead of the publisher: it is the address of a folder that holds the
    /// model under its name, with or without `.bz2`, or under its alias. `progress` counts the
    /// model's bytes.
    pub fn fetch(
        &self,
        folder: &Path,
        mirror: Option<&str>,
        progress: &ProgressBar,
    ) -> Result<(), FetchError> {
        let unwritable = |error| FetchError::Unwritable(folder.to_owned(), error);
        // The parent is usually the data directory, which a store would have closed to others.
        DirBuilder::new()
            .recursive(true)
            .mode(0o750)
            .create(folder.parent().unwrap_or(folder))
            .and_then(|()| fs::create_dir_all(folder))
            // A trial, so that a read-only folder does not cost a download.
            .and_then(|()| tempfile::tempfile_in(folder))
            .map_err(unwritable)?;
        let sources: Vec<String> = match mirror.map(|url| url.trim_end_matches('/')) {
            Some(url) => [self.name, &format!("{}.bz2", self.name)]
                .into_iter()
                .chain(self.alias)
                .map(|name| format!("{url}/{name}"))
                .collect(),
            None => self.sources.iter().map(|&url| url.into()).collect(),
        };
        let (agent, mut failures) = (agent(), Vec::new());
        for url in sources {
            progress.reset();
            match self.download(&agent, &url, progress) {
                Ok(contents) => return self.write(folder, &contents).map_err(unwritable),
                Err(why) => failures.push(format!("{url}: {why}")),
            }
        }
        Err(FetchError::Unavailable {
            failures,
            origin: self.sources[0],
            path: self.path(folder),
        })
    }

    fn download(
        &self,
        agent: &Agent,
        url: &str,
        progress: &ProgressBar,
    ) -> Result<Vec<u8>, String> {
        let response = agent.get(url).call().map_err(|error| error.to_string())?;
        // bzip2 adds at most 1% to what it cannot compress.
        let body = response
            .into_body()
            .into_reader()
            .take(2 * self.bytes as u64);
        let contents = if compressed(url) {
            self.take_from(progress.wrap_read(MultiBzDecoder::new(body)))
        } else {
            self.take_from(progress.wrap_read(body))
        };
        let contents = contents.map_err(|error| error.to_string())?;
        self.check(&contents)?;
        Ok(contents)
    }

    fn write(&self, folder: &Path, contents: &[u8]) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(contents)?;
        // The daemon may run as another user than the one who fetches.
        file.as_file()
            .set_permissions(Permissions::from_mode(0o644))?;
        file.as_file().sync_all()?;
        file.persist(self.path(folder))?;
        Ok(())
    }
}

fn compressed(url: &str) -> bool {
    url.ends_with(".bz2")
}

/// ureq reads the proxy variables itself.
fn agent() -> Agent {
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(crate::trust::provider())
        .root_certs(RootCerts::PlatformVerifier);
    Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("depthgate/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(Some(CONNECT))
        .timeout_connect(Some(CONNECT))
        .timeout_per_read(Some(SILENCE))
        .timeout_global(Some(WHOLE))
        .build()
        .into()
}
