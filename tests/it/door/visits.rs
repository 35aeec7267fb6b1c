//! Simulated visits under `full`: real heads pasted into a real room, at doors whose numbers were
//! fitted to other people.

use std::collections::BTreeMap;

use depthgate::engine::{PersonUpdate, Ruled};
use depthgate::eval::Dataset;
use depthgate::face::Sighting;
use depthgate::frame::RawDepth;
use depthgate::pipeline::Describer;
use depthgate::simulator::{Forger, Forgery};
use nalgebra::Point3;

use super::*;
use crate::support::compose::{capture, paste, room};
use crate::support::folds::{cross_validated, folds};
use crate::support::{networks, pipeline, real_data};

const AT_THE_DOOR: [f32; 3] = [20.0, 0.0, 850.0];
/// `kiosk/k050/00` shows someone else, and `poses/p008` two people (model-labelled).
const MISLABELLED: [&str; 2] = ["k050", "p008"];

struct Door {
    rig: Rig,
    room: Arc<Frame>,
}

impl Door {
    async fn new(
        pipeline: Pipeline,
        people: impl IntoIterator<Item = (String, Frame)>,
    ) -> Option<Self> {
        let room = Arc::new(room("office")?);
        let (engine, dir) = open(SourceSpec::Simulated, pipeline);
        engine.camera().stage().unwrap().hold(room.clone());
        for (alias, frame) in people {
            let mut who = enrollee(&alias, None);
            who.overrides.duplicate = true;
            engine.enrol(who, vec![upload(&frame)]).await.unwrap();
        }
        engine.camera().release();
        let watch = engine.start_watching(DoorConfig::default()).unwrap();
        let rig = Rig {
            engine,
            watch,
            _dir: dir,
        };
        Some(Self { rig, room })
    }

    /// Shows a frame for this many milliseconds at least, and until the door has looked at it.
    async fn hold(&self, frame: Arc<Frame>, millis: u64) {
        self.rig.engine.camera().stage().unwrap().hold(frame);
        self.rig.dwell(Duration::from_millis(millis)).await;
    }

    /// All that is ruled of someone who stands there until there is a ruling, or for 1.3 s.
    async fn stay(&self, frame: Frame) -> Vec<String> {
        let (mut rulings, frame) = (self.rig.watch.rulings(), Arc::new(frame));
        for _ in 0..13 {
            self.hold(frame.clone(), 100).await;
            if !rulings.is_empty() {
                break;
            }
        }
        self.hold(self.room.clone(), 600).await;
        let rulings = std::iter::from_fn(|| rulings.try_recv().ok());
        let words = rulings.map(|ruling| match &ruling.kind {
            Ruled::Granted(pass) => format!("granted {}", pass.person.as_str()),
            other => other.reason().to_owned(),
        });
        words.collect()
    }

    async fn visit(&self, head: &Frame) -> Vec<String> {
        self.stay(paste(&self.room, head, AT_THE_DOOR)).await
    }
}

