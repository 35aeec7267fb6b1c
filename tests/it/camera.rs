//! The camera in process: replay, the simulator, recording, and a Kinect on the stand-in library.

use std::future::pending;
use std::path::Path;
use std::time::{Duration, Instant};

use depthgate::camera::{
    Alignment, Camera, CameraConfig, CameraState, Led, RecordError, SourceSpec, record,
};
use depthgate::frame::{Frame, Intrinsics, RawDepth, list_captures, read_capture, write_capture};
use ndarray::Array2;
use tempfile::TempDir;

use crate::support::daemon::wait_for;
use crate::support::stand_in::{Fault, StandIn};

const PATIENCE: Duration = Duration::from_secs(120);

/// A frame that carries `mark` in its first pixel's colour and depth.
fn marked(mark: u8, size: (usize, usize)) -> Frame {
    let colour = Array2::from_shape_fn(size, |(y, x)| [mark, y as u8, x as u8]);
    let depth = Array2::from_shape_fn(size, |(y, x)| u16::from(mark) + (y * 7 + x) as u16);
    let camera = Intrinsics::centred(525.0, size.1, size.0);
    Frame::new(colour, RawDepth(depth), camera).unwrap()
}

fn mark_of(frame: &Frame) -> u8 {
    frame.colour()[[0, 0]][0]
}

fn replay_folder(frames: u8) -> TempDir {
    let folder = TempDir::new().unwrap();
    for n in 1..=frames {
        write_capture(
            &folder.path().join(format!("{n:02}.png")),
            &marked(n, (6, 8)),
        )
        .unwrap();
    }
    folder
}

fn replay(folder: &Path) -> CameraConfig {
    SourceSpec::Replay(folder.to_owned()).into()
}

/// A stand-in with device `A` attached, showing mark 1.
fn one_kinect() -> StandIn {
    let stand_in = StandIn::new();
    stand_in.show("A", &[marked(1, (480, 640))]);
    stand_in.attach(&["A"]);
    stand_in
}

fn reaches(camera: &Camera, state: CameraState) {
    wait_for(state.as_str(), || {
        (camera.status().state == state).then_some(())
    });
}

fn frame_of(camera: &Camera) -> Frame {
    wait_for("a frame", || camera.latest()).frame.clone()
}

fn reports(camera: &Camera, words: &str) {
    wait_for(words, || {
        camera.status().last_error.filter(|e| e.contains(words))
    });
}

#[tokio::test]
async fn no_camera_answers_at_once() {
    let camera = Camera::start("none".parse().unwrap()).unwrap();
    let down = camera.next_shot(Instant::now()).await.unwrap_err();
    assert_eq!(
        (down.state, down.why.as_str()),
        (CameraState::None, "no camera is configured")
    );
    assert!(camera.stop(Duration::ZERO));
}

#[tokio::test]
async fn a_replay_waits_for_release_then_plays_once_in_order() {
    let folder = replay_folder(8);
    let camera = Camera::start_held(replay(folder.path())).unwrap();
    tokio::time::sleep(Duration::from_millis(100)).await;
    assert_eq!(camera.status().frames, 0);

    let released = Instant::now();
    camera.release();
    let mut after = released;
    let down = loop {
        match camera.next_shot(after).await {
            Ok(shot) => {
                assert_eq!(u64::from(mark_of(&shot.frame)), shot.sequence);
                assert!(shot.captured > after);
                after = shot.captured;
            }
            Err(down) => break down,
        }
    };
    assert_eq!(
        (down.state, camera.status().frames),
        (CameraState::Ended, 8)
    );
    assert!(camera.latest().is_none());
    assert!(released.elapsed() >= Duration::from_millis(8 * 33));
}

#[test]
fn a_bad_replay_folder_is_an_error_at_start() {
    let error = |folder: &Path| Camera::start(replay(folder)).err().unwrap().to_string();
    let folder = replay_folder(3);
    assert!(error(&folder.path().join("absent")).contains("No such file"));
    assert!(error(TempDir::new().unwrap().path()).contains("no captures"));
    std::fs::remove_file(folder.path().join("03.depth.png")).unwrap();
    assert!(error(folder.path()).contains("03.png: the depth is missing"));
}

