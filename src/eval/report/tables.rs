//! The tables on the report's page.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};

use crate::eval::{Failure, Findings, Performance, Study};
use crate::text::printable;

/// A longer table shows this many rows, and folds the rest away.
const OPEN_ROWS: usize = 12;
/// As many variations as fit across a printed page.
const COLUMNS: usize = 8;
/// The page stops at these; the CSV files have everything.
const MOST_VARIATIONS: usize = 48;
const MOST_FAILURES: usize = 2000;

/// How the results of one study are told apart.
#[derive(Clone, Copy)]
pub(super) struct Names {
    by_enrolled: bool,
}

impl Names {
    pub(super) fn of(study: &Study) -> Self {
        let mut pairs = study.results.windows(2);
        Self {
            by_enrolled: pairs.any(|pair| pair[0].enrolled != pair[1].enrolled),
        }
    }

    pub(super) fn label(self, result: &Performance) -> Markup {
        html! {
            code { (printable(&result.recipe)) }
            @if let Some(count) = result.enrolled.filter(|_| self.by_enrolled) {
                " " span.note.name { (count) " enrolled" }
            }
        }
    }
}

pub(super) fn percent(share: f64) -> String {
    if share.is_finite() {
        format!("{:.1}%", share * 100.0)
    } else {
        "–".to_owned()
    }
}

/// `row` is given each item's place, from 1.
fn folded<T>(head: Markup, items: &[T], row: impl Fn(usize, &T) -> Markup) -> Markup {
    // A fold is not worth a click for a few rows.
    let is_long = items.len() > OPEN_ROWS + OPEN_ROWS / 3;
    let (shown, rest) = items.split_at(if is_long { OPEN_ROWS } else { items.len() });
    let table = |first: usize, items: &[T]| {
        html! {
            .wide { table {
                thead { tr { (head) } }
                tbody { @for (place, item) in (first..).zip(items) { tr { (row(place, item)) } } }
            } }
        }
    };
    html! {
        (table(1, shown))
        @if is_long {
            details { summary { "The other " (rest.len()) } (table(1 + shown.len(), rest)) }
        }
    }
}

/// A cell that is shaded by its share.
fn shaded(class: &str, share: f64, deviation: Option<f64>) -> Markup {
    html! {
        td class=(class) style=[share.is_finite().then(|| format!("--share:{share:.2}"))] {
            (percent(share))
            @if let Some(deviation) = deviation { span.note { (format!(" ±{:.1}", deviation * 100.0)) } }
        }
    }
}

pub(super) fn results(results: &[&Performance], names: Names) -> Markup {
    let is_open_set = results.iter().any(|result| result.open_set.is_some());
    let head = html! {
        th.place { "#" } th.text.rest { "Recipe" } th { "Rank 1" } th { "Rank 5" } th { "EER" }
        @if is_open_set { th { "Open set, 1%" } th { "Open set, 10%" } }
        th { "Chance" } th { "Probes" } th { "No face" }
    };
    let table = folded(head, results, |place, result| {
        let (first, fifth) = result.deviations.unzip();
        let (strict, lax) = result.open_set.unwrap_or((f64::NAN, f64::NAN));
        html! {
            td.note { (place) }
            th.text scope="row" { (names.label(result)) }
            (shaded("bar", result.rank1, first))
            (shaded("", result.rank5, fifth))
            td { (percent(result.eer)) }
            @if is_open_set { td { (percent(strict)) } td { (percent(lax)) } }
            td { (percent(result.chance)) }
            td { (result.probes) }
            td { (result.no_face) }
        }
    });
    html! {
        (table)
        @if is_open_set {
            p.note { "Open set: the share of enrolled people's probes that are rightly named, at the thresholds that name 1% and 10% of strangers." }
        }
    }
}

pub(super) fn variations(results: &[&Performance], names: Names) -> Markup {
    let all = results.iter().flat_map(|result| &result.variations);
    let kinds: BTreeSet<_> = all.map(|kind| &kind.name).collect();
    let shown: Vec<_> = kinds.iter().copied().take(MOST_VARIATIONS).collect();
    let table = |kinds: &[&String]| {
        let head = html! {
            th.place { "#" } th.text.rest { "Recipe" }
            @for kind in kinds { th.kind { (printable(kind)) } }
        };
        folded(head, results, |place, result| {
            html! {
                td.note { (place) }
                th.text scope="row" { (names.label(result)) }
                @for name in kinds {
                    @let found = result.variations.iter().find(|kind| kind.name == **name);
                    (shaded("heat", found.map_or(f64::NAN, |kind| kind.rank1), None))
                }
            }
        })
    };
    html! {
        @if !kinds.is_empty() { h3 { "Rank 1 by variation" } }
        @for kinds in shown.chunks(COLUMNS) { (table(kinds)) }
        (cut_short(shown.len(), kinds.len(), "report-variations.csv"))
    }
}

pub(super) fn skipped(skipped: &[(String, String)]) -> Markup {
    let head = html! { th.text { "Recipe" } th.text { "Why it could not run" } };
    folded(head, skipped, |_, (recipe, why)| {
        html! { td.text { code { (printable(recipe)) } } td.text { (printable(why)) } }
    })
}

pub(super) fn failures(findings: &Findings) -> Markup {
    if findings.failures.is_empty() {
        return html! { p { "None." } };
    }
    let variation = |failure: &Failure| printable(failure.variation.as_deref().unwrap_or("–"));
    let mut counts = BTreeMap::<_, BTreeMap<_, usize>>::new();
    for failure in &findings.failures {
        let kinds = counts.entry(&failure.detector).or_default();
        *kinds.entry(variation(failure)).or_default() += 1;
    }
    let totals = html! { th.text { "Detector" } th { "Captures" } th { "Of all" } th.text.rest { "By variation" } };
    let totals = folded(totals, &Vec::from_iter(counts), |_, (detector, kinds)| {
        let count: usize = kinds.values().sum();
        let kinds = kinds.iter().take(MOST_VARIATIONS);
        let kinds: Vec<_> = kinds
            .map(|(kind, count)| format!("{kind}: {count}"))
            .collect();
        html! {
            th.text.name scope="row" { code { (printable(detector)) } }
            td { (count) }
            td { (percent(count as f64 / findings.captures as f64)) }
            td.text { (kinds.join(", ")) }
        }
    });
    let shown = &findings.failures[..findings.failures.len().min(MOST_FAILURES)];
    let head = html! {
        @for title in ["Detector", "Person", "Capture", "Variation", "Reason"] { th.text { (title) } }
    };
    let list = folded(head, shown, |_, failure| {
        html! {
            td.text { code { (printable(&failure.detector)) } }
            td.text { (printable(&failure.person)) }
            td.text { (printable(&failure.capture)) }
            td.text { (variation(failure)) }
            td.text { code { (printable(&failure.reason)) } }
        }
    });
    html! {
        (totals)
        h3 { "The captures" }
        (list)
        (cut_short(shown.len(), findings.failures.len(), "report-failures.csv"))
    }
}

fn cut_short(shown: usize, all: usize, file: &str) -> Markup {
    html! {
        @if shown < all { p.note { "These are the first " (shown) " of " (all) "; " code { (file) } " has them all." } }
    }
}
