//! The real binary on a Kinect: Debian's fakenect player, and the stand-in library.

use std::path::{Path, PathBuf};
use std::process::Command;

use depthgate::api::proto::depthgate_client::DepthgateClient;
use depthgate::api::proto::{CameraStatus, StatusRequest};
use depthgate::frame::{Frame, list_captures, luma, read_capture, write_capture};
use depthgate::simulator::Visitor;
use rustix::process::Signal;
use serde_json::Value;
use tempfile::TempDir;
use tonic::transport::{Channel, Endpoint};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use crate::support::daemon::{Daemon, Run, depthgate, wait_for};
use crate::support::stand_in::{Fault, StandIn};
use crate::support::{real_data, skip};

/// The folder of fakenect's library, and a recording for it.
fn fakenect() -> Option<(PathBuf, PathBuf)> {
    let library = PathBuf::from(format!(
        "/usr/lib/{}-linux-gnu/fakenect",
        std::env::consts::ARCH
    ));
    if !library.is_dir() {
        return skip("fakenect is not installed");
    }
    Some((library, real_data("fakenect")?))
}

fn on_fakenect<'a>(
    command: &'a mut Command,
    (library, recording): &(PathBuf, PathBuf),
) -> &'a mut Command {
    command
        .env("LD_LIBRARY_PATH", library)
        .env("FAKENECT_PATH", recording)
}

fn serve(stand_in: &StandIn, config: &str) -> Daemon {
    let file = stand_in.folder().join("depthgate.toml");
    std::fs::write(&file, format!("[camera]\n{config}")).unwrap();
    Daemon::start_with(|serve| {
        serve
            .args(["--camera", "kinect", "--config"])
            .arg(file)
            .env("LD_LIBRARY_PATH", stand_in.folder())
    })
}

async fn connect(daemon: &Daemon) -> Channel {
    let endpoint = Endpoint::from_shared(format!("unix://{}", daemon.socket().display()));
    endpoint.unwrap().connect().await.unwrap()
}

#[tokio::main(flavor = "current_thread")]
async fn camera(daemon: &Daemon) -> CameraStatus {
    let mut client = DepthgateClient::new(connect(daemon).await);
    let reply = client.status(StatusRequest {}).await.unwrap();
    reply.into_inner().camera.unwrap()
}

fn camera_when(daemon: &Daemon, state: &str) -> CameraStatus {
    wait_for(state, || Some(camera(daemon)).filter(|c| c.state == state))
}

/// A folder of captures of one simulated person.
fn visit(seed: u64) -> TempDir {
    let (folder, visitor) = (TempDir::new().unwrap(), Visitor::new(seed));
    for tick in [0, 10, 20] {
        write_capture(
            &folder.path().join(format!("{tick:02}.png")),
            &visitor.frame(tick),
        )
        .unwrap();
    }
    folder
}

#[tokio::main(flavor = "current_thread")]
async fn health(daemon: &Daemon) -> ServingStatus {
    let mut client = HealthClient::new(connect(daemon).await);
    let reply = client.check(HealthCheckRequest::default()).await.unwrap();
    reply.get_ref().status()
}

fn identify(daemon: &Daemon) -> Value {
    daemon.run(&["identify", "--json"]).object()
}

/// The colour's mean contrast along the outlines of near things, with the depth moved by a shift.
fn contrast_on_outlines(frame: &Frame, (right, down): (isize, isize)) -> f64 {
    let (depth, grey) = (
        &frame.depth().0,
        frame.colour().mapv(|p| f64::from(luma(p)).ln_1p()),
    );
    let near = |y: usize, x: usize| (1..1500).contains(&depth[[y, x]]);
    let contrasts: Vec<f64> = (60..430)
        .flat_map(|y| (50..570).map(move |x| (y, x)))
        .filter(|&(y, x)| {
            near(y, x) && !(near(y + 1, x) && near(y - 1, x) && near(y, x + 1) && near(y, x - 1))
        })
        .map(|(y, x)| {
            let (y, x) = (y.wrapping_add_signed(down), x.wrapping_add_signed(right));
            (grey[[y + 3, x]] - grey[[y - 3, x]]).hypot(grey[[y, x + 3]] - grey[[y, x - 3]])
        })
        .collect();
    contrasts.iter().sum::<f64>() / contrasts.len() as f64
}

