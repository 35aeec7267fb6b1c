use super::*;
use crate::eval::{Failure, Histogram, Variation};

const HOSTILE: &str = "=1+1<script>\"";

fn result(recipe: &str, rank1: f64) -> Performance {
    Performance {
        recipe: recipe.into(),
        enrolled: Some(3),
        probes: 8,
        no_face: 1,
        chance: 0.5,
        rank1,
        rank5: 1.0,
        deviations: None,
        cmc: vec![rank1, 1.0],
        det: vec![(0.0, 1.0), (0.25, 0.125), (1.0, 0.0)],
        eer: 0.2,
        scores: Histogram {
            range: (-1.0, 1.0),
            own: vec![1, 7],
            others: vec![8, 0],
        },
        open_set: None,
        variations: vec![Variation {
            name: HOSTILE.into(),
            probes: 8,
            rank1,
        }],
    }
}

fn report(results: Vec<Performance>) -> [String; 6] {
    let text = || HOSTILE.to_owned();
    let findings = Findings {
        set: text(),
        people: 2,
        captures: 14,
        protocol: text(),
        failures: vec![Failure {
            detector: text(),
            person: text(),
            capture: text(),
            variation: Some(text()),
            reason: text(),
        }],
        studies: vec![Study {
            name: "s".into(),
            question: text(),
            results,
            skipped: vec![(text(), text())],
        }],
    };
    let folder = tempfile::tempdir().unwrap();
    let paths = write_report(&findings, &folder.path().join("new")).unwrap();
    paths.map(|path| fs::read_to_string(path).unwrap())
}

#[test]
fn every_file_has_the_same_figures() {
    let [page, json, results, curves, ..] =
        report(vec![result("worse", 0.5), result("better", 0.875)]);
    assert!(page.find("87.5%").unwrap() < page.find("<code>worse").unwrap());
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["studies"][0]["results"][1]["rank1"], 0.875);
    assert_eq!(
        results.lines().nth(1),
        Some("s,better,3,8,1,0.5,0.875,,1,,0.2,,,")
    );
    for point in [
        "cmc,1,0.875",
        "det,0.25,0.125",
        "own_scores,0.5,7",
        "other_scores,-0.5,8",
    ] {
        assert!(
            curves.contains(&format!("s,better,3,{point}\r\n")),
            "{point}"
        );
    }
}

#[test]
fn text_stays_text_and_nothing_is_fetched() {
    let [page, _, sheets @ ..] = report(vec![result(HOSTILE, 0.5)]);
    assert!(page.contains("=1+1&lt;script&gt;"));
    for markup in ["<script", "<link", "src=", "url("] {
        assert!(!page.contains(markup), "{markup}");
    }
    for sheet in sheets {
        assert!(sheet.contains("'=1+1") && !sheet.replace("'=", "").contains('='));
    }
}

#[test]
fn a_long_study_is_folded_and_only_its_best_are_drawn() {
    let [page, ..] = report(
        (0..300)
            .map(|i| result("r", f64::from(i) / 300.0))
            .collect(),
    );
    assert!(page.contains("<summary>The other 288"));
    assert_eq!(page.matches("role=\"img\"").count(), 2 + charts::CURVES);
}

#[test]
fn missing_figures_are_left_blank() {
    for range in [
        (0.0, 0.0),
        (1.0, 1.0 + f64::EPSILON),
        (f64::INFINITY, f64::NEG_INFINITY),
    ] {
        let mut empty = result("empty", f64::NAN);
        (empty.eer, empty.det, empty.scores.range) = (f64::NAN, Vec::new(), range);
        let [page, _, results, ..] = report(vec![empty]);
        assert!(!page.contains("NaN") && !results.contains("NaN"));
    }
    assert!(report(Vec::new())[0].contains("None could run"));
}
