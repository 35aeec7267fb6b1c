//! A watched door and its outputs, in this process.

mod mqtt;
mod osdp;
mod panel;
pub mod peers;
mod visits;
mod watching;
mod webhook;

use std::sync::Arc;
use std::time::Duration;

use depthgate::camera::SourceSpec;
use depthgate::engine::{
    DoorConfig, DoorState, Engine, Enrollee, Medium, Ruling, Terms, Upload, Watch,
};
use depthgate::frame::{EncodedCapture, Frame};
use depthgate::pipeline::{Pipeline, Profile};
use depthgate::simulator::{Person, Stance};
use tempfile::TempDir;

use crate::support::{PATIENCE, open_engine};

/// Waits for something that must happen.
async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.unwrap()
}

/// A door with a simulated camera, at which `ada` (card 4242) and `bo` (no card) are enrolled.
struct Rig {
    engine: Engine,
    watch: Watch,
    _dir: TempDir,
}

fn seed(who: &str) -> u64 {
    match who {
        "ada" => 2,
        "bo" => 5,
        "stranger" => 9,
        _ => panic!("nobody is called {who}"),
    }
}

/// An engine on a new store, whose replay waits to be released.
fn open(source: SourceSpec, pipeline: Pipeline) -> (Engine, TempDir) {
    let dir = tempfile::tempdir().unwrap();
    (open_engine(dir.path(), source, pipeline), dir)
}

fn enrollee(alias: &str, card: Option<&str>) -> Enrollee {
    Enrollee {
        alias: alias.parse().unwrap(),
        name: None,
        consent: Some("test".parse().unwrap()),
        notice: None,
        galleries: Default::default(),
        overrides: Default::default(),
        terms: Terms {
            card: Some(card.map(|card| card.parse().unwrap())),
            ..Terms::default()
        },
        request: None,
        authority: Default::default(),
    }
}

fn upload(frame: &Frame) -> Upload {
    Upload {
        label: "test".to_owned(),
        capture: EncodedCapture::encode(frame),
        medium: Medium::Depth,
    }
}

impl Rig {
    async fn start(config: DoorConfig) -> Self {
        let pipeline = crate::support::pipeline(Profile::Classic).for_simulator();
        let (engine, dir) = open(SourceSpec::Simulated, pipeline);
        engine.camera().stage().unwrap().show(None);
        engine.camera().release();
        for (who, card) in [("ada", Some("4242")), ("bo", None)] {
            let face = upload(&Person::new(seed(who)).capture(Stance::default(), 0));
            let done = engine.enrol(enrollee(who, card), vec![face]).await.unwrap();
            assert_eq!(done.reason.code(), "enrolled");
        }
        let config = DoorConfig {
            test_camera: true,
            ..config
        };
        let rig = Self {
            watch: engine.start_watching(config).unwrap(),
            engine,
            _dir: dir,
        };
        rig.reaches(DoorState::Idle).await;
        rig
    }

    async fn reaches(&self, wanted: DoorState) {
        let mut state = self.watch.state();
        soon(state.wait_for(|now| *now == wanted)).await.unwrap();
    }

    fn show(&self, who: Option<&str>) {
        self.engine.camera().stage().unwrap().show(who.map(seed));
    }

    /// Puts someone before the camera, and waits for the ruling.
    async fn arrive(&self, who: &str) -> Arc<Ruling> {
        let mut rulings = self.watch.rulings();
        self.show(Some(who));
        soon(rulings.recv()).await.unwrap()
    }

    /// Empties the zone, for long enough that the visit is over.
    async fn leave(&self) {
        self.show(None);
        self.dwell(Duration::from_millis(600)).await;
    }

    /// Waits until the door has dealt with a frame that was captured this long from now.
    async fn dwell(&self, time: Duration) {
        let (until, mut looked) = (std::time::Instant::now() + time, self.watch.looked());
        soon(looked.wait_for(|at| *at > until)).await.unwrap();
    }

    async fn visit(&self, who: &str) -> Arc<Ruling> {
        let ruling = self.arrive(who).await;
        self.leave().await;
        ruling
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.engine.stop();
        self.engine.camera().stop(Duration::ZERO);
    }
}
