//! `eval`'s studies, recipes and protocols, on simulated people.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use depthgate::simulator::{Person, Stance};
use image::{GrayImage, Luma};

use super::Files;
use crate::support::daemon::{Run, depthgate};
use crate::support::models;

const SEEDS: [u64; 4] = [2, 5, 6, 9];
const VARIATIONS: [&str; 3] = ["0-front", "1-again", "2-later"];

fn eval(files: &Files, args: &str) -> Run {
    let mut command = depthgate();
    command
        .current_dir(files.path(""))
        .args(["--json", "--data-dir", "data", "eval"]);
    Run::of(command.args(args.split(' ')))
}

/// Whole frames, in `set`.
fn frames(people: usize) -> Files {
    let files = Files::new();
    for seed in &SEEDS[..people] {
        std::fs::create_dir_all(files.path(&format!("set/{seed}"))).unwrap();
        for (noise, name) in (0..).zip(VARIATIONS) {
            files.capture(
                &format!("set/{seed}/{name}"),
                &Person::new(*seed).capture(Stance::default(), noise),
            );
        }
    }
    files
}

/// Small pictures of a pattern for each person, with 8-bit depth, in `set` and in `set.csv`.
fn patterns() -> Files {
    let files = Files::new();
    let mut manifest = "person,colour,depth,sitting\n".to_owned();
    for person in 1..=5_u32 {
        std::fs::create_dir_all(files.path(&format!("set/{person}"))).unwrap();
        for (shift, name) in (0..).zip(VARIATIONS) {
            let picture = GrayImage::from_fn(80, 80, |x, y| {
                let wave = (((x + shift) * person + y * (6 - person)) as f32 / 14.0).sin();
                Luma([(128.0 + 90.0 * wave) as u8])
            });
            let stem = format!("set/{person}/{name}");
            for extension in ["png", "depth.png"] {
                picture
                    .save(files.path(&format!("{stem}.{extension}")))
                    .unwrap();
            }
            writeln!(
                manifest,
                "{person},{stem}.png,{stem}.depth.png,s{}",
                shift.min(1)
            )
            .unwrap();
        }
    }
    files.write("set.csv", manifest);
    files
}

#[test]
fn every_study_runs_and_names_every_method() {
    let Some(models) = models() else { return };
    let files = frames(3);
    let run = eval(
        &files,
        &format!("set --study all --enroll 2 --models {}", models.display()),
    )
    .exits(0);
    assert!(
        run.stderr.contains("eval-report") && !run.stderr.contains("Skipped"),
        "{}",
        run.stderr
    );
    assert!(files.path("eval-report/report.html").is_file());
    let lines = run.objects();
    let right = lines.iter().filter(|line| line["rank1"] == 1.0);
    let words: BTreeSet<_> = right
        .flat_map(|line| line["recipe"].as_str().unwrap().split(['+', '/']))
        .collect();
    let methods = "none paper li ea wa depth grey average gradient dwt cnn-fusion rise case-a case-b case-c \
        case-d case-e case-f adm pca 3d-pca hog lbp lpq gist bsif log-gabor conv5 nn forest crc ahisd chisd \
        cdl mmd mda sanp sum borda sift phog fplbp src embedding";
    for method in methods.split(' ') {
        assert!(
            words.contains(method),
            "no recipe with {method} names everyone"
        );
    }
}

#[test]
fn a_profile_ranks_alike_alone_and_in_a_study() {
    let files = frames(4);
    let alone = eval(&files, "set --profile classic --report out")
        .exits(0)
        .object();
    assert_eq!(
        (&alone["rank1"], &alone["counts"]["probes"]),
        (&1.0.into(), &8.into())
    );
    let study = eval(&files, "set --study profiles").exits(0);
    assert!(study.stderr.contains("Skipped 1 recipe") && study.stderr.contains("models fetch"));
    let figures = |folder: &str, place: usize| {
        let text = std::fs::read(files.path(&format!("{folder}/report.json"))).unwrap();
        serde_json::from_slice::<serde_json::Value>(&text).unwrap()["studies"][0]["results"][place]
            .clone()
    };
    assert_eq!(figures("out", 0)["recipe"], alone["recipe"]);
    assert_eq!(figures("out", 0), figures("eval-report", 1));

    let open = eval(&files, "set --profile classic --protocol open-set")
        .exits(0)
        .object();
    assert_eq!(
        (&open["strangers"]["probes"], &open["counts"]["probes"]),
        (&15.into(), &30.into())
    );
}

#[test]
fn each_protocol_probes_with_what_it_should() {
    let files = patterns();
    let recipe = "--cropped --recipe cropped/crop/wa/dwt/hog/nn";
    for (args, probes) in [
        ("set", 10),
        ("set --protocol 40-60 --seed 7", 30),
        ("set --protocol open-set", 40),
        ("set --protocol variation --gallery later --probe Front", 5),
        ("set.csv --protocol sitting --gallery s1", 5),
    ] {
        let line = eval(&files, &format!("{args} {recipe}")).exits(0).object();
        assert_eq!(
            (&line["probes"], &line["rank1"]),
            (&probes.into(), &1.0.into()),
            "{args}"
        );
        assert_eq!(line["open_set"].is_array(), args.contains("open-set"));
    }
    for (args, words) in [
        ("set --protocol sitting", "no capture has a sitting"),
        (
            "set --protocol variation --gallery up",
            "there are: again, front, later",
        ),
        ("set --gallery front", "need --protocol"),
        ("set --enroll 3", "none is left to probe"),
    ] {
        eval(&files, &format!("{args} {recipe}")).fails_with(words);
    }
    assert!(!files.path("eval-report").exists());
}

#[test]
fn eight_bit_depth_runs_only_the_recipes_that_need_no_millimetres() {
    let files = patterns();
    let study = eval(&files, "set --study baselines").exits(0);
    assert!(study.stderr.contains("--cropped") && study.stderr.contains("Skipped"));
    assert_eq!(study.objects().len(), 8);
    assert_eq!(
        eval(&files, "set --cropped").exits(0).object()["recipe"],
        "cropped/crop/paper/rise/forest"
    );
    for args in [
        "set",
        "set --cropped --profile paper",
        "set --recipe viola-jones/crop/paper/adm/nn",
    ] {
        eval(&files, args).fails_with("8-bit");
    }
    eval(
        &files,
        "set --cropped --recipe cropped/crop/wa/grey/conv5/nn",
    )
    .fails_with("models fetch");
}

#[test]
fn results_are_printed_though_the_report_cannot_be_written() {
    let run = eval(&patterns(), "set --cropped --report set.csv/out")
        .fails_with("cannot write the report");
    assert_eq!(run.object()["probes"], 10);
}
