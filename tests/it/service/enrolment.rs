//! Enrolling and recognising uploads.

use depthgate::frame::RawDepth;
use depthgate::store::{self, Change, SampleInfo, Store};

use super::*;

#[tokio::test]
async fn each_new_person_is_identified_at_once_while_training_catches_up() {
    let served = Served::new(SourceSpec::None).await;
    let nobody = served.identify("", Some(face(1, 0))).await.unwrap();
    assert_eq!(
        (nobody.outcome(), &*nobody.reason),
        (Outcome::Unknown, "empty_gallery")
    );

    for seed in 1..=5 {
        let name = format!("p{seed}");
        let captures = vec![face(seed, 0), face(seed, 1)];
        let enrolled = served.enrol(who(&name, &[]), captures).await.unwrap();
        assert_eq!(
            (enrolled.created, enrolled.samples_added),
            (true, 2),
            "{enrolled:?}"
        );
        let answer = served.identify("", Some(face(seed, 0))).await.unwrap();
        assert_eq!(answer.person, Some(name), "{answer:?}");
        assert_eq!(answer.outcome(), Outcome::Match);
        assert_eq!(
            (answer.source(), answer.liveness()),
            (Source::Upload, Liveness::Passed)
        );
        assert_eq!(answer.candidates.len() as u64, seed);
    }

    let own = served.verify("p2", Some(face(2, 1))).await.unwrap();
    assert_eq!(own.person.as_deref(), Some("p2"));
    let other = served.verify("p2", Some(face(3, 1))).await.unwrap();
    assert_eq!((other.outcome(), other.person), (Outcome::Unknown, None));
    fails(
        served.verify("p9", Some(face(2, 1))).await,
        Code::NotFound,
        "p9",
    );
}

#[tokio::test]
async fn a_bad_file_is_named_and_nothing_is_stored() {
    let served = Served::new(SourceSpec::None).await;
    let good = face(1, 0);
    let truncated = Capture {
        depth: good.depth[..200].to_vec(),
        label: "b.png".into(),
        ..good.clone()
    };
    let result = served
        .enrol(who("ada", &["staff"]), vec![good.clone(), truncated])
        .await;
    fails(
        result,
        Code::InvalidArgument,
        "capture 2 (b.png): the depth file is corrupt",
    );

    let blank = Enrollee {
        consent: " ".into(),
        ..who("ada", &[])
    };
    fails(
        served.enrol(blank, vec![good]).await,
        Code::InvalidArgument,
        "consent",
    );
    for count in [0, 201] {
        let result = served
            .enrol(who("ada", &[]), vec![Capture::default(); count])
            .await;
        fails(result, Code::InvalidArgument, "1 to 200");
    }
    let status = served.status().await;
    assert_eq!((status.people, status.galleries), (0, 1));
}

#[tokio::test]
async fn refused_and_repeated_captures_are_left_out_and_reported() {
    let served = Served::new(SourceSpec::None).await;
    let refused = served
        .enrol(who("ada", &[]), vec![upload(&dark())])
        .await
        .unwrap();
    assert_eq!((&*refused.reason, refused.person), ("too_dark", None));
    assert_eq!(served.status().await.people, 0);

    let captures = vec![upload(&dark()), face(1, 0), face(1, 0)];
    let enrolled = served.enrol(who("ada", &[]), captures).await.unwrap();
    let reports: Vec<_> = enrolled
        .captures
        .iter()
        .map(|c| (c.used, &*c.reason))
        .collect();
    assert_eq!(
        reports,
        [
            (false, "too_dark"),
            (true, "enrolled"),
            (true, "already_enrolled")
        ]
    );
    assert_eq!(
        (enrolled.outcome(), enrolled.samples_added),
        (Outcome::Enrolled, 1)
    );
}

