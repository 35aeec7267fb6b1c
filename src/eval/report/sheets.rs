//! The figures as CSV, one observation to a row. Shares are fractions.

use std::io;

use super::ranked;
use crate::eval::{Findings, Performance};
use crate::text::table::{BYTE_ORDER_MARK, as_text};

pub(super) fn results(findings: &Findings) -> io::Result<Vec<u8>> {
    let header = "study recipe enrolled probes no_face chance rank1 rank1_sd rank5 rank5_sd eer \
        open_set_at_1_percent open_set_at_10_percent skipped";
    let rows = findings.studies.iter().flat_map(|study| {
        let ran = ranked(study).into_iter().map(|result| {
            let (sd1, sd5) = result.deviations.unzip();
            let (strict, lax) = result.open_set.unzip();
            let shares = [
                Some(result.chance),
                Some(result.rank1),
                sd1,
                Some(result.rank5),
                sd5,
                Some(result.eer),
                strict,
                lax,
            ];
            let mut row = about(
                &study.name,
                result,
                [result.probes.to_string(), result.no_face.to_string()],
            );
            row.extend(shares.map(|share| share.map(number).unwrap_or_default()));
            row.push(String::new());
            row
        });
        let skipped = study.skipped.iter().map(|(recipe, why)| {
            let mut row = vec![as_text(&study.name), as_text(recipe)];
            row.resize(header.split(' ').count() - 1, String::new());
            row.push(as_text(why));
            row
        });
        ran.chain(skipped)
    });
    sheet(header, rows)
}

pub(super) fn curves(findings: &Findings) -> io::Result<Vec<u8>> {
    let rows = all(findings).flat_map(|(study, result)| {
        let (scores, (low, high)) = (&result.scores, result.scores.range);
        let bins = |counts: &[usize]| {
            let width = (high - low) / counts.len() as f64;
            let bin = |(i, &count)| (low + (i as f64 + 0.5) * width, count as f64);
            counts.iter().enumerate().map(bin).collect()
        };
        let curves: [(_, Vec<_>); 4] = [
            (
                "cmc",
                (1..)
                    .map(f64::from)
                    .zip(result.cmc.iter().copied())
                    .collect(),
            ),
            ("det", result.det.clone()),
            ("own_scores", bins(&scores.own)),
            ("other_scores", bins(&scores.others)),
        ];
        curves.into_iter().flat_map(move |(curve, points)| {
            let row = move |(x, y)| about(study, result, [curve.to_owned(), number(x), number(y)]);
            points.into_iter().map(row)
        })
    });
    sheet("study recipe enrolled curve x y", rows)
}

pub(super) fn variations(findings: &Findings) -> io::Result<Vec<u8>> {
    let rows = all(findings).flat_map(|(study, result)| {
        result.variations.iter().map(move |kind| {
            about(
                study,
                result,
                [
                    as_text(&kind.name),
                    kind.probes.to_string(),
                    number(kind.rank1),
                ],
            )
        })
    });
    sheet("study recipe enrolled variation probes rank1", rows)
}

pub(super) fn failures(findings: &Findings) -> io::Result<Vec<u8>> {
    let rows = findings.failures.iter().map(|failure| {
        let variation = failure.variation.as_deref().unwrap_or_default();
        let cells = [
            &*failure.detector,
            &failure.person,
            &failure.capture,
            variation,
            &failure.reason,
        ];
        cells.map(as_text).to_vec()
    });
    sheet("detector person capture variation reason", rows)
}

fn all(findings: &Findings) -> impl Iterator<Item = (&str, &Performance)> {
    let studies = findings.studies.iter();
    studies.flat_map(|study| {
        ranked(study)
            .into_iter()
            .map(|result| (&*study.name, result))
    })
}

/// The cells that say whose figures these are, and then the figures.
fn about<const N: usize>(study: &str, result: &Performance, figures: [String; N]) -> Vec<String> {
    let enrolled = result.enrolled.map(|count| count.to_string());
    let whose = [
        as_text(study),
        as_text(&result.recipe),
        enrolled.unwrap_or_default(),
    ];
    whose.into_iter().chain(figures).collect()
}

/// Empty where there is no figure.
fn number(value: f64) -> String {
    if value.is_finite() {
        value.to_string()
    } else {
        String::new()
    }
}

fn sheet(header: &str, rows: impl Iterator<Item = Vec<String>>) -> io::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(BYTE_ORDER_MARK.as_bytes().to_vec());
    writer.write_record(header.split(' '))?;
    for row in rows {
        writer.write_record(row)?;
    }
    writer.into_inner().map_err(|error| error.into_error())
}
