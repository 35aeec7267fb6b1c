//! The door and the rest of the engine, with simulated people.

use depthgate::engine::{Claim, DoorMode, EngineError, Plan, Question, Reason, Ruled};
use tokio::sync::broadcast::error::TryRecvError;

use super::*;

fn said(ruling: &Ruling) -> String {
    match &ruling.kind {
        Ruled::Granted(pass) => pass.person.as_str().to_owned(),
        other => other.reason().to_owned(),
    }
}

fn question() -> Question {
    Question {
        gallery: Default::default(),
        claim: None,
        top: 1,
    }
}

#[tokio::test]
async fn each_visit_has_one_ruling_and_calls_have_none() {
    let rig = Rig::start(DoorConfig::default()).await;
    let mut outlet = rig.watch.outlet("test").unwrap();
    let ada = upload(&Person::new(seed("ada")).capture(Stance::default(), 0));
    let answer = rig.engine.recognise(question(), ada).await.unwrap();
    assert_eq!(answer.reason, Reason::Match);

    rig.arrive("ada").await;
    let answer = rig.engine.recognise_live(question(), None).await.unwrap();
    assert_eq!(answer.reason, Reason::Match);
    rig.leave().await;
    rig.visit("stranger").await;
    let rulings: Vec<_> = std::iter::from_fn(|| outlet.try_next()).collect();
    let said: Vec<_> = rulings.iter().map(|ruling| said(ruling)).collect();
    assert_eq!(said, ["ada", "below_threshold"]);
}

#[tokio::test]
async fn a_grant_no_longer_stands_once_its_person_is_suspended() {
    let rig = Rig::start(DoorConfig {
        grant_seconds: 30.0,
        ..DoorConfig::default()
    })
    .await;
    let outlet = rig.watch.outlet("test").unwrap();
    let grant = rig.visit("ada").await;
    assert!(outlet.stands(&grant));
    let ada = "ada".parse().unwrap();
    rig.engine.set_suspended(ada, true).await.unwrap();
    assert!(!outlet.stands(&grant));
    assert_eq!(said(&*rig.arrive("ada").await), "suspended");
}

#[tokio::test]
async fn a_door_lets_in_only_its_own_galleries() {
    let lab: depthgate::store::GalleryName = "lab".parse().unwrap();
    let rig = Rig::start(DoorConfig {
        galleries: [lab.clone(), "unmade".parse().unwrap()].into(),
        ..DoorConfig::default()
    })
    .await;
    rig.engine.create_gallery(lab.clone()).await.unwrap();
    let join = depthgate::engine::PersonUpdate {
        join: [lab].into(),
        ..Default::default()
    };
    let bo = "bo".parse().unwrap();
    rig.engine.update_person(bo, join).await.unwrap();
    assert_eq!(said(&*rig.visit("ada").await), "below_threshold");
    assert_eq!(said(&*rig.arrive("bo").await), "bo");
}

#[tokio::test]
async fn an_enrolment_opens_nothing_until_its_person_has_left_and_come_back() {
    let rig = Rig::start(DoorConfig::default()).await;
    let (engine, mut rulings) = (&rig.engine, rig.watch.rulings());
    let plan = Plan {
        samples: 2,
        guided: false,
    };
    let step_up = |_| rig.show(Some("stranger"));
    let done = engine.enrol_live(enrollee("cy", None), plan, None, step_up);
    assert_eq!(done.await.unwrap().reason, Reason::Enrolled);
    let answer = engine.recognise_live(question(), None).await.unwrap();
    assert_eq!(answer.reason, Reason::Match);
    rig.leave().await;
    assert_eq!(rulings.try_recv().unwrap_err(), TryRecvError::Empty);
    assert_eq!(said(&*rig.arrive("stranger").await), "cy");
}

#[tokio::test]
async fn a_card_opens_only_with_its_holders_face() {
    let rig = Rig::start(DoorConfig {
        mode: DoorMode::CardAndFace,
        claim_seconds: 60.0,
        ..DoorConfig::default()
    })
    .await;
    let mut rulings = rig.watch.rulings();
    rig.show(Some("ada"));
    rig.reaches(DoorState::NeedsCard).await;
    for (claim, ruled) in [
        (Claim::Card("7".parse().unwrap()), "unknown_claim"),
        (Claim::Person("bo".parse().unwrap()), "below_threshold"),
        (Claim::Card("04242".parse().unwrap()), "ada"),
    ] {
        rig.watch.claim(claim).await.unwrap();
        assert_eq!(said(&soon(rulings.recv()).await.unwrap()), ruled);
    }
}

#[tokio::test]
async fn outputs_refuse_a_simulated_camera_and_a_stopped_one_is_blind() {
    let (engine, _dir) = open(
        SourceSpec::Simulated,
        crate::support::pipeline(Profile::Classic),
    );
    let watch = engine.start_watching(DoorConfig::default()).unwrap();
    let refusal = watch.outlet("osdp").err().unwrap();
    assert!(matches!(&refusal, EngineError::NotAllowed(why) if why.contains("test_camera")));
    let mut state = watch.state();
    soon(state.wait_for(|now| *now != DoorState::Blind))
        .await
        .unwrap();
    engine.camera().stop(Duration::ZERO);
    soon(state.wait_for(|now| *now == DoorState::Blind))
        .await
        .unwrap();
    engine.stop();
}
