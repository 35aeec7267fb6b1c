//! Real faces pass the liveness check, and simulated forgeries of them do not.
//!
//! `DEPTHGATE_THOROUGH=1` tries every capture and many more forgeries, under every detector.

use std::collections::BTreeMap;
use std::sync::Arc;

use depthgate::face::{
    Detector, Face, Finder, MeanFace, Refusal, RefusalKind, Sighting, YuNet, check_liveness,
    check_quality,
};
use depthgate::frame::{Frame, list_people, read_capture};
use depthgate::simulator::{Forger, Forgery, Outline, Person, Stance, Steps, Surface};
use nalgebra::{Point2, Point3};
use rayon::prelude::*;

use crate::support::compose::{paste, room};
use crate::support::folds::folds;
use crate::support::{models, real_data};

const NOSE_TIP: Point3<f32> = Point3::new(0.0, 28.0, -30.0);

/// Every `n`th case, or all of them when thorough.
fn every(n: usize) -> usize {
    if std::env::var_os("DEPTHGATE_THOROUGH").is_some() {
        1
    } else {
        n
    }
}

struct Capture {
    frame: Frame,
    /// Which half of the people it belongs to.
    half: usize,
    first: bool,
}

fn captures(set: &str) -> Option<Vec<Capture>> {
    let people = list_people(&real_data(set)?).unwrap();
    let of_people = people.iter().enumerate().flat_map(|(position, person)| {
        let files = person.captures.iter().enumerate();
        files.map(move |(number, file)| Capture {
            frame: read_capture(file).unwrap(),
            half: position % 2,
            first: number == 0,
        })
    });
    Some(of_people.collect())
}

fn detectors() -> Vec<(&'static str, Detector)> {
    let mut all = vec![
        ("viola-jones", Detector::ViolaJones),
        ("depth", Detector::Depth),
    ];
    all.extend(models().map(|folder| {
        let onnx = std::fs::read(folder.join("face_detection_yunet_2023mar.onnx")).unwrap();
        (
            "yunet",
            Detector::YuNet(Arc::new(YuNet::new(&onnx).unwrap())),
        )
    }));
    all
}

/// Runs `trial` on each capture, with a mean face that was fitted to the other half of the people.
fn try_each<'a, T: Send>(
    captures: impl IntoIterator<Item = &'a Capture>,
    detector: &Detector,
    trial: impl Fn(usize, &Capture, &Finder) -> Vec<T> + Sync,
) -> Vec<T> {
    let numbered: Vec<_> = captures.into_iter().enumerate().collect();
    let halves = folds().unwrap().par_iter().enumerate();
    let results = halves.flat_map_iter(|(half, fold)| {
        let finder = Finder::new(fold.mean.clone(), detector.clone()).unwrap();
        let own = numbered.iter().filter(|(_, capture)| capture.half == half);
        own.flat_map(|&(number, capture)| trial(number, capture, &finder))
            .collect::<Vec<_>>()
    });
    results.collect()
}

fn find(finder: &Finder, frame: &Frame) -> Result<Face, Refusal> {
    match finder.find(frame).unwrap() {
        Sighting::Nothing(refusal) => Err(refusal),
        Sighting::One(face) | Sighting::Several(face) => Ok(face),
    }
}

/// The checks in the order of the pipeline.
fn judge(finder: &Finder, frame: &Frame) -> Result<(), Refusal> {
    let face = find(finder, frame)?;
    check_quality(&face)?;
    check_liveness(&face, finder.mean())
}

#[derive(Debug, Default)]
struct Tally {
    tried: usize,
    passed: usize,
    spoof: usize,
    unclear: usize,
}

impl Tally {
    fn of(title: &str, verdicts: impl IntoIterator<Item = Result<(), Refusal>>) -> Self {
        let mut tally = Self::default();
        for verdict in verdicts {
            tally.tried += 1;
            tally.passed += usize::from(verdict.is_ok());
            tally.spoof += usize::from(verdict.is_err_and(|why| why.kind() == RefusalKind::Spoof));
            tally.unclear += usize::from(verdict == Err(Refusal::Unclear));
        }
        println!("{title}: {tally:?}");
        tally
    }

    fn assert(&self, least_passed_percent: usize, most_spoof_percent: usize) {
        assert!(
            self.tried > 0 && self.passed * 100 >= self.tried * least_passed_percent,
            "{self:?}"
        );
        assert!(
            self.spoof * 100 <= self.tried * most_spoof_percent,
            "{self:?}"
        );
    }
}

