//! `calibrate`, `eval` and `inspect`, which need no daemon.

use std::path::{Path, PathBuf};

use depthgate::frame::list_people;

use super::{Files, face};
use crate::support::daemon::{Daemon, Run, depthgate};
use crate::support::{mean_colour_network, models, real_data};

fn run(files: &Files, args: &[&str], last: &Path) -> Run {
    let mut command = depthgate();
    command
        .current_dir(files.path(""))
        .args(["--json", "--data-dir", "data"]);
    Run::of(command.args(args).arg(last))
}

/// A folder of simulated people with one capture each.
fn people(files: &Files, folder: &str, seeds: std::ops::Range<u64>) -> Vec<PathBuf> {
    let write = |seed| {
        std::fs::create_dir_all(files.path(&format!("{folder}/{seed}"))).unwrap();
        files.capture(&format!("{folder}/{seed}/0"), &face(seed))
    };
    seeds.map(write).collect()
}

fn serve_with(config: &Path) -> Daemon {
    Daemon::start_with(|serve| serve.args(["--camera", "none", "--config"]).arg(config))
}

#[test]
fn a_site_whose_people_look_alike_gets_thresholds_that_keep_them_apart() {
    let files = Files::new();
    people(&files, "site", 100..140);
    let written = run(&files, &["calibrate"], Path::new("site"))
        .exits(0)
        .object();
    assert_eq!(
        (&written["people"], &written["profile"]),
        (&40.into(), &"classic".into())
    );

    let visitors = people(&files, "visitors", 0..20);
    let top_score = |config: &str| {
        let daemon = serve_with(&files.write("c.toml", config));
        daemon.enroll("ada", &visitors[0]).exits(0);
        let answers = daemon.json(&["identify"], &visitors).objects();
        assert_eq!(answers[0]["person"], "ada");
        let scores = answers[1..]
            .iter()
            .filter_map(|answer| answer["candidates"][0]["score"].as_f64());
        (
            scores.fold(f64::MIN, f64::max),
            answers[1..]
                .iter()
                .filter(|answer| answer["outcome"] == "match")
                .count(),
        )
    };
    let (shipped, own) = (
        top_score(""),
        top_score("calibration = 'data/calibration-classic.json'"),
    );
    assert!(own.0 < shipped.0 && own.1 == 0, "{own:?} {shipped:?}");

    // It holds for one profile only, and a damaged one is not passed over.
    let serve = |profile| {
        run(
            &files,
            &[
                "serve",
                "--camera",
                "none",
                "--profile",
                profile,
                "--config",
            ],
            Path::new("c.toml"),
        )
    };
    serve("paper").fails_with("fitted for another profile");
    files.write("data/calibration-classic.json", "{");
    files.write("c.toml", "");
    serve("classic").fails_with("cannot use the calibration");
}

#[test]
fn too_few_people_are_refused_and_nothing_is_written() {
    let files = Files::new();
    people(&files, "site", 0..3);
    run(&files, &["calibrate"], Path::new("site")).fails_with("only 3 people");
    assert!(!files.path("data").exists());
}

#[test]
fn an_own_embedding_ranks_but_matches_only_once_calibrated() {
    let (Some(models), Some(kiosk)) = (models(), real_data("kiosk")) else {
        return;
    };
    let files = Files::new();
    files.write("own.onnx", mean_colour_network(112));
    let capture = &list_people(&kiosk).unwrap()[0].captures[0];
    let answer = |keys: &str| {
        let config = files.write(
            "c.toml",
            format!("{keys}\n[embedding]\nfile = 'own.onnx'\npreset = 'arcface'"),
        );
        let daemon = Daemon::start_with(|serve| {
            serve
                .args(["--camera", "none", "--config"])
                .arg(&config)
                .arg("--models")
                .arg(&models)
        });
        daemon.enroll("ada", capture).exits(0);
        if keys.is_empty() {
            daemon.run(&["calibrate"]).fails_with("on a folder");
        }
        daemon.json(&["identify"], [capture]).object()
    };
    let before = answer("");
    assert_eq!(
        (&before["reason"], &before["candidates"][0]["person"]),
        (&"uncalibrated".into(), &"ada".into())
    );
    run(
        &files,
        &[
            "calibrate",
            "--config",
            "c.toml",
            "--models",
            models.to_str().unwrap(),
        ],
        &kiosk,
    )
    .exits(0);
    assert_eq!(
        answer("calibration = 'data/calibration-full.json'")["person"],
        "ada"
    );
}

#[test]
fn eval_ranks_by_either_fusion() {
    let Some(kiosk) = real_data("kiosk") else {
        return;
    };
    let files = Files::new();
    for fusion in ["sum", "borda"] {
        let line = run(
            &files,
            &["eval", "--profile", "paper", "--fusion", fusion],
            &kiosk,
        )
        .exits(0)
        .object();
        assert_eq!(
            line["recipe"],
            format!("viola-jones/crop/paper/rise+adm/forest/{fusion}")
        );
        assert!(
            line["rank5"].as_f64() > Some(0.6) && line["rank1"].as_f64() < line["rank5"].as_f64()
        );
    }
    run(&files, &["eval", "--enroll", "9"], &kiosk).fails_with("none is left to probe");
}

#[test]
fn inspect_draws_a_picture_and_overwrites_nothing() {
    let files = Files::new();
    let capture = files.capture("ada", &face(2));
    assert_eq!(
        run(&files, &["inspect"], &capture).exits(0).object()["picture"],
        "ada.stages.png"
    );
    assert!(image::open(files.path("ada.stages.png")).unwrap().width() > 900);
    run(&files, &["inspect"], &capture).fails_with("--output names another file");
}
