use std::collections::BTreeSet;

use jiff::Timestamp;

use super::*;
use crate::camera::{CameraConfig, SourceSpec};
use crate::frame::EncodedCapture;
use crate::simulator::{Person, Stance};

fn upload() -> Upload {
    Upload {
        label: String::new(),
        medium: Medium::Depth,
        capture: EncodedCapture::encode(&Person::new(1).capture(Stance::default(), 0)),
    }
}

const DAY: Duration = Duration::from_hours(24);

fn open(dir: &Path) -> Engine {
    let camera = Camera::start(CameraConfig {
        source: SourceSpec::None,
        ..CameraConfig::default()
    });
    let pipeline = Pipeline::new(Profile::Paper, None).unwrap();
    Engine::open(dir, pipeline, camera.unwrap(), Default::default()).unwrap()
}

fn ada(terms: Terms) -> Enrollee {
    Enrollee {
        alias: "ada".parse().unwrap(),
        name: None,
        consent: "simulated".parse().ok(),
        galleries: BTreeSet::new(),
        authority: Default::default(),
        overrides: Overrides::default(),
        notice: None,
        terms,
        request: None,
    }
}

fn question() -> Question {
    Question {
        gallery: Default::default(),
        claim: None,
        top: 1,
    }
}

#[test]
fn a_search_does_not_wait_for_a_writer_at_the_disk() {
    let dir = tempfile::tempdir().unwrap();
    let engine = open(dir.path());
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime
        .block_on(engine.enrol(ada(Terms::default()), vec![upload()]))
        .unwrap();

    let _writer = engine.0.store.lock();
    let answer = runtime.block_on(engine.recognise(question(), upload()));
    assert_eq!(answer.unwrap().reason, Reason::Match);
}

#[tokio::test]
async fn only_an_admin_changes_the_card_or_expiry_of_someone_enrolled() {
    let dir = tempfile::tempdir().unwrap();
    let engine = open(dir.path());
    let card = |number: &str| Terms {
        card: Some(number.parse().ok()),
        ..Terms::default()
    };
    let expiry = Terms {
        expires: Some(Some(Timestamp::UNIX_EPOCH)),
        ..Terms::default()
    };
    for number in ["007", "7"] {
        engine
            .enrol(ada(card(number)), vec![upload()])
            .await
            .unwrap();
    }
    for terms in [card("8"), card(""), expiry] {
        let enrolled = engine.enrol(ada(terms.clone()), vec![upload()]).await;
        assert!(matches!(enrolled, Err(EngineError::AdminOnly(_))));
        let update = PersonUpdate {
            terms,
            ..PersonUpdate::default()
        };
        let updated = engine.update_person("ada".parse().unwrap(), update).await;
        assert!(matches!(updated, Err(EngineError::AdminOnly(_))));
    }
    let ada = engine.person("ada".parse().unwrap()).await.unwrap();
    assert_eq!(ada.card.as_ref().unwrap().as_str(), "007");
}

#[tokio::test]
async fn an_expiry_outlasts_the_clock_that_saw_it_until_it_is_set_again() {
    let dir = tempfile::tempdir().unwrap();
    let engine = open(dir.path());
    let terms = Terms {
        expires: Some(Some(Timestamp::now() + DAY)),
        by_admin: true,
        ..Terms::default()
    };
    engine
        .enrol(ada(terms.clone()), vec![upload()])
        .await
        .unwrap();
    engine.0.calendar.set(Timestamp::now() + 2 * DAY);
    let reason = async || engine.recognise(question(), upload()).await.unwrap().reason;
    assert_eq!(reason().await, Reason::Expired);
    engine.0.trust_clock(&mut engine.0.desk().unwrap()).unwrap();
    assert_eq!(reason().await, Reason::Expired);
    assert!(engine.0.store.lock().people().unwrap()[0].expired);

    let update = PersonUpdate {
        terms,
        ..PersonUpdate::default()
    };
    engine
        .update_person("ada".parse().unwrap(), update)
        .await
        .unwrap();
    assert_eq!(reason().await, Reason::Match);
}

#[tokio::test]
async fn listings_and_erasures_are_counted_like_other_events() {
    let dir = tempfile::tempdir().unwrap();
    let engine = open(dir.path());
    let list = b"id,name\nada,Ada\nbob,Bob\n".to_vec();
    engine.import_people(list, None, false).await.unwrap();
    engine.erase_person("ada".parse().unwrap()).await.unwrap();
    let metrics = engine.metrics().await.unwrap().to_string();
    for line in ["\"started\"} 1", "\"listed\"} 2", "\"erased\"} 1"] {
        assert!(metrics.contains(line), "{line}");
    }
}

#[tokio::test]
async fn retention_counts_from_the_last_match_and_across_restarts() {
    let dir = tempfile::tempdir().unwrap();
    let engine = open(dir.path());
    engine
        .enrol(ada(Terms::default()), vec![upload()])
        .await
        .unwrap();
    let (core, now, instant) = (&engine.0, Timestamp::now() + DAY, Instant::now());
    let rule = Retention {
        period: 30 * DAY,
        most: None,
    };
    // One run of the daemon, which gives how many people are left.
    let run = |from: u32, to: u32| {
        let mut store = core.desk().unwrap();
        let mut sweeper = housekeeping::Sweeper::load(&store, rule).unwrap();
        for day in [from, to] {
            sweeper
                .sweep(core, &mut store, now + day * DAY, instant + day * DAY)
                .unwrap();
        }
        store.people().unwrap().len()
    };
    assert_eq!(run(0, 20), 1);
    engine.recognise(question(), upload()).await.unwrap();
    assert_eq!(run(20, 40), 1);
    assert_eq!(run(41, 50), 0);
}
