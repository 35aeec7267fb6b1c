//! The real binary, end to end.

mod access;
mod calibrate;
mod captures;
mod demo;
mod doctor;
mod door;
mod enrolment;
mod eval;
mod events;
mod lifecycle;
mod list;
mod manual;
mod models;
mod people;
mod recognition;
mod standing;
mod systemd;
mod web;

use std::fs;
use std::path::{Path, PathBuf};

use depthgate::frame::{Frame, write_capture};
use depthgate::simulator::{Person, Stance};
use tempfile::TempDir;

/// No captures, which means the live camera.
const LIVE: [&str; 0] = [];

/// A simulated person, facing the camera.
fn face(seed: u64) -> Frame {
    Person::new(seed).capture(Stance::default(), seed)
}

/// A temporary folder of captures.
struct Files(TempDir);

impl Files {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes `NAME.png` and its depth, and returns the former.
    fn capture(&self, name: &str, frame: &Frame) -> PathBuf {
        let path = self.path(&format!("{name}.png"));
        write_capture(&path, frame).unwrap();
        path
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// A `--camera` that shows one capture for two minutes, longer than any test takes.
    fn replay_of(&self, capture: &Path) -> String {
        let camera = fs::read(capture.with_file_name("camera.json")).unwrap();
        self.write("replay/camera.json", camera);
        for extension in ["png", "depth.png"] {
            let original = capture.with_extension(extension).canonicalize().unwrap();
            for i in 0..3600 {
                let link = self.path(&format!("replay/{i:04}.{extension}"));
                std::os::unix::fs::symlink(&original, link).unwrap();
            }
        }
        format!("replay:{}", self.path("replay").display())
    }
}

/// `frame` with every colour value passed through `change`.
fn recoloured(frame: &Frame, mut change: impl FnMut(u8) -> u8) -> Frame {
    let colour = frame.colour().mapv(|pixel| pixel.map(&mut change));
    Frame::new(colour, frame.depth().clone(), frame.intrinsics()).unwrap()
}

/// A simulated person with the lights off.
fn dark() -> Frame {
    recoloured(&face(1), |value| value / 40)
}
