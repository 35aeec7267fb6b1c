//! Builds and steers a stand-in for libfreenect, for what fakenect cannot do: registered depth,
//! several devices, unplugging and hanging.
//!
//! In process, pass [`StandIn::config`]. For the binary, set `LD_LIBRARY_PATH` to [`StandIn::folder`].

// Compiled on its own by `build`; declared so that rustfmt finds it.
#[cfg(false)]
mod libfreenect;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use depthgate::camera::CameraConfig;
use depthgate::frame::{Frame, Intrinsics, list_captures, read_capture};
use tempfile::TempDir;

const SONAME: &str = "libfreenect.so.0.5";

static LIBRARY: LazyLock<Vec<u8>> = LazyLock::new(build);

fn build() -> Vec<u8> {
    let out = TempDir::new().unwrap();
    let source = out.path().join("libfreenect.rs");
    fs::write(&source, include_str!("libfreenect.rs")).unwrap();
    let library = out.path().join(SONAME);
    let status = Command::new("rustc")
        .args([
            "--edition=2024",
            "--crate-type=cdylib",
            "-Cstrip=symbols",
            "-Dwarnings",
            "-o",
        ])
        .args([&library, &source])
        .status();
    assert!(status.unwrap().success(), "the stand-in does not build");
    fs::read(library).unwrap()
}

/// Ways in which the device can misbehave.
#[derive(Debug, Clone, Copy)]
pub enum Fault {
    /// Waiting for events blocks.
    Hang,
    /// Opening blocks.
    HangOpening,
    /// Closing blocks.
    HangClosing,
    /// Calls return, but no frames come.
    Silence,
    /// Every wait for events reports an interruption.
    Interruptions,
    /// Opening fails if the motor is asked for.
    NoMotor,
}

/// A copy of the library in a folder of its own, with no device attached at first.
pub struct StandIn(TempDir);

impl StandIn {
    pub fn new() -> Self {
        let stand_in = Self(TempDir::new().unwrap());
        stand_in.write(SONAME, &*LIBRARY);
        stand_in.write("calls", "");
        stand_in
    }

    /// The folder that holds the library.
    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// Settings for a camera on this library.
    pub fn config(&self) -> CameraConfig {
        CameraConfig {
            library: self.folder().join(SONAME),
            ..CameraConfig::default()
        }
    }

    /// Leaves exactly these devices attached, in this order. Give each its frames first.
    pub fn attach(&self, serials: &[&str]) {
        self.write("devices", serials.join("\n"));
    }

    /// Makes a device show these frames in a loop. One from another camera is resampled to what a
    /// Kinect would see of it, in front of a grey wall.
    pub fn show(&self, serial: &str, frames: &[Frame]) {
        let kinect = Intrinsics::centred(Intrinsics::KINECT_FOCAL, 640, 480);
        let mut bytes = Vec::new();
        for frame in frames {
            let mut depth = Vec::new();
            for pixel in 0..640 * 480 {
                let ray = kinect.unproject((pixel % 640) as f32, (pixel / 640) as f32, 1.0);
                let seen = frame.intrinsics().project(ray);
                let at = [seen.y, seen.x].map(|v| v.round() as isize as usize);
                bytes.extend(frame.colour().get(at).unwrap_or(&[128; 3]));
                depth.extend(frame.depth().0.get(at).unwrap_or(&2500).to_ne_bytes());
            }
            bytes.extend(depth);
        }
        self.write(&format!("{serial}.frames"), bytes);
    }

    /// As [`Self::show`], with a folder of captures.
    pub fn show_folder(&self, serial: &str, captures: &Path) {
        let paths = list_captures(captures).unwrap();
        let frames: Vec<_> = paths.iter().map(|p| read_capture(p).unwrap()).collect();
        self.show(serial, &frames);
    }

    /// Starts a fault, or with `None` ends it.
    pub fn fault(&self, fault: Option<Fault>) {
        self.write("fault", fault.map_or(String::new(), |f| format!("{f:?}")));
    }

    /// The calls that changed a device so far, such as `open A` and `led 1`.
    pub fn calls(&self) -> Vec<String> {
        let calls = fs::read_to_string(self.folder().join("calls")).unwrap();
        calls.lines().map(str::to_owned).collect()
    }

    /// By renaming, so that the library never reads half a file.
    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let draft = self.folder().join("draft");
        fs::write(&draft, contents).unwrap();
        fs::rename(draft, self.folder().join(name)).unwrap();
    }
}