#[test]
fn the_daemon_pairs_fakenects_frames_and_outlives_its_end() {
    let Some(fakenect) = fakenect() else { return };
    let mut daemon =
        Daemon::start_with(|serve| on_fakenect(serve.args(["--camera", "kinect"]), &fakenect));
    let camera = camera_when(&daemon, "down");
    assert_eq!(camera.frames, 12);
    assert_eq!(camera.alignment, "nominal");
    assert_eq!(identify(&daemon)["outcome"], "camera_down");
    assert!(daemon.stop(Signal::TERM).success());
}

#[test]
fn fakenects_raw_depth_is_recorded_in_millimetres_on_the_colour() {
    let Some(fakenect) = fakenect() else { return };
    let out = TempDir::new().unwrap();
    let mut record = depthgate();
    record.args(["record", "--frames", "1"]).arg(out.path());
    Run::of(on_fakenect(&mut record, &fakenect)).exits(0);
    let frame = read_capture(&list_captures(out.path()).unwrap()[0]).unwrap();

    let mut depths: Vec<u16> = frame
        .depth()
        .0
        .iter()
        .copied()
        .filter(|&mm| mm > 0)
        .collect();
    depths.sort_unstable();
    assert!(depths.len() > 640 * 480 / 3);
    assert!(
        (800..1000).contains(&depths[depths.len() / 2]),
        "the sitters are at about 0.9 m"
    );
    let aligned = contrast_on_outlines(&frame, (0, 0));
    for shift in [(12, 0), (-12, 0), (0, 12), (0, -12)] {
        assert!(
            aligned > contrast_on_outlines(&frame, shift),
            "{shift:?} fits better"
        );
    }
}

fn attached(person: &Path) -> StandIn {
    let stand_in = StandIn::new();
    stand_in.show_folder("A", person);
    stand_in.attach(&["A"]);
    stand_in
}

#[test]
fn a_blocked_camera_leaves_the_daemon_answering_and_able_to_stop() {
    let person = visit(1);
    let stand_in = attached(person.path());
    let mut daemon = serve(&stand_in, "hang_seconds = 600");
    assert_eq!(camera_when(&daemon, "streaming").alignment, "registered");
    assert_eq!(health(&daemon), ServingStatus::Serving);
    stand_in.fault(Some(Fault::Hang));
    // Asked before the watchdog has noticed, and again after.
    assert_ne!(identify(&daemon)["outcome"], "match");
    camera_when(&daemon, "stalled");
    assert_eq!(identify(&daemon)["outcome"], "camera_down");
    wait_for("bad health", || {
        (health(&daemon) == ServingStatus::NotServing).then_some(())
    });
    daemon.enroll("ada", person.path()).exits(0);
    assert!(daemon.stop(Signal::TERM).success());
}

#[test]
fn a_camera_blocked_for_good_ends_the_daemon_with_an_error() {
    let stand_in = attached(visit(1).path());
    let mut daemon = serve(&stand_in, "stall_seconds = 1\nhang_seconds = 3");
    camera_when(&daemon, "streaming");
    stand_in.fault(Some(Fault::Hang));
    assert_eq!(daemon.process.wait().code(), Some(2));
    assert!(daemon.log().contains("blocked"), "{}", daemon.log());
}

#[test]
fn a_camera_that_returns_under_another_index_shows_no_old_frame() {
    let person = visit(1);
    let stand_in = attached(person.path());
    stand_in.show_folder("B", person.path());
    let daemon = serve(&stand_in, "");
    daemon.enroll("ada", person.path()).exits(0);
    camera_when(&daemon, "streaming");
    let answer = identify(&daemon);
    assert!(
        answer["person"] == "ada" && answer["source"] == "kinect",
        "{answer}"
    );

    stand_in.attach(&["B"]);
    camera_when(&daemon, "down");
    assert_eq!(identify(&daemon)["outcome"], "camera_down");

    stand_in.show("A", &[depthgate::simulator::render(&[], 0)]);
    stand_in.attach(&["B", "A"]);
    assert_eq!(camera_when(&daemon, "streaming").serial, "A");
    assert_eq!(identify(&daemon)["outcome"], "no_face");
}
