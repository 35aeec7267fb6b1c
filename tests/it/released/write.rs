//! Writes this release's folder in `tests/released`, through the real binary. Everyone is simulated.

use std::time::Duration;

use depthgate::frame::{Frame, RawDepth, Region, write_capture};
use depthgate::simulator::{Person, Stance};
use jiff::Timestamp;
use nalgebra::Point3;
use ndarray::s;

use super::*;
use crate::support::daemon::wait_for;

/// The simulated camera brings the thresholds that simulated people need.
const CONFIG: &str = r#"fusion = "sum"
false_match_rate = 0.001
drain_seconds = 5
events_megabytes = 8
listen = "127.0.0.1:0"
hosts = ["door.example.org"]

[camera]
source = "simulated"
led = true
tilt_degrees = 10
stall_seconds = 20
hang_seconds = 60

[door]
watch = false
name = "front"
galleries = ["default", "实验室"]
mode = "card-and-face"
near_metres = 0.5
far_metres = 1.1
region = [0.2, 0, 0.8, 1]
grant_seconds = 4
claim_seconds = 15
"#;

/// Each face's part, seed, the reason that it must be given, and whom it must be matched with.
const FACES: [(&str, u64, &str, Option<&str>); 5] = [
    ("active", 2, "match", Some("1042")),
    ("photo", 5, "match", Some("王小明")),
    ("suspended", 6, "suspended", None),
    ("expired", 9, "expired", None),
    ("erased", 10, "below_threshold", None),
];

/// Cut close, and with every other pixel, to keep the files small.
fn face(seed: u64, yaw: f32, noise: u64) -> Frame {
    let stance = Stance {
        position_mm: Point3::new(0.0, 0.0, 650.0),
        yaw,
        ..Stance::default()
    };
    let head = Region {
        x: 238,
        y: 148,
        width: 164,
        height: 200,
    };
    let head = Person::new(seed).capture(stance, noise).crop(head);
    let colour = head
        .colour()
        .slice(s![..;2, ..;2])
        .as_standard_layout()
        .into_owned();
    let depth = head
        .depth()
        .0
        .slice(s![..;2, ..;2])
        .as_standard_layout()
        .into_owned();
    let camera = head.intrinsics().scaled(head.dim(), depth.dim());
    Frame::new(colour, RawDepth(depth), camera).unwrap()
}

/// Writes `folder/NUMBER.jpg`, and its depth unless it is a photo.
fn save(folder: &Path, number: u64, frame: &Frame, photo: bool) -> PathBuf {
    let png = folder.join(format!("{number}.png"));
    write_capture(&png, frame).unwrap();
    let jpeg = png.with_extension("jpg");
    let (file, picture) = (fs::File::create(&jpeg).unwrap(), image::open(&png).unwrap());
    let encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(file, 95);
    picture.write_with_encoder(encoder).unwrap();
    fs::remove_file(&png).unwrap();
    if photo {
        fs::remove_file(png.with_extension("depth.png")).unwrap();
        fs::remove_file(folder.join("camera.json")).unwrap();
    }
    jpeg
}

/// Runs a client's command in `folder`. Its words are parted by commas.
#[track_caller]
fn order(daemon: &Daemon, folder: &Path, words: &str) -> Value {
    let words: Vec<_> = words.split(',').chain(["--json"]).collect();
    Run::of(daemon.command(&words).current_dir(folder))
        .exits(0)
        .object()
}

fn fill(daemon: &Daemon, scratch: &Path) {
    for (part, seed, ..) in FACES {
        for (number, yaw) in [(0, 0.0), (1, 8.0)] {
            save(
                &scratch.join(part),
                number,
                &face(seed, yaw, number),
                part == "photo",
            );
        }
    }
    let staff =
        "id,name,card number,expiry\n1043,\"Ng, Ada\",000012,never\ngone,Not Here,77,never\n";
    fs::write(scratch.join("staff.csv"), staff).unwrap();
    let soon = Timestamp::now() + Duration::from_secs(5);
    for words in [
        "galleries,create,Équipe de nuit",
        "enroll,1042,active/0.jpg,--name=Zoë O'Neil,--card=007731,--expires=2999-04-30T16:00Z,\
            --consent=signed form 12,--notice=Door privacy notice v3",
        "enroll,1042,active/1.jpg,--consent=accepté à la borne",
        "people,update,1042,--join=实验室",
        "enroll,王小明,photo/0.jpg,--photo,--name=王小明,--consent=已签署同意书",
        "enroll,søren,suspended/0.jpg,--name=Søren Ångström,--card=5150,--consent=form 13",
        "people,suspend,1042",
        "people,resume,1042",
        "people,suspend,søren",
        &format!("enroll,visitor-7,expired/0.jpg,--consent=form 14,--expires={soon:.0}"),
        "enroll,leaver,erased/0.jpg,--name=Lee Ver,--card=99,--consent=form 15",
        "people,import,staff.csv,--gallery=实验室",
        "people,erase,gone,--yes",
        "identify,active/0.jpg",
        "verify,1042,active/1.jpg",
    ] {
        order(daemon, scratch, words);
    }
    wait_for("the visitor to expire", || {
        (order(daemon, scratch, "people,show,visitor-7")["state"] == "expired").then_some(())
    });
    daemon
        .json(&["identify"], [scratch.join("suspended/0.jpg")])
        .exits(1);
}

