//! The delivery of one ruling to one receiver.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::client::conn::http1;
use hyper::header::{CONNECTION, CONTENT_TYPE, HOST, USER_AGENT};
use hyper::http::request::Builder;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use jiff::Timestamp;
use tokio::io::AsyncWriteExt;
use tokio::time::{sleep, timeout, timeout_at};

use super::sign::Keys;
use crate::door::message::{self, pass, why_void};
use crate::door::peer::{Peer, Stream};
use crate::engine::{Reporter, Ruling};

const ATTEMPTS: u32 = 8;
/// The wait before the second attempt. It doubles each time.
const FIRST_WAIT: Duration = Duration::from_millis(250);
/// For one attempt, from looking up the host to the answer's headers.
const PATIENCE: Duration = Duration::from_secs(5);
const PROBE_EVERY: Duration = Duration::from_secs(5);
const SILENT: &str = "the receiver did not answer in time";

enum Failure {
    /// The grant no longer stands.
    Void,
    Unreachable(String),
    Unanswered(String),
    Status(StatusCode),
}

pub struct Hook {
    peer: Peer,
    keys: Keys,
    door: String,
    reporter: Reporter,
    /// Whether a connection is all that the output lacks to be up.
    unreached: AtomicBool,
}

impl Hook {
    pub fn new(peer: Peer, keys: Keys, door: String, reporter: Reporter) -> Self {
        Self {
            peer,
            keys,
            door,
            reporter,
            unreached: AtomicBool::new(true),
        }
    }

    /// Finds out when an absent receiver is back, without waiting for a visitor. It never ends.
    pub async fn probe(&self) {
        loop {
            if self.unreached.load(Relaxed) {
                let connect = async {
                    let _ = self.peer.connect().await?.shutdown().await;
                    Ok(())
                };
                let outcome: Result<(), String> =
                    (timeout(PATIENCE, connect).await).unwrap_or_else(|_| Err(SILENT.into()));
                // A delivery that ended meanwhile knows better.
                if self.unreached.fetch_and(outcome.is_err(), Relaxed) {
                    outcome.map_or_else(|why| self.reporter.down(why), |()| self.reporter.up());
                }
            }
            sleep(PROBE_EVERY).await;
        }
    }

    pub async fn deliver(&self, ruling: &Ruling) {
        let outcome = match pass(ruling) {
            None => self.persist(ruling).await,
            Some(pass) => (timeout_at(pass.lapses.into(), self.persist(ruling)).await)
                .unwrap_or_else(|_| {
                    if !self.unreached.load(Relaxed) {
                        self.reporter
                            .down("the receiver took no grant before it expired");
                    }
                    Err("expired")
                }),
        };
        match outcome {
            Ok(()) => self.reporter.delivered(),
            Err(reason) => self.reporter.dropped(ruling, reason),
        }
    }

    /// The error is a reason code.
    async fn persist(&self, ruling: &Ruling) -> Result<(), &'static str> {
        let body = Bytes::from(message::json(&self.door, ruling));
        for attempt in 0..ATTEMPTS {
            if let Some(retry) = attempt.checked_sub(1) {
                sleep((FIRST_WAIT * (1 << retry)).mul_f64(rand::random_range(0.8..1.0))).await;
            }
            let outcome = (timeout(PATIENCE, self.attempt(ruling, body.clone())).await)
                .unwrap_or_else(|_| Err(Failure::Unanswered(SILENT.into())));
            let unreached = matches!(outcome, Err(Failure::Unreachable(_)));
            if !matches!(outcome, Err(Failure::Void)) {
                self.unreached.store(unreached, Relaxed);
            }
            match outcome {
                Ok(()) => {
                    self.reporter.up();
                    return Ok(());
                }
                Err(Failure::Void) => return Err(why_void(ruling)),
                Err(Failure::Unreachable(why) | Failure::Unanswered(why)) => {
                    self.reporter.down(why)
                }
                Err(Failure::Status(status)) => {
                    self.reporter
                        .down(format!("the receiver answered {status}"));
                    if !(status.is_server_error() || matches!(status.as_u16(), 408 | 429)) {
                        return Err("refused");
                    }
                }
            }
        }
        Err("link_down")
    }

    async fn attempt(&self, ruling: &Ruling, body: Bytes) -> Result<(), Failure> {
        let connect = || async { self.peer.connect().await.map_err(Failure::Unreachable) };
        // A frozen receiver's kernel still accepts a request, and hands it over whenever the
        // receiver wakes. A TLS handshake shows that it is awake; without one, any response to a
        // request that names no resource does, even hanging up.
        if pass(ruling).is_some() && !self.peer.is_secure() {
            let knock = self.request(Method::OPTIONS, "*");
            let _ = exchange(connect().await?, knock, Bytes::new()).await;
        }
        let stream = connect().await?;
        if !self.reporter.stands(ruling) {
            return Err(Failure::Void);
        }
        let now = Timestamp::now().as_second();
        let target = match self.peer.uri.query() {
            Some(query) => format!("{}?{query}", self.peer.uri.path()),
            None => self.peer.uri.path().to_owned(),
        };
        let request = (self.request(Method::POST, &target))
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", &ruling.id)
            .header("webhook-timestamp", now)
            .header("webhook-signature", self.keys.sign(&ruling.id, now, &body));
        match exchange(stream, request, body).await {
            Ok(status) if status.is_success() => Ok(()),
            Ok(status) => Err(Failure::Status(status)),
            Err(why) => Err(Failure::Unanswered(format!("no answer: {why}"))),
        }
    }

    fn request(&self, method: Method, target: &str) -> Builder {
        let host = self.peer.uri.authority().map_or("", |host| host.as_str());
        (Request::builder().method(method).uri(target))
            .header(HOST, host)
            .header(CONNECTION, "close")
            .header(USER_AGENT, concat!("depthgate/", env!("CARGO_PKG_VERSION")))
    }
}

/// The connection is driven here and not by a task, so that it ends when this is dropped.
async fn exchange(stream: Stream, request: Builder, body: Bytes) -> hyper::Result<StatusCode> {
    let request = (request.body(Full::new(body))).expect("its parts come from a parsed URL");
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
    let mut answer = std::pin::pin!(sender.send_request(request));
    let response = tokio::select! {
        response = &mut answer => response,
        _ = connection => answer.await,
    };
    Ok(response?.status())
}
