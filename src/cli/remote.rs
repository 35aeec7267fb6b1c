//! Reaching a daemon over TCP, with a token.

use std::env::{self, VarError};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use clap::Args;
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity, Uri};
use tonic::{Request, Status};

use crate::text::read_text;
use crate::trust::is_loopback;

/// There is no flag for the token itself: other users can read a command line.
const TOKEN_VARIABLE: &str = "DEPTHGATE_TOKEN";

#[derive(Args)]
#[command(next_help_heading = "Options for a daemon on TCP")]
pub struct Remote {
    /// Call the daemon at https://HOST:PORT, or http:// on loopback, and not the local socket
    #[arg(long, global = true, env = "DEPTHGATE_SERVER", value_name = "URL")]
    pub server: Option<String>,
    /// The file with the token [default: the variable DEPTHGATE_TOKEN holds it]
    #[arg(long, global = true, env = "DEPTHGATE_TOKEN_FILE", value_name = "FILE")]
    pub token_file: Option<PathBuf>,
    /// The daemon's certificate, or that of the authority that signed it
    #[arg(long, global = true, env = "DEPTHGATE_CA", value_name = "FILE")]
    ca: Option<PathBuf>,
    /// This client's certificate, for mutual TLS
    #[arg(
        long,
        global = true,
        env = "DEPTHGATE_CLIENT_CERT",
        value_name = "FILE"
    )]
    client_cert: Option<PathBuf>,
    /// Its private key
    #[arg(long, global = true, env = "DEPTHGATE_CLIENT_KEY", value_name = "FILE")]
    client_key: Option<PathBuf>,
}

/// Puts the token, if there is one, on each call.
#[derive(Clone, Default)]
pub struct Bearer(Option<AsciiMetadataValue>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(value) = &self.0 {
            request
                .metadata_mut()
                .insert("authorization", value.clone());
        }
        Ok(request)
    }
}

fn read(path: &Path) -> anyhow::Result<String> {
    read_text(path).with_context(|| path.display().to_string())
}

impl Remote {
    /// How to reach `url`. Nothing is sent yet.
    pub fn endpoint(&self, url: &str) -> anyhow::Result<Endpoint> {
        const FORM: &str = "--server takes https://HOST:PORT, or http://HOST:PORT on loopback";
        let uri: Uri = url.trim().parse().ok().context(FORM)?;
        ensure!(!url.contains(['@', '?']) && uri.path() == "/", FORM);
        let host = uri.host().context(FORM)?.trim_matches(['[', ']']);
        let endpoint = Endpoint::from(uri.clone());
        match uri.scheme_str() {
            Some("https") => (endpoint.tls_config(self.tls()?.domain_name(host)))
                .context("cannot use the certificates given"),
            Some("http") if is_loopback(host) => Ok(endpoint),
            Some("http") => bail!("a token is never sent in clear beyond loopback. Use https://"),
            _ => bail!(FORM),
        }
    }

    fn tls(&self) -> anyhow::Result<ClientTlsConfig> {
        let path = (self.ca.as_deref())
            .context("https needs --ca FILE: the daemon's certificate, or its authority's")?;
        let ca = read(path)?;
        ensure!(
            ca.contains("-----BEGIN CERTIFICATE-----"),
            "{}: it holds no certificate in PEM form",
            path.display()
        );
        let tls = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(ca));
        match (&self.client_cert, &self.client_key) {
            (Some(cert), Some(key)) => {
                Ok(tls.identity(Identity::from_pem(read(cert)?, read(key)?)))
            }
            (None, None) => Ok(tls),
            _ => bail!("--client-cert and --client-key go together"),
        }
    }

    /// The token from the file, else from the environment.
    pub fn bearer(&self) -> anyhow::Result<Bearer> {
        let malformed = || anyhow!("that is not a token: it should be one word, starting dg_");
        let token = match (&self.token_file, env::var(TOKEN_VARIABLE)) {
            (Some(path), _) => read(path)?,
            (None, Ok(token)) => token,
            (None, Err(VarError::NotUnicode(_))) => return Err(malformed()),
            (None, Err(VarError::NotPresent)) => {
                bail!("--server needs a token. Set {TOKEN_VARIABLE}, or pass --token-file")
            }
        };
        // Nor is any other secret sent, if the wrong file was named.
        let token = token.trim();
        if !token.starts_with("dg_") || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(malformed());
        }
        let mut value: AsciiMetadataValue = format!("Bearer {token}").parse()?;
        value.set_sensitive(true);
        Ok(Bearer(Some(value)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_for_loopback_alone() {
        let remote = Remote {
            server: None,
            token_file: None,
            ca: None,
            client_cert: None,
            client_key: None,
        };
        for url in [
            "http://127.0.0.1:1",
            "http://[::1]:1/",
            "http://localhost:1",
        ] {
            assert!(remote.endpoint(url).is_ok(), "{url}");
        }
        for (url, words) in [
            ("http://192.0.2.1:1", "in clear"),
            ("http://localhost.invalid:1", "in clear"),
            ("http://127.0.0.1@host.invalid:1", "--server takes"),
            ("localhost:1", "--server takes"),
            ("", "--server takes"),
            ("https://localhost:1", "needs --ca"),
        ] {
            let error = remote.endpoint(url).unwrap_err().to_string();
            assert!(error.contains(words), "{url}: {error}");
        }
    }
}
