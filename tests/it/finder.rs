//! Finding faces, and the hints for those that are badly seen. Full frames here are composed.

use std::sync::{Arc, OnceLock};

use depthgate::face::{
    Crop, Detector, Face, Finder, MeanFace, Refusal, Sighting, YuNet, check_quality, find_in_photo,
};
use depthgate::frame::{Colour, Frame, RawDepth, Region, list_captures, read_capture};
use depthgate::simulator::{Forger, Forgery};
use ndarray::{Array2, Axis, concatenate};

use crate::support::compose::{ROOMS, capture, paste, room, wall};
use crate::support::{real_data, skip};

const SITTERS: [&str; 3] = ["kiosk/k000/00", "kiosk/k004/00", "kiosk/k012/00"];

fn yunet() -> Option<Arc<YuNet>> {
    static NETWORK: OnceLock<Arc<YuNet>> = OnceLock::new();
    let Some(folder) = std::env::var_os("DEPTHGATE_MODELS") else {
        return skip("DEPTHGATE_MODELS is not set");
    };
    let path = std::path::Path::new(&folder).join("face_detection_yunet_2023mar.onnx");
    let load = || Arc::new(YuNet::new(&std::fs::read(path).unwrap()).unwrap());
    Some(NETWORK.get_or_init(load).clone())
}

/// Viola-Jones, depth, and YuNet if it is installed; none without the data.
fn finders() -> Vec<Finder> {
    if real_data("kiosk").is_none() {
        return Vec::new();
    }
    let detectors = [Detector::ViolaJones, Detector::Depth]
        .into_iter()
        .chain(yunet().map(Detector::YuNet));
    detectors
        .map(|detector| Finder::new(MeanFace::shipped(), detector).unwrap())
        .collect()
}

fn verdict(finder: &Finder, frame: &Frame) -> Result<(), Refusal> {
    match finder.find(frame).unwrap() {
        Sighting::Nothing(refusal) => Err(refusal),
        Sighting::Several(_) => Err(Refusal::SeveralFaces),
        Sighting::One(face) => check_quality(&face),
    }
}

fn face(finder: &Finder, frame: &Frame) -> Face {
    match finder.find(frame).unwrap() {
        Sighting::One(face) => face,
        _ => panic!("there is not exactly one face"),
    }
}

fn in_office(sitter: &str, place: [f32; 3]) -> Frame {
    paste(&room("office").unwrap(), &capture(sitter).unwrap(), place)
}

/// The frame with `edit` applied to each pixel, given where on the face it is in millimetres.
fn retouched(
    finder: &Finder,
    frame: &Frame,
    edit: impl Fn(f32, f32, &mut [u8; 3], &mut u16),
) -> Frame {
    let pose = face(finder, frame).fit.pose;
    let (mut colour, mut depth) = (frame.colour().clone(), frame.depth().0.clone());
    for ((row, column), mm) in depth.indexed_iter_mut() {
        let at = frame
            .intrinsics()
            .unproject(column as f32, row as f32, pose.origin.z)
            - pose.origin;
        edit(at.x, at.y, &mut colour[[row, column]], mm);
    }
    Frame::new(colour, RawDepth(depth), frame.intrinsics()).unwrap()
}

#[test]
fn nearly_every_real_capture_shows_one_usable_face() {
    for finder in finders().iter().skip(1) {
        for (set, most) in [("kiosk", 2), ("poses", 8)] {
            let (mut refused, mut frontal) = (Vec::new(), 0);
            let entries = real_data(set).unwrap().read_dir().unwrap();
            for person in entries
                .map(|entry| entry.unwrap().path())
                .filter(|path| path.is_dir())
            {
                for (number, path) in list_captures(&person).unwrap().into_iter().enumerate() {
                    if let Err(refusal) = verdict(finder, &read_capture(&path).unwrap()) {
                        assert_ne!(refusal, Refusal::SeveralFaces, "{path:?}");
                        frontal += usize::from(number == 0);
                        refused.push((path, refusal));
                    }
                }
            }
            assert!(refused.len() <= most && frontal <= 1, "{refused:?}");
        }
    }
}

#[test]
fn rooms_have_no_face_until_someone_stands_in_them() {
    for (which, finder) in finders().iter().enumerate() {
        for name in ROOMS {
            let empty = room(name).unwrap();
            assert_eq!(
                verdict(finder, &empty),
                Err(Refusal::NoFace),
                "{which} {name}"
            );
            // The floor of `table` is nearer than this in the lower half of the frame.
            let visited = paste(
                &empty,
                &capture(SITTERS[0]).unwrap(),
                [-260.0, -190.0, 750.0],
            );
            assert_eq!(verdict(finder, &visited), Ok(()), "{which} {name}");
        }
    }
}