#[tokio::test]
async fn an_enrolled_face_on_flat_paper_is_never_named() {
    let served = Served::new(SourceSpec::None).await;
    let real = frame(1, 0);
    served
        .enrol(who("ada", &[]), vec![upload(&real)])
        .await
        .unwrap();
    let paper = RawDepth(
        real.depth()
            .0
            .mapv(|mm| if (1..1100).contains(&mm) { 800 } else { mm }),
    );
    let print = Frame::new(real.colour().clone(), paper, real.intrinsics()).unwrap();
    let answer = served.identify("", Some(upload(&print))).await.unwrap();
    assert_eq!(
        (answer.outcome(), answer.liveness()),
        (Outcome::Spoof, Liveness::Failed)
    );
    assert_eq!(answer.person, None);
}

#[tokio::test]
async fn samples_add_up_across_calls_and_survive_a_kill() {
    let served = Served::new(SourceSpec::None).await;
    let add = |noise| AddSamplesRequest {
        person: "Zo\u{eb}".into(),
        captures: vec![face(1, noise)],
        overrides: None,
        ..Default::default()
    };
    fails(
        served.client().add_samples(add(1)).await,
        Code::NotFound,
        "Zo\u{eb}",
    );

    let named = Enrollee {
        name: "Zoë O'Hara".into(),
        ..who("Zoe\u{308}", &[])
    };
    served.enrol(named, vec![face(1, 0)]).await.unwrap();
    served.client().add_samples(add(1)).await.unwrap();
    let again = served
        .enrol(who("Zo\u{eb}", &["lab"]), vec![face(1, 2)])
        .await
        .unwrap();
    let person = again.person.unwrap();
    assert_eq!(
        (again.created, person.samples, person.consents.len()),
        (false, 3, 1)
    );
    assert_eq!(person.name, "Zoë O'Hara");
    assert_eq!(person.galleries, ["default", "lab"]);

    let restarted = served.after_a_kill().await;
    assert_eq!(restarted.person("Zo\u{eb}").await.unwrap(), person);
    for daemon in [&served, &restarted] {
        let answer = daemon.identify("lab", Some(face(1, 0))).await.unwrap();
        assert_eq!(answer.outcome(), Outcome::Match);
    }
}

#[tokio::test]
async fn sixty_whole_frames_go_in_one_call() {
    let served = Served::new(SourceSpec::None).await;
    let captures = (0..60).map(|noise| face(1, noise)).collect();
    let enrolled = served.enrol(who("ada", &[]), captures).await.unwrap();
    let used = enrolled
        .captures
        .iter()
        .filter(|report| report.used)
        .count();
    assert!(used >= 55, "{enrolled:?}");
    assert_eq!(
        (enrolled.captures.len(), enrolled.samples_added as usize),
        (60, used)
    );
}

#[tokio::test]
async fn another_pipelines_templates_are_derived_again_and_cached() {
    let pipeline = Pipeline::new(Profile::Classic, None).unwrap();
    let crop = pipeline
        .observe(&frame(1, 0))
        .unwrap()
        .sample
        .unwrap()
        .crop
        .to_bytes();
    let mut ada = store::Person::new("ada".parse().unwrap(), jiff::Timestamp::now());
    ada.galleries.insert(Default::default());
    ada.samples.push(SampleInfo::new(&crop));
    let sample = ada.samples[0].id;
    let mut change = Change::default();
    change.put_person(&ada);
    change.put_crop(ada.id, sample, crop);
    // An empty list is readable, so only its fingerprint can show that it is stale.
    change.put_templates(ada.id, sample, "another", vec![0]);
    let dir = tempfile::tempdir().unwrap();
    let mut old = Store::open(dir.path()).unwrap();
    old.commit(change).unwrap();

    let served = Served::in_dir(copy_store(dir.path()), SourceSpec::None).await;
    let answer = served.identify("", Some(face(1, 0))).await.unwrap();
    assert_eq!(answer.person.as_deref(), Some("ada"));
    let copy = copy_store(served.dir.path());
    let cached =
        Store::open(copy.path())
            .unwrap()
            .templates(ada.id, sample, pipeline.fingerprint());
    assert!(cached.unwrap().is_some());
}