fn write_probes(out: &Path) -> Vec<Probe> {
    let write = |(part, seed, reason, person): (&str, u64, &str, Option<&str>)| {
        let photo = part == "photo";
        save(
            &out.join("probes").join(part),
            0,
            &face(seed, 2.0, 7),
            photo,
        );
        Probe {
            file: format!("probes/{part}/0.jpg"),
            photo,
            reason: reason.to_owned(),
            person: person.map(str::to_owned),
        }
    };
    FACES.into_iter().map(write).collect()
}

fn write_calibration(scratch: &Path, out: &Path) {
    for seed in 100..140 {
        save(
            &scratch.join(format!("crowd/{seed}")),
            0,
            &face(seed, 0.0, seed),
            false,
        );
    }
    let words = "calibrate crowd --profile classic --data-dir calibrated";
    Run::of(depthgate().current_dir(scratch).args(words.split(' '))).exits(0);
    let file = scratch.join("calibrated/calibration-classic.json");
    fs::write(out.join("calibration.json"), fs::read(file).unwrap()).unwrap();
}

/// Founds a site with the store, and gives the site's events.
fn write_site(daemon: Daemon, scratch: &Path, out: &Path) -> Vec<Value> {
    let (database, config) = (database().unwrap(), scratch.join("site.toml"));
    Run::of(
        depthgate()
            .args(["site", "keygen"])
            .arg(out.join("site.key")),
    )
    .exits(0);
    let (url, key) = (database.url(), out.join("site.key"));
    let site = format!("[site]\nname = 'reception'\nurl = '{url}'\nkey_file = {key:?}");
    fs::write(&config, format!("{CONFIG}{site}")).unwrap();
    let daemon = daemon.restart_with(|serve| flags(serve, &config, Profile::Full));
    // This leaves a tombstone.
    order(
        &daemon,
        out,
        "enroll,leaver,probes/erased/0.jpg,--consent=form 16",
    );
    order(&daemon, out, "people,erase,leaver,--yes");
    let own = list(&daemon, "events");
    let events = wait_for("the site to have the erasure", || {
        let sent = list(&daemon, "site events");
        (sent.last()?["seq"] == own.last()?["seq"]).then_some(sent)
    });
    // Only a recent psql knows `\restrict`, and the comments name the server's build.
    let dump = database.dump();
    let kept = |line: &&str| {
        !["\\restrict", "\\unrestrict", "--"]
            .iter()
            .any(|it| line.starts_with(it))
    };
    fs::write(
        out.join("site.sql"),
        dump.split_inclusive('\n').filter(kept).collect::<String>(),
    )
    .unwrap();
    events
}

#[test]
#[ignore = "run once for each release; see tests/released/README.md"]
fn this_release() {
    let folder = Path::new(FOLDER).join(env!("CARGO_PKG_VERSION"));
    assert!(!folder.exists(), "a release's files are never rewritten");
    models().expect("a photo needs the full profile");
    let (draft, scratch) = (TempDir::new_in(FOLDER).unwrap(), TempDir::new().unwrap());
    let (out, scratch) = (draft.path(), scratch.path());
    let config = out.join("depthgate.toml");
    fs::write(&config, CONFIG).unwrap();

    let mut daemon = Daemon::start_with(|serve| flags(serve, &config, Profile::Full));
    fill(&daemon, scratch);
    let [live, revoked, _] = [
        "tokens,create,Entrée,--role=client,--scores,--galleries=实验室",
        "tokens,create,a lost laptop,--role=admin",
        "tokens,create,an auditor,--role=auditor",
    ]
    .map(|words| order(&daemon, out, words));
    // A stop is what writes when each person was last seen.
    assert!(daemon.stop(Signal::TERM).success());
    let mut daemon = daemon.restart_with(|serve| flags(serve, &config, Profile::Full));
    order(&daemon, out, "backup,people.backup");
    order(&daemon, out, "people,erase,leaver,--yes");
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    order(
        &daemon,
        out,
        &format!("tokens,revoke,{}", text(&revoked["id"])),
    );

    let people = list(&daemon, "people list");
    let mut expected = Expected {
        pictures: pictures(&daemon, &people),
        people,
        galleries: list(&daemon, "galleries list"),
        tokens: list(&daemon, "tokens list"),
        live_token: text(&live["token"]),
        revoked_token: text(&revoked["token"]),
        events: list(&daemon, "events"),
        site_events: Vec::new(),
        probes: write_probes(out),
    };
    assert!(daemon.stop(Signal::TERM).success());
    // An archive keeps the modes, the empty folders and the holes that git would not, and xz finds
    // the pages that sled wrote twice.
    let mut tar = Command::new("tar");
    tar.args("--sparse --sort=name --owner=0 --group=0 --numeric-owner -cJf".split(' '));
    tar.arg(out.join("data.tar.xz")).arg("data");
    Run::of(tar.current_dir(daemon.data_dir().parent().unwrap())).exits(0);

    expected.site_events = write_site(daemon, scratch, out);
    write_calibration(scratch, out);
    let json = serde_json::to_string_pretty(&expected).unwrap();
    fs::write(out.join("expected.json"), json + "\n").unwrap();
    fs::rename(draft.keep(), folder).unwrap();
}
