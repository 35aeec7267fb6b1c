//! The TCP listener, and its TLS.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use serde::Deserialize;
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use super::{Pages, ServeError};
use crate::trust;

/// The PEM files of a TLS listener.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TlsFiles {
    /// The daemon's certificate, then any intermediate ones.
    pub cert: PathBuf,
    /// Its private key.
    pub key: PathBuf,
    /// If present, a client needs a certificate that is one of these, or is signed by one.
    pub client_ca: Option<PathBuf>,
}

/// A bound TCP port. Callers are answered from [`serve`](super::serve).
pub struct Tcp {
    pub(super) listener: TcpListener,
    pub(super) tls: Option<TlsAcceptor>,
    pub(super) certificate: Option<CertificateDer<'static>>,
    pub(super) pages: Pages,
    address: SocketAddr,
}

impl Tcp {
    /// Listens on `address`. Without TLS, any but a loopback address is refused before it is bound.
    pub async fn bind(address: SocketAddr, tls: Option<&TlsFiles>) -> Result<Self, ServeError> {
        if tls.is_none() && !address.ip().to_canonical().is_loopback() {
            return Err(ServeError::NeedsTls(address));
        }
        Self::bind_public(address, tls).await
    }

    /// As [`Self::bind`] on any address, for a port that carries no token, name or face.
    pub async fn bind_public(
        address: SocketAddr,
        tls: Option<&TlsFiles>,
    ) -> Result<Self, ServeError> {
        let (tls, certificate) = tls.map(acceptor).transpose()?.unzip();
        let failed = |cause| ServeError::Listen { address, cause };
        let listener = TcpListener::bind(address).await.map_err(failed)?;
        Ok(Self {
            address: listener.local_addr().map_err(failed)?,
            listener,
            tls,
            certificate,
            pages: Pages::default(),
        })
    }

    /// Sets what the site has changed about the pages.
    pub fn with_pages(self, pages: Pages) -> Self {
        Self { pages, ..self }
    }

    /// Where it listens, with the port that was chosen if 0 was asked for.
    pub fn url(&self) -> String {
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        format!("{scheme}://{}", self.address)
    }
}

fn unusable(path: &Path, cause: impl ToString) -> ServeError {
    ServeError::Tls {
        path: path.to_owned(),
        cause: cause.to_string(),
    }
}

fn read_pem<T: PemObject>(path: &Path, what: &str) -> Result<Vec<T>, ServeError> {
    trust::read_pem(path, what).map_err(|cause| unusable(path, cause))
}

fn acceptor(files: &TlsFiles) -> Result<(TlsAcceptor, CertificateDer<'static>), ServeError> {
    let clients = match &files.client_ca {
        None => WebPkiClientVerifier::no_client_auth(),
        Some(path) => {
            let roots = trust::read_roots(path).map_err(|cause| unusable(path, cause))?;
            WebPkiClientVerifier::builder_with_provider(roots.into(), trust::provider())
                .build()
                .map_err(|cause| unusable(path, cause))?
        }
    };
    let chain = read_pem::<CertificateDer>(&files.cert, "certificate")?;
    let own = chain[0].clone();
    let key = read_pem::<PrivateKeyDer>(&files.key, "unencrypted private key")?.swap_remove(0);
    let mut config = ServerConfig::builder_with_provider(trust::provider())
        .with_safe_default_protocol_versions()
        .and_then(|config| {
            config
                .with_client_cert_verifier(clients)
                .with_single_cert(chain, key)
        })
        .map_err(|cause| match cause {
            rustls::Error::InconsistentKeys(_) => {
                unusable(&files.key, "it is not the certificate's key")
            }
            cause => unusable(&files.cert, cause),
        })?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok((Arc::new(config).into(), own))
}
