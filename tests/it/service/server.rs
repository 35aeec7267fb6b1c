//! The socket, health and reflection.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;

use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use super::*;

#[tokio::test]
async fn a_stale_socket_is_replaced_even_in_a_very_long_path() {
    let dir = tempfile::tempdir().unwrap();
    let data = dir.path().join("long ".repeat(40));
    let engine = open(&data, SourceSpec::None);
    drop(UnixListener::bind(SocketAddress::new(&data).unwrap().path()).unwrap());

    let socket = Socket::bind(&engine).unwrap();
    let mode = fs::metadata(data.join("depthgate.sock"))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o660);
    tokio::spawn(api::serve(engine, socket, std::future::pending(), PATIENCE));
    let mut client = DepthgateClient::new(connect(&data).await);
    let status = client.status(StatusRequest {}).await.unwrap().into_inner();
    assert_eq!(
        (&*status.profile, &*status.camera.unwrap().state),
        ("classic", "none")
    );
}

#[tokio::test]
async fn a_file_in_the_sockets_place_is_kept() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join(api::SOCKET_NAME);
    fs::write(&path, "mine").unwrap();
    let error = Socket::bind(&open(dir.path(), SourceSpec::None))
        .err()
        .unwrap();
    assert!(error.to_string().contains("not a socket"));
    assert_eq!(fs::read(path).unwrap(), b"mine");
}

#[tokio::test]
async fn health_follows_the_camera_and_a_watcher_does_not_hold_up_the_drain() {
    let served = Served::new(SourceSpec::Simulated).await;
    let mut health = HealthClient::new(served.channel.clone());
    let about = |service: &str| HealthCheckRequest {
        service: service.into(),
    };
    let mut watch = health.watch(about("")).await.unwrap().into_inner();
    assert_eq!(
        watch.message().await.unwrap().unwrap().status(),
        ServingStatus::Serving
    );

    served.engine.camera().stop(Duration::ZERO);
    assert_eq!(
        watch.message().await.unwrap().unwrap().status(),
        ServingStatus::NotServing
    );
    let uploads = health.check(about("depthgate.v1.Depthgate")).await.unwrap();
    assert_eq!(uploads.get_ref().status(), ServingStatus::Serving);

    served.stop.cancel();
    tokio::time::timeout(PATIENCE, served.server)
        .await
        .unwrap()
        .unwrap()
        .unwrap();
}

#[tokio::test]
async fn both_versions_of_reflection_list_the_services() {
    let served = Served::new(SourceSpec::None).await;
    macro_rules! check {
        ($version:ident) => {{
            use tonic_reflection::pb::$version::*;
            let request = ServerReflectionRequest {
                host: String::new(),
                message_request: Some(server_reflection_request::MessageRequest::ListServices(
                    String::new(),
                )),
            };
            let mut client =
                server_reflection_client::ServerReflectionClient::new(served.channel.clone());
            let replies = client
                .server_reflection_info(tokio_stream::once(request))
                .await;
            let listed = format!("{:?}", replies.unwrap().into_inner().message().await);
            assert!(listed.contains("depthgate.v1.Depthgate"), "{listed}");
            assert!(listed.contains("grpc.health.v1.Health"), "{listed}");
        }};
    }
    check!(v1);
    check!(v1alpha);
}
