//! The report's page. It has no script and fetches nothing.

use std::io;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::charts::{self, CURVES};
use super::ranked;
use super::tables::{self, Names, percent};
use crate::eval::{Findings, Performance, Study};
use crate::text::printable;

const STYLE: &str = include_str!("style.css");

pub(super) fn page(findings: &Findings) -> io::Result<Markup> {
    let set = printable(&findings.set);
    Ok(html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (set) " · depthgate evaluation" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    p.note { "depthgate " (env!("CARGO_PKG_VERSION")) " evaluation" }
                    h1 { (set) }
                    p { (findings.people) " people, " (findings.captures) " captures. Protocol: " (printable(findings.protocol.trim_end_matches('.'))) "." }
                    (overview(findings))
                    p.note {
                        b { "Rank 1" } " and " b { "rank 5" } " are the shares of probes whose own person comes first, or among the first five; \
                        ± is the standard deviation over repeats. A probe with no face is a miss. "
                        b { "EER" } " is the rate at which false matches and false non-matches are equal. \
                        The best of many recipes is flattered by having been chosen on these same probes."
                    }
                }
                @for (number, study) in findings.studies.iter().enumerate() {
                    section id={ "study-" (number) } { (section(study)?) }
                }
                section #failures {
                    h2 { "Failures to detect" }
                    (tables::failures(findings))
                }
            }
        }
    })
}

fn overview(findings: &Findings) -> Markup {
    html! {
        nav.wide {
            table {
                thead { tr { th.text { "Study" } th.text { "Best recipe" } th { "Rank 1" } th { "EER" } th { "Recipes" } } }
                tbody {
                    @for (number, study) in findings.studies.iter().enumerate() {
                        tr {
                            th.text.name scope="row" { a href={ "#study-" (number) } { (printable(&study.name)) } }
                            @if let Some(best) = ranked(study).first() {
                                td.text { (Names::of(study).label(best)) }
                                td { (percent(best.rank1)) }
                                td { (percent(best.eer)) }
                            } @else {
                                td.text colspan="3" { "None could run" }
                            }
                            td { (study.results.len()) }
                        }
                    }
                }
            }
            p { a href="#failures" { "Failures to detect" } ": " (findings.failures.len()) }
        }
    }
}

fn section(study: &Study) -> io::Result<Markup> {
    let (results, names) = (ranked(study), Names::of(study));
    Ok(html! {
        h2 { (printable(&study.name)) }
        p { (printable(&study.question)) }
        @if !results.is_empty() {
            (tables::results(&results, names))
            (figures(&results, names)?)
            (tables::variations(&results, names))
        }
        @if !study.skipped.is_empty() {
            details open[results.is_empty()] {
                summary { "Skipped recipes (" (study.skipped.len()) ")" }
                (tables::skipped(&study.skipped))
            }
        }
    })
}

fn figures(results: &[&Performance], names: Names) -> io::Result<Markup> {
    let best = &results[..results.len().min(CURVES)];
    let of = if best.len() < results.len() {
        format!(" of the best {CURVES}")
    } else {
        String::new()
    };
    Ok(html! {
        .together {
            h3 { "Curves" (of) }
            .curves {
                figure {
                    figcaption { b { "CMC." } " Higher is better." }
                    div role="img" aria-label="CMC curves" { (charts::cmc(best)?) }
                }
                figure {
                    figcaption { b { "DET." } " Lower is better. A rate of 0 is drawn on the edge." }
                    div role="img" aria-label="DET curves" { (charts::det(best)?) }
                }
            }
            ol.legend {
                @for (place, result) in best.iter().enumerate() {
                    li { (charts::swatch(place)) span { (names.label(result)) } }
                }
            }
        }
        .together {
            h3 { "Score distributions" (of) }
            p.note {
                "A probe against " span.key.own { "its own person" } " and against " span.key.others { "anyone else" }
                ", each scaled to the same area. The less they overlap, the better."
            }
            .scores {
                @for result in best {
                    figure {
                        div role="img" aria-label="Score distributions" { (charts::scores(&result.scores)?) }
                        figcaption { (names.label(result)) }
                    }
                }
            }
        }
    })
}
