//! Capture files as people really bring them.

use std::fs::{self, File};
use std::path::Path;

use depthgate::frame::{EncodedCapture, MAX_FILE_BYTES};
use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageEncoder, ImageFormat};

use super::{Files, dark, face};
use crate::support::daemon::{Daemon, Run, depthgate, wait_for};

fn png(image: DynamicImage) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[test]
fn a_bad_capture_gets_its_cause_and_stores_nothing() {
    let (daemon, files) = (Daemon::start("none"), Files::new());
    let good = files.capture("good", &face(1));
    let EncodedCapture { colour, depth, .. } = EncodedCapture::read(&good).unwrap();
    let depth = depth.unwrap();
    let decoded = image::load_from_memory(&depth).unwrap();
    let (narrow, eight_bit) = (
        png(decoded.crop_imm(0, 0, 333, 480)),
        png(decoded.to_luma8().into()),
    );
    let heic = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic";

    let cases: [(&[u8], &[u8], &str); 7] = [
        (&colour[..colour.len() / 2], &depth, "corrupt"),
        (&colour, b"not an image", "not an image"),
        (&colour, &narrow, "sizes do not match"),
        (b"P6 60000 60000 255\n", &depth, "too large"),
        (&colour, &eight_bit, "8-bit"),
        (heic, &depth, "HEIC"),
        (b"", &depth, "empty"),
    ];
    let refused = |bad: &Path, cause| {
        let run = daemon.json(&["enroll", "ada", "--consent", "a test"], [&good, bad]);
        run.fails_with(cause).fails_with(bad.to_str().unwrap());
        daemon.json(&["identify"], [bad]).fails_with(cause);
    };
    for (colour, depth, cause) in cases {
        files.write("bad.depth.png", depth);
        refused(&files.write("bad.png", colour), cause);
    }
    let huge = File::create(files.path("bad.png")).unwrap();
    huge.set_len(MAX_FILE_BYTES as u64 + 1).unwrap();
    refused(&files.path("bad.png"), "too large");
    refused(&files.write("alone.png", &colour), "depth is missing");
    assert_eq!(daemon.restart("none").status()["people"], 0);
}

#[test]
fn an_unreadable_capture_among_many_is_an_error_in_its_place() {
    let (daemon, files) = (Daemon::start("none"), Files::new());
    let (ada, corrupt) = (
        files.capture("ada", &face(1)),
        files.capture("corrupt", &face(1)),
    );
    fs::write(&corrupt, "not an image").unwrap();
    daemon.enroll("ada", &ada).exits(0);

    let asked = [&ada, &files.path("missing.png"), &corrupt, &ada];
    let run = daemon
        .json(&["identify"], asked)
        .fails_with("missing.png")
        .fails_with("corrupt.png");
    let lines = run.objects();
    assert_eq!(lines.len(), 4);
    for (i, line) in lines.iter().enumerate() {
        assert_eq!(line["capture"], asked[i].to_str().unwrap());
        assert_eq!(line["error"].is_string(), i == 1 || i == 2, "{line}");
        assert_eq!(line["outcome"] == "match", i == 0 || i == 3, "{line}");
    }
}

#[test]
fn a_jpeg_is_recognised_in_each_exif_orientation() {
    let (daemon, files) = (Daemon::start("none"), Files::new());
    let original = files.capture("original", &face(1));
    let depth = fs::read(original.with_extension("depth.png")).unwrap();
    let jpegs = (1..=8).map(|tag| {
        let mut stored = image::open(&original).unwrap();
        stored.apply_orientation(match Orientation::from_exif(tag).unwrap() {
            Orientation::Rotate90 => Orientation::Rotate270,
            Orientation::Rotate270 => Orientation::Rotate90,
            its_own_inverse => its_own_inverse,
        });
        // A little-endian TIFF header, then one directory whose one entry is the orientation.
        let exif = [
            b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0",
            &[tag, 0, 0, 0, 0, 0, 0, 0][..],
        ];
        let mut jpeg = Vec::new();
        let mut encoder = JpegEncoder::new_with_quality(&mut jpeg, 100);
        encoder.set_exif_metadata(exif.concat()).unwrap();
        stored.write_with_encoder(encoder).unwrap();
        files.write(&format!("{tag}.depth.png"), &depth);
        files.write(&format!("{tag}.jpg"), jpeg)
    });
    let jpegs: Vec<_> = jpegs.collect();
    daemon.enroll("ada", &original).exits(0);
    assert_eq!(
        daemon
            .json(&["verify", "ada"], jpegs)
            .exits(0)
            .objects()
            .len(),
        8
    );
}

