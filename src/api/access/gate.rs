//! What every call passes, on every listener: who is it, may they, and is there room?

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use axum::middleware::Next;
use axum::response::Response;
use tokio_util::sync::CancellationToken;
use tonic::Status;

use super::invitations::Invitations;
use super::limits::{Capacity, Strikes, too_many};
use super::rules::{self, Intake};
use super::watching::Turns;
use super::{Caller, body};
use crate::api::preview::Views;
use crate::api::web::JsonRequest;
use crate::engine::Engine;
use crate::store::{Actor, Event, Rights, Role, TokenId};

/// Where a connection came from.
#[derive(Clone)]
pub(in crate::api) enum Origin {
    /// The Unix socket, whose mode has already let this user in.
    Local { uid: u32 },
    /// `proven` is cancelled once the connection has shown a valid token.
    Tcp {
        peer: IpAddr,
        reached: Option<IpAddr>,
        proven: CancellationToken,
    },
}

impl Origin {
    /// The address of this machine that it came in on.
    pub(in crate::api) fn reached(&self) -> Option<IpAddr> {
        match self {
            Self::Local { .. } => None,
            Self::Tcp { reached, .. } => *reached,
        }
    }
}

/// What access control remembers between calls.
pub(in crate::api) struct Gate {
    engine: Engine,
    /// Where the TCP listener is, if there is one.
    pub(super) url: Option<String>,
    local: Capacity<Option<TokenId>>,
    remote: Capacity<Option<TokenId>>,
    bad_tokens: Strikes<IpAddr>,
    pub(super) misses: Strikes<TokenId>,
    pub(super) guesses: Strikes<TokenId>,
    pub(super) invitations: Invitations,
    pub(super) turns: Turns,
    pub(super) views: Views,
}

/// The middleware. It puts the [`Caller`] among the request's extensions.
pub(in crate::api) async fn guard(
    State(gate): State<Arc<Gate>>,
    request: Request,
    next: Next,
) -> Response {
    (gate.pass(request, next).await).unwrap_or_else(Status::into_http)
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

impl Gate {
    pub(in crate::api) fn new(engine: Engine, url: Option<String>) -> Arc<Self> {
        Arc::new(Self {
            engine,
            url,
            local: Capacity::new(1),
            remote: Capacity::new(2),
            bad_tokens: Strikes::new(20, Duration::from_secs(3)),
            misses: Strikes::new(100, Duration::from_secs(6)),
            guesses: Strikes::new(100, Duration::from_secs(6)),
            invitations: Invitations::default(),
            turns: Turns::default(),
            views: Views::default(),
        })
    }

    async fn pass(self: Arc<Self>, request: Request, next: Next) -> Result<Response, Status> {
        let (mut head, content) = request.into_parts();
        let caller = self.identify(head.extensions.get(), &head.headers)?;
        head.headers.remove(AUTHORIZATION);
        let rule = rules::find(head.uri.path())
            .ok_or_else(|| Status::unimplemented("this daemon has no such call"))?;
        let caller = Caller {
            rpc: rule.rpc,
            ..caller
        };
        let (rpc, role) = (rule.rpc, caller.rights.role);
        if !rule.roles.contains(&role) {
            let role = role.name();
            return Err(caller.forbid(format!("the role {role} may not call {rpc}")));
        }
        if !rule.scoped && caller.galleries().is_some() {
            return Err(caller.forbid(format!(
                "{rpc} concerns the whole site, and this token is bound to galleries"
            )));
        }

        let holder = caller.token();
        let capacity = holder.map_or(&self.local, |_| &self.remote);
        let slot = match rule.streams {
            true => capacity.streams.take(holder, 1)?,
            false => capacity.calls.take(holder, 1)?,
        };
        head.extensions.insert(caller.clone());
        let answered = async {
            let reserve = |length| capacity.bytes.take(holder, length);
            let (content, _bytes) = match (rule.intake, head.extensions.remove::<JsonRequest>()) {
                (Intake::Stream, _) => (content, reserve(rule.intake.max_bytes())?),
                (intake, Some(json)) => body::read_json(content, json, intake, reserve).await?,
                (intake, None) => body::read(content, intake, reserve).await?,
            };
            Ok::<_, Status>(next.run(Request::from_parts(head, content)).await)
        };
        let response = tokio::select! {
            biased;
            revoked = caller.revoked() => return Err(revoked),
            response = answered => response?,
        };
        Ok(response.map(|reply| body::until(reply, async move { caller.revoked().await }, slot)))
    }

    fn identify(
        self: &Arc<Self>,
        origin: Option<&Origin>,
        headers: &HeaderMap,
    ) -> Result<Caller, Status> {
        let caller = |actor, rights, revoked| Caller {
            engine: self.engine.acting_as(actor),
            gate: self.clone(),
            rights,
            revoked,
            rpc: "",
        };
        match origin.ok_or_else(|| Status::internal("the call came from no listener"))? {
            Origin::Local { uid } => {
                let rights = Rights {
                    role: Role::Admin,
                    galleries: None,
                    scores: true,
                };
                Ok(caller(Actor::Local(*uid), rights, CancellationToken::new()))
            }
            Origin::Tcp { peer, proven, .. } => {
                // Strikes come second, so that nobody can lock out a valid token at their address.
                let token = bearer(headers);
                let grant = token.and_then(|text| self.engine.authenticate(text));
                let grant = grant.ok_or_else(|| self.turn_away(*peer, token.is_some()))?;
                proven.cancel();
                let token = grant.token;
                Ok(caller(Actor::Token(token.id), token.rights, grant.revoked))
            }
        }
    }

    fn turn_away(&self, peer: IpAddr, had_token: bool) -> Status {
        if let Err(wait) = self.bad_tokens.add(peer, Instant::now()) {
            return too_many("calls without a valid token from this address", wait);
        }
        tracing::debug!(%peer, "a call had no valid token");
        (self.engine.acting_as(Actor::Anonymous)).note(Event::AuthenticationFailed);
        Status::unauthenticated(match had_token {
            true => "the token is not valid, or has been revoked",
            false => "this call needs a token, in the header `authorization: Bearer TOKEN`",
        })
    }
}
