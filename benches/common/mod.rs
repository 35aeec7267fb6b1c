//! What the benchmarks and the soak share.

use std::path::{Path, PathBuf};

use anyhow::Context;
use depthgate::api::proto::{CameraModel, Capture};
use depthgate::frame::{EncodedCapture, Frame, RawDepth};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::compose::paste;

/// The most that a visitor is turned, in degrees.
pub const FACING: f32 = 20.0;

/// A folder of real data, such as `kiosk`, from `DEPTHGATE_TEST_DATA` or `../shared/data`.
pub fn real_data(name: &str) -> Option<PathBuf> {
    let root = std::env::var_os("DEPTHGATE_TEST_DATA").map_or_else(
        || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data"),
        PathBuf::from,
    );
    Some(root.join(name)).filter(|folder| folder.is_dir())
}

/// Noisy frames of a head that circles 15 mm from `place`, once in 16 frames.
pub fn swaying(
    room: &Frame,
    head: &Frame,
    [x, y, z]: [f32; 3],
    frames: u8,
) -> anyhow::Result<Vec<Frame>> {
    let angles = (0..frames).map(|step| f32::from(step) * std::f32::consts::TAU / 16.0);
    noisy(angles.map(|at| paste(room, head, [x + 15.0 * at.sin(), y, z + 15.0 * at.cos()])))
}

/// The frames with up to 3 levels of noise in colour and 2 mm in depth. What is missing stays so.
pub fn noisy(frames: impl Iterator<Item = Frame>) -> anyhow::Result<Vec<Frame>> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let shake = |frame: Frame| {
        let colour = frame.colour().mapv(|rgb| match rgb {
            [0, 0, 0] => rgb,
            _ => rgb.map(|level| level.saturating_add_signed(rng.random_range(-3..=3))),
        });
        let depth = frame.depth().0.mapv(|mm| match mm {
            0 => 0,
            _ => mm.saturating_add_signed(rng.random_range(-2..=2)),
        });
        Ok(Frame::new(colour, RawDepth(depth), frame.intrinsics())?)
    };
    frames.map(shake).collect()
}

/// A capture as it is sent.
pub fn message(capture: &EncodedCapture) -> Capture {
    let camera = &capture.camera;
    Capture {
        colour: capture.colour.clone(),
        depth: capture.depth.clone().unwrap_or_default(),
        camera: Some(CameraModel {
            fx: camera.fx,
            fy: camera.fy,
            cx: camera.cx,
            cy: camera.cy,
            depth_unit_mm: camera.depth_unit_mm,
        }),
        ..Capture::default()
    }
}

/// The number after `name`, such as `VmRSS:`, in what the kernel says of a process. Sizes are in KiB.
pub fn process_status(process: u32, name: &str) -> anyhow::Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix(name));
    let number = line.and_then(|line| line.split_whitespace().next());
    Ok(number
        .with_context(|| format!("process {process} has no {name}"))?
        .parse()?)
}
