//! Calling the daemon.

use std::collections::VecDeque;
use std::error::Error;
use std::io;
use std::mem::ManuallyDrop;
use std::num::NonZero;
use std::path::Path;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use prost::Message;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::task::JoinHandle;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Request, Response, Status, TimeoutExpired};

use super::args::Global;
use super::packaged;
use super::remote::Bearer;
use crate::api::proto::MAX_REQUEST_BYTES;
use crate::api::proto::depthgate_client::DepthgateClient;
use crate::api::{SOCKET_NAME, SocketAddress};

/// One connection. Its clones share it.
pub type Client = DepthgateClient<InterceptedService<Channel, Bearer>>;

/// A daemon that leaves a ping unanswered for this long is frozen, and its calls fail.
const PING_PATIENCE: Duration = Duration::from_secs(20);

/// Connects to the daemon that the options name.
pub async fn connect(global: &Global) -> anyhow::Result<Client> {
    let Some(url) = &global.remote.server else {
        ensure!(
            global.remote.token_file.is_none(),
            "a token file needs --server: the local socket takes no token, and would act as an admin"
        );
        return match global.packaged {
            true => connect_local(packaged::DATA_DIR.as_ref()).await,
            false => connect_local(&global.data_dir()?).await,
        };
    };
    let (endpoint, bearer) = (global.remote.endpoint(url)?, global.remote.bearer()?);
    open(endpoint.connect_timeout(PING_PATIENCE), bearer)
        .await
        .map_err(|error| anyhow!("cannot connect to {url}: {}", error.root_cause()))
}

/// Connects to the daemon that serves `data_dir`.
pub async fn connect_local(data_dir: &Path) -> anyhow::Result<Client> {
    let explain = |error| explain_unreachable(error, &data_dir.join(SOCKET_NAME));
    let address = SocketAddress::new(data_dir).map_err(|error| explain(error.into()))?;
    // The channel reconnects by this address for as long as the process lives.
    let address = ManuallyDrop::new(address);
    let endpoint = Endpoint::from_shared(format!("unix://{}", address.path()))?;
    open(endpoint, Bearer::default()).await.map_err(explain)
}

async fn open(endpoint: Endpoint, bearer: Bearer) -> anyhow::Result<Client> {
    let channel = endpoint
        .http2_keep_alive_interval(PING_PATIENCE)
        .keep_alive_timeout(PING_PATIENCE)
        .connect()
        .await?;
    Ok(DepthgateClient::with_interceptor(channel, bearer).max_decoding_message_size(usize::MAX))
}

/// Waits until `request` can be sent without passing the daemon's limit on one caller's bytes.
/// Hold the result until the reply has come.
pub async fn room_for(request: &impl Message) -> anyhow::Result<SemaphorePermit<'static>> {
    static ROOM: Semaphore = Semaphore::const_new(MAX_REQUEST_BYTES);
    // The allowance is for the fields round a capture.
    let bytes = (request.encoded_len() + 4096).min(MAX_REQUEST_BYTES);
    Ok(ROOM.acquire_many(bytes as u32).await?)
}

fn explain_unreachable(error: anyhow::Error, socket: &Path) -> anyhow::Error {
    let (start, join) = if socket.starts_with(packaged::DATA_DIR) {
        (
            "sudo systemctl start depthgate",
            "Use sudo, or join the group depthgate",
        )
    } else {
        (
            "depthgate serve",
            "Run this as the daemon's user, or in its group",
        )
    };
    let socket = socket.display();
    let cause = error.root_cause();
    match cause.downcast_ref().map(io::Error::kind) {
        Some(io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused) => anyhow!(
            "the daemon is not running at {socket}. Start it with `{start}`, or name its folder \
             with --data-dir"
        ),
        Some(io::ErrorKind::PermissionDenied) => {
            anyhow!("permission denied on {socket}. {join}")
        }
        _ => anyhow!("cannot connect to {socket}: {cause}"),
    }
}

/// A call that failed, in the daemon's words where it gave any.
#[derive(Debug, thiserror::Error)]
#[error("{}", describe(.0))]
pub struct CallError(pub Status);

fn describe(status: &Status) -> String {
    // A status that the daemon sent has no source; one made here wraps the transport's error.
    match (status.source(), status.code()) {
        (_, Code::Cancelled) if status.message() == TimeoutExpired(()).to_string() => {
            "the daemon did not answer in time. Give it longer with --timeout".to_owned()
        }
        (Some(cause), _) => format!(
            "the connection to the daemon was lost ({}). Check `depthgate status` and its log",
            anyhow::Chain::new(cause).last().unwrap_or(cause)
        ),
        (None, _) => status.message().to_owned(),
    }
}

/// The message of a reply.
pub fn reply<T>(result: Result<Response<T>, Status>) -> Result<T, CallError> {
    result.map(Response::into_inner).map_err(CallError)
}

/// Whether an error is about one input alone, so that the others are still worth sending.
pub fn is_about_one_input(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_none_or(|CallError(status)| {
        status.source().is_none()
            && !matches!(
                status.code(),
                Code::NotFound | Code::Unavailable | Code::Unauthenticated
            )
    })
}

/// Whether a call ended with no word from the daemon, which may then have done what was asked.
pub fn may_have_been_carried_out(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(|CallError(status)| {
        status.source().is_some() || status.code() == Code::Cancelled
    })
}

/// A request that the daemon must answer within `timeout`, or else within its own default.
pub fn within<T>(timeout: Option<Duration>, message: T) -> Request<T> {
    let mut request = Request::new(message);
    if let Some(timeout) = timeout {
        request.set_timeout(timeout);
    }
    request
}

/// The word that scripts see for an enum value: `no_face` for `OUTCOME_NO_FACE`.
pub fn word(proto_name: &str) -> String {
    let (_prefix, name) = proto_name.split_once('_').unwrap_or_default();
    name.to_ascii_lowercase()
}

/// Runs jobs a few at a time, enough to keep every core of the daemon busy while memory stays
/// flat, and yields their results in order.
pub struct InOrder<I, T> {
    waiting: I,
    running: VecDeque<JoinHandle<T>>,
    width: usize,
}

impl<I, T> InOrder<I, T>
where
    I: Iterator<Item: Future<Output = T> + Send + 'static>,
    T: Send + 'static,
{
    /// Starts nothing until the first result is asked for.
    pub fn new(jobs: I) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            waiting: jobs,
            running: VecDeque::new(),
            width: (2 * cores + 2).min(32),
        }
    }

    /// The next job's result; `None` after the last.
    pub async fn next(&mut self) -> Option<T> {
        let room = self.width - self.running.len();
        self.running
            .extend(self.waiting.by_ref().take(room).map(tokio::spawn));
        let result = self.running.pop_front()?.await;
        Some(result.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn jobs_overlap_and_results_keep_their_order() {
        let start = tokio::time::Instant::now();
        let mut results = InOrder::new((0..100).map(|i| async move {
            tokio::time::sleep(Duration::from_secs(100 - i)).await;
            i
        }));
        for i in 0..100 {
            assert_eq!(results.next().await, Some(i));
        }
        assert_eq!(results.next().await, None);
        let one_at_a_time = Duration::from_secs((1..=100).sum());
        assert!(start.elapsed() < one_at_a_time / 2);
    }
}