#[test]
fn real_faces_pass_and_are_not_called_spoofs() {
    for (set, step, passed, spoof) in [
        ("kiosk", 1, 92, 1),
        ("poses", 1, 87, 2),
        ("infrared", 5, 65, 1),
    ] {
        let Some(captures) = folds().and_then(|_| captures(set)) else {
            return;
        };
        for (name, detector) in detectors() {
            let step = every(if name == "depth" { step } else { 5 * step });
            let verdicts = try_each(
                captures.iter().step_by(step),
                &detector,
                |_, capture, finder| {
                    vec![(capture.half, capture.first, judge(finder, &capture.frame))]
                },
            );
            let tally = |part: &str, keep: &dyn Fn(usize, bool) -> bool| {
                let kept = verdicts
                    .iter()
                    .filter(|(half, first, _)| keep(*half, *first));
                Tally::of(&format!("{set}, {name}, {part}"), kept.map(|found| found.2))
            };
            tally("even people", &|half, _| half == 0);
            tally("odd people", &|half, _| half == 1);
            let (all, firsts) = (
                tally("all", &|_, _| true),
                tally("first", &|_, first| first),
            );
            // Viola-Jones misses turned faces, and a fifth of a set is too few for a close limit.
            all.assert(if name == "depth" { passed } else { 40 }, spoof);
            assert!(set == "infrared" || firsts.tried - firsts.passed <= 1);
        }
    }
}

#[test]
fn forgeries_of_real_captures_are_refused() {
    let Some((kiosk, poses)) = folds().and_then(|_| captures("kiosk").zip(captures("poses")))
    else {
        return;
    };
    let (mut passed, mut tried) = (Vec::new(), 0);
    for (round, (name, detector)) in detectors().into_iter().enumerate() {
        let originals = kiosk.iter().chain(&poses).skip(round).step_by(every(7));
        let step = if every(2) == 1 { 4 } else { 12 };
        let verdicts = try_each(originals, &detector, |number, capture, finder| {
            let Ok(real) = find(finder, &capture.frame) else {
                return Vec::new();
            };
            let forger = Forger::new(&capture.frame, real.fit.pose.place(NOSE_TIP));
            let forgeries = Forgery::assortment((5000 + 1000 * round + number) as u64);
            let verdicts = forgeries.skip(number % step).step_by(step).map(|forgery| {
                // Quality is left out, so that liveness gets no help from it.
                let face = find(finder, &forger.forge(&forgery));
                (
                    forgery,
                    face.and_then(|face| check_liveness(&face, finder.mean())),
                )
            });
            verdicts.collect()
        });
        let mut kinds = BTreeMap::<_, usize>::new();
        for (forgery, verdict) in &verdicts {
            *kinds.entry(forgery.surface.name()).or_default() += 1;
            passed.extend(verdict.is_ok().then_some((name, *forgery)));
        }
        let title = format!("forgeries of {} kinds, {name}", kinds.len());
        let tally = Tally::of(&title, verdicts.iter().map(|found| found.1));
        tried += tally.tried;
        // Most must get as far as the check, or this would test only the detector.
        assert!(kinds.len() > 25 && (tally.spoof + tally.unclear) * 2 > tally.tried);
        assert!(tally.spoof * 4 > tally.tried);
    }
    // Casts of the person's own face are nearly faces, and a thorough run finds a few that pass.
    let is_cast = |surface| {
        matches!(
            surface,
            Surface::Resized { .. } | Surface::Shifted { .. } | Surface::SmoothedWithNose { .. }
        )
    };
    println!("passed: {passed:?}");
    assert!(passed.iter().all(|(_, forgery)| is_cast(forgery.surface)));
    assert!(passed.len() * 1000 <= tried);
}

fn finder() -> Finder {
    Finder::new(MeanFace::shipped(), Detector::Depth).unwrap()
}

#[test]
fn forgeries_of_a_simulated_person_are_refused_and_prints_called_flat() {
    let (finder, person, stance) = (finder(), Person::new(5), Stance::default());
    let frame = person.capture(stance, 0);
    let forger = Forger::new(&frame, person.landmarks(stance).nose_tip);
    let verdict = |surface, outline| {
        let forgery = Forgery {
            surface,
            outline,
            steps: Steps::KinectV1,
            noisy: true,
            seed: 0,
        };
        judge(&finder, &forger.forge(&forgery))
    };
    assert_eq!(verdict(Surface::Flat, Outline::Whole), Err(Refusal::Flat));
    let tilted = Surface::Tilted {
        yaw: 20.0,
        pitch: 10.0,
    };
    assert_eq!(verdict(tilted, Outline::Sheet), Err(Refusal::Flat));
    for forgery in Forgery::assortment(0).step_by(every(3)) {
        assert!(
            verdict(forgery.surface, forgery.outline).is_err(),
            "{forgery:?}"
        );
    }
}

