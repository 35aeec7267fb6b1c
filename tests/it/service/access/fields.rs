//! What each caller may ask within a call, and is told.

use super::super::live::{finish, held_replay, next};
use super::*;

const DENIED: Code = Code::PermissionDenied;

#[tokio::test]
async fn scores_and_the_reasons_that_name_someone_need_the_right() {
    let site = Site::new(SourceSpec::None).await;
    site.enrol("ada", &[], 2).await;
    let plain = site.token(Role::Client, &[]).await;
    let scored = site.holding(Some(site.make(Role::Client, &[], true).await.secret));
    let (ada, stranger) = (face(2, 1), face(5, 0));

    let matched = plain.identify("", &ada).await.unwrap();
    assert_eq!((matched.person(), matched.candidates.len()), ("ada", 0));
    let unknown = plain.identify("", &stranger).await.unwrap();
    assert_eq!(
        (unknown.outcome(), unknown.candidates.len()),
        (Outcome::Unknown, 0)
    );
    assert_eq!(
        scored
            .identify("", &stranger)
            .await
            .unwrap()
            .candidates
            .len(),
        1
    );

    let person = "ada".to_owned();
    site.local
        .client()
        .suspend_person(SuspendPersonRequest { person })
        .await
        .unwrap();
    assert_eq!(plain.identify("", &ada).await.unwrap(), unknown);
    assert_eq!(scored.identify("", &ada).await.unwrap().reason, "suspended");
}

#[tokio::test]
async fn galleries_bound_everything() {
    let site = Site::new(SourceSpec::None).await;
    site.enrol("ada", &["east"], 2).await;
    site.enrol("bea", &["west"], 5).await;
    site.enrol("cy", &["east", "west"], 6).await;
    let east = site.token(Role::Admin, &["east"]).await;
    let mut client = east.client();

    let status = east.status().await.unwrap();
    assert_eq!((status.people, status.galleries), (2, 1));
    let page = client
        .list_people(ListPeopleRequest::default())
        .await
        .unwrap()
        .into_inner();
    let galleries = client
        .list_galleries(ListGalleriesRequest::default())
        .await
        .unwrap();
    let answer = east.identify("", &face(5, 1)).await.unwrap();
    assert_eq!((page.total, answer.candidates.len()), (2, 2));
    let twin = east
        .enrol(who("twin", &[]), vec![face(5, 1)])
        .await
        .unwrap();
    assert_eq!((&*twin.reason, &twin.duplicate_of), ("duplicate", &None));
    let told = format!("{page:?} {:?} {answer:?} {twin:?}", galleries.get_ref());
    assert!(
        !told.contains("west") && !told.contains("\"bea\""),
        "{told}"
    );

    // Someone elsewhere is answered as nobody is, and so is a gallery.
    for (person, gallery) in [("bea", "west"), ("nobody", "nowhere")] {
        let (person, gallery) = (|| person.to_owned(), || gallery.to_owned());
        let missing =
            |result: Result<(), Status>| fails(result, Code::NotFound, "nobody is enrolled as");
        missing(
            client
                .get_person(GetPersonRequest { person: person() })
                .await
                .map(drop),
        );
        missing(
            client
                .delete_person(DeletePersonRequest { person: person() })
                .await
                .map(drop),
        );
        missing(
            client
                .suspend_person(SuspendPersonRequest { person: person() })
                .await
                .map(drop),
        );
        missing(
            client
                .resume_person(ResumePersonRequest { person: person() })
                .await
                .map(drop),
        );
        missing(
            client
                .export_person(ExportPersonRequest { person: person() })
                .await
                .map(drop),
        );
        let verify = VerifyRequest {
            person: person(),
            ..Default::default()
        };
        missing(client.verify(verify).await.map(drop));
        let add = AddSamplesRequest {
            person: person(),
            ..Default::default()
        };
        missing(client.add_samples(add).await.map(drop));
        let join = |person, gallery| UpdatePersonRequest {
            person,
            add_galleries: vec![gallery],
            ..Default::default()
        };
        missing(
            client
                .update_person(join(person(), "east".into()))
                .await
                .map(drop),
        );

        let barred = |result: Result<(), Status>| fails(result, DENIED, "may not use the gallery");
        barred(
            client
                .update_person(join("ada".into(), gallery()))
                .await
                .map(drop),
        );
        barred(
            client
                .get_gallery(GetGalleryRequest { gallery: gallery() })
                .await
                .map(drop),
        );
        let list = ListPeopleRequest {
            gallery: gallery(),
            ..Default::default()
        };
        barred(client.list_people(list).await.map(drop));
        barred(
            east.identify(&gallery(), &Capture::default())
                .await
                .map(drop),
        );
        barred(
            east.enrol(who("new", &[&gallery()]), vec![])
                .await
                .map(drop),
        );
    }
    let poach = east.enrol(who("bea", &["east"]), vec![face(5, 0)]).await;
    fails(poach, DENIED, "under that id");
    let shared = client
        .delete_person(DeletePersonRequest {
            person: "cy".into(),
        })
        .await;
    fails(shared, DENIED, "beyond this token's");

    let new = east.enrol(who("dee", &[]), vec![face(9, 0)]).await.unwrap();
    assert_eq!(new.outcome(), Outcome::Enrolled);
    assert_eq!(site.local.person("dee").await.unwrap().galleries, ["east"]);
}

