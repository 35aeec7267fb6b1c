//! Whom a connection may trust: this machine, or the holder of a certificate.

use std::io;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use rustls::client::WantsClientCert;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ConfigBuilder, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use zeroize::Zeroizing;

use crate::text::read_text;

/// Whether a host's name or address is this machine's own.
pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || (host.parse::<IpAddr>()).is_ok_and(|address| address.to_canonical().is_loopback())
}

/// Every item of one kind in a PEM file: at least one. `what` names the kind.
pub fn read_pem<T: PemObject>(path: &Path, what: &str) -> io::Result<Vec<T>> {
    let text = Zeroizing::new(read_text(path)?);
    let items: Result<Vec<_>, _> = T::pem_slice_iter(text.as_bytes()).collect();
    (items.ok().filter(|items| !items.is_empty()))
        .ok_or_else(|| io::Error::other(format!("it holds no {what} in PEM form")))
}

/// The cryptography of every TLS connection.
#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but needs no CMake"
)]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The certificates in a PEM file, as the ones to trust.
pub fn read_roots(path: &Path) -> io::Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    for root in read_pem::<CertificateDer>(path, "certificate")? {
        roots.add(root).map_err(io::Error::other)?;
    }
    Ok(roots)
}

/// TLS that verifies a server by the certificates in the file `ca`, or else by the system's.
pub fn verifying(ca: Option<&Path>) -> io::Result<ConfigBuilder<ClientConfig, WantsClientCert>> {
    let builder = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .expect("ring has the default versions");
    let Some(path) = ca else {
        return builder.with_platform_verifier().map_err(|why| {
            io::Error::other(format!(
                "the system's certificates are unusable; set ca: {why}"
            ))
        });
    };
    let roots =
        read_roots(path).map_err(|why| io::Error::other(format!("{}: {why}", path.display())))?;
    Ok(builder.with_root_certificates(roots))
}
