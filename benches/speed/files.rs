//! Capture files to answers through the command line, against face_recognition on the colour files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use depthgate::frame::{Frame, Intrinsics, RawDepth, write_capture};
use image::{ImageBuffer, Luma, RgbImage};
use ndarray::Array2;
use serde_json::json;

use crate::daemon::Daemon;
use crate::peers::Peers;
use crate::report::ratio;
use crate::sitters::Sitters;

/// Linux counts a process's time in hundredths of a second.
const TICK_MS: f64 = 10.0;
const ROUNDS: usize = 2;

pub fn run() -> anyhow::Result<()> {
    let models = std::env::var_os("DEPTHGATE_MODELS").context("DEPTHGATE_MODELS is not set")?;
    let daemon = Daemon::start_with(|serve| {
        (serve.args(["--camera", "none", "--profile", "full"])).env("DEPTHGATE_MODELS", &models)
    });
    let sitters = Sitters::read()?;
    let enrol = |(number, capture): &(usize, &PathBuf)| {
        daemon.enroll(&format!("p{number}"), capture).code == Some(0)
    };
    let people = sitters.enrolled.iter().enumerate().filter(enrol).count();
    println!("{people} people are enrolled");

    let (folder, rooms) = (tempfile::tempdir()?, sitters.in_rooms()?);
    let wide: Vec<_> = rooms.iter().take(6).map(enlarged).collect();
    let [png, jpeg, crops, wide] = [
        (&rooms, "png"),
        (&rooms, "jpg"),
        (&sitters.probes, "png"),
        (&wide, "png"),
    ]
    .map(|(frames, format)| save(frames, format, folder.path()));
    let (png, mut peers) = (png?, Peers::start()?);
    // Without upsampling, the peer misses faces as small as the crops'.
    for (work, paths, per_call, upsample) in [
        ("640x480 PNG", &png, png.len(), 0),
        ("640x480 PNG, one a call", &png, 1, 0),
        ("640x480 JPEG", &jpeg?, png.len(), 0),
        ("119x149 PNG", &crops?, png.len(), 1),
        ("1920x1080 PNG", &wide?, png.len(), 0),
    ] {
        let (mut ours, mut theirs, mut faces) = (0.0, 0.0, [0; 2]);
        for _ in 0..ROUNDS {
            let began = used_ms(&daemon)?;
            for call in paths.chunks(per_call) {
                let run = daemon.json(&["identify"], call);
                ensure!(matches!(run.code, Some(0 | 1)), "{run:?}");
                let answers = run.objects().into_iter();
                faces[0] += answers.filter(|a| a["candidates"] != json!([])).count();
            }
            ours += used_ms(&daemon)? - began;
            let job = json!({ "paths": paths, "people": people, "upsample": upsample });
            let (ms, found): (f64, usize) = serde_json::from_value(peers.ask("files", job)?)?;
            theirs += ms;
            faces[1] += found;
        }
        let (count, [we, they]) = (paths.len(), faces.map(|faces| faces / ROUNDS));
        let work = format!("{work} (of {count} faces we found {we}, the peer {they})");
        let each = |ms: f64| ms / (count * ROUNDS) as f64;
        if per_call > 1 {
            ratio(&work, each(ours), "face_recognition", each(theirs), 2.0);
        } else {
            // This counts a client's start for every file, and the peer's Python never restarts.
            println!("{work}: {:.3} ms", each(ours));
        }
    }
    Ok(())
}

/// The processor time of the daemon, and of this process's children that have ended.
fn used_ms(daemon: &Daemon) -> anyhow::Result<f64> {
    // User and system time are fields 14 and 15 of proc_pid_stat(5), and the children's follow.
    let ticks = |process: &str, field: usize| -> anyhow::Result<f64> {
        let stat = fs::read_to_string(format!("/proc/{process}/stat"))?;
        let (_, after_name) = stat.rsplit_once(") ").context("no name")?;
        let fields = after_name.split(' ').skip(field - 3).take(2);
        Ok(fields.map(str::parse::<f64>).sum::<Result<_, _>>()?)
    };
    Ok((ticks(&daemon.process.id().to_string(), 14)? + ticks("self", 16)?) * TICK_MS)
}

/// Writes captures in a folder each, with the colour in `format`, and PNG as another program would.
fn save(frames: &[Frame], format: &str, root: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let save_one = |frame: &Frame| {
        let path = tempfile::tempdir_in(root)?.keep().join("probe.png");
        write_capture(&path, frame)?;
        fs::remove_file(&path)?;
        let (height, width) = (frame.dim().0 as u32, frame.dim().1 as u32);
        let rgb = frame.colour().iter().flatten().copied().collect();
        let colour = RgbImage::from_raw(width, height, rgb).context("not a picture")?;
        let mm = frame.depth().0.iter().copied().collect::<Vec<_>>();
        let depth = ImageBuffer::<Luma<u16>, _>::from_raw(width, height, mm).context("no depth")?;
        depth.write_with_encoder(png(&path.with_extension("depth.png"))?)?;
        let path = path.with_extension(format);
        match format {
            "png" => colour.write_with_encoder(png(&path)?)?,
            _ => colour.save(&path)?,
        }
        Ok(path)
    };
    frames.iter().map(save_one).collect()
}

/// Deflated, with a filter chosen for each row, as libpng writes. Ours decode faster.
fn png(path: &Path) -> anyhow::Result<impl image::ImageEncoder> {
    use image::codecs::png::{CompressionType, FilterType, PngEncoder};
    let file = std::io::BufWriter::new(fs::File::create(path)?);
    Ok(PngEncoder::new_with_quality(
        file,
        CompressionType::Level(3),
        FilterType::Adaptive,
    ))
}

/// The middle of a 640x480 frame, three times as large.
fn enlarged(frame: &Frame) -> Frame {
    let from = |(y, x): (usize, usize)| [y / 3 + 60, x / 3];
    let Intrinsics { fx, .. } = frame.intrinsics();
    Frame::new(
        Array2::from_shape_fn((1080, 1920), |at| frame.colour()[from(at)]),
        RawDepth(Array2::from_shape_fn((1080, 1920), |at| {
            frame.depth().0[from(at)]
        })),
        Intrinsics::centred(3.0 * fx, 1920, 1080),
    )
    .expect("the images are of one size")
}