#[tokio::test]
async fn an_enroller_cannot_take_over_someone_who_is_enrolled() {
    let site = Site::new(SourceSpec::None).await;
    let enroller = site.token(Role::Enroller, &[]).await;
    let carded = |card: &str| Enrollee {
        card: card.into(),
        ..who("ada", &[])
    };
    let first = enroller
        .enrol(carded("007"), vec![face(2, 0)])
        .await
        .unwrap();
    assert_eq!(first.person.unwrap().card, "007");

    fails(
        enroller.enrol(carded("8"), vec![face(2, 1)]).await,
        DENIED,
        "only an admin",
    );
    let update = UpdatePersonRequest {
        person: "ada".into(),
        card: Some("8".into()),
        ..Default::default()
    };
    fails(
        enroller.client().update_person(update.clone()).await,
        DENIED,
        "only an admin",
    );
    let overrides = Some(Overrides {
        not_this_person: true,
        duplicate: false,
    });
    let forced = enroller
        .enrol(
            Enrollee {
                overrides,
                ..who("ada", &[])
            },
            vec![face(5, 0)],
        )
        .await;
    fails(forced, DENIED, "only an admin");
    for captures in [vec![face(5, 0)], vec![face(2, 0), face(5, 0)]] {
        let reply = enroller.enrol(who("ada", &[]), captures).await.unwrap();
        assert_eq!(reply.samples_added, 0);
    }

    let more = enroller
        .enrol(who("ada", &[]), vec![face(2, 1)])
        .await
        .unwrap();
    assert_eq!(more.samples_added, 1);
    let admin = site.token(Role::Admin, &[]).await;
    assert_eq!(
        admin
            .client()
            .update_person(update)
            .await
            .unwrap()
            .get_ref()
            .card,
        "8"
    );
}

fn live(enrollee: Option<Enrollee>, invitation: &str) -> EnrollLiveRequest {
    EnrollLiveRequest {
        enrollee,
        samples: 1,
        invitation: invitation.into(),
        ..Default::default()
    }
}

#[tokio::test]
async fn a_kiosk_enrols_someone_new_or_invited_and_learns_of_nobody() {
    let site = Site::new(SourceSpec::Simulated).await;
    site.enrol("ada", &[], 2).await;
    let kiosk = site.token(Role::Kiosk, &[]).await;
    let camera = site.local.engine.camera();
    camera.release();
    let sit = async |seed, request| {
        camera.stage().unwrap().show(Some(seed));
        let events = kiosk.client().enroll_live(request).await?;
        Ok::<_, Status>(finish(events.into_inner()).await.1)
    };

    let again = sit(2, live(Some(who("x", &[])), "")).await.unwrap();
    assert_eq!((&*again.reason, again.duplicate_of), ("duplicate", None));
    let namesake = sit(5, live(Some(who("ada", &[])), "")).await.unwrap();
    assert!(namesake.person.unwrap().person.starts_with("ada-"));
    assert_eq!(site.local.person("ada").await.unwrap().samples, 1);
    assert_eq!(kiosk.status().await.unwrap().people, 0);
    let carded = Enrollee {
        card: "1".into(),
        ..who("cy", &[])
    };
    fails(sit(6, live(Some(carded.clone()), "")).await, DENIED, "card");

    let operator = site.token(Role::Enroller, &[]).await;
    let invite = async || {
        let enrollee = Some(carded.clone());
        operator
            .client()
            .invite(InviteRequest { enrollee })
            .await
            .unwrap()
            .into_inner()
            .code
    };
    let (code, spare) = (invite().await, invite().await);
    let invited = sit(6, live(None, &code)).await.unwrap();
    assert_eq!(invited.person.unwrap().card, "");
    assert_eq!(site.local.person("cy").await.unwrap().card, "1");
    site.revoke(&operator).await;
    for code in [code, spare] {
        fails(sit(6, live(None, &code)).await, DENIED, "invitation");
    }
}

#[tokio::test]
async fn revoking_a_token_ends_its_streams_and_live_calls() {
    let (_frames, source) = held_replay(&dark(), 1);
    let site = Site::new(source).await;
    let admin = site.token(Role::Admin, &[]).await;
    let mut health = tonic_health::pb::health_client::HealthClient::new(admin.line.clone());
    let watch = health
        .watch(tonic_health::pb::HealthCheckRequest::default())
        .await;
    let mut watch = watch.unwrap().into_inner();
    watch.message().await.unwrap();
    let events = admin
        .client()
        .enroll_live(live(Some(who("ada", &[])), ""))
        .await;
    let mut events = events.unwrap().into_inner();
    next(&mut events).await.unwrap();

    site.revoke(&admin).await;
    fails(watch.message().await, Code::Unauthenticated, "revoked");
    fails(next(&mut events).await, Code::Unauthenticated, "revoked");
    fails(admin.status().await, Code::Unauthenticated, "revoked");
}
