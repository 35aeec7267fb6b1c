//! Face recognition for the Kinect v1. `docs/architecture.md` maps the modules; each uses only
//! those declared before it here.

pub mod text;

pub mod trust;

mod simd;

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

/// Settings for a property test that tries the same `cases` on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
