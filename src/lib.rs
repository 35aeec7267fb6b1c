//! Face recognition for the Kinect v1. `docs/architecture.md` maps the modules; each uses only
//! those declared before it here.

pub mod frame;

pub mod simulator;

pub mod camera;

pub mod inference;

pub mod face;

pub mod features;

pub mod matching;

pub mod pipeline;

pub mod store;

pub mod engine;

pub mod api;

pub mod door;

pub mod eval;

pub mod cli;
