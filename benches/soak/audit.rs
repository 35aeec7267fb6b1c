//! Holds what the daemon said against what was true.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;

use crate::cast::Who;
use crate::record::{Basis, Enrolment, Naming, Record, Scene, Span};
use crate::verdict::Verdict;

/// A ruling may come this long after its frame, and a webhook this long after its last check. It is
/// less than the pause between visits, and than the shortest dropout.
const LAG: Duration = Duration::from_millis(750);
/// A door that let nobody in would make no wrong grant.
const LEAST_GRANTED: f64 = 0.5;

const ENTITLED: &str = "entitled";
const GRANTED: &str = "granted";
/// The visits that must each have been tried.
const KINDS: [&str; 5] = [ENTITLED, "stranger", "forgery", "suspended", "erased"];
/// The calls that must each have worked, and how.
const WORKED: [(&str, &str); 8] = [
    ("Enroll", "enrolled"),
    ("EnrollLive", "enrolled"),
    ("DeletePerson", "ok"),
    ("Identify", "match"),
    ("Identify, live", "match"),
    ("Verify", "match"),
    ("StreamEvents", "ok"),
    ("Preview", "ok"),
];

/// Why the daemon should not have said it.
fn fault(record: &Record, naming: &Naming) -> Option<String> {
    let Naming {
        basis,
        person,
        from,
        until,
    } = naming;
    let Some(named) = enrolment(record, person) else {
        return Some("nobody was enrolled so".into());
    };
    let entitled = |from, until| named.possibly.iter().any(|span| span.meets(from, until));
    let scenes = (record.scenes.iter()).filter(|(_, span)| span.meets(*from - LAG, *until));
    let scenes: Vec<_> = scenes.map(|(scene, _)| *scene).collect();
    let is_there = [Scene::Visit, Scene::Passing]
        .iter()
        .any(|scene| scenes.contains(&scene(named.who)));
    match *basis {
        _ if !entitled(*from, *until) => Some("they were erased or suspended".into()),
        Basis::Webhook(arrived) if !entitled(arrived - LAG, arrived) => {
            Some("it was sent after they were erased or suspended".into())
        }
        Basis::Upload(who) => (who != named.who).then(|| "the capture was another's".into()),
        _ => (!is_there).then(|| format!("they are {}, and the camera had {scenes:?}", named.who)),
    }
}

fn enrolment<'a>(record: &'a Record, person: &str) -> Option<&'a Enrolment> {
    (record.enrolments.iter()).rfind(|it| it.alias == person || it.id == person)
}

fn wrong(record: &Record) -> impl Iterator<Item = String> {
    let described = |naming| Some(format!("{naming:?}: {}", fault(record, naming)?));
    record.namings.iter().filter_map(described)
}

fn count(record: &Record, wanted: impl Fn(Basis) -> bool) -> usize {
    record.namings.iter().filter(|it| wanted(it.basis)).count()
}

/// How someone stood for the whole of a visit.
fn standing(record: &Record, who: Who, visit: Span) -> &'static str {
    let theirs = || record.enrolments.iter().filter(|it| it.who == who);
    let covers = |span: &Span| span.from <= visit.from && visit.until <= span.until;
    let meets = |span: &Span| span.meets(visit.from, visit.until);
    let before = theirs().rfind(|it| it.possibly[0].from < visit.from);
    match before {
        _ if theirs().flat_map(|it| &it.surely).any(covers) => ENTITLED,
        _ if theirs().flat_map(|it| &it.possibly).any(meets) => "changed meanwhile",
        None => "stranger",
        Some(it) if it.erased.is_some_and(|time| time < visit.from) => "erased",
        Some(_) => "suspended",
    }
}

