//! The engine and its gRPC service in this process, with simulated people.

mod access;
mod checks;
mod enrolment;
mod events;
mod live;
mod people;
mod server;
mod standing;
mod visits;

use std::fmt::Debug;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use depthgate::api::proto::depthgate_client::DepthgateClient;
use depthgate::api::proto::*;
use depthgate::api::{self, Socket, SocketAddress};
use depthgate::camera::{Camera, CameraConfig, SourceSpec};
use depthgate::engine::{Engine, EngineConfig};
use depthgate::frame::{Colour, EncodedCapture, Frame};
use depthgate::pipeline::{Pipeline, Profile};
use depthgate::simulator::{self, Stance};
use tempfile::TempDir;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Request, Status};

use crate::support::{PATIENCE, open_engine};

struct Served {
    engine: Engine,
    channel: Channel,
    stop: CancellationToken,
    server: JoinHandle<Result<(), api::ServeError>>,
    dir: TempDir,
}

fn open(data_dir: &Path, source: SourceSpec) -> Engine {
    let pipeline = crate::support::pipeline(Profile::Classic).for_simulator();
    open_engine(data_dir, source, pipeline)
}

async fn connect(data_dir: &Path) -> Channel {
    let address = SocketAddress::new(data_dir).unwrap();
    let endpoint = Endpoint::from_shared(format!("unix://{}", address.path())).unwrap();
    endpoint.connect().await.unwrap()
}

/// The files of a store that is still open, as a kill would leave them.
fn copy_store(data_dir: &Path) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    let mut cp = Command::new("cp");
    cp.arg("-r").arg(data_dir.join(".")).arg(copy.path());
    assert!(cp.status().unwrap().success());
    copy
}

impl Served {
    async fn new(source: SourceSpec) -> Self {
        Self::in_dir(tempfile::tempdir().unwrap(), source).await
    }

    async fn in_dir(dir: TempDir, source: SourceSpec) -> Self {
        Self::serving(open(dir.path(), source), dir).await
    }

    /// A daemon for real faces.
    async fn with(profile: Profile, source: SourceSpec) -> Self {
        let (dir, pipeline) = (
            tempfile::tempdir().unwrap(),
            crate::support::pipeline(profile),
        );
        Self::serving(open_engine(dir.path(), source, pipeline), dir).await
    }

    async fn serving(engine: Engine, dir: TempDir) -> Self {
        let socket = Socket::bind(&engine).unwrap();
        let stop = CancellationToken::new();
        let stopped = stop.clone().cancelled_owned();
        Self {
            server: tokio::spawn(api::serve(engine.clone(), socket, stopped, 2 * PATIENCE)),
            channel: connect(dir.path()).await,
            engine,
            stop,
            dir,
        }
    }

    /// Another daemon, on what this one has on disk now.
    async fn after_a_kill(&self) -> Self {
        Self::in_dir(copy_store(self.dir.path()), SourceSpec::None).await
    }

    fn client(&self) -> DepthgateClient<Channel> {
        DepthgateClient::new(self.channel.clone())
    }

    async fn enrol(&self, who: Enrollee, captures: Vec<Capture>) -> Result<EnrollResponse, Status> {
        let enrollee = Some(who);
        let reply = self
            .client()
            .enroll(EnrollRequest { enrollee, captures })
            .await?;
        Ok(reply.into_inner())
    }

    async fn identify(&self, gallery: &str, capture: Option<Capture>) -> Result<Answer, Status> {
        let request = IdentifyRequest {
            capture,
            gallery: gallery.into(),
            top: 0,
        };
        Ok(self.client().identify(request).await?.into_inner())
    }

    async fn verify(&self, person: &str, capture: Option<Capture>) -> Result<Answer, Status> {
        let request = VerifyRequest {
            person: person.into(),
            capture,
            gallery: String::new(),
        };
        Ok(self.client().verify(request).await?.into_inner())
    }

    async fn person(&self, person: &str) -> Result<Person, Status> {
        let request = GetPersonRequest {
            person: person.into(),
        };
        Ok(self.client().get_person(request).await?.into_inner())
    }

    async fn status(&self) -> StatusResponse {
        self.client()
            .status(StatusRequest {})
            .await
            .unwrap()
            .into_inner()
    }
}

fn who(person: &str, galleries: &[&str]) -> Enrollee {
    Enrollee {
        person: person.into(),
        name: String::new(),
        consent: "simulated".into(),
        galleries: galleries.iter().map(|&name| name.into()).collect(),
        overrides: None,
        ..Default::default()
    }
}

fn frame(seed: u64, noise_seed: u64) -> Frame {
    simulator::Person::new(seed).capture(Stance::default(), noise_seed)
}

fn upload(frame: &Frame) -> Capture {
    let files = EncodedCapture::encode(frame);
    Capture {
        colour: files.colour,
        depth: files.depth.unwrap(),
        ..Capture::default()
    }
}

fn face(seed: u64, noise_seed: u64) -> Capture {
    upload(&frame(seed, noise_seed))
}

/// A person with the light off.
fn dark() -> Frame {
    let lit = frame(1, 0);
    Frame::new(
        Colour::default(lit.dim()),
        lit.depth().clone(),
        lit.intrinsics(),
    )
    .unwrap()
}

fn within<T>(timeout: Duration, message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.set_timeout(timeout);
    request
}

#[track_caller]
fn fails<T: Debug>(result: Result<T, Status>, code: Code, words: &str) {
    let status = result.unwrap_err();
    assert_eq!(status.code(), code, "{status:?}");
    assert!(status.message().contains(words), "{status:?}");
}
