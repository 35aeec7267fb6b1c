//! The stream of events.

use depthgate::api::proto::stream_events_response::Item;
use depthgate::engine::{Audience, EngineError, EventQuery, EventView};
use depthgate::store;
use tonic::Streaming;

use super::*;

async fn subscribe(
    channel: &Channel,
    request: StreamEventsRequest,
) -> Result<Streaming<StreamEventsResponse>, Status> {
    let mut client = DepthgateClient::new(channel.clone());
    Ok(client.stream_events(request).await?.into_inner())
}

/// The events until the stream has caught up, and whether any were dropped.
async fn catch_up(stream: &mut Streaming<StreamEventsResponse>) -> (Vec<Event>, bool) {
    let (mut events, mut dropped) = (Vec::new(), false);
    loop {
        match stream.message().await.unwrap().unwrap().item.unwrap() {
            Item::Event(event) => events.push(event),
            Item::DroppedThrough(_) => dropped = true,
            Item::Unreadable(_) => panic!("only a site has such events"),
            Item::CaughtUp(_) => return (events, dropped),
        }
    }
}

async fn of_kinds(served: &Served, kinds: &[&str]) -> Vec<Event> {
    let kinds = kinds.iter().map(|&kind| kind.into()).collect();
    let request = StreamEventsRequest {
        kinds,
        ..Default::default()
    };
    catch_up(&mut subscribe(&served.channel, request).await.unwrap())
        .await
        .0
}

fn alias(who: &Option<EventPerson>) -> Option<&str> {
    who.as_ref()?.person.as_deref()
}

#[tokio::test]
async fn a_decision_says_why_and_names_nobody_once_they_are_erased() {
    let served = Served::new(SourceSpec::None).await;
    served
        .enrol(who("ada", &[]), vec![face(2, 0)])
        .await
        .unwrap();
    served.identify("", Some(face(2, 1))).await.unwrap();
    served.identify("", Some(face(5, 1))).await.unwrap();
    served.verify("ada", Some(face(2, 2))).await.unwrap();
    served.verify("ada", None).await.unwrap();
    let request = SuspendPersonRequest {
        person: "ada".into(),
    };
    served.client().suspend_person(request).await.unwrap();
    served.identify("", Some(face(2, 3))).await.unwrap();

    let kinds = ["identified", "verified", "refused"];
    let events = of_kinds(&served, &kinds).await;
    let told: Vec<_> = events
        .iter()
        .map(|e| (&*e.kind, e.reason(), alias(&e.person), alias(&e.claimed)))
        .collect();
    let ada = Some("ada");
    assert_eq!(
        told,
        [
            ("identified", "match", ada, None),
            ("refused", "below_threshold", None, None),
            ("verified", "match", ada, ada),
            ("refused", "camera_down", None, ada),
            ("refused", "suspended", ada, None),
        ]
    );
    let [own, strange] = [0, 1].map(|i| events[i].closest.as_ref().unwrap());
    assert!(own.score >= own.threshold.unwrap() && strange.score < strange.threshold.unwrap());
    assert_eq!(alias(&strange.person), ada);
    let stranger = &events[1];
    assert_eq!(
        (stranger.outcome(), stranger.source(), stranger.liveness()),
        (Outcome::Unknown, Source::Upload, Liveness::Passed)
    );
    assert!((600.0..1200.0).contains(&stranger.stance.unwrap().distance_mm));

    let request = DeletePersonRequest {
        person: "ada".into(),
    };
    served.client().delete_person(request).await.unwrap();
    let after = of_kinds(&served, &kinds).await;
    assert_eq!(after.len(), events.len());
    assert!(!format!("{after:?}").contains("\"ada\""));
    let checked = served.client().verify_events(VerifyEventsRequest {}).await;
    assert_eq!(checked.unwrap().into_inner().damage, None);
}

#[tokio::test]
async fn a_live_call_is_one_event_however_many_frames_it_tried() {
    let served = Served::new(SourceSpec::Simulated).await;
    served.engine.camera().release();
    let answer = served.identify("", None).await.unwrap();
    let events = of_kinds(&served, &["identified", "refused"]).await;
    assert_eq!(events.len(), 1);
    assert_eq!(
        (events[0].reason(), events[0].source()),
        (&*answer.reason, Source::Simulated)
    );
}