#[test]
fn a_replay_skips_a_damaged_frame_and_says_so() {
    let folder = replay_folder(3);
    std::fs::write(folder.path().join("02.png"), "damaged").unwrap();
    let camera = Camera::start(replay(folder.path())).unwrap();
    reaches(&camera, CameraState::Ended);
    assert_eq!(camera.status().frames, 2);
    reports(&camera, "02.png");
}

#[test]
fn the_stage_decides_who_the_simulated_camera_sees() {
    let camera = Camera::start("simulated".parse().unwrap()).unwrap();
    let someone_is_near = || {
        let asked = Instant::now();
        let shot = wait_for("a new frame", || {
            camera.latest().filter(|s| s.captured > asked)
        });
        shot.frame.depth().0.iter().any(|mm| (1..1000).contains(mm))
    };
    assert!(someone_is_near());
    camera.stage().unwrap().show(None);
    assert!(!someone_is_near());
    camera.stage().unwrap().show(Some(7));
    assert!(someone_is_near());
}

#[tokio::test]
async fn a_recording_holds_the_frames_exactly_and_is_never_overwritten() {
    let stand_in = one_kinect();
    let camera = Camera::start(stand_in.config()).unwrap();
    frame_of(&camera);
    let out = TempDir::new().unwrap();
    let folder = out.path().join("new/visit");
    let recording = record(&camera, &folder, 3, pending(), |_| {})
        .await
        .unwrap();
    let captures = list_captures(&folder).unwrap();
    assert_eq!((recording.frames, captures.len()), (3, 3));
    assert_eq!(read_capture(&captures[2]).unwrap(), marked(1, (480, 640)));
    assert!(folder.join("camera.json").is_file());

    let again = record(&camera, &folder, 1, pending(), |_| {}).await;
    assert!(matches!(again, Err(RecordError::Occupied(_))));
    let stopped = record(&camera, out.path(), 9, async {}, |_| {}).await;
    assert_eq!(stopped.unwrap().frames, 0);
}

#[test]
fn registered_depth_arrives_unchanged_through_interruptions_and_the_clock_wrap() {
    let stand_in = StandIn::new();
    let frames = [1, 2, 3].map(|mark| marked(mark, (480, 640)));
    stand_in.show("A", &frames);
    stand_in.attach(&["A"]);
    stand_in.fault(Some(Fault::Interruptions));
    let camera = Camera::start(CameraConfig {
        stall_seconds: 30.0,
        ..stand_in.config()
    })
    .unwrap();
    wait_for("six frames", || {
        let shot = camera.latest()?;
        assert_eq!(shot.frame, frames[(shot.sequence as usize - 1) % 3]);
        (shot.sequence >= 6).then_some(())
    });
    let status = camera.status();
    assert_eq!(status.alignment, Some(Alignment::Registered));
    assert_eq!(status.serial.as_deref(), Some("A"));
    assert!(camera.stop(PATIENCE));
    assert_eq!(
        stand_in.calls().join(", "),
        "open A, video_mode 0 640, depth_mode 4, start_depth, start_video, stop_video, stop_depth, close"
    );
}

#[tokio::test]
async fn a_missing_library_or_device_leaves_the_camera_down_until_one_comes() {
    let stand_in = StandIn::new();
    let library = stand_in.folder().join("absent.so");
    let camera = Camera::start(CameraConfig {
        library,
        ..stand_in.config()
    })
    .unwrap();
    reports(&camera, "absent.so");

    let camera = Camera::start(stand_in.config()).unwrap();
    reports(&camera, "no Kinect");
    let down = camera.next_shot(Instant::now()).await.unwrap_err();
    assert_eq!(down.state, CameraState::Down);
    stand_in.show("A", &[marked(1, (480, 640))]);
    stand_in.attach(&["A"]);
    assert_eq!(mark_of(&frame_of(&camera)), 1);
    assert_eq!(camera.status().last_error, None);
}

