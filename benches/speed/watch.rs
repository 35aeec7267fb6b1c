//! A watched door, before a simulated camera that shows composed frames with simulated noise.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use depthgate::camera::{Camera, CameraConfig, SourceSpec};
use depthgate::engine::{DoorConfig, Engine, EngineConfig, Enrollee, Medium, Ruled, Upload, Watch};
use depthgate::frame::{EncodedCapture, Frame};
use depthgate::pipeline::Profile;
use tokio::runtime::Runtime;

use crate::common::{FACING, noisy, swaying};
use crate::compose::room;
use crate::frame::people;
use crate::pipeline;
use crate::report::{at_most, processor_ms, quantile};

const VISITS: usize = 40;
/// For how long each scene's share of a core is measured.
const SCENE: Duration = Duration::from_secs(4);
/// A little longer than the door takes to end a visit.
const BETWEEN_VISITS: Duration = Duration::from_millis(680);
/// A visit with no ruling by then has had its three tries.
const LONGEST_VISIT: Duration = Duration::from_millis(1500);
const FRAME: Duration = Duration::from_millis(33);

/// Frames that are shown in turn.
type Scene = Vec<Arc<Frame>>;

struct Door {
    runtime: Runtime,
    engine: Engine,
    watch: Watch,
}

pub fn run() -> anyhow::Result<()> {
    let room = |name| room(name).context("the real data is missing");
    let (office, table, people) = (room("office")?, room("table")?, people()?);
    let nobody = shared(noisy((0..8).map(|_| office.clone()))?);
    let furniture = shared(noisy((0..8).map(|_| table.clone()))?);
    let swaying = |head, frames| swaying(&office, head, [0.0, 0.0, 850.0], frames).map(shared);

    let folder = tempfile::tempdir()?;
    let runtime = Runtime::new()?;
    let camera = Camera::start_held(CameraConfig {
        source: SourceSpec::Simulated,
        ..CameraConfig::default()
    })?;
    let (full, config) = (pipeline(Profile::Full)?, EngineConfig::default());
    // Each person is enrolled from one capture, and visits in another that faces the camera.
    let mut visitors = Vec::new();
    for capture in people.iter().flat_map(|captures| &captures[1..]) {
        let seen = full.observe(capture)?;
        let facing = seen.sample.is_some_and(|face| face.turn_degrees <= FACING);
        visitors.extend((facing && seen.refusal.is_none()).then_some(capture));
    }
    let engine = runtime.block_on(async { Engine::open(folder.path(), full, camera, config) })?;
    for (number, captures) in people.iter().enumerate() {
        runtime.block_on(enrol(&engine, number, &captures[0]))?;
    }
    let stage = engine.camera().stage().context("no simulated camera")?;
    stage.hold(nobody[0].clone());
    engine.camera().release();
    let watch = runtime.block_on(async { engine.start_watching(DoorConfig::default()) })?;
    let door = Door {
        runtime,
        engine,
        watch,
    };

    let stays = swaying(visitors[0], 16)?;
    for (what, scene, most) in [
        ("nobody", &nobody, 5.0),
        ("furniture in the zone", &furniture, 5.0),
        ("a face that stays", &stays, 40.0),
    ] {
        let (_, ms) = processor_ms(|| door.show(scene, SCENE, || false));
        let percent = ms / SCENE.as_secs_f64() / 10.0;
        at_most(&format!("share of a core, {what}"), percent, most, "%");
    }
    let dropped_in_scenes = door.dropped()?;

    let (mut waits, mut visits) = (Vec::new(), 0);
    for capture in visitors.iter().step_by(2).cycle().take(2 * VISITS) {
        if waits.len() < VISITS {
            door.show(&nobody, BETWEEN_VISITS, || false);
            waits.extend(door.visit(&swaying(capture, 2)?));
            visits += 1;
        }
    }
    ensure!(!waits.is_empty(), "nobody was let in");
    let (granted, median) = (waits.len(), quantile(&waits, 0.5));
    println!("{granted} of {visits} visits were granted, at a median of {median:.1} ms");
    let slow = quantile(&waits, 0.95);
    at_most("arrival to grant, 95th percentile", slow, 200.0, " ms");
    at_most("frames dropped in the scenes", dropped_in_scenes, 0.0, "");
    let dropped = door.dropped()? - dropped_in_scenes;
    at_most("frames dropped in the visits", dropped, 0.0, "");
    door.engine.stop();
    door.engine.camera().stop(Duration::ZERO);
    Ok(())
}

impl Door {
    /// Shows a scene for this long, or until `done`.
    fn show(&self, scene: &Scene, longest: Duration, done: impl Fn() -> bool) {
        let began = Instant::now();
        for frame in scene.iter().cycle() {
            if done() || began.elapsed() >= longest {
                break;
            }
            if let Some(stage) = self.engine.camera().stage() {
                stage.hold(frame.clone());
            }
            std::thread::sleep(FRAME);
        }
    }

    /// The milliseconds to a grant from when the face is put before the camera, which is up to a
    /// frame before its first capture.
    fn visit(&self, scene: &Scene) -> Option<f64> {
        let (mut rulings, began) = (self.watch.rulings(), Instant::now());
        self.show(scene, LONGEST_VISIT, || !rulings.is_empty());
        let ruling = rulings.try_recv().ok()?;
        let granted = matches!(ruling.kind, Ruled::Granted(_));
        granted.then(|| (ruling.made - began).as_secs_f64() * 1e3)
    }

    fn dropped(&self) -> anyhow::Result<f64> {
        let metrics = self.runtime.block_on(self.engine.metrics())?.to_string();
        let mut lines = metrics.lines();
        let count = lines.find_map(|line| line.strip_prefix("depthgate_frames_dropped_total "));
        Ok(count.context("no count of dropped frames")?.parse()?)
    }
}

async fn enrol(engine: &Engine, number: usize, frame: &Frame) -> anyhow::Result<()> {
    let who = Enrollee {
        alias: format!("person{number}").parse()?,
        name: None,
        consent: Some("benchmark".parse()?),
        notice: None,
        galleries: Default::default(),
        overrides: Default::default(),
        terms: Default::default(),
        request: None,
        authority: Default::default(),
    };
    let upload = Upload {
        label: "benchmark".to_owned(),
        capture: EncodedCapture::encode(frame),
        medium: Medium::Depth,
    };
    engine.enrol(who, vec![upload]).await?;
    Ok(())
}

fn shared(frames: Vec<Frame>) -> Scene {
    frames.into_iter().map(Arc::new).collect()
}
