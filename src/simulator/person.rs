//! A whole simulated person, and frames of people in the room.

use nalgebra::{Isometry3, Point3};

use super::complexion::Complexion;
use super::hair::Hair;
use super::mesh::{Mesh, Texture};
use super::scene::Scene;
use super::shape::Shape;
use super::stance::Stance;
use super::traits::{Look, Traits};
use super::{body, room, sense};
use crate::frame::Frame;

/// The joint at the top of the neck, in head space.
const NECK_JOINT: Point3<f32> = Point3::new(0.0, 56.0, 90.0);
/// The share of the head's yaw that the shoulders follow.
const SHOULDER_TURN: f32 = 0.3;

/// True points on the skin, in camera space. In each pair the image's left comes first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Landmarks {
    /// The pupils.
    pub eyes: [Point3<f32>; 2],
    /// The bridge of the nose, which is the stance's position.
    pub bridge: Point3<f32>,
    /// The tip of the nose.
    pub nose_tip: Point3<f32>,
    /// The corners of the mouth.
    pub mouth_corners: [Point3<f32>; 2],
    /// The front of the chin.
    pub chin: Point3<f32>,
}

/// A simulated person. Building one costs about two frames' time, so keep it.
#[derive(Clone)]
pub struct Person {
    shape: Shape,
    /// Everything that turns with the head.
    head: Vec<Mesh>,
    torso: Mesh,
}

impl Person {
    /// The person with this seed.
    pub fn new(seed: u64) -> Self {
        let mut traits = Traits::new(seed);
        let look = Look::new(&mut traits);
        let shape = Shape::new(&mut traits, look);
        let hair = Hair::new(&mut traits, look);
        let complexion = Complexion::new(&mut traits, look, hair.colour);

        let texture = Texture::paint(240, 256, |u, v| {
            let spot = shape.spot(u, v);
            hair.cover(&spot, complexion.paint(&shape, &spot))
        });
        let surface = |u, v| {
            let spot = shape.spot(u, v);
            shape.skin(&spot) + hair.lift(&spot)
        };
        let mut head = vec![Mesh::from_surface(97, 120, surface, texture)];
        head.extend([-1.0, 1.0].map(|side| body::ear(&shape, side, complexion.skin)));
        head.extend(hair.loose(&shape));
        let torso = body::torso(&mut traits, look.masculine, complexion.skin);
        Self { shape, head, torso }
    }

    /// A frame of this person alone in the room.
    pub fn capture(&self, stance: Stance, noise_seed: u64) -> Frame {
        render(&[(self, stance)], noise_seed)
    }

    /// Where this person's features truly are, whether or not the camera can see them.
    pub fn landmarks(&self, stance: Stance) -> Landmarks {
        let (shape, placement) = (&self.shape, self.placement(stance));
        let at = |x, y| placement * shape.front(x, y);
        Landmarks {
            eyes: [-1.0, 1.0].map(|side| at(side * shape.eye_x, 0.0)),
            bridge: placement * shape.bridge(),
            nose_tip: at(0.0, shape.nose_y),
            mouth_corners: [-1.0, 1.0].map(|side| at(side * shape.mouth_x, shape.mouth_line(1.0))),
            chin: at(0.0, shape.chin_y()),
        }
    }

    /// Adds this person to `scene`.
    pub fn draw(&self, scene: &mut Scene, stance: Stance) {
        let placement = self.placement(stance);
        for mesh in &self.head {
            scene.draw(mesh, &placement, stance.light);
        }
        let shoulders = Stance {
            position_mm: placement * NECK_JOINT,
            yaw: SHOULDER_TURN * stance.yaw,
            ..Stance::default()
        };
        scene.draw(&self.torso, &pin(NECK_JOINT, shoulders), stance.light);
    }

    fn placement(&self, stance: Stance) -> Isometry3<f32> {
        pin(self.shape.bridge(), stance)
    }
}

/// The motion that turns head space as `stance` says and takes `anchor` to its position.
fn pin(anchor: Point3<f32>, stance: Stance) -> Isometry3<f32> {
    let rotation = stance.rotation();
    Isometry3::from_parts((stance.position_mm - rotation * anchor).into(), rotation)
}

/// A frame of the room with any number of people in it.
pub fn render(people: &[(&Person, Stance)], noise_seed: u64) -> Frame {
    let mut scene = room();
    for (person, stance) in people {
        person.draw(&mut scene, *stance);
    }
    sense(&scene, noise_seed)
}
