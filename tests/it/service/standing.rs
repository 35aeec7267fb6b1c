//! Suspension, expiry, card numbers and retries.

use std::time::SystemTime;

use super::live::{begin, finish, held_replay, next};
use super::*;

fn from_now(hours: i64) -> Option<prost_types::Timestamp> {
    let mut time = prost_types::Timestamp::from(SystemTime::now());
    time.seconds += 3600 * hours;
    Some(time)
}

impl Served {
    async fn suspend(&self, person: &str) {
        let request = SuspendPersonRequest {
            person: person.into(),
        };
        self.client().suspend_person(request).await.unwrap();
    }

    async fn erase(&self, person: &str) {
        let request = DeletePersonRequest {
            person: person.into(),
        };
        self.client().delete_person(request).await.unwrap();
    }

    async fn change(
        &self,
        person: &str,
        change: impl FnOnce(&mut UpdatePersonRequest),
    ) -> Result<Person, Status> {
        let mut request = UpdatePersonRequest {
            person: person.into(),
            ..Default::default()
        };
        change(&mut request);
        Ok(self.client().update_person(request).await?.into_inner())
    }

    async fn refuses_ada(&self, reason: &str) {
        let probe = || Some(face(2, 9));
        for answer in [
            self.identify("", probe()).await,
            self.verify("ada", probe()).await,
        ] {
            let answer = answer.unwrap();
            assert_eq!(
                (answer.outcome(), &*answer.reason, answer.person),
                (Outcome::Unknown, reason, None)
            );
        }
    }
}

#[tokio::test]
async fn only_resuming_and_a_new_expiry_let_a_barred_person_in() {
    let served = Served::new(SourceSpec::None).await;
    let ada = |expires| Enrollee {
        expires,
        ..who("ada", &[])
    };
    served
        .enrol(ada(from_now(-1)), vec![face(2, 0)])
        .await
        .unwrap();
    served.refuses_ada("expired").await;
    let extended = served.enrol(ada(from_now(1)), vec![face(2, 1)]).await;
    fails(extended, Code::FailedPrecondition, "does not extend");

    served.suspend("ada").await;
    let again = served.enrol(ada(None), vec![face(2, 1)]).await.unwrap();
    assert_eq!(again.person.unwrap().state(), State::Suspended);
    let alias = served.enrol(who("eve", &[]), vec![face(2, 2)]).await;
    assert_eq!(alias.unwrap().reason, "duplicate");

    let served = served.after_a_kill().await;
    served.refuses_ada("suspended").await;
    let resume = ResumePersonRequest {
        person: "ada".into(),
    };
    served.client().resume_person(resume).await.unwrap();
    served.refuses_ada("expired").await;
    let ada = served
        .change("ada", |ada| ada.expires = from_now(1))
        .await
        .unwrap();
    assert_eq!((ada.state(), ada.last_seen), (State::Active, None));
    let answer = served.identify("", Some(face(2, 9))).await.unwrap();
    assert_eq!(answer.person(), "ada");
    assert!(served.person("ada").await.unwrap().last_seen.is_some());
    let ada = served.change("ada", |ada| ada.clear_expires = true).await;
    assert_eq!(ada.unwrap().expires, None);
}

#[tokio::test]
async fn a_suspension_reaches_a_live_call_that_has_begun() {
    let (_replay, source) = held_replay(&frame(2, 9), 30);
    let served = Served::new(source).await;
    served
        .enrol(who("ada", &[]), vec![face(2, 0)])
        .await
        .unwrap();
    let (answer, ()) = tokio::join!(served.identify("", None), async {
        served.suspend("ada").await;
        served.engine.camera().release();
    });
    let answer = answer.unwrap();
    assert_eq!((&*answer.reason, answer.person), ("suspended", None));
}

#[tokio::test]
async fn a_card_is_one_persons_whatever_its_leading_zeros() {
    let served = Served::new(SourceSpec::None).await;
    let with = |person, card: &str| Enrollee {
        card: card.into(),
        ..who(person, &[])
    };
    let ada = served.enrol(with("ada", "007"), vec![face(2, 0)]).await;
    assert_eq!(ada.unwrap().person.unwrap().card, "007");
    let bob = served.enrol(with("bob", "7"), vec![face(5, 0)]).await;
    fails(bob, Code::AlreadyExists, "card number");
    served
        .enrol(with("bob", "70"), vec![face(5, 0)])
        .await
        .unwrap();

    let served = served.after_a_kill().await;
    let take = || served.change("bob", |bob| bob.card = Some("07".into()));
    fails(take().await, Code::AlreadyExists, "card number");
    served.erase("ada").await;
    assert_eq!(take().await.unwrap().card, "07");
}

#[tokio::test]
async fn a_retry_neither_enrols_twice_nor_undoes_an_erasure() {
    let served = Served::new(SourceSpec::None).await;
    let ada = |id: &str| Enrollee {
        request_id: id.into(),
        ..who("ada", &[])
    };
    let send = || served.enrol(ada("one"), vec![face(2, 0)]);
    let (first, second) = tokio::join!(send(), send());
    assert_ne!(first.unwrap().repeated, second.unwrap().repeated);

    let served = served.after_a_kill().await;
    let live = EnrollLiveRequest {
        enrollee: Some(ada("one")),
        ..Default::default()
    };
    let (_, retry) = finish(
        served
            .client()
            .enroll_live(live)
            .await
            .unwrap()
            .into_inner(),
    )
    .await;
    assert!(retry.repeated && retry.created);
    assert_eq!(retry.person.unwrap().samples, 1);

    served.erase("ada").await;
    let served = served.after_a_kill().await;
    let retry = served.enrol(ada("one"), vec![face(2, 0)]).await;
    fails(retry, Code::FailedPrecondition, "was erased");
    assert_eq!(served.status().await.people, 0);
    assert!(
        served
            .enrol(ada("two"), vec![face(2, 0)])
            .await
            .unwrap()
            .created
    );
}

#[tokio::test]
async fn an_erasure_ends_an_enrolment_under_way() {
    let (_replay, source) = held_replay(&frame(2, 9), 1);
    let served = Served::new(source).await;
    served
        .enrol(who("ada", &[]), vec![face(2, 0)])
        .await
        .unwrap();
    let mut events = begin(&served, "ada", 1).await;
    next(&mut events).await.unwrap();
    served.erase("ada").await;
    fails(
        next(&mut events).await,
        Code::FailedPrecondition,
        "was erased",
    );
    assert_eq!(served.status().await.people, 0);
}
