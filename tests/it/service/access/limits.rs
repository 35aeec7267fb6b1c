//! Overload is a clean error, for the caller who causes it, and passes.

use std::convert::Infallible;

use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tonic::codegen::{Bytes, http};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;
use tower::ServiceExt;

use super::super::live::held_replay;
use super::*;

const FULL: Code = Code::ResourceExhausted;

async fn eventually(mut done: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !done().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(PATIENCE, wait).await.unwrap();
}

/// Announces a message of `length` bytes, and never sends it.
fn announce(holder: &Holder, rpc: &str, length: u32) -> impl Future<Output = Status> + use<> {
    use tokio_stream::StreamExt;
    let prefix = Bytes::from([&[0], &length.to_be_bytes()[..]].concat());
    let data = tokio_stream::once(Ok::<_, Infallible>(prefix)).chain(tokio_stream::pending());
    let request = http::Request::post(format!("/depthgate.v1.Depthgate/{rpc}"))
        .header("content-type", "application/grpc")
        .body(tonic::body::Body::new(axum::body::Body::from_stream(data)));
    let reply = holder.line.clone().oneshot(request.unwrap());
    async { Status::from_header_map(reply.await.unwrap().headers()).unwrap() }
}

#[tokio::test]
async fn too_many_calls_are_refused_at_once_and_then_served_again() {
    let (_frames, source) = held_replay(&dark(), 1);
    let site = Site::new(source).await;
    let (busy, other) = (
        site.token(Role::Client, &[]).await,
        site.token(Role::Client, &[]).await,
    );
    let mut calls = JoinSet::new();
    for _ in 0..70 {
        let mut client = busy.client();
        calls.spawn(async move { client.identify(IdentifyRequest::default()).await });
    }
    for _ in 64..70 {
        fails(
            calls.join_next().await.unwrap().unwrap(),
            FULL,
            "too many calls at once",
        );
    }
    other.status().await.unwrap();
    site.local.status().await;
    drop(calls);
    eventually(async || busy.status().await.is_ok()).await;
}

#[tokio::test]
async fn subscribers_that_never_read_hold_only_their_own_streams() {
    let site = Site::new(SourceSpec::None).await;
    let holder = site.token(Role::Auditor, &[]).await;
    let mut health = HealthClient::new(holder.line.clone());
    let mut streams = Vec::new();
    for _ in 0..32 {
        streams.push(health.watch(HealthCheckRequest::default()).await.unwrap());
    }
    fails(
        health.watch(HealthCheckRequest::default()).await,
        FULL,
        "too many streams",
    );
    holder.status().await.unwrap();
    streams.pop();
    eventually(async || health.watch(HealthCheckRequest::default()).await.is_ok()).await;
}

#[tokio::test]
async fn requests_are_refused_before_they_are_read() {
    let site = Site::new(SourceSpec::None).await;
    let admin = site.token(Role::Admin, &[]).await;
    let stranger = announce(&site.holding(None), "Enroll", 1 << 20).await;
    assert_eq!(stranger.code(), Code::Unauthenticated);
    for (rpc, length) in [
        ("Enroll", 257 << 20),
        ("Identify", 65 << 20),
        ("Status", 1 << 20),
    ] {
        fails::<()>(
            Err(announce(&admin, rpc, length).await),
            FULL,
            "the limit for this call",
        );
    }
    let second = tokio::select! {
        status = announce(&admin, "Enroll", 200 << 20) => status,
        status = announce(&admin, "Enroll", 200 << 20) => status,
    };
    fails::<()>(Err(second), FULL, "bytes of requests");
    admin.status().await.unwrap();
}

#[tokio::test]
async fn one_peer_gets_only_its_share_of_connections() {
    let site = Site::new(SourceSpec::None).await;
    let mut held = Vec::new();
    for _ in 0..65 {
        held.push(
            TcpStream::connect(&site.url["http://".len()..])
                .await
                .unwrap(),
        );
    }
    assert_eq!(held[64].read(&mut [0]).await.unwrap(), 0);
    let still_open = held[63].try_read(&mut [0]).unwrap_err();
    assert_eq!(still_open.kind(), std::io::ErrorKind::WouldBlock);
    // Those that show no token are closed in the end, and make room.
    tokio::time::pause();
    assert_eq!(held[0].read(&mut [0]).await.unwrap(), 0);
    tokio::time::resume();
    drop(held);
    let holder = site.token(Role::Client, &[]).await;
    eventually(async || holder.status().await.is_ok()).await;
}

#[tokio::test]
async fn a_token_that_keeps_missing_is_slowed_down() {
    let site = Site::new(SourceSpec::None).await;
    site.enrol("ada", &[], 2).await;
    let (prober, other) = (
        site.token(Role::Client, &[]).await,
        site.token(Role::Client, &[]).await,
    );
    let (stranger, mut misses) = (face(5, 0), 0);
    let refusal = loop {
        match prober.identify("", &stranger).await {
            Ok(_) => misses += 1,
            refusal => break refusal,
        }
        assert!(misses < 1000);
    };
    fails(refusal, FULL, "did not match");
    assert!(misses >= 100);
    assert_eq!(
        other.identify("", &face(2, 1)).await.unwrap().person(),
        "ada"
    );
}

#[tokio::test]
async fn a_token_cannot_list_people_by_guessing_their_ids() {
    let site = Site::new(SourceSpec::None).await;
    site.enrol("ada", &[], 2).await;
    for galleries in [&[][..], &["default"]] {
        let token = site.token(Role::Client, galleries).await;
        let verify = async |person: &str| {
            let request = VerifyRequest {
                person: person.into(),
                ..Default::default()
            };
            token.client().verify(request).await
        };
        for _ in 0..120 {
            verify("ada").await.unwrap();
        }
        let mut guesses = 0;
        while verify("eve").await.unwrap_err().code() == Code::NotFound {
            guesses += 1;
            assert!(guesses < 1000);
        }
        assert!(guesses >= 100);
        // A right guess must look like a wrong one.
        fails(verify("ada").await, FULL, "were nobody's");
        assert_eq!(
            token.identify("", &face(2, 1)).await.unwrap().person(),
            "ada"
        );
    }
}
