//! Keys, and the two things that are done with them: sealing and signing.

use std::fmt;

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use hmac::{Hmac, Mac};
use rand::TryRng;
use sha2::Sha256;
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

const NONCE_BYTES: usize = 24;

/// How much longer sealed bytes are than the plain ones: a nonce and a tag.
pub(super) const SEAL_BYTES: usize = NONCE_BYTES + 16;

/// A 256-bit key, wiped when dropped. It is boxed, so that moving it leaves no copy behind.
#[derive(Clone)]
pub struct Secret(Box<Zeroizing<[u8; 32]>>);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret")
    }
}

impl Secret {
    /// A new key, straight from the kernel: a generator in this process would remember it.
    pub fn random() -> Self {
        let mut secret = Self(Box::default());
        rand::rngs::SysRng
            .try_fill_bytes(&mut secret.0[..])
            .expect("the kernel gives random bytes");
        secret
    }

    /// The key with these bytes, if there are 32.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        (bytes.len() == 32).then(|| {
            let mut secret = Self(Box::default());
            secret.0.copy_from_slice(bytes);
            secret
        })
    }

    /// The key itself.
    pub fn expose(&self) -> &[u8; 32] {
        &self.0
    }

    /// An independent key for one purpose.
    pub fn derive(&self, purpose: &str) -> Self {
        let key = self.sign(&[b"depthgate key", purpose.as_bytes()]);
        Self(Box::new(Zeroizing::new(key)))
    }

    /// HMAC-SHA-256 of a list. Each part's length is signed too, so no two lists read alike.
    pub fn sign(&self, parts: &[&[u8]]) -> [u8; 32] {
        let mut mac = Hmac::<Sha256>::new_from_slice(self.expose()).expect("HMAC takes any key");
        for part in parts {
            mac.update(&(part.len() as u64).to_be_bytes());
            mac.update(part);
        }
        mac.finalize().into_bytes().into()
    }

    /// Whether [`Self::sign`] gave `signature`, in constant time.
    pub fn signed(&self, parts: &[&[u8]], signature: &[u8]) -> bool {
        self.sign(parts).ct_eq(signature).into()
    }

    /// Encrypts with XChaCha20-Poly1305 and a random nonce. It opens only for the same `place`.
    pub fn seal(&self, place: &[u8], plain: &[u8]) -> Vec<u8> {
        let nonce: [u8; NONCE_BYTES] = rand::random();
        let (msg, aad) = (plain, place);
        let sealed = self.cipher().encrypt(&nonce.into(), Payload { msg, aad });
        [&nonce[..], &sealed.expect("a record is under 256 GiB")].concat()
    }

    /// What was sealed, unless the key, the place or any byte differs.
    pub fn open(&self, place: &[u8], sealed: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
        let (nonce, msg) = sealed.split_first_chunk::<NONCE_BYTES>()?;
        let payload = Payload { msg, aad: place };
        let plain = self.cipher().decrypt(nonce.into(), payload);
        plain.ok().map(Zeroizing::new)
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new(self.expose().into())
    }
}