#[test]
fn a_check_that_cannot_run_refuses() {
    let (finder, frame) = (finder(), Person::new(5).capture(Stance::default(), 0));
    let faults: [fn(&mut Face); 9] = [
        |face| face.frontal.measured.fill(0.0),
        |face| face.frontal.measured.fill(f32::NAN),
        |face| face.frontal.seen.fill(0.0),
        |face| face.frontal.depth[[40, 36]] = f32::NAN,
        |face| face.frontal.depth[[20, 30]] = f32::INFINITY,
        |face| face.fit.likeness = f32::NAN,
        |face| face.fit.pose.scale = f32::NAN,
        |face| face.fit.pose.origin.z = f32::NAN,
        |face| face.landmarks = Some([Point2::new(f32::NAN, 0.0); 5]),
    ];
    for (number, fault) in faults.into_iter().enumerate() {
        let mut face = find(&finder, &frame).unwrap();
        assert_eq!(check_liveness(&face, finder.mean()), Ok(()));
        fault(&mut face);
        assert!(
            check_liveness(&face, finder.mean()).is_err(),
            "fault {number}"
        );
    }
}

#[test]
fn simulated_people_pass_near_and_far_and_are_never_spoofs_as_they_turn() {
    let finder = finder();
    let (mut facing, mut turning) = (Vec::new(), Vec::new());
    for seed in (0..12).step_by(every(4)) {
        let person = Person::new(seed);
        let verdict = |z, yaw, pitch| {
            let stance = Stance {
                position_mm: Point3::new(0.0, 0.0, z),
                yaw,
                pitch,
                ..Stance::default()
            };
            judge(&finder, &person.capture(stance, seed))
        };
        facing.extend([560.0, 800.0, 1150.0, 1480.0].map(|z| verdict(z, 0.0, 0.0)));
        let side = if seed % 8 == 0 { 1.0 } else { -1.0 };
        turning.extend(
            [15.0, 30.0, 45.0, 60.0, 75.0, 90.0].map(|yaw| verdict(800.0, side * yaw, 0.0)),
        );
        turning.extend([-40.0, -20.0, 20.0, 40.0].map(|pitch| verdict(800.0, 0.0, pitch)));
    }
    Tally::of("simulated, 0.56 to 1.48 m", facing).assert(100, 0);
    Tally::of("simulated, turning", turning).assert(50, 0);
}

/// The frontal captures of `kiosk` and `poses`, changed by `alter`.
fn altered_firsts(
    title: &str,
    step: usize,
    alter: impl Fn(usize, &Frame, &Finder) -> Frame + Sync,
) -> Option<Tally> {
    let (kiosk, poses) = folds().and_then(|_| captures("kiosk").zip(captures("poses")))?;
    let firsts = kiosk.iter().chain(&poses).filter(|capture| capture.first);
    let verdicts = try_each(
        firsts.step_by(every(step)),
        &Detector::Depth,
        |number, capture, finder| vec![judge(finder, &alter(number, &capture.frame, finder))],
    );
    Some(Tally::of(title, verdicts))
}

#[test]
fn holes_over_both_eyes_are_no_spoof() {
    let tally = altered_firsts("holes over both eyes", 1, |_, frame, finder| {
        let (mut depth, camera) = (frame.depth().clone(), frame.intrinsics());
        let face = find(finder, frame).unwrap();
        for x in [-32.0, 32.0] {
            let eye = camera.project(face.fit.pose.place(Point3::new(x, 0.0, 0.0)));
            for ((row, column), mm) in depth.0.indexed_iter_mut() {
                let apart = (Point2::new(column as f32, row as f32) - eye) * face.pixel_mm();
                // A lens of 52 by 36 mm.
                if (apart.x / 26.0).hypot(apart.y / 18.0) < 1.0 {
                    *mm = 0;
                }
            }
        }
        Frame::new(frame.colour().clone(), depth, camera).unwrap()
    });
    tally.inspect(|tally| tally.assert(88, 0));
}

#[test]
fn real_heads_pass_in_a_whole_frame() {
    let Some(room) = room("office") else { return };
    let tally = altered_firsts("in a 640x480 frame", 4, |number, frame, _| {
        paste(
            &room,
            frame,
            [0.0, -50.0, [650.0, 900.0, 1200.0][number % 3]],
        )
    });
    tally.inspect(|tally| tally.assert(88, 0));
}