#[test]
fn a_face_is_found_against_a_wall_in_a_large_frame_and_in_a_tight_crop() {
    for (which, finder) in finders().iter().enumerate() {
        let sitter = capture(SITTERS[1]).unwrap();
        for dim in [(480, 640), (1080, 1920)] {
            let frame = paste(&wall(dim, 1040), &sitter, [120.0, -40.0, 900.0]);
            assert_eq!(verdict(finder, &frame), Ok(()), "{which} {dim:?}");
        }
        let middle = sitter
            .intrinsics()
            .project(face(finder, &sitter).fit.pose.origin);
        let tight = Region::around(middle.x, middle.y + 8.0, 42.0, sitter.dim()).unwrap();
        assert_eq!(verdict(finder, &sitter.crop(tight)), Ok(()), "{which}");
    }
}

#[test]
fn two_faces_are_several() {
    for (which, finder) in finders().iter().enumerate() {
        let one = in_office(SITTERS[0], [-90.0, 0.0, 800.0]);
        for place in [
            [130.0, 0.0, 800.0],
            [90.0, -60.0, 1150.0],
            [250.0, 0.0, 1700.0],
        ] {
            let two = paste(&one, &capture(SITTERS[1]).unwrap(), place);
            assert_eq!(
                verdict(finder, &two),
                Err(Refusal::SeveralFaces),
                "{which} {place:?}"
            );
        }
    }
}

