//! The whole search of a generated gallery, against FAISS on its embeddings alone.

use std::sync::atomic::AtomicBool;

use anyhow::Context;
use depthgate::features::{Channel, Direction, Template};
use depthgate::matching::{DEFAULT_FALSE_MATCH_RATE, Decision, Index, Scope, Search, Verdict};
use depthgate::pipeline::{Pipeline, Profile};
use rayon::prelude::*;
use serde_json::json;

use crate::generated::Population;
use crate::peers::Peers;
use crate::report::{mean, processor_ms, quantile, ratio, wall_ms};

const PEOPLE: usize = 100_000;
/// Probes that one side searches before the other has its turn.
const TURN: usize = 50;
const SEARCH: Search = Search {
    top: 5,
    false_match_rate: DEFAULT_FALSE_MATCH_RATE,
    tries: 1,
};

pub fn run() -> anyhow::Result<()> {
    let pipeline = crate::pipeline(Profile::Full)?;
    let mut population = Population::measure(&pipeline)?;
    println!("{PEOPLE} generated people, with the real covariance:");
    compare(&pipeline, &population, 1000)?;
    println!("The same, with half of each number's variance made independent:");
    population.independent = 0.5;
    compare(&pipeline, &population, 300)
}

/// Searches for this many strangers, and for as many enrolled people.
fn compare(pipeline: &Pipeline, population: &Population, probes: usize) -> anyhow::Result<()> {
    let (people, mut peers) = (population.enrolled(1, PEOPLE), Peers::start()?);
    let file = tempfile::NamedTempFile::new()?;
    let numbers = people.iter().flat_map(embedding);
    std::fs::write(
        &file,
        numbers.flat_map(f32::to_le_bytes).collect::<Vec<_>>(),
    )?;
    let length = embedding(&people[0]).len();
    peers.ask("flat_load", json!({"path": file.path(), "length": length}))?;

    let mut asked = population.strangers(2, 2 * probes);
    for (number, probe) in asked.iter_mut().enumerate().step_by(2) {
        // From far below the threshold to far above it.
        let likeness = 0.3 + 0.55 * number as f32 / (2 * probes) as f32;
        resemble(probe, &people[number * 37], likeness);
    }
    let mut index = Index::new(pipeline.matcher());
    for (key, template) in people.into_iter().enumerate() {
        index.insert(key, vec![template]);
    }
    let sketching = index.sketching().context("too few people")?;
    let (sketched, ms) = processor_ms(|| sketching.run(&AtomicBool::new(false)));
    let ((), locked_ms) = wall_ms(|| {
        sketched
            .into_iter()
            .for_each(|made| index.install_sketch(made))
    });
    println!(
        "making the shortlist: {:.1} s of a core; installing it: {locked_ms:.1} ms",
        ms / 1e3
    );

    let (mut ours, mut theirs, mut decisions) = (Vec::new(), Vec::new(), Vec::new());
    for turn in asked.chunks(TURN) {
        for probe in turn {
            let (decision, ms) = processor_ms(|| index.identify(&[probe], SEARCH, Scope::Everyone));
            ours.push(ms);
            decisions.push(decision);
        }
        let probes: Vec<_> = turn.iter().map(embedding).collect();
        let times = peers.ask("flat_search", json!({"probes": probes, "top": SEARCH.top}))?;
        theirs.extend(serde_json::from_value::<Vec<f64>>(times)?);
    }
    let strangers: Vec<_> = ours.iter().copied().skip(1).step_by(2).collect();
    ratio("search, mean", mean(&ours), "FAISS", mean(&theirs), 3.0);
    ratio(
        "search for a stranger, mean",
        mean(&strangers),
        "FAISS",
        mean(&theirs),
        3.0,
    );
    println!("search, 99th percentile: {:.2} ms", quantile(&ours, 0.99));

    let exhaust = |probe| index.exhaustive(&[probe], SEARCH, Scope::Everyone);
    let (exact, ms) = processor_ms(|| asked.par_iter().map(exhaust).collect::<Vec<_>>());
    let pairs = || decisions.iter().zip(&exact);
    println!(
        "of {} probes, {} matched; the exhaustive search ({:.0} ms) gave the same first candidate for {} and the same verdict for {}",
        asked.len(),
        exact.iter().filter(is_match).count(),
        ms / asked.len() as f64,
        pairs()
            .filter(|(a, b)| a.candidates[0].key == b.candidates[0].key)
            .count(),
        pairs().filter(|(a, b)| a.verdict == b.verdict).count(),
    );
    let strangers = || pairs().skip(1).step_by(2);
    println!(
        "of the strangers, {} had the same first candidate and {} were matched",
        strangers()
            .filter(|(a, b)| a.candidates[0].key == b.candidates[0].key)
            .count(),
        strangers().map(|(ours, _)| ours).filter(is_match).count()
    );
    Ok(())
}

fn is_match(found: &&Decision<usize>) -> bool {
    matches!(found.verdict, Verdict::Match(_))
}

fn embedding(template: &Template) -> Vec<f32> {
    (template.vector(Channel::Embedding)).map_or(Vec::new(), Direction::to_vec)
}

/// Moves a stranger's probe towards a person, until their cosines are about `likeness`.
fn resemble(probe: &mut Template, person: &Template, likeness: f32) {
    for (own, theirs) in probe
        .vectors
        .iter_mut()
        .flatten()
        .zip(person.vectors.iter().flatten())
    {
        let mut vector = own.to_vec();
        theirs.add_to(&mut vector, likeness / (1.0 - likeness * likeness).sqrt());
        *own = Direction::new(&vector);
    }
}
