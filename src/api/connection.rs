//! Accepting connections within limits, and serving HTTP/2 or HTTP/1.1 on each.

use std::convert::Infallible;
use std::io;
use std::pin::pin;
use std::time::Duration;

use axum::{Extension, Router};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::UnixListener;
use tokio::sync::mpsc;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tower::Layer;

use super::Tcp;
use super::access::{Origin, Quota, peer};

/// On each listener. Together they stay well under the usual 1024 open files.
const MAX_CONNECTIONS: usize = 256;

/// The most connections to a TCP port, in all and from one peer.
pub(super) struct Crowd(usize, usize);
pub(super) const CALLERS: Crowd = Crowd(MAX_CONNECTIONS, 64);
pub(super) const MONITORS: Crowd = Crowd(32, 16);

/// Above the limits on calls, so that a caller who passes those hears so and is not left waiting.
const MAX_HTTP2_STREAMS: u32 = 256;

/// How long a TCP connection has to finish TLS and show a valid token.
const HANDSHAKE: Duration = Duration::from_secs(10);

/// A little before that it is asked to close, so that a browser which has only loaded a page takes
/// its next request to a new connection, and does not have it cut off.
const LAST_ORDERS: Duration = Duration::from_secs(8);

/// A peer that has vanished gives up its streams after twice this.
const PING: Duration = Duration::from_secs(60);

/// A capture is about a megabyte, which HTTP/2's default frame would cut into 64.
const FRAME_BYTES: u32 = 1 << 20;
const HEADER_BYTES: u32 = 16 << 10;

/// What the connections of every listener share.
#[derive(Clone)]
pub(super) struct Host {
    pub(super) routes: Router,
    pub(super) closing: CancellationToken,
    /// Its receiver closes when the last connection has.
    pub(super) _open: mpsc::Sender<Infallible>,
}

impl Host {
    pub(super) async fn accept_local(&self, listener: UnixListener) -> Infallible {
        let quota = Quota::new("connections", MAX_CONNECTIONS, MAX_CONNECTIONS);
        loop {
            let (stream, _) = accepted(|| listener.accept()).await;
            let (Ok(share), Ok(user)) = (quota.take((), 1), stream.peer_cred()) else {
                continue;
            };
            let host = self.clone();
            tokio::spawn(async move {
                host.serve(stream, Origin::Local { uid: user.uid() }).await;
                drop(share);
            });
        }
    }

    pub(super) async fn accept_tcp(&self, tcp: Option<Tcp>, Crowd(all, each): Crowd) -> Infallible {
        let Some(Tcp { listener, tls, .. }) = tcp else {
            return std::future::pending().await;
        };
        let quota = Quota::new("connections", all, each);
        loop {
            let (stream, address) = accepted(|| listener.accept()).await;
            let peer = peer(address.ip());
            let (Ok(share), Ok(())) = (quota.take(peer, 1), stream.set_nodelay(true)) else {
                continue;
            };
            let (host, tls) = (self.clone(), tls.clone());
            tokio::spawn(async move {
                let proven = CancellationToken::new();
                let origin = Origin::Tcp {
                    peer,
                    reached: stream.local_addr().ok().map(|own| own.ip().to_canonical()),
                    proven: proven.clone(),
                };
                let served = async {
                    match tls {
                        None => host.serve(stream, origin).await,
                        Some(tls) => match tls.accept(stream).await {
                            Ok(stream) => host.serve(stream, origin).await,
                            Err(error) => tracing::debug!(%peer, %error, "a TLS handshake failed"),
                        },
                    }
                };
                let unproven = async {
                    host.closing.run_until_cancelled(sleep(HANDSHAKE)).await;
                    if proven.is_cancelled() {
                        std::future::pending().await
                    }
                };
                tokio::select! {
                    () = served => {}
                    () = unproven => {}
                }
                drop(share);
            });
        }
    }

    async fn serve(
        &self,
        io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        origin: Origin,
    ) {
        let mut http = Builder::new(TokioExecutor::new());
        http.http1()
            .timer(TokioTimer::new())
            .max_buf_size(HEADER_BYTES as usize);
        http.http2()
            .timer(TokioTimer::new())
            .keep_alive_interval(PING)
            .keep_alive_timeout(PING)
            .max_concurrent_streams(MAX_HTTP2_STREAMS)
            .max_header_list_size(HEADER_BYTES)
            .max_frame_size(FRAME_BYTES);
        let proven = match &origin {
            Origin::Tcp { proven, .. } => Some(proven.clone()),
            Origin::Local { .. } => None,
        };
        let overstayed = async {
            sleep(LAST_ORDERS).await;
            if proven.is_none_or(|proven| proven.is_cancelled()) {
                std::future::pending().await
            }
        };
        let service = TowerToHyperService::new(Extension(origin).layer(self.routes.clone()));
        let mut connection = pin!(http.serve_connection(TokioIo::new(io), service));
        // Errors are the peer's doing, and their text could quote a request.
        tokio::select! {
            _ = &mut connection => return,
            () = self.closing.cancelled() => {}
            () = overstayed => {}
        }
        connection.as_mut().graceful_shutdown();
        connection.await.ok();
    }
}

/// The next connection. Running out of files passes, so it is waited out.
async fn accepted<T, F: Future<Output = io::Result<T>>>(accept: impl Fn() -> F) -> T {
    loop {
        match accept().await {
            Ok(connection) => return connection,
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(Duration::from_secs(1)).await;
            }
        }
    }
}
