//! The figures in `docs/performance.md`. Arguments name the sections to run; with none, all run.

mod descriptors;
mod doors;
mod files;
mod frame;
mod generated;
mod growth;
mod grpc;
mod peers;
mod report;
mod search;
mod site;
mod sitters;
mod store;
mod watch;

#[path = "../common/mod.rs"]
mod common;
#[path = "../../tests/it/support/compose.rs"]
#[allow(dead_code, clippy::unwrap_used)]
mod compose;
#[path = "../../tests/it/support/daemon.rs"]
#[allow(dead_code, clippy::unwrap_used)]
mod daemon;
#[path = "../../tests/it/support/postgres.rs"]
#[allow(dead_code, clippy::unwrap_used)]
mod postgres;

use anyhow::{Context, ensure};
use depthgate::pipeline::{Models, Pipeline, Profile};

use common::real_data;

type Section = fn() -> anyhow::Result<()>;

const SECTIONS: &[(&str, Section)] = &[
    ("frame", frame::run),
    ("watch", watch::run),
    ("descriptors", descriptors::run),
    ("search", search::run),
    ("files", files::run),
    ("grpc", grpc::run),
    ("store", store::run),
    ("growth", growth::run),
    ("site", doors::run),
];

fn main() -> anyhow::Result<()> {
    // `cargo bench` adds a flag of its own.
    let wanted: Vec<_> = (std::env::args().skip(1))
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    let names: Vec<_> = SECTIONS.iter().map(|(name, _)| *name).collect();
    for name in &wanted {
        ensure!(names.contains(&&**name), "{name} is not one of {names:?}");
    }
    for (name, section) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n## {name}\n");
            section().context(*name)?;
        }
    }
    Ok(())
}

/// A profile as it ships, with the models that `DEPTHGATE_MODELS` names.
fn pipeline(profile: Profile) -> anyhow::Result<Pipeline> {
    let folder = std::env::var_os("DEPTHGATE_MODELS").context("DEPTHGATE_MODELS is not set")?;
    let models = Models::open(folder.as_ref())?.context("the models are missing")?;
    Ok(Pipeline::new(profile, Some(&models))?)
}
