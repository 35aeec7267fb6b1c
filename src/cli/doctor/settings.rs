//! The config file, and the ports and certificates that it names.

use std::path::Path;

use anyhow::Context;
use jiff::{SignedDuration, Timestamp};
use rustls::pki_types::CertificateDer;
use x509_cert::der::Decode;

use super::Setup;
use crate::api::{Pages, Tcp};
use crate::camera::SourceKind;
use crate::cli::args::Global;
use crate::cli::config::{Config, ConfigFile};
use crate::engine::checkup::{Finding, Grade};
use crate::text::read_text;
use crate::trust::read_pem;

const MEND: &str = "Mend that in the config file; docs/configuration.md describes each key.";
const RENEW_WITHIN: SignedDuration = SignedDuration::from_hours(30 * 24);

/// The settings, or as many of them as can be read.
pub fn read(global: &Global, file: &ConfigFile) -> (Config, Finding) {
    let Some(path) = file.path(global) else {
        let why = "no file was named with --config, so the defaults are checked";
        return (Config::default(), Finding::skipped("config", why));
    };
    match file.load(global) {
        Ok(config) => (
            config,
            Finding::ok("config", format!("{} is valid", path.display())),
        ),
        Err(error) => {
            let remedy = format!(
                "{MEND} Until then, the checks below take defaults for what cannot be read."
            );
            let text = read_text(path).unwrap_or_default();
            let config =
                salvage(&text, path.parent().unwrap_or(Path::new(""))).with_defaults_of(path);
            (
                config,
                Finding::fault("config", format!("{error:#}"), remedy),
            )
        }
    }
}

/// The keys and tables that are right by themselves, so that one slip does not send every other
/// check to the wrong folder.
fn salvage(mut text: &str, folder: &Path) -> Config {
    let mut table = loop {
        match text.parse::<toml::Table>() {
            Ok(table) => break table,
            Err(error) => {
                let at = error
                    .span()
                    .map_or(0, |span| span.start)
                    .min(text.len().saturating_sub(1));
                text = &text[..text[..text.floor_char_boundary(at)]
                    .rfind('\n')
                    .unwrap_or(0)];
            }
        }
    };
    let parse = |table: &toml::Table| Config::parse(&table.to_string(), folder);
    table.retain(|key, value| {
        parse(&toml::Table::from_iter([(key.to_owned(), value.clone())])).is_ok()
    });
    parse(&table).unwrap_or_default()
}

/// Adds what `serve` would refuse, or do badly, to a file that was read. `watched` is true if a
/// running daemon watches, whatever the file says.
pub fn coherent(read: Finding, setup: &Setup, watched: bool) -> Finding {
    let config = &setup.config;
    if read.status == Grade::Fault {
        return read;
    }
    let (source, outputs) = (config.camera.source.kind(), config.outputs().any());
    let words = config
        .kiosk_words
        .as_deref()
        .filter(|_| setup.unreadable.is_none());
    if let Err(error) = Pages::new(&config.hosts, words) {
        Finding::from_error("config", error, MEND)
    } else if watched {
        read
    } else if config.door.watch && source == SourceKind::None {
        Finding::fault(
            "config",
            "the door is watched, but there is no camera",
            "Set camera.source = \"kinect\".",
        )
    } else if outputs
        && matches!(source, SourceKind::Replay | SourceKind::Simulated)
        && !config.door.test_camera
    {
        Finding::fault(
            "config",
            "the outputs refuse a replayed or simulated camera",
            "Use a Kinect or, on a test bench, set door.test_camera = true.",
        )
    } else if outputs && !config.door.watch {
        Finding::warning(
            "config",
            "an output is set, but door.watch is not",
            "Set door.watch = true, or the daemon starts only with --watch.",
        )
    } else {
        read
    }
}

