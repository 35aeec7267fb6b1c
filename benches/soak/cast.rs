//! The people of the `kiosk` set, the parts that they play, and the frames composed of them.

use std::fmt;

use anyhow::{Context, ensure};
use depthgate::api::proto::Capture;
use depthgate::face::{Detector, Finder, MeanFace, Pose, Sighting, find_heads};
use depthgate::frame::{EncodedCapture, Frame, list_people, read_capture};
use depthgate::simulator::{Forger, Forgery, Surface};
use nalgebra::Point3;
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand_chacha::ChaCha8Rng;

use crate::common::{FACING, message, noisy, swaying};
use crate::compose::{paste, room};
use crate::real_data;

/// Their first capture shows someone else (model-labelled).
const MISLABELLED: &str = "k050";
const STRANGERS: usize = 6;
const RESIDENTS: usize = 8;
const AT_THE_DOOR: [f32; 3] = [0.0, 0.0, 850.0];
/// In millimetres from the origin of a face's pose.
const NOSE_TIP: Point3<f32> = Point3::new(0.0, 28.0, -30.0);
/// How many frames the camera loops over in a scene.
const LOOP: u8 = 3;

/// A place in [`Cast::people`].
pub type Who = usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// Never enrolled.
    Stranger,
    /// Enrolled throughout.
    Resident,
    /// Enrolled, suspended, resumed and erased by a client, over and over.
    Transient,
    /// Enrolled from the camera, and erased, over and over.
    WalkIn,
}

pub struct Sitter {
    pub name: String,
    pub part: Part,
    /// The frontal capture, which is enrolled.
    pub portrait: Capture,
    /// That capture in a whole frame.
    pub second_sample: Capture,
    /// Every other capture, and one of them in a whole frame.
    pub probes: Vec<Capture>,
    /// The captures that face the camera: never the portrait of someone who is enrolled.
    heads: Vec<Frame>,
}

pub struct Cast {
    pub people: Vec<Sitter>,
    room: Frame,
    finder: Finder,
}

impl Cast {
    pub fn read() -> anyhow::Result<Self> {
        let data = real_data("kiosk").zip(room("office"));
        let (folder, room) = data.context("the real data is missing")?;
        let finder = Finder::new(MeanFace::shipped(), Detector::Depth)?;
        let mut cast = Self {
            people: Vec::new(),
            room,
            finder,
        };
        for person in list_people(&folder)? {
            if person.name != MISLABELLED {
                let frames = person.captures.iter().map(|path| read_capture(path));
                let sitter = cast.audition(person.name, frames.collect::<Result<_, _>>()?)?;
                cast.people.push(sitter);
            }
        }
        let count = |cast: &Self, part| cast.playing(part).count();
        for who in 0..cast.people.len() {
            let parts = [
                (Part::WalkIn, 1),
                (Part::Resident, RESIDENTS),
                (Part::Stranger, STRANGERS),
            ];
            let vacant = parts
                .into_iter()
                .find(|&(part, wanted)| count(&cast, part) < wanted);
            if let (Part::Transient, Some((part, _))) = (cast.people[who].part, vacant) {
                cast.people[who].part = part;
            }
        }
        ensure!(
            count(&cast, Part::Transient) >= RESIDENTS,
            "too few people: {cast}"
        );
        Ok(cast)
    }

    /// Someone whose portrait alone faces the camera can only be a stranger.
    fn audition(&self, name: String, mut frames: Vec<Frame>) -> anyhow::Result<Sitter> {
        let upload = |frame: &Frame| message(&EncodedCapture::encode(frame));
        let whole = |frame: &Frame| upload(&paste(&self.room, frame, AT_THE_DOOR));
        let portrait = frames.remove(0);
        let (mut probes, mut heads) = (Vec::new(), Vec::new());
        for frame in frames {
            probes.push(upload(&frame));
            let facing = self.pose(&frame)?.is_some_and(|pose| pose.turn() <= FACING);
            heads.extend((facing && !find_heads(&frame).is_empty()).then_some(frame));
        }
        let mut part = Part::Transient;
        if heads.is_empty() {
            (part, heads) = (Part::Stranger, vec![portrait.clone()]);
        }
        probes.push(whole(&heads[0]));
        Ok(Sitter {
            name,
            part,
            portrait: upload(&portrait),
            second_sample: whole(&portrait),
            probes,
            heads,
        })
    }

    fn pose(&self, frame: &Frame) -> anyhow::Result<Option<Pose>> {
        Ok(match self.finder.find(frame)? {
            Sighting::One(face) => Some(face.fit.pose),
            _ => None,
        })
    }

    pub fn playing(&self, part: Part) -> impl Iterator<Item = Who> {
        (0..self.people.len()).filter(move |&who| self.people[who].part == part)
    }

    pub fn any(&self, part: Part, rng: &mut ChaCha8Rng) -> Who {
        self.playing(part).choose(rng).expect("every part is cast")
    }

    pub fn empty_room(&self) -> anyhow::Result<Vec<Frame>> {
        noisy((0..LOOP).map(|_| self.room.clone()))
    }

    /// Someone who stands before the door, in another place each time.
    pub fn visit(&self, who: Who, rng: &mut ChaCha8Rng) -> anyhow::Result<Vec<Frame>> {
        let head = self.people[who].heads.choose(rng).context("no head")?;
        let place = [-80.0..80.0, -30.0..30.0, 750.0..900.0].map(|mm| rng.random_range(mm));
        swaying(&self.room, head, place, LOOP)
    }

    /// Their picture on a print or a screen, held where their face would be.
    pub fn print(&self, who: Who, rng: &mut ChaCha8Rng) -> anyhow::Result<Vec<Frame>> {
        use Surface::{Bent, Crumpled, Flat, Folded, Screen, Tilted};
        let frame = paste(&self.room, &self.people[who].heads[0], AT_THE_DOOR);
        let nose = self.pose(&frame)?.map(|pose| pose.place(NOSE_TIP));
        let prints = Forgery::assortment(rng.random()).filter(|it| {
            matches!(
                it.surface,
                Flat | Tilted { .. }
                    | Screen { .. }
                    | Bent { .. }
                    | Folded { .. }
                    | Crumpled { .. }
            )
        });
        let print = prints.choose(rng).context("no prints")?;
        let forged = Forger::new(&frame, nose.unwrap_or(AT_THE_DOOR.into())).forge(&print);
        noisy((0..LOOP).map(|_| forged.clone()))
    }
}

impl fmt::Display for Cast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [strangers, residents, transients, walk_ins] = [
            Part::Stranger,
            Part::Resident,
            Part::Transient,
            Part::WalkIn,
        ]
        .map(|part| self.playing(part).count());
        let others = transients + walk_ins;
        write!(
            f,
            "{residents} people stay enrolled, {others} come and go, and {strangers} are strangers"
        )
    }
}