#[test]
fn a_kinect_that_returns_under_another_index_is_found_by_serial() {
    let stand_in = one_kinect();
    stand_in.show("B", &[marked(9, (480, 640))]);
    let camera = Camera::start(stand_in.config()).unwrap();
    assert_eq!(mark_of(&frame_of(&camera)), 1);

    stand_in.attach(&["B"]);
    reports(&camera, "serial A is not attached");
    assert!(camera.latest().is_none());

    stand_in.show("A", &[marked(2, (480, 640))]);
    stand_in.attach(&["B", "A"]);
    assert_eq!(mark_of(&frame_of(&camera)), 2);
    assert!(!stand_in.calls().contains(&"open B".to_owned()));
}

#[test]
fn the_configured_serial_chooses_the_kinect() {
    let stand_in = one_kinect();
    stand_in.show("B", &[marked(9, (480, 640))]);
    stand_in.attach(&["A", "B"]);
    let serial = Some("B".to_owned());
    let camera = Camera::start(CameraConfig {
        serial,
        ..stand_in.config()
    })
    .unwrap();
    assert_eq!(mark_of(&frame_of(&camera)), 9);
}

#[test]
fn a_silent_kinect_is_marked_stalled_and_reopened() {
    let stand_in = one_kinect();
    let camera = Camera::start(CameraConfig {
        stall_seconds: 0.3,
        ..stand_in.config()
    })
    .unwrap();
    frame_of(&camera);
    stand_in.fault(Some(Fault::Silence));
    let opened = || stand_in.calls().iter().filter(|c| *c == "open A").count();
    let before = opened();
    wait_for("a reopening", || (opened() > before).then_some(()));
    assert_eq!(camera.status().state, CameraState::Stalled);
    assert!(camera.latest().is_none());
    stand_in.fault(None);
    reaches(&camera, CameraState::Streaming);
}

#[tokio::test]
async fn a_blocked_driver_frees_its_callers_and_is_given_up() {
    for fault in [Fault::Hang, Fault::HangOpening] {
        let stand_in = one_kinect();
        stand_in.fault(Some(fault));
        let config = CameraConfig {
            stall_seconds: 0.2,
            hang_seconds: 1.0,
            ..stand_in.config()
        };
        let camera = Camera::start(config).unwrap();
        let down = camera.next_shot(Instant::now()).await.unwrap_err();
        assert_eq!(down.state, CameraState::Stalled);
        tokio::time::timeout(PATIENCE, camera.lost_for_good())
            .await
            .unwrap();
        reports(&camera, "restart");

        stand_in.fault(None);
        assert!(camera.stop(PATIENCE));
        assert!(camera.latest().is_none());
    }
}

#[test]
fn stopping_does_not_wait_for_a_blocked_driver() {
    let stand_in = one_kinect();
    let camera = Camera::start(stand_in.config()).unwrap();
    frame_of(&camera);
    stand_in.fault(Some(Fault::HangClosing));
    assert!(!camera.stop(Duration::from_millis(200)));
    assert!(camera.latest().is_none());
}

#[test]
fn led_and_tilt_are_driven_when_asked_for_and_never_cost_the_frames() {
    let start = |stand_in: &StandIn| {
        let config = CameraConfig {
            led: true,
            tilt_degrees: Some(-5.0),
            ..stand_in.config()
        };
        let camera = Camera::start(config).unwrap();
        frame_of(&camera);
        camera
    };
    let stand_in = one_kinect();
    let called = |call: &str| stand_in.calls().iter().any(|c| c == call);
    let camera = start(&stand_in);
    assert!(called("open A with motor") && called("tilt -5") && called("led 1"));
    camera.set_led(Led::Red);
    wait_for("a red LED", || called("led 2").then_some(()));
    assert!(camera.stop(PATIENCE) && called("led 0"));

    let stand_in = one_kinect();
    stand_in.fault(Some(Fault::NoMotor));
    start(&stand_in);
    let calls = stand_in.calls().join(", ");
    assert!(!calls.contains("led") && !calls.contains("tilt"), "{calls}");
}
