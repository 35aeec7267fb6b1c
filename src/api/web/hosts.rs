//! Which `Host` and `Origin` are the daemon's own. Any other is a foreign site, either calling
//! across origins or having pointed its own name at this machine.

use std::net::IpAddr;

use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Uri};
use rustls::pki_types::{CertificateDer, ServerName};
use webpki::EndEntityCert;

use crate::api::ServeError;

const FOREIGN_HOST: &str = "This daemon does not go by that name. Its operator can add the name \
                            to `hosts` in the config file, or to the certificate.\n";
const FOREIGN_ORIGIN: &str = "Only the daemon's own pages may call it.\n";

pub(super) struct Hosts {
    pub(super) names: Vec<String>,
    pub(super) certificate: Option<CertificateDer<'static>>,
}

/// A name or an address in the one form in which they are compared.
fn plain(host: &str) -> String {
    let host = host.trim_matches(['[', ']']).trim_end_matches('.');
    (host.parse::<IpAddr>()).map_or_else(|_| host.to_ascii_lowercase(), |ip| ip.to_string())
}

pub(super) fn configured(name: &str) -> Result<String, ServeError> {
    let host = plain(name.trim());
    match ServerName::try_from(host.as_str()) {
        Ok(_) => Ok(host),
        Err(_) => Err(ServeError::HostName(name.to_owned())),
    }
}

impl Hosts {
    /// `reached` is the address of this machine that the connection came in on.
    pub(super) fn check(
        &self,
        uri: &Uri,
        headers: &HeaderMap,
        reached: Option<IpAddr>,
    ) -> Result<(), &'static str> {
        // HTTP/2 has an authority in place of the header. Where there are several, they must agree.
        let hosts = headers.get_all(HOST).iter();
        let hosts = hosts.map(|host| Authority::try_from(host.as_bytes()).ok());
        let mut named = uri.authority().cloned().map(Some).into_iter().chain(hosts);
        let host = named.next().flatten().ok_or(FOREIGN_HOST)?;
        if named.any(|other| other.as_ref() != Some(&host))
            || host.as_str().contains('@')
            || !self.is_own(&plain(host.host()), reached)
        {
            return Err(FOREIGN_HOST);
        }

        // A plain port may be behind a proxy that adds TLS.
        let is_same = |origin: &str| match origin.split_once("://") {
            Some(("https", authority)) => host == *authority,
            Some(("http", authority)) => host == *authority && self.certificate.is_none(),
            _ => false,
        };
        let mut origins = headers.get_all(ORIGIN).iter();
        match origins.all(|origin| origin.to_str().is_ok_and(is_same)) {
            true => Ok(()),
            false => Err(FOREIGN_ORIGIN),
        }
    }

    fn is_own(&self, host: &str, reached: Option<IpAddr>) -> bool {
        let certified = || {
            let certificate = EndEntityCert::try_from(self.certificate.as_ref()?).ok()?;
            let name = ServerName::try_from(host).ok()?;
            certificate.verify_is_valid_for_subject_name(&name).ok()
        };
        host == "localhost"
            || (host.parse::<IpAddr>()).is_ok_and(|ip| ip.is_loopback() || Some(ip) == reached)
            || self.names.iter().any(|name| name == host)
            || certified().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_known_by_address_config_or_certificate() {
        let made = rcgen::generate_simple_self_signed(["door.example".to_owned()]).unwrap();
        let hosts = Hosts {
            names: vec![configured(" Desk.Example. ").unwrap()],
            certificate: Some(made.cert.der().clone()),
        };
        // As HTTP/2 has it: in the URI, with no header.
        let allowed = |host: &str, origin: Option<&str>| {
            let uri = format!("https://{host}/").parse().unwrap();
            let origin = origin.map(|origin| (ORIGIN, origin.parse().unwrap()));
            let reached = Some([192, 0, 2, 7].into());
            (hosts.check(&uri, &origin.into_iter().collect(), reached)).is_ok()
        };
        for own in [
            "localhost:1",
            "[::1]:1",
            "192.0.2.7",
            "DOOR.example",
            "desk.example:1",
        ] {
            assert!(allowed(own, None), "{own}");
            assert!(allowed(own, Some(&format!("https://{own}"))), "{own}");
            assert!(!allowed(own, Some(&format!("http://{own}"))), "{own}");
            assert!(!allowed(own, Some("https://localhost:2")), "{own}");
        }
        for foreign in [
            "192.0.2.8",
            "localhost.example",
            "a.door.example",
            "a@localhost",
        ] {
            assert!(!allowed(foreign, None), "{foreign}");
        }
        assert!(configured("https://door.example").is_err());
        assert!(configured("door.example:7443").is_err());
    }
}
