//! The way to a broker or a webhook's receiver: its address, and TLS.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyper::Uri;
use rustls::CertificateError;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use serde::Deserialize;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_util::either::Either;

use crate::engine::EngineError;
use crate::trust::{is_loopback, read_pem, verifying};

/// Why MQTT or a webhook cannot start. It holds no URL or secret.
#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    /// A setting is wrong.
    #[error("{0}")]
    Setting(String),
    /// A file that a setting names cannot be used.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The door will not have outputs.
    #[error(transparent)]
    Engine(#[from] EngineError),
}

impl LinkError {
    pub(super) fn setting(why: impl Into<String>) -> Self {
        Self::Setting(why.into())
    }

    pub(super) fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File {
            path: path.to_owned(),
            cause: cause.to_string(),
        }
    }
}

/// A URL, any part of which may be a secret.
#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct SecretUrl(String);

impl fmt::Debug for SecretUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SecretUrl")
    }
}

/// A protocol's two schemes, each with its usual port.
pub(super) struct Schemes {
    pub plain: (&'static str, u16),
    pub secure: (&'static str, u16),
}

/// The settings that say how to reach a peer.
pub(super) struct Route<'a> {
    pub url: &'a SecretUrl,
    pub ca: Option<&'a Path>,
    pub cert: Option<&'a Path>,
    pub key: Option<&'a Path>,
    pub allow_plaintext: bool,
}

pub(super) type Stream = Either<TcpStream, TlsStream<TcpStream>>;

pub(super) struct Peer {
    pub uri: Uri,
    host: ServerName<'static>,
    port: u16,
    tls: Option<TlsConnector>,
}

impl Peer {
    pub fn new(route: &Route, Schemes { plain, secure }: Schemes) -> Result<Self, LinkError> {
        let malformed = || {
            LinkError::setting(format!(
                "url must be {}://HOST or {}://HOST, with an optional :PORT from 1 to 65535, in \
                 ASCII and without spaces",
                secure.0, plain.0
            ))
        };
        let uri: Uri = route.url.0.trim().parse().map_err(|_| malformed())?;
        let authority = uri.authority().ok_or_else(malformed)?;
        if authority.as_str().contains('@') {
            return Err(LinkError::setting("url may not hold a user or password"));
        }
        let scheme = uri.scheme_str().unwrap_or_default();
        let scheme = ([plain, secure].into_iter())
            .find(|known| known.0.eq_ignore_ascii_case(scheme))
            .ok_or_else(malformed)?;
        // `Uri` reports a port that is out of range as no port at all.
        let port = match authority.port_u16() {
            None if authority.as_str() == authority.host() => scheme.1,
            None | Some(0) => return Err(malformed()),
            Some(port) => port,
        };
        let name = authority.host().trim_matches(['[', ']']);
        let host = ServerName::try_from(name.to_owned()).map_err(|_| malformed())?;
        let tls = if scheme == secure {
            Some(connector(route)?)
        } else if route.ca.or(route.cert).or(route.key).is_some() {
            return Err(LinkError::setting(format!(
                "ca, cert and key need a url that starts with {}://",
                secure.0
            )));
        } else if route.allow_plaintext || is_loopback(name) {
            None
        } else {
            return Err(LinkError::setting(format!(
                "{}:// would send names and secrets in clear to another machine; use {}://, or \
                 set allow_plaintext = true",
                plain.0, secure.0
            )));
        };
        Ok(Self {
            uri,
            host,
            port,
            tls,
        })
    }

    pub fn is_secure(&self) -> bool {
        self.tls.is_some()
    }

    /// The error holds no part of the URL.
    pub async fn connect(&self) -> Result<Stream, String> {
        let open = async {
            let socket = TcpStream::connect((&*self.host.to_str(), self.port)).await?;
            socket.set_nodelay(true)?;
            // After an ordinary close the kernel goes on sending for minutes, and would deliver
            // an abandoned grant as soon as the network came back.
            socket.set_zero_linger()?;
            io::Result::Ok(match &self.tls {
                None => Either::Left(socket),
                Some(tls) => Either::Right(tls.connect(self.host.clone(), socket).await?),
            })
        };
        open.await.map_err(
            |error| match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                Some(rustls::Error::InvalidCertificate(
                    CertificateError::NotValidForNameContext { .. },
                )) => "cannot connect: its certificate is for another host".to_owned(),
                _ => format!("cannot connect: {error}"),
            },
        )
    }
}

fn connector(route: &Route) -> Result<TlsConnector, LinkError> {
    let certificates = |path| {
        read_pem::<CertificateDer>(path, "certificate").map_err(|why| LinkError::file(path, why))
    };
    let builder = verifying(route.ca).map_err(|why| LinkError::setting(why.to_string()))?;
    let config = match (route.cert, route.key) {
        (None, None) => builder.with_no_client_auth(),
        (Some(cert), Some(key)) => {
            let mut keys = read_pem::<PrivateKeyDer>(key, "unencrypted private key")
                .map_err(|why| LinkError::file(key, why))?;
            (builder.with_client_auth_cert(certificates(cert)?, keys.swap_remove(0)))
                .map_err(|why| LinkError::file(key, format!("it does not suit cert: {why}")))?
        }
        _ => return Err(LinkError::setting("cert and key go together")),
    };
    Ok(Arc::new(config).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn port(url: &str, allow_plaintext: bool) -> Result<u16, String> {
        let route = Route {
            url: &SecretUrl(url.to_owned()),
            ca: None,
            cert: None,
            key: None,
            allow_plaintext,
        };
        let schemes = Schemes {
            plain: ("http", 80),
            secure: ("https", 443),
        };
        (Peer::new(&route, schemes).map(|peer| peer.port)).map_err(|error| error.to_string())
    }

    #[test]
    fn plaintext_stays_on_this_machine_unless_allowed() {
        for url in ["http://127.0.0.9/a", " HTTP://Localhost ", "http://[::1]"] {
            assert_eq!(port(url, false), Ok(80));
        }
        for url in ["http://192.0.2.1", "http://localhost.example"] {
            assert!(port(url, false).unwrap_err().contains("allow_plaintext"));
            assert_eq!(port(url, true), Ok(80));
        }
    }

    #[test]
    fn a_bad_url_is_refused_without_being_repeated() {
        for url in [
            "hush",
            "ftp://hush",
            "http://hush:65536",
            "http://hush:0",
            "http://a:hush@localhost",
            "http://localhost/hush hush",
        ] {
            let error = port(url, true).unwrap_err();
            assert!(
                error.starts_with("url ") && !error.contains("hush"),
                "{error}"
            );
        }
    }
}
