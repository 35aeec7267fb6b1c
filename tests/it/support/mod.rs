//! What the tests share.

pub mod compose;
pub mod daemon;
pub mod doctor;
pub mod folds;
pub mod onnx;
pub mod postgres;
pub mod stand_in;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use depthgate::camera::{Camera, CameraConfig, SourceSpec};
use depthgate::engine::{Engine, EngineConfig};
use depthgate::pipeline::{Models, Pipeline, Profile};

/// Longer than anything takes on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// A folder of real data, such as `kiosk`, from `DEPTHGATE_TEST_DATA` or `../shared/data`.
///
/// Without it the caller returns early, having said so; in CI that is a failure.
pub fn real_data(name: &str) -> Option<PathBuf> {
    let root = std::env::var_os("DEPTHGATE_TEST_DATA").map_or_else(
        || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data"),
        PathBuf::from,
    );
    let folder = root.join(name);
    if folder.is_dir() {
        Some(folder)
    } else {
        skip(&format!("{} is missing", folder.display()))
    }
}

/// The folder of models that `DEPTHGATE_MODELS` names; without it, as [`real_data`].
pub fn models() -> Option<PathBuf> {
    std::env::var_os("DEPTHGATE_MODELS")
        .map(PathBuf::from)
        .or_else(|| skip("DEPTHGATE_MODELS is not set"))
}

/// The loaded models, if they are there.
pub fn networks() -> Option<&'static Models> {
    static LOADED: OnceLock<Models> = OnceLock::new();
    let folder = models()?;
    Some(LOADED.get_or_init(|| Models::open(&folder).unwrap().unwrap()))
}

/// Every profile that can run here.
pub fn profiles() -> impl Iterator<Item = Profile> {
    (Profile::ALL.into_iter()).filter(|&profile| profile != Profile::Full || models().is_some())
}

/// One of the [`profiles`], as it ships.
pub fn pipeline(profile: Profile) -> Pipeline {
    Pipeline::new(profile, (profile == Profile::Full).then(networks).flatten()).unwrap()
}

/// An ONNX embedding network whose three numbers are the means of its input's planes.
pub fn mean_colour_network(side: usize) -> Vec<u8> {
    let mut graph = onnx::Graph::default();
    let input = graph.input(&[1, 3, side, side]);
    let means = graph.apply("GlobalAveragePool", &[input]);
    graph.finish(&[means])
}

/// Reports that the running test cannot run, or fails it in CI.
pub fn skip<T>(why: &str) -> Option<T> {
    use std::io::Write;
    assert!(
        std::env::var_os("CI").is_none(),
        "CI may not skip a test: {why}"
    );
    let thread = std::thread::current();
    // Written to the handle, because the harness hides what `eprintln!` prints in a passing test.
    let line = format!("SKIPPED {}: {why}\n", thread.name().unwrap_or("a test"));
    std::io::stderr().write_all(line.as_bytes()).unwrap();
    None
}

/// Settings for a property test that tries the same `cases` on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// An engine whose replay waits to be released.
pub fn open_engine(data_dir: &Path, source: SourceSpec, pipeline: Pipeline) -> Engine {
    let camera = Camera::start_held(CameraConfig {
        source,
        stall_seconds: 20.0,
        hang_seconds: 60.0,
        ..CameraConfig::default()
    });
    let config = EngineConfig {
        live_timeout: PATIENCE,
        enrol_timeout: PATIENCE,
        ..EngineConfig::default()
    };
    Engine::open(data_dir, pipeline, camera.unwrap(), config).unwrap()
}