#[test]
fn untidy_folders_import_as_clean_ones_do() {
    let (tidy, untidy) = (Files::new(), Files::new());
    let mut probes = Vec::new();
    for (seed, person) in [(1, "Ada K. Byron"), (2, "o'neil.j")] {
        let colour = tidy.capture(&format!("{person}/0"), &face(seed));
        let copy = |name: &str, from: &Path| {
            untidy.write(&format!("{person}/{name}"), fs::read(from).unwrap())
        };
        copy("My Photo v1.2.PNG", &colour);
        copy(
            "My Photo v1.2.DEPTH.PNG",
            &colour.with_extension("depth.png"),
        );
        for clutter in [
            ".DS_Store",
            "._My Photo v1.2.PNG",
            "Thumbs.db",
            "desktop.ini",
        ] {
            untidy.write(&format!("{person}/{clutter}"), "clutter");
        }
        probes.push(colour);
    }
    for clutter in [
        ".DS_Store",
        ".Trash-1000/x.png",
        "__MACOSX/._x.png",
        "README.txt",
    ] {
        untidy.write(clutter, "clutter");
    }
    let [from_tidy, from_untidy] = [&tidy, &untidy].map(|files| {
        let daemon = Daemon::start("none");
        let run = daemon.json(&["import", "--consent", "a test"], [files.path("")]);
        assert_eq!(run.exits(0).objects().len(), 2);
        let answers = daemon.json(&["identify"], &probes).exits(0).objects();
        let best = |answer: &serde_json::Value| {
            (
                answer["person"].clone(),
                answer["candidates"][0]["adm"].clone(),
            )
        };
        answers.iter().map(best).collect::<Vec<_>>()
    });
    assert_eq!(from_tidy, from_untidy);
    assert_eq!(from_tidy[0].0, "Ada K. Byron");
}

#[test]
fn import_goes_on_past_a_bad_person_and_says_why() {
    let (daemon, files) = (Daemon::start("none"), Files::new());
    files.capture("a-dark/0", &dark());
    files.capture("d-good/0", &face(1));
    files.capture("d-good/1", &dark());
    let import = ["import", "--consent", "a test"];
    let lines = daemon.json(&import, [files.path("")]).exits(1).objects();
    assert_eq!(lines[0]["reason"], "too_dark");
    assert_eq!(lines[1]["outcome"], "enrolled");
    assert_eq!(lines[1]["captures"][1]["reason"], "too_dark");

    fs::write(files.capture("b-corrupt/0", &face(2)), "junk").unwrap();
    files.write("c-empty/notes.txt", "");
    let run = Run::of(daemon.command(&import).arg(files.path("")));
    let run = run
        .fails_with("not an image")
        .fails_with("c-empty: there are no captures");
    let summary = "Enrolled 1 of 4 people.\nNot enrolled: a-dark, b-corrupt, c-empty\n";
    assert!(run.stdout.ends_with(summary), "{}", run.stdout);
    assert_eq!(daemon.status()["people"], 1);
}

#[test]
fn a_recording_replays_whole() {
    let files = Files::new();
    let record = || {
        Run::of(
            depthgate()
                .args(["record", "--json", "--camera", "simulated", "--frames", "3"])
                .arg(files.path("take")),
        )
    };
    assert_eq!(record().exits(0).object()["frames"], 3);
    record().fails_with("already holds captures");

    let daemon = Daemon::start(&format!("replay:{}", files.path("take").display()));
    let camera = wait_for("the replay to end", || {
        Some(daemon.status()["camera"].take()).filter(|camera| camera["state"] == "ended")
    });
    assert_eq!(camera["frames"], 3);
}

#[test]
fn a_seed_chooses_who_is_recorded() {
    let files = Files::new();
    let record = |folder: &str, camera: &str, seed: &str| {
        let options = ["--frames", "1", "--camera", camera, "--seed", seed];
        Run::of(
            depthgate()
                .arg("record")
                .args(options)
                .arg(files.path(folder)),
        )
    };
    record("nobody", "none", "2").fails_with("--seed needs --camera simulated");
    for (folder, seed) in [("first", "2"), ("again", "2"), ("other", "9")] {
        record(folder, "simulated", seed).exits(0);
    }
    let daemon = Daemon::start("simulated");
    let path = |folder| files.path(folder).display().to_string();
    daemon
        .run(&["enroll", "ada", "--consent", "simulated", &path("first")])
        .exits(0);
    daemon.run(&["verify", "ada", &path("again")]).exits(0);
    daemon.run(&["verify", "ada", &path("other")]).exits(1);
}
