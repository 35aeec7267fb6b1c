//! Calls that use the camera.

use depthgate::api::proto::enroll_live_response::Event;
use depthgate::frame::write_capture;
use tonic::Streaming;

use super::*;

type Events = Streaming<EnrollLiveResponse>;

/// A replay that stays "connecting" until its camera is released.
pub fn held_replay(frame: &Frame, count: usize) -> (TempDir, SourceSpec) {
    let dir = tempfile::tempdir().unwrap();
    for number in 0..count {
        write_capture(&dir.path().join(format!("{number:02}.png")), frame).unwrap();
    }
    let source = SourceSpec::Replay(dir.path().to_owned());
    (dir, source)
}

pub async fn begin(served: &Served, person: &str, samples: u32) -> Events {
    let request = EnrollLiveRequest {
        enrollee: Some(who(person, &[])),
        samples,
        ..Default::default()
    };
    served
        .client()
        .enroll_live(request)
        .await
        .unwrap()
        .into_inner()
}

pub async fn next(events: &mut Events) -> Result<Event, Status> {
    Ok(events.message().await?.unwrap().event.unwrap())
}

pub async fn finish(mut events: Events) -> (Vec<EnrollProgress>, EnrollResponse) {
    let mut told = Vec::new();
    loop {
        match next(&mut events).await.unwrap() {
            Event::Progress(progress) => told.push(progress),
            Event::Result(result) => return (told, result),
            Event::Trial(_) => panic!("a trial before the result"),
        }
    }
}

#[tokio::test]
async fn with_no_camera_live_calls_say_so() {
    let served = Served::new(SourceSpec::None).await;
    let answer = served.identify("", None).await.unwrap();
    assert_eq!(
        (answer.outcome(), answer.source()),
        (Outcome::CameraDown, Source::None)
    );
    assert_eq!(answer.reason, "camera_down");
    let (_, result) = finish(begin(&served, "ada", 0).await).await;
    assert_eq!(result.outcome(), Outcome::CameraDown);
}

#[tokio::test]
async fn a_silent_camera_gets_an_answer_before_the_deadline() {
    let (_replay, source) = held_replay(&dark(), 1);
    let served = Served::new(source).await;
    let request = within(Duration::from_secs(2), IdentifyRequest::default());
    let answer = served
        .client()
        .identify(request)
        .await
        .unwrap()
        .into_inner();
    assert_eq!(
        (answer.outcome(), &*answer.reason),
        (Outcome::CameraDown, "no_frame")
    );
}

#[tokio::test]
async fn a_starting_camera_is_waited_for_and_darkness_outranks_its_end() {
    let (_replay, source) = held_replay(&dark(), 15);
    let served = Served::new(source).await;
    let mut events = begin(&served, "ada", 0).await;
    next(&mut events).await.unwrap();
    served.engine.camera().release();
    let (told, result) = finish(events).await;
    assert_eq!(told[0].hint, "too_dark");
    assert_eq!(
        (&*result.reason, result.source()),
        ("too_dark", Source::Replay)
    );
    assert_eq!(served.status().await.people, 0);
}

#[tokio::test]
async fn a_visitor_is_enrolled_and_recognised_but_never_from_an_old_frame() {
    let served = Served::new(SourceSpec::Simulated).await;
    let (told, result) = finish(begin(&served, "ada", 0).await).await;
    assert_eq!((told[0].taken, &*told[0].hint), (0, "look_at_camera"));
    assert_eq!(told.last().unwrap().taken, 5);
    assert_eq!(
        (result.outcome(), result.samples_added),
        (Outcome::Enrolled, 5)
    );

    let (identified, verified) =
        tokio::join!(served.identify("", None), served.verify("ada", None));
    for answer in [identified.unwrap(), verified.unwrap()] {
        assert_eq!(answer.person.as_deref(), Some("ada"), "{answer:?}");
        assert_eq!(answer.source(), Source::Simulated);
    }

    let request = CreateGalleryRequest {
        gallery: "empty".into(),
    };
    served.client().create_gallery(request).await.unwrap();
    assert_eq!(
        served.identify("empty", None).await.unwrap().reason,
        "empty_gallery"
    );

    served.engine.camera().stage().unwrap().show(None);
    let request = within(Duration::from_secs(2), IdentifyRequest::default());
    let gone = served
        .client()
        .identify(request)
        .await
        .unwrap()
        .into_inner();
    assert_eq!((gone.person, gone.candidates.len()), (None, 0));
}

#[tokio::test]
async fn an_enrolment_has_the_camera_until_cancelled_and_then_stores_nothing() {
    let served = Served::new(SourceSpec::Simulated).await;
    let mut events = begin(&served, "ada", 20).await;
    while !matches!(next(&mut events).await.unwrap(), Event::Progress(p) if p.taken > 0) {}
    fails(served.identify("", None).await, Code::Aborted, "enrolment");
    fails(
        next(&mut begin(&served, "bob", 0).await).await,
        Code::Aborted,
        "enrolment",
    );
    served.identify("", Some(face(1, 0))).await.unwrap();

    drop(events);
    while served
        .identify("", None)
        .await
        .is_err_and(|status| status.code() == Code::Aborted)
    {}
    assert_eq!(served.status().await.people, 0);
}

#[tokio::test]
async fn stopping_ends_a_live_call_and_removes_the_socket() {
    let (_replay, source) = held_replay(&dark(), 1);
    let served = Served::new(source).await;
    let mut events = begin(&served, "ada", 0).await;
    next(&mut events).await.unwrap();
    served.stop.cancel();
    fails(next(&mut events).await, Code::Unavailable, "stopping");
    tokio::time::timeout(PATIENCE, served.server)
        .await
        .unwrap()
        .unwrap()
        .unwrap();
    assert!(!served.dir.path().join(api::SOCKET_NAME).exists());
}
