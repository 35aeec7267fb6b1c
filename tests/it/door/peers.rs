//! What the tests of MQTT and of webhooks share.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;

use depthgate::engine::{OutputStatus, Ruled, Ruling};
use depthgate::simulator::{Person, Stance};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tempfile::TempDir;

use super::{Rig, enrollee, seed, soon, upload};

pub const ODD_NAME: &str = "=Zoë O'B/王+#<b>\"{{ 1 }}\\";

/// A loopback address of its own, so that nothing takes the port while a peer is stopped.
pub fn private_address() -> SocketAddr {
    static NEXT: AtomicU8 = AtomicU8::new(1);
    let [.., high, low] = std::process::id().to_be_bytes();
    let host = Ipv4Addr::new(127, high | 1, low, NEXT.fetch_add(1, Ordering::Relaxed));
    TcpListener::bind((host, 0)).unwrap().local_addr().unwrap()
}

/// A folder with `ca.pem`, and `cert.pem` and `key.pem` for an address.
pub struct Files(TempDir);

impl Files {
    pub fn new(address: SocketAddr) -> Self {
        let mut ca = CertificateParams::default();
        ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        ca.distinguished_name.push(DnType::CommonName, "test CA");
        let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let cert = CertificateParams::new([address.ip().to_string()]).unwrap();
        let files = Self(TempDir::new().unwrap());
        files.write("ca.pem", &ca.pem());
        files.write("cert.pem", &cert.signed_by(&key, &ca).unwrap().pem());
        files.write("key.pem", &key.serialize_pem());
        files
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        std::fs::write(self.path(name), text).unwrap();
        self.path(name)
    }
}

pub async fn until<T>(mut check: impl FnMut() -> Option<T>) -> T {
    soon(async {
        loop {
            match check() {
                Some(value) => return value,
                None => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    })
    .await
}

pub async fn outlive(grant: &Ruling) {
    let Ruled::Granted(pass) = &grant.kind else {
        panic!("{grant:?} is no grant");
    };
    tokio::time::sleep_until(pass.lapses.into()).await;
}

impl Rig {
    /// Waits until an output's status passes `check`.
    pub async fn link(&self, name: &str, check: impl Fn(&OutputStatus) -> bool) -> OutputStatus {
        until(|| (self.watch.outputs().into_iter()).find(|it| it.name == name && check(it))).await
    }

    pub async fn enrol_the_stranger_oddly(&self) {
        let face = upload(&Person::new(seed("stranger")).capture(Stance::default(), 0));
        let done = self.engine.enrol(enrollee(ODD_NAME, None), vec![face]);
        assert_eq!(done.await.unwrap().reason.code(), "enrolled");
    }
}