/// Opens the ports as `serve` would, and closes them.
pub async fn ports(config: &Config) -> Finding {
    let open = async {
        let calls = match config.listen {
            Some(address) => Some(Tcp::bind(address, config.tls.as_ref()).await?),
            None => None,
        };
        let ports = calls.into_iter().chain(config.metrics.bind().await?);
        anyhow::Ok(ports.map(|port| port.url()).collect::<Vec<_>>())
    };
    match open.await {
        Ok(urls) if urls.is_empty() => Finding::skipped("listen", "the config sets no TCP port"),
        Ok(urls) => Finding::ok("listen", format!("{} can be served", urls.join(" and "))),
        Err(error) => Finding::from_error(
            "listen",
            format!("{error:#}"),
            "Mend `listen`, [tls] or [metrics] in the config, or stop whatever has the port.",
        ),
    }
}

/// The dates of each certificate that the daemon presents.
pub fn certificates(setup: &Setup) -> Vec<Finding> {
    let config = &setup.config;
    let own = [("tls", &config.tls), ("metrics_tls", &config.metrics.tls)];
    let check = |check, path: &Path| match setup.unreadable {
        Some(why) => Finding::skipped(check, why),
        None => certificate(check, path, Timestamp::now()),
    };
    (own.into_iter()
        .filter_map(|(name, tls)| Some(check(name, &tls.as_ref()?.cert))))
    .collect()
}

fn certificate(check: &str, path: &Path, now: Timestamp) -> Finding {
    let dates = || {
        let chain = read_pem::<CertificateDer>(path, "certificate")?;
        let own = x509_cert::Certificate::from_der(&chain[0])
            .ok()
            .context("it is not an X.509 certificate")?;
        let validity = own.tbs_certificate.validity;
        let time = |time: x509_cert::time::Time| {
            Timestamp::from_second(time.to_unix_duration().as_secs() as i64)
                .unwrap_or(Timestamp::MAX)
        };
        anyhow::Ok((time(validity.not_before), time(validity.not_after)))
    };
    let (shown, renew) = (
        path.display(),
        "Make another with `depthgate cert`, or get one from your authority, and restart the daemon.",
    );
    match dates() {
        Err(error) => Finding::fault(check, format!("{shown}: {error}"), renew),
        Ok((from, _)) if now < from => Finding::fault(
            check,
            format!("{shown} is not valid until {from}"),
            "Set this machine's clock.",
        ),
        Ok((_, until)) if until < now => {
            Finding::fault(check, format!("{shown} expired at {until}"), renew)
        }
        Ok((_, until)) if until.duration_since(now) < RENEW_WITHIN => {
            Finding::warning(check, format!("{shown} expires at {until}"), renew)
        }
        Ok((_, until)) => Finding::ok(check, format!("{shown} is valid until {until}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_right_in_a_bad_file_is_kept() {
        for slip in [
            "profile = 'best'",
            "[door]\nnam = 1",
            "[door",
            "name = \"é",
            "a = [\n1,\n",
            "data_dir = 'e'",
        ] {
            let config = salvage(&format!("data_dir = 'd'\n{slip}"), Path::new("/etc"));
            assert_eq!(config.data_dir, Some("/etc/d".into()), "{slip}");
        }
        assert_eq!(salvage("=", Path::new("")), Config::default());
    }

    #[test]
    fn a_certificate_is_judged_by_its_dates() {
        let mut wanted = rcgen::CertificateParams::default();
        wanted.not_before = rcgen::date_time_ymd(2030, 1, 1);
        wanted.not_after = rcgen::date_time_ymd(2031, 1, 1);
        let made = wanted
            .self_signed(&rcgen::KeyPair::generate().unwrap())
            .unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, made.pem()).unwrap();
        for (day, grade) in [
            ("2029-12-31", Grade::Fault),
            ("2030-06-01", Grade::Ok),
            ("2030-12-20", Grade::Warning),
            ("2031-01-02", Grade::Fault),
        ] {
            let now = format!("{day}T00:00Z").parse().unwrap();
            assert_eq!(certificate("tls", file.path(), now).status, grade, "{day}");
        }
    }
}
