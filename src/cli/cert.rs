//! `cert`: a self-signed certificate and its key, for the daemon or for one of its clients.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;
use jiff::{Timestamp, ToSpan, tz::TimeZone};
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair, KeyUsagePurpose};
use rustls::pki_types::ServerName;
use serde_json::json;
use zeroize::Zeroizing;

use super::Exit;
use super::args::Global;
use super::files::write_private;

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "::1"];

#[derive(Args)]
pub struct CertArgs {
    /// The host names and IP addresses by which clients reach the daemon, besides loopback
    #[arg(value_name = "NAME", value_parser = host)]
    names: Vec<String>,
    /// Make a certificate for the client of this name, for mutual TLS
    #[arg(long, value_name = "NAME", value_parser = host, conflicts_with = "names")]
    client: Option<String>,
    /// The folder to write to, made if missing
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// How long it is valid
    #[arg(long, default_value_t = 820, value_parser = clap::value_parser!(u16).range(1..=36500))]
    days: u16,
}

fn host(text: &str) -> Result<String, &'static str> {
    let text = text.trim().trim_matches(['[', ']']);
    ServerName::try_from(text)
        .map_err(|_| "expected an ASCII host name or an IP address, with no scheme or port")?;
    Ok(text.trim_end_matches('.').to_owned())
}

pub fn run(global: &Global, args: CertArgs) -> anyhow::Result<Exit> {
    let (stem, names, purpose) = match &args.client {
        Some(name) => (
            name.as_str(),
            vec![name.clone()],
            ExtendedKeyUsagePurpose::ClientAuth,
        ),
        None => {
            let mut names = args.names;
            names.retain(|name| !LOOPBACK.contains(&name.as_str()));
            names.extend(LOOPBACK.map(String::from));
            ("server", names, ExtendedKeyUsagePurpose::ServerAuth)
        }
    };
    let [cert_path, key_path] = ["crt", "key"].map(|end| args.out.join(format!("{stem}.{end}")));
    for path in [&cert_path, &key_path] {
        ensure!(
            path.symlink_metadata().is_err(),
            "{} exists, and is never overwritten. Remove it, or name another folder with --out",
            path.display()
        );
    }

    let today = TimeZone::UTC.to_datetime(Timestamp::now()).date();
    let last_day = today.checked_add(i32::from(args.days).days())?;
    // From yesterday, for peers whose clocks are behind.
    let [from, until] = [today.yesterday()?, last_day]
        .map(|day| rcgen::date_time_ymd(day.year().into(), day.month() as u8, day.day() as u8));
    let key = KeyPair::generate()?;
    let mut params = CertificateParams::new(names.clone())?;
    // Trusted certificates are looked up by subject, so each needs its own.
    let subject = format!("depthgate {:016x}", rand::random::<u64>());
    params.distinguished_name.push(DnType::CommonName, subject);
    (params.not_before, params.not_after) = (from, until);
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.extended_key_usages = vec![purpose];
    let cert = params.self_signed(&key)?;

    (DirBuilder::new().recursive(true).mode(0o700))
        .create(&args.out)
        .with_context(|| format!("cannot make {}", args.out.display()))?;
    let key = Zeroizing::new(key.serialize_pem());
    for (path, text) in [(&key_path, &*key), (&cert_path, &cert.pem())] {
        write_private(path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }

    let (cert, key) = (cert_path.display(), key_path.display());
    let (daemon, client) = match args.client {
        None => (
            format!("--tls-cert {cert} --tls-key {key}"),
            format!("--ca {cert}"),
        ),
        Some(_) => (
            format!("--tls-client-ca {cert}"),
            format!("--client-cert {cert} --client-key {key}"),
        ),
    };
    global.output().result(
        &json!({
            "cert": cert.to_string(),
            "key": key.to_string(),
            "names": names,
            "expires": last_day,
        }),
        [
            format!("Made for {}, until {last_day}.", names.join(", ")),
            format!("For the daemon: {daemon}"),
            format!("For the client: {client}"),
        ],
    )?;
    Ok(Exit::Success)
}