#[tokio::test]
async fn a_limited_reader_sees_only_its_galleries_and_no_scores() {
    let served = Served::new(SourceSpec::None).await;
    for (person, gallery, seed) in [("ada", "lab", 2), ("bob", "shop", 5)] {
        served
            .enrol(who(person, &[gallery]), vec![face(seed, 0)])
            .await
            .unwrap();
        served.identify(gallery, Some(face(6, 1))).await.unwrap();
    }
    let read = async |person: Option<&str>| -> Result<Vec<EventView>, EngineError> {
        let galleries = Some(["lab".parse().unwrap()].into());
        let query = EventQuery {
            person: person.map(|p| p.parse().unwrap()),
            ..Default::default()
        };
        let mut reader = served
            .engine
            .events(
                query,
                Audience {
                    galleries,
                    scores: false,
                },
            )
            .await?;
        Ok(reader.next().await?.events)
    };
    let kinds = |events: &[EventView]| events.iter().map(|e| e.kind).collect::<Vec<_>>();
    let events = read(None).await.unwrap();
    assert_eq!(kinds(&events), ["enrolled", "refused"]);
    assert!(events[1].closest.is_none());
    assert_eq!(kinds(&read(Some("ada")).await.unwrap()), ["enrolled"]);
    assert!(matches!(
        read(Some("bob")).await,
        Err(EngineError::NoSuchPerson(_))
    ));
}

#[tokio::test]
async fn the_last_events_are_the_newest_that_the_filter_finds() {
    let served = Served::new(SourceSpec::None).await;
    for count in 2..=700 {
        let event = match count % 100 {
            0 => store::Event::Alert,
            _ => store::Event::Omitted { count },
        };
        served.engine.record(event).await.unwrap();
    }
    for (last, kind, since, expected) in [
        (3, None, None, vec![698, 699, 700]),
        (5, Some("alert"), None, vec![300, 400, 500, 600, 700]),
        (5, Some("alert"), Some(500), vec![600, 700]),
        (u32::MAX, Some("started"), None, vec![1]),
        (1, Some("erased"), None, vec![]),
    ] {
        let request = StreamEventsRequest {
            last,
            kinds: kind.into_iter().map(Into::into).collect(),
            since,
            ..Default::default()
        };
        let mut stream = subscribe(&served.channel, request).await.unwrap();
        let (events, _) = catch_up(&mut stream).await;
        assert_eq!(events.iter().map(|e| e.seq).collect::<Vec<_>>(), expected);
    }
}

#[tokio::test]
async fn a_follower_gets_new_events_and_is_told_of_the_stop() {
    let served = Served::new(SourceSpec::None).await;
    let after = |since| StreamEventsRequest {
        since: Some(since),
        follow: true,
        ..Default::default()
    };
    fails(
        subscribe(&served.channel, after(99)).await,
        Code::OutOfRange,
        "the newest is 1",
    );
    let mut stream = subscribe(&served.channel, after(1)).await.unwrap();
    assert_eq!(catch_up(&mut stream).await, (Vec::new(), false));
    served.identify("", None).await.unwrap();
    let item = stream.message().await.unwrap().unwrap().item;
    assert!(matches!(item, Some(Item::Event(Event { seq: 2, .. }))));
    served.stop.cancel();
    fails(stream.message().await, Code::Unavailable, "stopping");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_subscriber_that_never_reads_stalls_nobody_and_nothing_piles_up_for_it() {
    const FLOOD: usize = 40_000;
    let dir = tempfile::tempdir().unwrap();
    let camera = Camera::start(CameraConfig {
        source: SourceSpec::None,
        ..CameraConfig::default()
    });
    let config = EngineConfig {
        event_bytes: 1 << 20,
        ..EngineConfig::default()
    };
    let engine = Engine::open(
        dir.path(),
        crate::support::pipeline(Profile::Classic),
        camera.unwrap(),
        config,
    );
    let served = Served::serving(engine.unwrap(), dir).await;
    let address = SocketAddress::new(served.dir.path()).unwrap();
    let endpoint = Endpoint::from_shared(format!("unix://{}", address.path())).unwrap();
    let narrow = endpoint
        .initial_stream_window_size(1 << 16)
        .connect()
        .await
        .unwrap();
    let follow = StreamEventsRequest {
        follow: true,
        ..Default::default()
    };
    let mut idle = subscribe(&narrow, follow.clone()).await.unwrap();
    let mut keen = subscribe(&served.channel, follow).await.unwrap();
    catch_up(&mut idle).await;
    catch_up(&mut keen).await;

    let event = store::Event::EnrolmentRefused {
        person: None,
        reason: "flat".into(),
        duplicate_of: None,
    };
    for _ in 0..FLOOD / 4000 {
        for _ in 0..4000 {
            served.engine.record(event.clone()).await.unwrap();
        }
        for _ in 0..4000 {
            let item = keen.message().await.unwrap().unwrap().item;
            assert!(matches!(item, Some(Item::Event(_))));
        }
    }
    served.identify("", None).await.unwrap();

    // Had the daemon held its events in memory, it would now get them all.
    let (mut last, mut received, mut dropped) = (1, 0, 0);
    while last <= FLOOD as u64 + 1 {
        match idle.message().await.unwrap().unwrap().item.unwrap() {
            Item::Event(event) => {
                assert!(event.seq == last + 1 || (last < event.seq && event.seq <= dropped + 1));
                (last, received) = (event.seq, received + 1);
            }
            Item::DroppedThrough(seq) => dropped = seq,
            other => panic!("{other:?} while following"),
        }
    }
    assert!(dropped > 0 && received < FLOOD * 3 / 4, "{received}");
}
