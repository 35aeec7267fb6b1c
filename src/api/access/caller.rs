//! Whoever is behind one call.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use tokio_util::sync::CancellationToken;
use tonic::{Code, Status};

use super::Gate;
use super::limits::{Strikes, too_many};
use crate::engine::{Engine, EngineError};
use crate::store::{Actor, Event, GalleryName, Rights, Role, TokenId};

#[derive(Clone)]
pub(in crate::api) struct Caller {
    /// Acts as the caller.
    pub(in crate::api) engine: Engine,
    pub(super) gate: Arc<Gate>,
    pub(super) rights: Rights,
    pub(super) revoked: CancellationToken,
    pub(super) rpc: &'static str,
}

impl Caller {
    /// The galleries that they are bound to, if they are.
    pub(in crate::api) fn galleries(&self) -> Option<&BTreeSet<GalleryName>> {
        self.rights.galleries.as_ref()
    }

    pub(in crate::api) fn sees_scores(&self) -> bool {
        self.rights.scores || self.is_admin()
    }

    pub(in crate::api) fn is_admin(&self) -> bool {
        self.is(Role::Admin)
    }

    /// Whether their token is on a machine that anyone can walk up to.
    pub(super) fn is_unattended(&self) -> bool {
        self.is(Role::Kiosk) || self.is(Role::Screen)
    }

    pub(super) fn is(&self, role: Role) -> bool {
        self.rights.role == role
    }

    pub(super) fn reaches(&self, gallery: &str) -> bool {
        self.galleries().is_none_or(|own| own.contains(gallery))
    }

    pub(super) fn token(&self) -> Option<TokenId> {
        match self.engine.actor() {
            Actor::Token(id) => Some(id),
            _ => None,
        }
    }

    /// Resolves when their token is revoked, with what to tell them.
    pub(in crate::api) async fn revoked(&self) -> Status {
        self.revoked.cancelled().await;
        Status::unauthenticated("the token has been revoked")
    }

    /// Refuses the call, and records that.
    pub(super) fn forbid(&self, why: impl Into<String>) -> Status {
        let rpc = self.rpc.to_owned();
        self.engine.note(Event::Forbidden { rpc });
        Status::permission_denied(why)
    }

    /// Runs an attempt at a face, unless the token has missed too often.
    pub(in crate::api) async fn attempt<T>(
        &self,
        attempt: impl Future<Output = Result<T, EngineError>>,
        missed: impl FnOnce(&T) -> bool,
    ) -> Result<T, Status> {
        let attempt = async { attempt.await.map_err(|error| self.failure(error)) };
        let what = "faces from this token did not match";
        let missed = |result: &Result<T, Status>| result.as_ref().is_ok_and(missed);
        self.counted(&self.gate.misses, what, attempt, missed).await
    }

    /// Looks a person up, unless the token has too often named nobody: by guessing ids, a client
    /// could list people.
    pub(super) async fn guess(
        &self,
        lookup: impl Future<Output = Result<(), Status>>,
    ) -> Result<(), Status> {
        let what = "ids from this token were nobody's";
        let wrong = |result: &Result<(), Status>| {
            (result.as_ref()).is_err_and(|status| status.code() == Code::NotFound)
        };
        self.counted(&self.gate.guesses, what, lookup, wrong).await
    }

    /// The strike is counted first and taken back, so that neither parallel nor cancelled calls
    /// escape it.
    async fn counted<T>(
        &self,
        strikes: &Strikes<TokenId>,
        what: &str,
        work: impl Future<Output = Result<T, Status>>,
        is_strike: impl FnOnce(&Result<T, Status>) -> bool,
    ) -> Result<T, Status> {
        let Some(token) = self.token() else {
            return work.await;
        };
        (strikes.add(token, Instant::now())).map_err(|wait| too_many(what, wait))?;
        let result = work.await;
        if !is_strike(&result) {
            strikes.forgive(&token);
        }
        result
    }
}
