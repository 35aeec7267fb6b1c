//! How far the store has got. A commit writes this into sled, then into a file beside it.

use super::Secret;

const MAGIC: &[u8; 8] = b"DGANCH01";

/// The store's state after one commit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Anchor {
    /// How many commits there have been.
    pub(super) commits: u64,
    /// How many entries the ledger had.
    pub(super) ledger: u64,
    /// The exclusive or of the signatures of all rows that decide who is let in.
    pub(super) digest: [u8; 32],
}

/// Reads an anchor that the store with this `root` key wrote.
pub fn parse(bytes: &[u8], root: &Secret) -> Option<Anchor> {
    let (body, signature) = bytes.split_last_chunk::<32>()?;
    let (commits, rest) = body.strip_prefix(MAGIC)?.split_first_chunk()?;
    let (ledger, digest) = rest.split_first_chunk()?;
    let anchor = Anchor {
        commits: u64::from_be_bytes(*commits),
        ledger: u64::from_be_bytes(*ledger),
        digest: digest.try_into().ok()?,
    };
    let genuine = root.derive("anchor").signed(&[body], signature);
    genuine.then_some(anchor)
}

impl Anchor {
    /// It is shorter than a sector, which a disk writes whole or not at all.
    pub(super) fn encode(&self, root: &Secret) -> Vec<u8> {
        let (commits, ledger) = (self.commits.to_be_bytes(), self.ledger.to_be_bytes());
        let mut bytes = [&MAGIC[..], &commits, &ledger, &self.digest].concat();
        bytes.extend(root.derive("anchor").sign(&[&bytes]));
        bytes
    }

    /// Counts a row into the digest, or out of it again. The signatures are never stored, so
    /// nobody without the key can choose rows that cancel out.
    pub(super) fn toggle(&mut self, signer: &Secret, key: &[u8], value: &[u8]) {
        for (sum, byte) in self.digest.iter_mut().zip(signer.sign(&[key, value])) {
            *sum ^= byte;
        }
    }
}
