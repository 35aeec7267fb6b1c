use std::collections::BTreeSet;

use super::*;
use crate::camera::{CameraConfig, SourceSpec};
use crate::frame::EncodedCapture;
use crate::simulator::{Person, Stance};

fn upload() -> Upload {
    Upload {
        label: String::new(),
        medium: Medium::Depth,
        capture: EncodedCapture::encode(&Person::new(1).capture(Stance::default(), 0)),
    }
}

#[test]
fn a_search_does_not_wait_for_a_writer_at_the_disk() {
    let dir = tempfile::tempdir().unwrap();
    let camera = Camera::start(CameraConfig {
        source: SourceSpec::None,
        ..CameraConfig::default()
    });
    let pipeline = Pipeline::new(Profile::Paper, None).unwrap();
    let engine = Engine::open(dir.path(), pipeline, camera.unwrap(), Default::default()).unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let ada = Enrollee {
        alias: "ada".parse().unwrap(),
        name: None,
        consent: "simulated".parse().ok(),
        galleries: BTreeSet::new(),
        overrides: Overrides::default(),
    };
    runtime.block_on(engine.enrol(ada, vec![upload()])).unwrap();

    let _writer = engine.0.store.lock();
    let question = Question {
        gallery: Default::default(),
        claim: None,
        top: 1,
    };
    let answer = runtime.block_on(engine.recognise(question, upload()));
    assert_eq!(answer.unwrap().reason, Reason::Match);
}