#[test]
fn hints_say_which_way_to_go() {
    let mut wrong = Vec::new();
    for (which, finder) in finders().iter().enumerate() {
        for sitter in SITTERS {
            let mut expect = |frame: &Frame, what: String, hint| {
                let got = verdict(finder, frame);
                if got != hint {
                    wrong.push(format!("{which} {sitter} {what}: {got:?}, not {hint:?}"));
                }
            };
            for (place, hint) in [
                ([0.0, 0.0, 400.0], Err(Refusal::TooNear)),
                ([0.0, 0.0, 600.0], Ok(())),
                ([0.0, -380.0, 1400.0], Ok(())),
                ([0.0, 230.0, 800.0], Ok(())),
                ([0.0, 0.0, 1700.0], Err(Refusal::TooFar)),
                ([0.0, 0.0, 2000.0], Err(Refusal::TooFar)),
            ] {
                expect(&in_office(sitter, place), format!("{place:?}"), hint);
            }
            let whole = in_office(sitter, [0.0, 0.0, 800.0]);
            let eyes = whole
                .intrinsics()
                .project(face(finder, &whole).fit.pose.origin);
            let (x, y) = (eyes.x as usize, eyes.y as usize);
            for ((x, y, right, bottom), hint) in [
                ((0, y - 35, 640, 480), Ok(())),
                // Depth alone needs something of the eyes to know a face.
                (
                    (0, if which == 1 { y - 2 } else { y + 2 }, 640, 480),
                    Err(Refusal::MoveDown),
                ),
                ((0, 0, 640, y + 35), Err(Refusal::MoveUp)),
                ((x - 15, 0, 640, 480), Err(Refusal::MoveLeft)),
                ((0, 0, x + 15, 480), Err(Refusal::MoveRight)),
            ] {
                let view = Region {
                    x,
                    y,
                    width: right - x,
                    height: bottom - y,
                };
                // Viola-Jones needs the whole face.
                if which > 0 {
                    expect(&whole.crop(view), format!("{view:?}"), hint);
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_face_turned_too_far_is_told_to_turn_back() {
    let Some(finder) = finders().pop() else {
        return;
    };
    let mut face = face(&finder, &capture(SITTERS[0]).unwrap());
    face.landmarks = None;
    for (yaw, pitch, hint) in [
        (60.0, 0.0, None),
        (85.0, 0.0, Some(Refusal::TurnRight)),
        (-85.0, 0.0, Some(Refusal::TurnLeft)),
        (0.0, 62.0, Some(Refusal::ChinDown)),
        (0.0, -62.0, Some(Refusal::ChinUp)),
    ] {
        face.fit.pose = depthgate::face::Pose::turned(face.fit.pose.origin, yaw, pitch, 0.0);
        assert_eq!(
            check_quality(&face)
                .err()
                .filter(|&got| got != Refusal::Covered),
            hint
        );
    }
}

#[test]
fn a_hand_or_a_mask_covers_a_face_and_glasses_do_not() {
    let mut wrong = Vec::new();
    for (which, finder) in finders().iter().enumerate().skip(1) {
        for sitter in SITTERS {
            let frame = capture(sitter).unwrap();
            let z = face(finder, &frame).fit.pose.origin.z;
            let hand = retouched(finder, &frame, |x, y, rgb, mm| {
                if x.abs() < 70.0 && (36.0..120.0).contains(&y) {
                    (*rgb, *mm) = ([190, 140, 120], (z - 55.0 + x * x / 200.0) as u16);
                }
            });
            let mask = retouched(finder, &frame, |x, y, rgb, _| {
                if x.abs() < 65.0 && (16.0..110.0).contains(&y) {
                    *rgb = [150, 190, 215];
                }
            });
            let glasses = retouched(finder, &frame, |x, y, _, mm| {
                if (x.abs() - 32.0).hypot(y * 1.3) < 24.0 {
                    *mm = 0;
                }
            });
            let got = [hand, mask, glasses].map(|frame| verdict(finder, &frame));
            if got != [Err(Refusal::Covered), Err(Refusal::Covered), Ok(())] {
                wrong.push(format!("{which} {sitter} {got:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn prints_are_seen_so_that_liveness_can_refuse_them() {
    let mut missed = Vec::new();
    for (which, finder) in finders().iter().enumerate() {
        let sitter = capture(SITTERS[1]).unwrap();
        let nose = face(finder, &sitter)
            .fit
            .pose
            .place([0.0, 33.0, -25.0].into());
        let forger = Forger::new(&sitter, nose);
        for forgery in Forgery::assortment(1) {
            if verdict(finder, &forger.forge(&forgery)) == Err(Refusal::NoFace) {
                missed.push(format!("{which} {forgery:?}"));
            }
        }
        for (name, zoom) in [
            ("office", 0.6),
            ("office", 2.5),
            ("backs", 1.0),
            ("table", 1.0),
        ] {
            let room = room(name).unwrap();
            let (mut colour, mut depth) = (room.colour().clone(), room.depth().0.clone());
            for ((row, column), rgb) in colour.indexed_iter_mut() {
                let from =
                    |at: usize, start| at.checked_sub(start).map(|at| (at as f32 / zoom) as usize);
                let pixel = from(row, 40).zip(from(column, 200));
                if let Some(&printed) = pixel.and_then(|pixel| sitter.colour().get(pixel)) {
                    (*rgb, depth[[row, column]]) = (printed, 620);
                }
            }
            let print = Frame::new(colour, RawDepth(depth), room.intrinsics()).unwrap();
            if verdict(finder, &print) == Err(Refusal::NoFace) {
                missed.push(format!("{which} {name} {zoom}"));
            }
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn a_stored_crop_gives_the_same_face_and_serves_every_detector() {
    let finders = finders();
    for (stored_by, finder) in finders.iter().enumerate() {
        let live = face(finder, &in_office(SITTERS[2], [100.0, 50.0, 650.0]));
        let bytes = Crop::Capture(live.crop.clone()).to_bytes();
        for (which, reader) in finders.iter().enumerate() {
            let Crop::Capture(crop) = Crop::from_bytes(&bytes).unwrap() else {
                panic!("a capture came back as a photo");
            };
            let again = reader.examine(crop).unwrap().unwrap();
            assert!((again.fit.pose.origin - live.fit.pose.origin).norm() < 3.0);
            assert_eq!(again.landmarks.is_some(), which == 2);
            if which == stored_by {
                assert_eq!(
                    (again.fit.pose, again.landmarks),
                    (live.fit.pose, live.landmarks)
                );
            }
        }
    }
}

#[test]
fn photos_of_any_size_give_a_small_crop_or_a_reason() {
    let (Some(network), Some(folder)) = (yunet(), real_data("photos")) else {
        return;
    };
    let find = |photo: &Colour| find_in_photo(&network, photo).unwrap();
    let read = |path: std::path::PathBuf| {
        let image = image::open(path).unwrap().into_rgb8();
        let dim = (image.height() as usize, image.width() as usize);
        Array2::from_shape_fn(dim, |(y, x)| image.get_pixel(x as u32, y as u32).0)
    };
    let entries = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for person in entries.filter(|path| path.is_dir()) {
        let crop = find(&read(person.join("00-neutral.jpg"))).unwrap();
        assert!(crop.yaw().abs() < 25.0, "{person:?}");
    }
    let photo = read(folder.join("l000/00-neutral.jpg"));
    let huge = Array2::from_shape_fn((6000, 6000), |(y, x)| photo[[y / 20, x / 20]]);
    let bytes = Crop::Photo(find(&huge).unwrap()).to_bytes();
    assert!(bytes.len() < 200_000);
    assert!(matches!(Crop::from_bytes(&bytes), Ok(Crop::Photo(_))));
    let nose_column = 150;
    let part = |x, y, width, height| {
        Region {
            x,
            y,
            width,
            height,
        }
        .cut(&photo)
    };
    assert!(find(&part(80, 80, 140, 160)).is_ok());
    assert!(find(&part(nose_column - 15, 0, 160, 300)).is_err());
    let pair = concatenate(Axis(1), &[photo.view(), photo.view()]).unwrap();
    assert_eq!(
        find(&pair.as_standard_layout().into_owned()).err(),
        Some(Refusal::SeveralFaces)
    );
    assert_eq!(
        find(&photo.mapv(|rgb| rgb.map(|level| level / 16))).err(),
        Some(Refusal::TooDark)
    );
    assert_eq!(
        find(room("office").unwrap().colour()).err(),
        Some(Refusal::NoFace)
    );
}