/// What kind of visit it was, whose, and what was ruled.
type Visited = (&'static str, String, Vec<String>);

/// One door of a set. A half of the people visit, and `absent` says which half of those are strangers.
async fn a_day(set: &str, fold: usize, absent: usize) -> Vec<Visited> {
    let fitted = cross_validated(Profile::Full).unwrap().0[fold]
        .fitted()
        .clone();
    let mean = folds().unwrap()[fold].mean.clone();
    let describer = || Describer::new(Profile::Full.recipe(), mean.clone(), networks()).unwrap();
    let folder = real_data(set).unwrap();
    let names = depthgate::frame::list_people(&folder).unwrap();
    let people: Vec<_> = (Dataset::open(&folder).unwrap().people.iter().zip(names))
        .map(|(person, listed)| {
            let frames = person.captures.iter().map(|origin| origin.frame().unwrap());
            (listed.name, frames.collect::<Vec<_>>())
        })
        .enumerate()
        .filter(|(_, (name, _))| !MISLABELLED.contains(&name.as_str()))
        .collect();
    let is_stranger = |place: usize| place % 4 == fold + 2 * absent;
    let enrolled = people.iter().filter(|(place, _)| !is_stranger(*place));
    let enrolled = enrolled.map(|(_, (name, frames))| (name.clone(), frames[0].clone()));
    let door = Door::new(Pipeline::assemble(describer(), fitted), enrolled).await;
    let (door, judge) = (door.unwrap(), describer());

    let (mut visits, mut admitted) = (Vec::new(), Vec::new());
    for (place, (name, frames)) in people.iter().filter(|(place, _)| place % 2 == fold) {
        if is_stranger(*place) {
            visits.push(("stranger", name.clone(), door.visit(&frames[0]).await));
            continue;
        }
        for frame in &frames[1..] {
            let face = judge.inspect(frame).unwrap().face;
            if face.is_some_and(|face| face.fit.pose.turn() <= 20.0) {
                let ruled = door.visit(frame).await;
                admitted.extend(
                    ruled
                        .iter()
                        .any(|words| is_grant(words))
                        .then_some((name, frame, &frames[0])),
                );
                visits.push(("enrolled", name.clone(), ruled));
            }
        }
    }

    let [(first, head, portrait), .., (last, other_head, _)] = admitted[..] else {
        panic!("{visits:?}");
    };
    let portrait = &paste(&door.room, portrait, AT_THE_DOOR);
    let finder = depthgate::face::Finder::new(mean.clone(), depthgate::face::Detector::Depth);
    let Sighting::One(real) = finder.unwrap().find(portrait).unwrap() else {
        panic!("{first} has no face");
    };
    let forger = Forger::new(portrait, real.fit.pose.place(Point3::new(0.0, 28.0, -30.0)));
    let day = fold + 2 * absent + 4 * usize::from(set == "poses");
    for forgery in Forgery::assortment(day as u64).skip(day).step_by(9).take(3) {
        visits.push((
            "forgery",
            first.clone(),
            door.stay(forger.forge(&forgery)).await,
        ));
    }
    let engine = &door.rig.engine;
    engine
        .set_suspended(first.parse().unwrap(), true)
        .await
        .unwrap();
    visits.push(("suspended", first.clone(), door.visit(head).await));
    let mut update = PersonUpdate::default();
    update.terms.by_admin = true;
    update.terms.expires = Some(Some(jiff::Timestamp::now() + Duration::from_millis(500)));
    engine
        .update_person(last.parse().unwrap(), update)
        .await
        .unwrap();
    door.hold(door.room.clone(), 500).await;
    visits.push(("expired", last.clone(), door.visit(other_head).await));
    visits
}

fn is_grant(words: &str) -> bool {
    words.starts_with("granted")
}

#[test]
fn enrolled_people_are_let_in_once_a_visit_and_nobody_else_ever() {
    if cross_validated(Profile::Full).and(room("office")).is_none() {
        return;
    }
    // The doors mostly wait for their cameras, so they run side by side.
    let visits: Vec<Visited> = std::thread::scope(|threads| {
        let days = (0..8).map(|day| {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build();
            let day = move || a_day(["kiosk", "poses"][day / 4], day % 2, day / 2 % 2);
            threads.spawn(move || runtime.unwrap().block_on(day()))
        });
        let days: Vec<_> = days.collect();
        days.into_iter()
            .flat_map(|day| day.join().unwrap())
            .collect()
    });

    let mut counts = BTreeMap::<_, usize>::new();
    for (kind, name, ruled) in &visits {
        let rulings: Vec<_> = ruled
            .iter()
            .filter(|words| *words != "repeated_forgeries")
            .collect();
        let granted = rulings.iter().any(|words| is_grant(words));
        let words = rulings
            .first()
            .map_or("none", |words| words.split(' ').next().unwrap());
        *counts.entry((*kind, words)).or_default() += 1;
        assert!(rulings.len() <= 1, "{kind} {name}: {ruled:?}");
        assert!(
            !granted || (*kind == "enrolled" && *rulings[0] == format!("granted {name}")),
            "{kind} {name}: {ruled:?}"
        );
        assert!(!rulings.is_empty() || *kind == "forgery", "{kind} {name}");
        if *kind == "enrolled" && !granted {
            println!("{name}: {ruled:?}");
        }
    }
    println!("{} visits: {counts:?}", visits.len());
    let enrolled = visits.iter().filter(|visit| visit.0 == "enrolled").count();
    assert!(visits.len() >= 100 && enrolled >= 90);
    assert!(counts[&("enrolled", "granted")] * 100 >= enrolled * 95);
}

#[tokio::test]
async fn only_one_face_in_the_zone_opens_the_door() {
    let (Some(_), Some(employee), Some(stranger)) = (
        networks(),
        capture("kiosk/k000/00"),
        capture("kiosk/k004/00"),
    ) else {
        return;
    };
    let enrolled = [("ada".to_owned(), employee.clone())];
    let Some(door) = Door::new(pipeline(Profile::Full), enrolled).await else {
        return;
    };
    let scene = |ada: [f32; 3], other: [f32; 3]| {
        paste(&paste(&door.room, &employee, ada), &stranger, other)
    };
    // A Kinect measures nothing this near.
    let close = scene([170.0, 0.0, 900.0], [-90.0, 0.0, 400.0]);
    let unmeasured = RawDepth(close.depth().0.mapv(|mm| if mm < 650 { 0 } else { mm }));
    let close = Frame::new(close.colour().clone(), unmeasured, close.intrinsics()).unwrap();
    let crowd: &[&str] = &["several_faces"];
    for (frame, expected) in [
        (scene([130.0, 0.0, 1000.0], [-130.0, 0.0, 800.0]), crowd),
        (scene([-130.0, 0.0, 800.0], [200.0, 0.0, 1350.0]), crowd),
        (close, crowd),
        (
            scene([0.0, 0.0, 800.0], [500.0, 0.0, 1750.0]),
            &["granted ada"],
        ),
        (paste(&door.room, &employee, [0.0, 0.0, 1400.0]), &[]),
        (paste(&door.room, &employee, [450.0, 0.0, 1000.0]), &[]),
    ] {
        assert_eq!(door.stay(frame).await, expected);
    }
}
