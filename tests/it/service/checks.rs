//! What an enrolment refuses, with simulated people.

use depthgate::frame::RawDepth;

use super::*;

const ADA: u64 = 5;
const BOB: u64 = 2;

fn overriding(person: &str, duplicate: bool, not_this_person: bool) -> Enrollee {
    let overrides = Overrides {
        duplicate,
        not_this_person,
    };
    Enrollee {
        overrides: Some(overrides),
        ..who(person, &[])
    }
}

#[track_caller]
fn conflict(reply: Result<EnrollResponse, Status>, reason: &str) -> EnrollResponse {
    let reply = reply.unwrap();
    assert_eq!(
        (reply.outcome(), &*reply.reason),
        (Outcome::Conflict, reason)
    );
    assert!(reply.person.is_none() && reply.captures.iter().all(|c| !c.used));
    reply
}

#[tokio::test]
async fn two_peoples_captures_are_refused_whatever_is_overridden() {
    let served = Served::new(SourceSpec::None).await;
    let captures = vec![face(ADA, 0), face(BOB, 0), face(ADA, 1), face(BOB, 1)];
    let reply = served.enrol(overriding("ada", true, true), captures).await;
    conflict(reply, "different_people");
    assert_eq!(served.status().await.people, 0);
}

#[tokio::test]
async fn added_samples_must_be_the_persons_unless_overridden() {
    let served = Served::new(SourceSpec::None).await;
    let enrol = |who, seed| served.enrol(who, vec![face(seed, 0)]);
    let before = enrol(who("ada", &[]), ADA).await.unwrap().person.unwrap();
    conflict(enrol(who("ada", &["lab"]), BOB).await, "not_this_person");
    conflict(
        enrol(overriding("ada", true, false), BOB).await,
        "not_this_person",
    );
    assert_eq!(served.person("ada").await.unwrap(), before);

    let request = AddSamplesRequest {
        person: "ada".into(),
        captures: vec![face(BOB, 0)],
        overrides: overriding("ada", false, true).overrides,
        ..Default::default()
    };
    let added = served
        .client()
        .add_samples(request)
        .await
        .unwrap()
        .into_inner();
    assert_eq!(added.overridden, ["not_this_person"]);
    assert_eq!(added.person.unwrap().samples, 2);
}

#[tokio::test]
async fn a_face_in_any_gallery_is_a_duplicate_unless_overridden() {
    let served = Served::new(SourceSpec::None).await;
    let enrol = |who, noise| served.enrol(who, vec![face(ADA, noise)]);
    enrol(who("ada", &["lab"]), 0).await.unwrap();
    let refused = conflict(enrol(overriding("twin", false, true), 1).await, "duplicate");
    assert_eq!(refused.duplicate_of.as_deref(), Some("ada"));

    let twin = enrol(overriding("twin", true, false), 1).await.unwrap();
    assert_eq!(twin.overridden, ["duplicate"]);
    // Repeating an import adds nothing, so there is nothing to refuse.
    let again = enrol(who("twin", &[]), 1).await.unwrap();
    assert_eq!(
        (again.outcome(), again.samples_added),
        (Outcome::Enrolled, 0)
    );
    conflict(enrol(who("triplet", &[]), 2).await, "duplicate");
}

#[tokio::test]
async fn of_simultaneous_enrolments_of_one_face_only_one_is_stored() {
    let served = Served::new(SourceSpec::None).await;
    let capture = face(ADA, 0);
    let enrol = |person| served.enrol(who(person, &[]), vec![capture.clone()]);
    let replies = tokio::join!(enrol("a"), enrol("b"), enrol("c"), enrol("d"));
    let mut reasons = <[_; 4]>::from(replies).map(|reply| reply.unwrap().reason);
    reasons.sort();
    assert_eq!(reasons, ["duplicate", "duplicate", "duplicate", "enrolled"]);
    assert_eq!(served.status().await.people, 1);
}

#[tokio::test]
async fn nothing_is_taken_for_a_photo_unasked() {
    let served = Served::new(SourceSpec::None).await;
    let real = frame(ADA, 0);
    let identify = |photo, depth| {
        let capture = Capture {
            photo,
            depth,
            ..upload(&real)
        };
        served.identify("", Some(capture))
    };
    fails(
        identify(false, Vec::new()).await,
        Code::InvalidArgument,
        "--photo",
    );
    fails(
        identify(true, upload(&real).depth).await,
        Code::InvalidArgument,
        "has depth",
    );
    fails(
        identify(true, Vec::new()).await,
        Code::FailedPrecondition,
        "full profile",
    );

    let zeros = RawDepth(real.depth().0.mapv(|_| 0));
    let blind = Frame::new(real.colour().clone(), zeros, real.intrinsics()).unwrap();
    let answer = identify(false, upload(&blind).depth).await.unwrap();
    assert_eq!((&*answer.reason, answer.photo), ("no_depth", false));
}
