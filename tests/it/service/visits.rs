//! Simulated visits under every profile: real heads, pasted into real rooms and replayed.

use std::fs;

use depthgate::face::{Refusal, RefusalKind};
use depthgate::frame::{RawDepth, write_capture};

use super::live::{begin, finish, next};
use super::*;
use crate::support::compose::{capture, paste, room};
use crate::support::models;
use crate::support::profiles;

const DOOR: [f32; 3] = [0.0, 0.0, 800.0];

struct Cast {
    room: Frame,
    employee: Frame,
    stranger: Frame,
}

impl Cast {
    fn new() -> Option<Self> {
        models()?;
        Some(Self {
            room: room("office")?,
            employee: capture("kiosk/k000/00")?,
            stranger: capture("kiosk/k004/00")?,
        })
    }

    fn at_door(&self, head: &Frame) -> Frame {
        paste(&self.room, head, DOOR)
    }

    fn stranger_in_front(&self) -> Frame {
        let behind = paste(&self.room, &self.employee, [130.0, 0.0, 1000.0]);
        paste(&behind, &self.stranger, [-130.0, 0.0, 800.0])
    }
}

/// Shows each frame so many times.
fn replay(shots: &[(&Frame, usize)]) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    for (shot, (frame, count)) in shots.iter().enumerate() {
        let path = |number, extension| {
            dir.path()
                .join(format!("{shot:02}-{number:04}.{extension}"))
        };
        write_capture(&path(0, "png"), frame).unwrap();
        for (number, extension) in (1..*count).flat_map(|n| [(n, "png"), (n, "depth.png")]) {
            fs::hard_link(path(0, extension), path(number, extension)).unwrap();
        }
    }
    dir
}

/// A daemon whose replay waits to be released, with these people enrolled.
async fn door(profile: Profile, replay: &TempDir, people: &[(&str, &Frame)]) -> Served {
    let served = Served::with(profile, SourceSpec::Replay(replay.path().to_owned())).await;
    for (person, frame) in people {
        let reply = served
            .enrol(who(person, &[]), vec![upload(frame)])
            .await
            .unwrap();
        assert_eq!(reply.reason, "enrolled", "{profile:?}");
    }
    served
}

/// Plays the replay to a live call.
async fn ask(served: &Served, claim: Option<&str>) -> Answer {
    served.engine.camera().release();
    match claim {
        Some(person) => served.verify(person, None).await.unwrap(),
        None => served.identify("", None).await.unwrap(),
    }
}

/// Plays the replay to an enrolment that has already begun.
async fn sit(served: &Served, samples: u32) -> (Vec<EnrollProgress>, EnrollResponse) {
    let mut events = begin(served, "ada", samples).await;
    next(&mut events).await.unwrap();
    served.engine.camera().release();
    finish(events).await
}

#[tokio::test]
async fn an_employee_who_walks_up_is_recognised_and_a_stranger_is_not() {
    let Some(cast) = Cast::new() else { return };
    let walk = |head| {
        let far = paste(&cast.room, head, [100.0, 0.0, 1900.0]);
        let near = paste(&cast.room, head, [20.0, 10.0, 830.0]);
        replay(&[(&cast.room, 3), (&far, 3), (&near, 900)])
    };
    let visits = [
        (walk(&cast.employee), Some("ada")),
        (walk(&cast.stranger), None),
    ];
    let enrolled = cast.at_door(&cast.employee);
    for profile in profiles() {
        for (visit, person) in &visits {
            let answer = ask(&door(profile, visit, &[("ada", &enrolled)]).await, None).await;
            let outcome = person.map_or(Outcome::Unknown, |_| Outcome::Match);
            let found = (answer.outcome(), answer.person.as_deref());
            assert_eq!(found, (outcome, *person), "{profile:?}: {answer:?}");
        }
    }
}

#[tokio::test]
async fn a_face_swapped_in_place_is_scored_on_its_own_frames() {
    let Some(cast) = Cast::new() else { return };
    let (first, second) = (cast.at_door(&cast.stranger), cast.at_door(&cast.employee));
    let visit = replay(&[(&first, 6), (&second, 900)]);
    for profile in profiles() {
        let served = door(profile, &visit, &[("ada", &second)]).await;
        let alone = served.verify("ada", Some(upload(&second))).await.unwrap();
        let live = ask(&served, Some("ada")).await;
        assert_eq!(live.outcome(), Outcome::Match, "{profile:?}: {live:?}");
        let (live, alone) = (live.candidates[0].score, alone.candidates[0].score);
        assert!((live - alone).abs() < 0.01, "{profile:?}: {live} {alone}");
    }
}

#[tokio::test]
async fn a_stranger_in_front_of_an_employee_is_not_let_in() {
    let Some(cast) = Cast::new() else { return };
    let visit = replay(&[(&cast.stranger_in_front(), 30)]);
    let enrolled = cast.at_door(&cast.employee);
    for profile in profiles() {
        let answer = ask(&door(profile, &visit, &[("ada", &enrolled)]).await, None).await;
        let found = (answer.outcome(), answer.person);
        assert_eq!(found, (Outcome::SeveralFaces, None), "{profile:?}");
    }
}

#[tokio::test]
async fn a_swap_a_second_face_or_a_print_during_enrolment_stores_nothing() {
    let Some(cast) = Cast::new() else { return };
    let sitter = cast.at_door(&cast.employee);
    let paper = RawDepth(sitter.depth().0.mapv(|mm| if mm < 1000 { 800 } else { mm }));
    let print = Frame::new(sitter.colour().clone(), paper, sitter.intrinsics()).unwrap();
    for (intrusion, outcome) in [
        (cast.at_door(&cast.stranger), Outcome::Conflict),
        (cast.stranger_in_front(), Outcome::SeveralFaces),
        (print, Outcome::Spoof),
    ] {
        let visit = replay(&[(&sitter, 15), (&intrusion, 900)]);
        for profile in profiles() {
            let served = door(profile, &visit, &[]).await;
            let (told, result) = sit(&served, 20).await;
            assert!(told.iter().any(|progress| progress.taken > 0));
            assert_eq!(result.outcome(), outcome, "{profile:?}: {result:?}");
            assert_eq!(served.status().await.people, 0);
        }
    }
}

#[tokio::test]
async fn a_turning_head_gets_hints_and_progress_and_is_never_a_spoof() {
    let Some(cast) = Cast::new() else { return };
    let turns: Option<Vec<_>> = ["00-front", "01-up", "02-down", "03-left", "04-right"]
        .iter()
        .map(|name| capture(&format!("poses/p000/{name}")))
        .collect();
    let Some(turns) = turns else { return };
    let turns: Vec<_> = (turns.iter())
        .map(|head| paste(&cast.room, head, [0.0, 0.0, 1000.0]))
        .collect();
    let mut shots: Vec<_> = turns.iter().map(|frame| (frame, 15)).collect();
    shots.push((&turns[0], 900));
    let visit = replay(&shots);
    for profile in profiles() {
        let served = door(profile, &visit, &[]).await;
        let (told, result) = sit(&served, 8).await;
        assert_eq!(result.reason, "enrolled", "{profile:?}: {told:?}");
        let spoofs = Refusal::ALL
            .iter()
            .filter(|r| r.kind() == RefusalKind::Spoof);
        for spoof in spoofs {
            assert!(told.iter().all(|progress| progress.hint != spoof.code()));
        }
    }
}
