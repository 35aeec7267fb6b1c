//! The people of the `kiosk` set, for the sections that send captures to a daemon.

use std::path::PathBuf;

use anyhow::Context;
use depthgate::face::find_heads;
use depthgate::frame::{Frame, list_people, read_capture};

use crate::compose::{ROOMS, paste, room};
use crate::real_data;

pub struct Sitters {
    /// Each person's frontal capture.
    pub enrolled: Vec<PathBuf>,
    /// Each person's next capture, if it shows a head.
    pub probes: Vec<Frame>,
}

impl Sitters {
    pub fn read() -> anyhow::Result<Self> {
        let (mut enrolled, mut probes) = (Vec::new(), Vec::new());
        for person in list_people(&real_data("kiosk").context("the real data is missing")?)? {
            if let [first, second, ..] = &person.captures[..] {
                enrolled.push(first.clone());
                probes.push(read_capture(second)?);
            }
        }
        probes.retain(|probe| !find_heads(probe).is_empty());
        Ok(Self { enrolled, probes })
    }

    /// The probes at 0.7 m, in each of the rooms in turn.
    pub fn in_rooms(&self) -> anyhow::Result<Vec<Frame>> {
        let rooms: Option<Vec<_>> = ROOMS.into_iter().map(room).collect();
        let rooms = rooms.context("the real data is missing")?;
        let pairs = rooms.iter().cycle().zip(&self.probes);
        Ok((pairs.map(|(room, probe)| paste(room, probe, [0.0, 0.0, 700.0]))).collect())
    }
}
