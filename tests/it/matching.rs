//! The index, on the shipped calibrations and real faces.

use depthgate::eval::Dataset;
use depthgate::features::Template;
use depthgate::matching::{Index, Kinship, Scope, Search, Verdict};
use depthgate::pipeline::{Pipeline, Profile};

use crate::support::folds::cross_validated;
use crate::support::{profiles, real_data};

const SEARCH: Search = Search {
    top: 1,
    false_match_rate: 0.001,
    tries: 1,
};

/// Each person's usable captures.
fn templates(pipeline: &Pipeline, set: &Dataset) -> Vec<Vec<Template>> {
    let people = set.map(|_, origin| {
        let seen = pipeline.observe(&origin.frame()?)?;
        Ok(seen
            .sample
            .filter(|_| seen.refusal.is_none())
            .map(|sample| sample.template))
    });
    people
        .unwrap()
        .into_iter()
        .map(|captures| captures.into_iter().flatten().collect())
        .collect()
}

/// The people of a set that fold 0 was not fitted to.
fn held_out(name: &str) -> Option<Dataset> {
    Some(
        Dataset::open(&real_data(name)?)
            .unwrap()
            .without(&["k050/00.png", "p008"])
            .select(|place| place % 2 == 0),
    )
}

#[test]
fn fifty_samples_attract_no_more_strangers_than_one() {
    let Some(set) = held_out("poses") else { return };
    for profile in profiles() {
        let pipeline = &cross_validated(profile).unwrap().0[0];
        let people = templates(pipeline, &set);
        // The worst case: fifty samples as unlike one another as different people's are.
        let (crowd, rest) = people.split_at(9);
        let many: Vec<_> = crowd.concat().into_iter().cycle().take(50).collect();
        let strangers = rest.concat();
        let best = |samples: &[Template]| {
            let mut index = Index::new(pipeline.matcher());
            index.insert(0, samples.to_vec());
            let decisions: Vec<_> = strangers
                .iter()
                .map(|probe| index.identify(&[probe], SEARCH, Scope::Everyone))
                .collect();
            assert!(
                decisions
                    .iter()
                    .all(|decision| decision.verdict == Verdict::Unknown),
                "{profile:?}"
            );
            decisions
                .iter()
                .map(|decision| decision.candidates[0].score)
                .fold(f32::MIN, f32::max)
        };
        let single = many.chunks(1).map(best).fold(f32::MIN, f32::max);
        assert!(best(&many) < single - 0.5, "{profile:?}");
    }
}

#[test]
fn a_kind_of_capture_that_makes_everyone_alike_raises_the_threshold() {
    // On the thresholds for real people, simulated ones stand in for an unfamiliar sensor.
    for profile in profiles() {
        let pipeline = crate::support::pipeline(profile);
        let people = templates(&pipeline, &Dataset::simulated(0..40));
        let mut index = Index::new(pipeline.matcher());
        for (key, samples) in people[..20].iter().enumerate() {
            index.insert(key, samples.clone());
        }
        let named = |probe: &&Template| {
            matches!(
                index.identify(&[probe], SEARCH, Scope::Everyone).verdict,
                Verdict::Match(_)
            )
        };
        assert!(
            people[..20].concat().iter().filter(named).count() >= 18,
            "{profile:?}"
        );
        // The simulator has the odd pair of near twins.
        assert!(
            people[20..].concat().iter().filter(named).count() <= 1,
            "{profile:?}"
        );
    }
}

#[test]
fn kinship_seldom_joins_two_people_or_parts_one() {
    let Some(set) = held_out("kiosk") else { return };
    for profile in profiles() {
        let pipeline = &cross_validated(profile).unwrap().0[0];
        let (people, matcher) = (templates(pipeline, &set), pipeline.matcher());
        let all: Vec<_> = people
            .iter()
            .enumerate()
            .flat_map(|(person, faces)| faces.iter().map(move |face| (person, face)))
            .collect();
        let share = |one_person: bool, kinship| {
            let pairs = all
                .iter()
                .enumerate()
                .flat_map(|(i, a)| all[..i].iter().map(move |b| (a, b)));
            let found: Vec<_> = pairs
                .filter(|(a, b)| (a.0 == b.0) == one_person)
                .map(|(a, b)| matcher.kinship(a.1, b.1))
                .collect();
            found.iter().filter(|&&found| found == kinship).count() as f32 / found.len() as f32
        };
        let (joined, parted) = (share(false, Kinship::Same), share(true, Kinship::Different));
        println!(
            "{profile:?}: joined {joined}, parted {parted}, told apart {}",
            share(false, Kinship::Different)
        );
        assert!(joined < 0.025 && parted < 0.04, "{profile:?}");
    }
}

#[test]
fn photos_are_recognised_and_name_no_strangers() {
    let (Some(fitted), Some(folder)) = (cross_validated(Profile::Full), real_data("photos")) else {
        return;
    };
    let set = Dataset::open(&folder).unwrap();
    let (mut recognised, mut strangers) = (0, 0);
    for (held_out, pipeline) in fitted.0.iter().enumerate() {
        let people = set
            .map(|_, origin| {
                Ok(pipeline
                    .observe_photo(&origin.photo()?)?
                    .sample
                    .unwrap()
                    .template)
            })
            .unwrap();
        let mut index = Index::new(pipeline.matcher());
        for (key, photos) in people.iter().enumerate() {
            index.insert(key, vec![photos[0].clone()]);
        }
        for (key, photos) in people.iter().enumerate().skip(held_out).step_by(2) {
            recognised += usize::from(
                index
                    .identify(&[&photos[1]], SEARCH, Scope::Everyone)
                    .verdict
                    == Verdict::Match(key),
            );
            strangers += usize::from(
                index
                    .identify(&[&photos[1]], SEARCH, Scope::AllBut(key))
                    .verdict
                    != Verdict::Unknown,
            );
        }
    }
    println!(
        "of {}: recognised {recognised}, strangers not unknown {strangers}",
        set.people.len()
    );
    assert!(recognised * 10 >= set.people.len() * 9 && strangers == 0);
}
