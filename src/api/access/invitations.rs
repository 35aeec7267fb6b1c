//! Enrolments that an operator has set up for a kiosk to run.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;
use tonic::Status;

use crate::engine::Enrollee;

pub(super) const LIFETIME: Duration = Duration::from_secs(600);
const MAX_OPEN: usize = 256;

struct Invitation {
    who: Enrollee,
    until: Instant,
    /// The revocation of the operator's token.
    withdrawn: CancellationToken,
}

/// In memory only, by the hash of each code.
#[derive(Default)]
pub(super) struct Invitations(Mutex<HashMap<[u8; 32], Invitation>>);

impl Invitation {
    fn is_open(&self, now: Instant) -> bool {
        now < self.until && !self.withdrawn.is_cancelled()
    }
}

impl Invitations {
    /// Returns the code.
    pub(super) fn add(
        &self,
        who: Enrollee,
        withdrawn: CancellationToken,
        now: Instant,
    ) -> Result<String, Status> {
        let mut open = self.0.lock();
        open.retain(|_, invitation| invitation.is_open(now));
        if open.len() >= MAX_OPEN {
            return Err(Status::resource_exhausted(format!(
                "{MAX_OPEN} invitations are open, which is the limit. Use some, or let them lapse"
            )));
        }
        let code = hex::encode(rand::random::<[u8; 16]>());
        let invitation = Invitation {
            who,
            until: now + LIFETIME,
            withdrawn,
        };
        open.insert(Sha256::digest(&code).into(), invitation);
        Ok(code)
    }

    /// Uses one up.
    pub(super) fn take(&self, code: &str, now: Instant) -> Option<Enrollee> {
        let digest: [u8; 32] = Sha256::digest(code).into();
        let invitation = self.0.lock().remove(&digest)?;
        invitation.is_open(now).then_some(invitation.who)
    }
}
