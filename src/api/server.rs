//! Serving until told to stop, then draining by a deadline.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use axum::extract::Request;
use axum::routing::any;
use axum::{Extension, Router, middleware};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tower::ServiceExt;

use super::access::{Caller, Gate, SMALL_BYTES, guard};
use super::connection::{CALLERS, Host, MONITORS};
use super::proto::depthgate_server::{DepthgateServer, SERVICE_NAME};
use super::proto::{DESCRIPTORS, MAX_REQUEST_BYTES};
use super::service::Service;
use super::{Socket, health, metrics, web};
use crate::engine::Engine;

/// Why the service could not run.
#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    /// The socket could not be made.
    #[error("cannot listen on {}: {cause}", path.display())]
    Bind {
        /// Where.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
    /// The built-in descriptors are unreadable.
    #[error("cannot serve reflection")]
    Reflection(#[from] tonic_reflection::server::Error),
    /// The same, for the pages.
    #[error("cannot serve JSON")]
    Descriptors(#[from] prost_reflect::DescriptorError),
    /// One of the configured hosts is no host.
    #[error("hosts holds {0:?}; give a name or an IP address alone, such as \"door.example\"")]
    HostName(String),
    /// The file of the kiosk's words is unusable.
    #[error("cannot use {} as the kiosk's words: {cause}", path.display())]
    Words {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The TCP port could not be bound.
    #[error("cannot listen on {address}: {cause}")]
    Listen {
        /// Where.
        address: SocketAddr,
        /// Why not.
        cause: io::Error,
    },
    /// Tokens and faces would cross a network in clear.
    #[error(
        "{0} is beyond loopback, so it needs TLS. Make a certificate with `depthgate cert NAME`, \
         and pass --tls-cert and --tls-key"
    )]
    NeedsTls(SocketAddr),
    /// A certificate or a key is unusable.
    #[error("cannot use {} for TLS: {cause}", path.display())]
    Tls {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
}

/// Serves until `shutdown` resolves. Live calls then end at once, others get `drain` to finish,
/// and the socket is removed.
pub async fn serve(
    engine: Engine,
    socket: Socket,
    shutdown: impl Future<Output = ()>,
    drain: Duration,
) -> Result<(), ServeError> {
    let gate = Gate::new(engine.clone(), socket.url());
    let Socket {
        listener,
        file: _file,
        tcp,
        monitoring,
    } = socket;
    let (mut reporter, health_service) = tonic_health::server::health_reporter();
    let healthy = health::open(&reporter, &engine).await;
    let routes = grpc(Routes::new(health_service))?;
    let (open, mut all_closed) = mpsc::channel(1);
    let closing = CancellationToken::new();
    let host = Host {
        routes: (routes.layer(middleware::from_fn_with_state(gate, guard))).with_state(()),
        closing: closing.clone(),
        _open: open,
    };
    let mut remote = host.clone();
    if let Some(tcp) = &tcp {
        remote.routes = web::routes(remote.routes, tcp)?;
    }
    let monitored = Host {
        routes: metrics::routes(engine.clone()),
        ..host.clone()
    };
    tokio::select! {
        never = host.accept_local(listener) => match never {},
        never = remote.accept_tcp(tcp, CALLERS) => match never {},
        never = monitored.accept_tcp(monitoring, MONITORS) => match never {},
        never = health::follow(&reporter, &engine, healthy) => match never {},
        () = shutdown => {}
    }

    drop((host, remote, monitored));
    health::close(&mut reporter).await;
    engine.stop();
    closing.cancel();
    if tokio::time::timeout(drain, all_closed.recv())
        .await
        .is_err()
    {
        tracing::warn!(?drain, "stopping with connections still open");
    }
    if let Err(error) = engine.write_notes().await {
        tracing::warn!(%error, "the latest sightings are lost");
    }
    Ok(())
}

/// Adds reflection and the daemon's own service. That is made anew for each call, around its
/// caller, so that no handler has an engine that acts as anyone else.
fn grpc(routes: Routes) -> Result<Router, ServeError> {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let depthgate = |Extension(caller): Extension<Caller>, request: Request| {
        DepthgateServer::new(Service(caller.engine.clone(), caller))
            .max_decoding_message_size(MAX_REQUEST_BYTES)
            .oneshot(request)
    };
    let (v1, v1alpha) = (reflection().build_v1()?, reflection().build_v1alpha()?);
    Ok(routes
        .add_service(v1.max_decoding_message_size(SMALL_BYTES))
        .add_service(v1alpha.max_decoding_message_size(SMALL_BYTES))
        .into_axum_router()
        .route(&format!("/{SERVICE_NAME}/{{rpc}}"), any(depthgate)))
}
