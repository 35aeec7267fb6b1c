//! One decoded frame to an answer, against face_recognition. The frames are composed: real heads
//! pasted into real rooms.

use anyhow::Context;
use depthgate::eval::Dataset;
use depthgate::face::{Crop, find_heads};
use depthgate::frame::{Frame, write_capture};
use depthgate::matching::{DEFAULT_FALSE_MATCH_RATE, Index, Scope, Search};
use depthgate::pipeline::{Pipeline, Profile};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use crate::compose::{ROOMS, paste, room};
use crate::peers::Peers;
use crate::report::{mean, processor_ms, ratio};
use crate::{pipeline, real_data};

const PEER: &str = "face_recognition";
/// Each profile, and how many times as fast as the peer it should be.
const TARGETS: [(Profile, f64); 3] = [
    (Profile::Full, 3.0),
    (Profile::Classic, 8.0),
    (Profile::Paper, 8.0),
];
const ENROLLED: usize = 30;
const SEARCH: Search = Search {
    top: 1,
    false_match_rate: DEFAULT_FALSE_MATCH_RATE,
    tries: 1,
};

/// The room of a frame, the milliseconds that it took, and whether a face was described.
type Turn = (&'static str, f64, bool);

pub fn run() -> anyhow::Result<()> {
    let people = people()?;
    let mut ours = Vec::new();
    for (profile, _) in TARGETS {
        let pipeline = pipeline(profile)?;
        ours.push((enrolled(&pipeline, &people)?, pipeline, Vec::<Turn>::new()));
    }
    let (mut peers, mut theirs) = (Peers::start()?, Vec::<Turn>::new());
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for name in ROOMS {
        let room = room(name).context("the real data is missing")?;
        for captures in &people {
            let head = &captures[rng.random_range(0..captures.len())];
            let frame = paste(&room, head, place_in(&room, &mut rng));
            let folder = tempfile::tempdir()?;
            let path = folder.path().join("frame.png");
            write_capture(&path, &frame)?;
            let reply = peers.ask("frame", json!({ "path": path, "people": ENROLLED }))?;
            let (ms, found) = serde_json::from_value(reply)?;
            theirs.push((name, ms, found));
            for (index, pipeline, turns) in &mut ours {
                let (found, ms) = processor_ms(|| answer(pipeline, index, &frame));
                turns.push((name, ms, found?));
            }
        }
    }
    let found = |turns: &[Turn]| turns.iter().filter(|turn| turn.2).count();
    let frames = theirs.len();
    println!("{PEER} found {} faces in {frames} frames", found(&theirs));
    for ((profile, target), (.., turns)) in TARGETS.into_iter().zip(&ours) {
        println!("{} found {}", profile.name(), found(turns));
        for room in [None].into_iter().chain(ROOMS.map(Some)) {
            let [ours, theirs] = [turns, &theirs].map(|turns| {
                let there = (turns.iter()).filter(|turn| room.is_none_or(|room| room == turn.0));
                mean(&there.map(|turn| turn.1).collect::<Vec<_>>())
            });
            let work = format!("{}, {}", profile.name(), room.unwrap_or("all rooms"));
            ratio(&work, ours, PEER, theirs, target);
        }
    }
    Ok(())
}

/// Somewhere at a door's distance where nothing in the room hides a face.
fn place_in(room: &Frame, rng: &mut ChaCha8Rng) -> [f32; 3] {
    loop {
        let place = [-200.0..200.0, -120.0..50.0, 550.0..1100.0];
        let [x, y, z] = place.map(|range| rng.random_range(range));
        let clear = |(across, down): (f32, f32)| {
            let at = (room.intrinsics()).project([x + across, y + down, z].into());
            let mm = room.depth().0[[at.y as usize, at.x as usize]];
            mm == 0 || f32::from(mm) > z + 50.0
        };
        let corners = [(0.0, 0.0), (-60.0, 80.0), (60.0, 80.0), (0.0, -60.0)];
        if corners.into_iter().all(clear) {
            return [x, y, z];
        }
    }
}

/// Each person's captures that have a head to paste.
pub fn people() -> anyhow::Result<Vec<Vec<Frame>>> {
    let mut people = Vec::new();
    for set in ["kiosk", "poses"] {
        let set = Dataset::open(&real_data(set).context("the real data is missing")?)?;
        for person in &set.people {
            let frames = person.captures.iter().map(|capture| capture.frame());
            let mut frames = frames.collect::<Result<Vec<_>, _>>()?;
            frames.retain(|frame| !find_heads(frame).is_empty());
            people.push(frames);
        }
    }
    people.retain(|frames| !frames.is_empty());
    Ok(people)
}

fn enrolled(pipeline: &Pipeline, people: &[Vec<Frame>]) -> anyhow::Result<Index<usize>> {
    let mut crops: Vec<Crop> = Vec::new();
    for captures in people {
        if crops.len() < ENROLLED {
            let sample = pipeline.observe(&captures[0])?.sample;
            crops.extend(sample.map(|sample| sample.crop));
        }
    }
    let mut index = Index::new(pipeline.matcher());
    for (key, crop) in crops.iter().enumerate() {
        index.insert(key, pipeline.enrolment_templates(crop)?);
    }
    Ok(index)
}

/// Whether there was a face to search for.
fn answer(pipeline: &Pipeline, index: &Index<usize>, frame: &Frame) -> anyhow::Result<bool> {
    let sample = pipeline.observe(frame)?.sample;
    let decision =
        sample.map(|sample| index.identify(&[&sample.template], SEARCH, Scope::Everyone));
    Ok(std::hint::black_box(decision).is_some())
}
