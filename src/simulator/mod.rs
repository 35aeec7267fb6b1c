//! Procedural people, as a Kinect v1 would see them. Everything follows from seeds.
//!
//! A [`Person`] is a few textured [`Mesh`]es. They are drawn into a [`Scene`], the ideal view of a
//! room, and [`sense`] turns that into a frame with the sensor's steps, noise, shadows and holes.
//!
//! ```
//! use depthgate::simulator::{Person, Stance};
//!
//! let turned = Stance { yaw: 15.0, ..Stance::default() };
//! let frame = Person::new(7).capture(turned, 0);
//! assert_eq!(frame.dim(), (480, 640));
//! ```

mod body;
mod complexion;
mod curves;
mod forgery;
mod hair;
mod mesh;
mod person;
mod room;
mod scene;
mod sensor;
mod shape;
mod stance;
mod traits;
mod visitor;

pub use forgery::{Forger, Forgery, Outline, Steps, Surface};
pub use mesh::{Mesh, Rgb, Texel, Texture};
pub use person::{Landmarks, Person, render};
pub use room::room;
pub use scene::{Light, Scene};
pub use sensor::sense;
pub use stance::Stance;
pub use visitor::Visitor;
