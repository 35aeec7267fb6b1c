//! A person who waits in front of the camera.

use std::f64::consts::TAU;

use nalgebra::Vector3;

use super::person::Person;
use super::stance::Stance;
use super::traits::Traits;
use crate::frame::Frame;

const TICKS_PER_SECOND: f64 = 30.0;
/// From the joint at the top of the neck to the bridge of the nose.
const NECK_TO_BRIDGE_MM: Vector3<f32> = Vector3::new(0.0, -60.0, -105.0);

/// A person at about 0.8 m whose head moves gently, within 12 degrees of frontal.
#[derive(Clone)]
pub struct Visitor {
    person: Person,
    seed: u64,
    /// The period in seconds and the phase in turns of yaw, pitch, roll, x, y and z.
    sways: [(f32, f32); 6],
}

impl Visitor {
    /// A visit by `Person::new(seed)`.
    pub fn new(seed: u64) -> Self {
        let mut traits = Traits::new(!seed);
        let sways = [4.3, 3.1, 5.9, 7.1, 5.3, 8.3]
            .map(|period| (period * traits.about(1.0, 0.1), traits.between(0.0, 1.0)));
        Self {
            person: Person::new(seed),
            seed,
            sways,
        }
    }

    /// How they stand at `tick`, which counts thirtieths of a second.
    pub fn stance(&self, tick: u64) -> Stance {
        let seconds = tick as f64 / TICKS_PER_SECOND;
        let [yaw, pitch, roll, x, y, z] = self.sways.map(|(period, phase)| {
            (TAU * (seconds / f64::from(period) + f64::from(phase))).sin() as f32
        });
        let mut stance = Stance {
            yaw: 10.0 * yaw,
            pitch: 5.0 * pitch,
            roll: 3.0 * roll,
            ..Stance::default()
        };
        stance.position_mm += Vector3::new(12.0 * x, 4.0 * y, 20.0 * z)
            + (stance.rotation() * NECK_TO_BRIDGE_MM - NECK_TO_BRIDGE_MM);
        stance
    }

    /// What the camera sees at `tick`.
    pub fn frame(&self, tick: u64) -> Frame {
        self.person
            .capture(self.stance(tick), self.seed.rotate_left(32) ^ tick)
    }
}
