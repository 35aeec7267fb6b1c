//! The options of `serve` for its TCP ports.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;
use serde::{Deserialize, Deserializer};

use super::config::Config;
use crate::api::{Tcp, TlsFiles};

#[derive(Args)]
pub struct ListenArgs {
    /// Also serve TCP on IP:PORT, where calls need a token; beyond loopback it needs TLS
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<SocketAddr>,
    /// The certificate for that port, as `depthgate cert` makes
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Also require a client certificate that is in this file, or signed by one that is
    #[arg(long, value_name = "FILE")]
    tls_client_ca: Option<PathBuf>,
}

impl ListenArgs {
    /// Lays these flags over the file's settings.
    pub fn apply(self, config: &mut Config) -> anyhow::Result<()> {
        config.listen = self.listen.or(config.listen);
        if let Some((cert, key)) = self.tls_cert.zip(self.tls_key) {
            let client_ca = config.tls.take().and_then(|tls| tls.client_ca);
            config.tls = Some(TlsFiles {
                cert,
                key,
                client_ca,
            });
        }
        if self.tls_client_ca.is_some() {
            let tls =
                (config.tls.as_mut()).context("--tls-client-ca needs --tls-cert and --tls-key")?;
            tls.client_ca = self.tls_client_ca;
        }
        ensure!(
            config.tls.is_none() || config.listen.is_some(),
            "TLS is set up, but there is no port for it: pass --listen"
        );
        Ok(())
    }
}

/// The config file's `[metrics]`.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MetricsConfig {
    #[serde(deserialize_with = "from_config")]
    listen: Option<SocketAddr>,
    pub tls: Option<TlsFiles>,
}

impl MetricsConfig {
    /// Its port, if it has one.
    pub async fn bind(&self) -> anyhow::Result<Option<Tcp>> {
        let Some(address) = self.listen else {
            ensure!(
                self.tls.is_none(),
                "[metrics.tls] is set, but metrics.listen is not"
            );
            return Ok(None);
        };
        let port = Tcp::bind_public(address, self.tls.as_ref()).await;
        let port = port.context("cannot serve the metrics")?;
        tracing::info!(url = port.url(), "serving metrics");
        Ok(Some(port))
    }
}

/// No other name is looked up, so that what is exposed never depends on DNS.
fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let address = match text.trim().strip_prefix("localhost:") {
        Some(port) => port
            .parse()
            .ok()
            .map(|port| (Ipv4Addr::LOCALHOST, port).into()),
        None => text.trim().parse().ok(),
    };
    address.ok_or("expected an IP address and a port, such as 127.0.0.1:7443 or [::]:7443")
}

/// Reads the config file's `listen`.
pub fn from_config<'de, D: Deserializer<'de>>(value: D) -> Result<Option<SocketAddr>, D::Error> {
    (address(&String::deserialize(value)?).map(Some)).map_err(serde::de::Error::custom)
}
