//! Who may do what at a watched door.

use depthgate::engine::{DoorConfig, DoorMode};

use super::*;

#[tokio::test]
async fn a_bound_token_needs_one_of_the_doors_galleries_to_watch_and_all_to_claim() {
    let site = Site::new(SourceSpec::None).await;
    for name in ["staff", "visitors"] {
        let made = site.local.engine.create_gallery(name.parse().unwrap());
        made.await.unwrap();
    }
    let door = DoorConfig {
        galleries: ["default", "staff"]
            .map(|name| name.parse().unwrap())
            .into(),
        mode: DoorMode::CardAndFace,
        test_camera: true,
        ..DoorConfig::default()
    };
    let watch = site.local.engine.start_watching(door).unwrap();
    let outlet = watch.outlet("mqtt").unwrap();
    outlet.down("the broker refused");

    for (galleries, watches, claims) in [
        (&["visitors"][..], false, false),
        (&["staff"], true, false),
        (&["staff", "default"], true, true),
    ] {
        let holder = site.token(Role::Client, galleries).await;
        let claim = Some(claim_at_door_request::Claim::Card("17".into()));
        let claimed = holder
            .client()
            .claim_at_door(ClaimAtDoorRequest { claim })
            .await;
        let watched = holder.client().watch_door(WatchDoorRequest {}).await;
        let denied = Some(Code::PermissionDenied);
        assert_eq!(claimed.err().map(|e| e.code()) != denied, claims);
        assert_eq!(watched.is_ok(), watches);
        let door = holder.status().await.unwrap().door;
        let fault = door.map(|door| door.outputs[0].fault.clone());
        assert_eq!(fault.as_deref(), watches.then_some("the broker refused"));
    }

    let screen = site.token(Role::Screen, &[]).await;
    assert_eq!(screen.status().await.unwrap().door.unwrap().outputs, []);
    let states = screen.client().watch_door(WatchDoorRequest {}).await;
    let mut states = states.unwrap().into_inner();
    assert_eq!(states.message().await.unwrap().unwrap().state, "blind");

    let metrics = site.local.engine.metrics().await.unwrap().to_string();
    assert!(metrics.contains(r#"depthgate_output_up{door="door",output="mqtt"} 0"#));
}
