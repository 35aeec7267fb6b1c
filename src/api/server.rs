//! Serving until told to stop, then draining by a deadline.

use std::io;
use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use tokio_stream::wrappers::UnixListenerStream;
use tokio_util::sync::CancellationToken;
use tonic::transport::Server;

use super::proto::depthgate_server::DepthgateServer;
use super::proto::{DESCRIPTORS, MAX_REQUEST_BYTES};
use super::service::Service;
use super::{Socket, health};
use crate::engine::Engine;

/// A capture is about a megabyte, which HTTP/2's default frame would cut into 64.
const FRAME_BYTES: u32 = 1 << 20;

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
    /// The server failed.
    #[error("the gRPC server failed")]
    Transport(#[from] tonic::transport::Error),
}

/// Serves until `shutdown` resolves. Live calls then end at once, others get `drain` to finish,
/// and the socket is removed.
pub async fn serve(
    engine: Engine,
    socket: Socket,
    shutdown: impl Future<Output = ()>,
    drain: Duration,
) -> Result<(), ServeError> {
    let Socket {
        listener,
        file: _file,
    } = socket;
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let (mut reporter, health_service) = tonic_health::server::health_reporter();
    let healthy = health::open(&reporter, engine.camera()).await;
    let service = DepthgateServer::new(Service(engine.clone()));
    let closing = CancellationToken::new();
    let mut server = pin!(
        Server::builder()
            .max_frame_size(FRAME_BYTES)
            .add_service(service.max_decoding_message_size(MAX_REQUEST_BYTES))
            .add_service(health_service)
            .add_service(reflection().build_v1()?)
            .add_service(reflection().build_v1alpha()?)
            .serve_with_incoming_shutdown(UnixListenerStream::new(listener), closing.cancelled())
    );
    tokio::select! {
        ended = &mut server => return Ok(ended?),
        never = health::follow(&reporter, engine.camera(), healthy) => match never {},
        () = shutdown => {}
    }

    health::close(&mut reporter).await;
    engine.stop();
    closing.cancel();
    match tokio::time::timeout(drain, server).await {
        Ok(ended) => ended?,
        Err(_) => tracing::warn!(?drain, "stopping with connections still open"),
    }
    if let Err(error) = engine.write_notes().await {
        tracing::warn!(%error, "the latest sightings are lost");
    }
    Ok(())
}
