//! Who may give a listed person their face.

use super::*;

#[tokio::test]
async fn an_enroller_in_reach_enrols_a_listed_person_with_consent_and_on_the_lists_terms() {
    let site = Site::new(SourceSpec::None).await;
    let list = ImportPeopleRequest {
        csv: b"id,card\nada,007".to_vec(),
        gallery: "staff".into(),
        dry_run: false,
    };
    site.local.client().import_people(list).await.unwrap();
    let captures = vec![face(2, 0)];

    let outsider = site.token(Role::Enroller, &["default"]).await;
    let refused = outsider.enrol(who("ada", &[]), captures.clone()).await;
    assert_eq!(refused.unwrap_err().code(), Code::PermissionDenied);

    let enroller = site.token(Role::Enroller, &["staff"]).await;
    let without_consent = AddSamplesRequest {
        person: "ada".into(),
        captures: captures.clone(),
        ..Default::default()
    };
    let refused = enroller.client().add_samples(without_consent).await;
    assert_eq!(refused.unwrap_err().code(), Code::FailedPrecondition);
    let other_card = Enrollee {
        card: "8".into(),
        ..who("ada", &[])
    };
    let refused = enroller.enrol(other_card, captures.clone()).await;
    assert_eq!(refused.unwrap_err().code(), Code::PermissionDenied);

    let enrolled = enroller.enrol(who("ada", &[]), captures).await.unwrap();
    let ada = enrolled.person.unwrap();
    assert_eq!((&*ada.card, ada.samples, ada.consents.len()), ("007", 1, 1));
}
