//! People and galleries.

use super::*;

async fn page(served: &Served, gallery: &str, token: &str) -> (Vec<String>, String, u32) {
    let request = ListPeopleRequest {
        gallery: gallery.into(),
        page_size: 2,
        page_token: token.into(),
        ..Default::default()
    };
    let page = served
        .client()
        .list_people(request)
        .await
        .unwrap()
        .into_inner();
    let names = page
        .people
        .into_iter()
        .map(|person| person.person)
        .collect();
    (names, page.next_page_token, page.total)
}

async fn delete_gallery(served: &Served, gallery: &str, move_to: &str) -> Result<u32, Status> {
    let request = DeleteGalleryRequest {
        gallery: gallery.into(),
        move_to: move_to.into(),
    };
    Ok(served
        .client()
        .delete_gallery(request)
        .await?
        .into_inner()
        .moved)
}

#[tokio::test]
async fn paging_carries_on_past_a_deleted_person_who_is_gone_for_good() {
    let served = Served::new(SourceSpec::None).await;
    for (seed, name, gallery) in [
        (1, "王", "x"),
        (2, "b", "y"),
        (3, "a", "x"),
        (4, "c/..", "x"),
    ] {
        served
            .enrol(who(name, &[gallery]), vec![face(seed, 0)])
            .await
            .unwrap();
    }
    let (names, _, total) = page(&served, "x", "").await;
    assert_eq!((names, total), (vec!["a".into(), "c/..".into()], 3));

    let (names, token, total) = page(&served, "", "").await;
    assert_eq!((names, total), (vec!["a".into(), "b".into()], 4));
    let request = DeletePersonRequest { person: "b".into() };
    served.client().delete_person(request).await.unwrap();
    let last = (vec!["c/..".into(), "王".into()], String::new(), 3);
    assert_eq!(page(&served, "", &token).await, last);

    for daemon in [&served, &served.after_a_kill().await] {
        fails(daemon.person("b").await, Code::NotFound, "\"b\"");
        let answer = daemon.identify("x", Some(face(2, 0))).await.unwrap();
        assert_eq!((answer.person, answer.candidates.len()), (None, 3));
        let answer = daemon.identify("y", Some(face(2, 0))).await.unwrap();
        assert_eq!(answer.reason, "empty_gallery");
    }
}

#[tokio::test]
async fn a_gallery_limits_who_is_matched_and_its_deletion_loses_nobody() {
    let served = Served::new(SourceSpec::None).await;
    served
        .enrol(who("ada", &["lab"]), vec![face(1, 0)])
        .await
        .unwrap();
    served
        .enrol(who("bob", &["lab", "default"]), vec![face(2, 0)])
        .await
        .unwrap();
    let outside = served.identify("", Some(face(1, 0))).await.unwrap();
    assert_ne!(outside.person.as_deref(), Some("ada"));
    let ranked: Vec<_> = outside.candidates.iter().map(|c| &c.person).collect();
    assert_eq!(ranked, ["bob"]);
    fails(
        served.verify("ada", Some(face(1, 0))).await,
        Code::NotFound,
        "not in the gallery",
    );
    fails(
        served.identify("lba", Some(face(1, 0))).await,
        Code::NotFound,
        "lba",
    );

    let leave = |gallery: &str| UpdatePersonRequest {
        person: "ada".into(),
        remove_galleries: vec![gallery.into()],
        ..Default::default()
    };
    fails(
        served.client().update_person(leave("lab")).await,
        Code::FailedPrecondition,
        "no gallery",
    );
    fails(
        served.client().update_person(leave("lba")).await,
        Code::NotFound,
        "lba",
    );
    fails(
        delete_gallery(&served, "lab", "").await,
        Code::FailedPrecondition,
        "1 of its",
    );
    fails(
        delete_gallery(&served, "lab", "lba").await,
        Code::NotFound,
        "lba",
    );
    fails(
        delete_gallery(&served, "lab", "lab").await,
        Code::InvalidArgument,
        "being deleted",
    );
    assert_eq!(delete_gallery(&served, "lab", "default").await.unwrap(), 1);

    for daemon in [&served, &served.after_a_kill().await] {
        assert_eq!(daemon.status().await.galleries, 1);
        assert_eq!(daemon.person("bob").await.unwrap().galleries, ["default"]);
        let answer = daemon.identify("", Some(face(1, 0))).await.unwrap();
        assert_eq!(answer.person.as_deref(), Some("ada"));
    }
}

#[tokio::test]
async fn galleries_are_made_once_and_listed_in_pages() {
    let served = Served::new(SourceSpec::None).await;
    let mut client = served.client();
    for gallery in ["z", "a", "z"] {
        let request = CreateGalleryRequest {
            gallery: gallery.into(),
        };
        client.create_gallery(request).await.unwrap();
    }
    let (mut pages, mut page_token) = (Vec::new(), String::new());
    for _ in 0..3 {
        let request = ListGalleriesRequest {
            page_size: 1,
            page_token,
        };
        let page = client.list_galleries(request).await.unwrap().into_inner();
        pages.extend(page.galleries.into_iter().map(|gallery| gallery.gallery));
        page_token = page.next_page_token;
    }
    assert_eq!(pages, ["a", "default", "z"]);
    assert_eq!(page_token, "");

    let request = ListGalleriesRequest {
        page_size: 1,
        page_token: "?".into(),
    };
    fails(
        client.list_galleries(request).await,
        Code::InvalidArgument,
        "token",
    );
    fails(
        delete_gallery(&served, "default", "a").await,
        Code::FailedPrecondition,
        "default",
    );
}
