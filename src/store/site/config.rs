//! The `[site]` table, and the address that it comes to. `docs/site.md` describes each key.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;
use zeroize::Zeroizing;

use super::SiteError;
use crate::store::{Secret, StoreError, master};
use crate::text::read_text;
use crate::trust::{is_loopback, verifying};

/// How a daemon reaches its site.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SiteConfig {
    /// The database's `postgresql://` URL.
    pub url: Option<String>,
    /// The file of the site key.
    pub key_file: Option<PathBuf>,
    /// A file with the database's password.
    pub password_file: Option<PathBuf>,
    /// PEM certificates to verify the database by, in place of the system's.
    pub ca: Option<PathBuf>,
    /// What the site calls this daemon.
    pub name: Option<String>,
    /// For how long after its last contact the daemon goes on matching.
    pub offline_seconds: f64,
}

impl Default for SiteConfig {
    fn default() -> Self {
        Self {
            url: None,
            key_file: None,
            password_file: None,
            ca: None,
            name: None,
            offline_seconds: 86_400.0,
        }
    }
}

/// The URL may hold a password.
impl fmt::Debug for SiteConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SiteConfig")
    }
}

/// Writes a new site key to a file that must not exist yet.
pub fn make_site_key(path: &Path) -> Result<(), StoreError> {
    master::write(path, &Secret::random())
}

/// All that a connection needs.
pub(super) struct Address {
    pub(super) postgres: tokio_postgres::Config,
    /// None on this machine, where the URL asks for none.
    pub(super) tls: Option<MakeRustlsConnect>,
    pub(super) key: Secret,
}

fn setting(why: impl ToString) -> SiteError {
    SiteError::Setting(why.to_string())
}

impl SiteConfig {
    /// Every path in it, for the config file to anchor.
    pub fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [&mut self.key_file, &mut self.password_file, &mut self.ca]
            .into_iter()
            .flatten()
    }

    /// Checks the settings and their files, without connecting.
    pub fn check(&self) -> Result<(), SiteError> {
        self.address().map(drop)
    }

    pub(super) fn address(&self) -> Result<Option<Address>, SiteError> {
        if !(1.0..=31.0 * 86_400.0).contains(&self.offline_seconds) {
            return Err(setting(
                "offline_seconds must be from 1 to 2678400, which is 31 days",
            ));
        }
        let (url, key_file) = match (&self.url, &self.key_file) {
            (Some(url), Some(key_file)) => (url, key_file),
            (None, None) => return Ok(None),
            _ => return Err(setting("--site and --site-key go together")),
        };
        let (mut postgres, ca) = parse(url)?;
        if let Some(path) = &self.password_file {
            let text =
                read_text(path).map_err(|why| setting(format!("{}: {why}", path.display())))?;
            postgres.password(Zeroizing::new(text).trim_end_matches(['\r', '\n']));
        } else if let (None, Ok(password)) = (postgres.get_password(), std::env::var("PGPASSWORD"))
        {
            postgres.password(password);
        }
        let verified = (postgres.get_ssl_mode() != SslMode::Disable)
            .then(|| verifying(self.ca.as_deref().or(ca.as_deref())).map_err(setting));
        let key = master::read(key_file).map_err(|error| match error {
            StoreError::BadKeyFile(_) => setting(format!(
                "{} holds no site key of 64 hexadecimal digits",
                key_file.display()
            )),
            other => setting(other),
        })?;
        let missing = || {
            format!(
                "there is no site key at {}; copy the site's, or make one with `depthgate site keygen`",
                key_file.display()
            )
        };
        Ok(Some(Address {
            tls: (verified.transpose()?)
                .map(|tls| MakeRustlsConnect::new(tls.with_no_client_auth())),
            key: key.ok_or_else(|| setting(missing()))?,
            postgres,
        }))
    }
}

/// A URL's settings, and its `sslrootcert`. The client library knows neither that nor the modes
/// that verify, which are the only ones here.
fn parse(url: &str) -> Result<(tokio_postgres::Config, Option<PathBuf>), SiteError> {
    let (place, query) = url.trim().split_once('?').unwrap_or((url.trim(), ""));
    if !place.starts_with("postgres://") && !place.starts_with("postgresql://") {
        return Err(setting(
            "the URL must be like postgresql://USER@HOST/DATABASE",
        ));
    }
    let (mut kept, mut plain, mut ca) = (Vec::new(), false, None);
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        match pair.split_once('=') {
            Some(("sslmode", "disable")) => plain = true,
            Some(("sslmode", "allow" | "prefer" | "require" | "verify-ca" | "verify-full")) => {
                plain = false
            }
            Some(("sslrootcert", "system")) => {}
            Some(("sslrootcert", path)) => {
                ca = Some(percent_decode_str(path).decode_utf8_lossy().as_ref().into())
            }
            _ => kept.push(pair),
        }
    }
    let mut config: tokio_postgres::Config = format!("{place}?{}", kept.join("&"))
        .parse()
        .map_err(|error: tokio_postgres::Error| {
            let cause = std::error::Error::source(&error).map(ToString::to_string);
            setting(format!(
                "the URL cannot be read: {}",
                cause.unwrap_or_default()
            ))
        })?;
    let hosts = config.get_hosts();
    let is_socket = |host: &Host| matches!(host, Host::Unix(_));
    let is_here = |host: &Host| !matches!(host, Host::Tcp(name) if !is_loopback(name));
    if hosts.is_empty() {
        return Err(setting("the URL names no host"));
    }
    if plain
        && !(hosts.iter().all(is_here)
            && config
                .get_hostaddrs()
                .iter()
                .all(|address| address.is_loopback()))
    {
        return Err(setting(
            "sslmode=disable is honoured only on loopback; give the database a certificate",
        ));
    }
    let plain = plain || (hosts.iter().all(is_socket) && config.get_hostaddrs().is_empty());
    config
        .ssl_mode(if plain {
            SslMode::Disable
        } else {
            SslMode::Require
        })
        .application_name("depthgate")
        .tcp_user_timeout(Duration::from_secs(5));
    Ok((config, ca))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tls_is_left_out_only_on_this_machine() {
        let mode = |url| parse(url).map(|found| found.0.get_ssl_mode()).ok();
        for url in [
            "postgres://a@db/x",
            "postgres://localhost/x?sslmode=prefer",
            "postgresql://db?sslmode=verify-full&port=1",
        ] {
            assert_eq!(mode(url), Some(SslMode::Require), "{url}");
        }
        for url in [
            "postgres://[::1]:5/x?sslmode=disable",
            "postgres:///x?host=/run/postgresql",
        ] {
            assert_eq!(mode(url), Some(SslMode::Disable), "{url}");
        }
        for url in [
            "postgres://db/x?sslmode=disable",
            "postgres://localhost/x?sslmode=disable&hostaddr=192.0.2.1",
            "postgres://localhost,db/x?sslmode=disable",
            "postgres://db/x?sslmode=off",
        ] {
            assert_eq!(mode(url), None, "{url}");
        }
        let ca = parse("postgres://db/x?sslrootcert=/a%20b.crt").unwrap().1;
        assert_eq!(ca, Some("/a b.crt".into()));
    }

    #[test]
    fn a_bad_url_is_refused_without_its_password() {
        for url in [
            "mysql://a:hush@db",
            "postgres://a:hush@db:x",
            "postgres://a:hush@db?b=c",
            "postgres://a:hush@/x",
        ] {
            assert!(!parse(url).unwrap_err().to_string().contains("hush"));
        }
    }
}