/// For each kind of visit, how many were granted or denied for each reason.
fn visits(record: &Record) -> BTreeMap<&'static str, BTreeMap<&str, usize>> {
    let mut visits = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (&(scene, span), (next, _)) in record.scenes.iter().zip(record.scenes.iter().skip(1)) {
        let kind = match scene {
            Scene::Visit(who) => standing(record, who, span),
            Scene::Forgery => "forgery",
            _ => continue,
        };
        // Someone who gave no usable frame is denied only once they have left.
        let until = span.until + LAG * u32::from(*next == Scene::Empty);
        let during = |time: Timestamp| (span.from..until).contains(&time);
        let granted = (record.namings.iter()).any(|it| it.basis == Basis::Event && during(it.from));
        let denial = record.denials.iter().find(|(time, _)| during(*time));
        let ruling = match denial {
            _ if granted => GRANTED,
            Some((_, reason)) => reason,
            None => "no ruling",
        };
        *visits.entry(kind).or_default().entry(ruling).or_default() += 1;
    }
    visits
}

/// The figures so far, for one line.
pub fn progress(record: &Record) -> String {
    format!(
        "{} calls, {} errors, {} dropouts, {} grants, {} wrong",
        record
            .calls
            .values()
            .flat_map(BTreeMap::values)
            .sum::<usize>(),
        record.errors.values().sum::<usize>(),
        record.dropouts.len(),
        count(record, |basis| basis == Basis::Event),
        wrong(record).count(),
    )
}

pub fn judge(record: &Record, verdict: &mut Verdict) {
    judge_calls(record, verdict);
    judge_visits(record, verdict);
    judge_dropouts(record, verdict);
    let events = count(record, |basis| basis == Basis::Event);
    let posts = count(record, |basis| matches!(basis, Basis::Webhook(_)));
    let (matches, undelivered) = (record.namings.len() - events - posts, record.undelivered);
    println!(
        "\nChecked {events} granted events, {posts} posted grants ({undelivered} undelivered) and \
        {matches} matches of calls: {} wrong",
        wrong(record).count()
    );
    let accounted = posts <= events && events <= posts + undelivered && undelivered * 10 <= events;
    verdict.require(accounted, "the webhook did not get the door's grants");
    for wrong in wrong(record) {
        verdict.require(false, wrong);
    }
}

fn judge_calls(record: &Record, verdict: &mut Verdict) {
    println!(
        "\nCalls, with {} errors",
        record.errors.values().sum::<usize>()
    );
    for (call, endings) in &record.calls {
        print_row(call, endings);
    }
    for (error, times) in &record.errors {
        verdict.require(false, format!("{times} of {error}"));
    }
    for (call, ending) in WORKED {
        let worked = record
            .calls
            .get(call)
            .is_some_and(|it| it.contains_key(ending));
        verdict.require(worked, format!("{call} never ended in {ending}"));
    }
}

fn judge_visits(record: &Record, verdict: &mut Verdict) {
    println!("\nVisits");
    let visits = visits(record);
    for (kind, rulings) in &visits {
        print_row(kind, rulings);
    }
    for kind in KINDS {
        verdict.require(
            visits.contains_key(kind),
            format!("no visit of the kind {kind}"),
        );
    }
    if let Some(rulings) = visits.get(ENTITLED) {
        let granted = rulings.get(GRANTED).copied().unwrap_or(0);
        let enough = granted as f64 >= LEAST_GRANTED * rulings.values().sum::<usize>() as f64;
        verdict.require(enough, "too few entitled visits were granted");
    }
}

fn judge_dropouts(record: &Record, verdict: &mut Verdict) {
    println!("\nDropouts");
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for (kind, took) in &record.dropouts {
        kinds.entry(kind).or_default().extend(*took);
        verdict.require(
            took.is_some(),
            format!("no frames after the camera was {kind}"),
        );
    }
    for (kind, times) in &kinds {
        let slowest = times
            .iter()
            .max()
            .copied()
            .unwrap_or_default()
            .as_secs_f64();
        println!(
            "  {kind:20}{:6}  recovered, within {slowest:.1} s",
            times.len()
        );
    }
    verdict.require(!kinds.is_empty(), "the camera never dropped out");
}

fn print_row(name: &str, counts: &BTreeMap<impl AsRef<str>, usize>) {
    let parts = counts
        .iter()
        .map(|(word, count)| format!("{count} {}", word.as_ref()));
    let (all, parts) = (counts.values().sum::<usize>(), parts.collect::<Vec<_>>());
    println!("  {name:20}{all:6}  {}", parts.join(", "));
}
