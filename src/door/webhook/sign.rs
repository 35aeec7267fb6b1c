//! Signatures, as Standard Webhooks defines version 1.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use zeroize::Zeroizing;

use crate::door::LinkError;
use crate::text::read_text;

const MOST_KEYS: usize = 4;

/// The keys that sign each request: more than one while a secret is being replaced.
pub struct Keys(Vec<Zeroizing<Vec<u8>>>);

impl Keys {
    pub fn read(path: &Path) -> Result<Self, LinkError> {
        let text = Zeroizing::new(read_text(path).map_err(|why| LinkError::file(path, why))?);
        Self::parse(&text).ok_or_else(|| {
            let why = format!(
                "it must hold 1 to {MOST_KEYS} secrets, one a line, each whsec_ and then 24 to 64 \
                 bytes in base64; make one with: echo whsec_$(openssl rand -base64 32)"
            );
            LinkError::file(path, why)
        })
    }

    fn parse(text: &str) -> Option<Self> {
        let key = |word: &str| {
            let key = Zeroizing::new(BASE64_STANDARD.decode(word.strip_prefix("whsec_")?).ok()?);
            (24..=64).contains(&key.len()).then_some(key)
        };
        let keys: Vec<_> = text.split_whitespace().map(key).collect::<Option<_>>()?;
        (1..=MOST_KEYS).contains(&keys.len()).then_some(Self(keys))
    }

    /// The value of the `webhook-signature` header. `timestamp` is in Unix seconds.
    pub fn sign(&self, id: &str, timestamp: i64, body: &[u8]) -> String {
        let signatures = self.0.iter().map(|key| {
            let mac = Hmac::<Sha256>::new_from_slice(key)
                .expect("HMAC takes a key of any length")
                .chain_update(format!("{id}.{timestamp}."))
                .chain_update(body);
            format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()))
        });
        signatures.collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &str = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX";

    /// The expected value is from the Python package `standardwebhooks` 1.4.2.
    #[test]
    fn each_key_signs_as_the_reference_library_does() {
        let expected = "v1,vqddiY8sO0LOheaATbRHupbkAhrcDX17c7aLhTe0NHc=";
        let keys = Keys::parse(&format!("{SECRET}\r\n{SECRET}\r\n")).unwrap();
        let signed = keys.sign("a1", 1_800_000_000, r#"{"person":"王"}"#.as_bytes());
        assert_eq!(signed, format!("{expected} {expected}"));
    }

    #[test]
    fn a_weak_or_misspelt_secret_is_refused() {
        for text in ["", "whsec_AAAA", &SECRET[6..], &format!("{SECRET}!")] {
            assert!(Keys::parse(text).is_none(), "{text}");
        }
    }
}
