//! A large gallery's shortlist against the exhaustive search, on random templates.

use std::collections::HashSet;
use std::sync::atomic::AtomicBool;

use depthgate::features::{Adm, Conditions, Direction, Template};
use depthgate::matching::{Index, Scope, Search, Verdict};
use depthgate::pipeline::Profile;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const PEOPLE: u64 = 6000;
const SEARCH: Search = Search {
    top: 3,
    false_match_rate: 0.001,
    tries: 1,
};

/// One capture of a person. There are more numbers than the sketch has axes, so it loses some.
fn capture(person: u64, sitting: u64) -> Template {
    let mut own = ChaCha8Rng::seed_from_u64(person);
    let mut noise = ChaCha8Rng::seed_from_u64((sitting + 1) << 32 | person);
    let mut number =
        |scale: f32| scale * (own.random_range(-1.0..1.0) + noise.random_range(-0.3..0.3));
    Template {
        vectors: [100, 300, 300, 64].map(|len| {
            let numbers: Vec<_> = (0..len).map(|i| number(60.0 / (i + 60) as f32)).collect();
            Some(Direction::new(&numbers))
        }),
        variants: Vec::new(),
        adm: Some(Adm(std::array::from_fn(|_| 60.0 + number(4.0)))),
        conditions: Conditions {
            yaw: noise.random_range(-20.0..20.0),
            pitch: noise.random_range(-10.0..10.0),
            pixel_mm: noise.random_range(2.0..3.0),
            doubt: noise.random_range(0.0..0.3),
            grey: false,
        },
    }
}

#[test]
fn it_answers_as_the_exhaustive_search_does_while_people_come_and_go() {
    let mut index = Index::new(crate::support::pipeline(Profile::Classic).matcher());
    let enrol = |index: &mut Index<u64>, key, person| {
        index.insert(
            key,
            (0..=key % 3 / 2)
                .map(|sitting| capture(person, sitting))
                .collect(),
        );
    };
    (0..PEOPLE).for_each(|key| enrol(&mut index, key, key));
    assert!(
        index
            .sketching()
            .unwrap()
            .run(&AtomicBool::new(true))
            .is_none()
    );
    let sketching = index.sketching().unwrap();
    // Some change while the sketch is made, and some after.
    let change = |index: &mut Index<u64>, from| {
        (from..from + 5).for_each(|key| index.remove(key));
        (from + 5..from + 10).for_each(|key| enrol(index, key, key + 20_000));
        (from..from + 5).for_each(|key| enrol(index, PEOPLE + key, PEOPLE + key));
    };
    change(&mut index, 0);
    index.install_sketch(sketching.run(&AtomicBool::new(false)).unwrap());
    change(&mut index, 10);
    assert!(index.sketching().is_none());

    let even: HashSet<_> = (0..PEOPLE).step_by(2).collect();
    let scopes = [Scope::Everyone, Scope::AllBut(24), Scope::Members(&[&even])];
    let mut matched = 0;
    for person in (0..30).chain(PEOPLE..PEOPLE + 20).chain(20_000..20_030) {
        let frames = [capture(person, 7), capture(person, 8)];
        let probes = &frames.each_ref()[..1 + person as usize % 2];
        for scope in scopes {
            let (quick, whole) = (
                index.identify(probes, SEARCH, scope),
                index.exhaustive(probes, SEARCH, scope),
            );
            assert_eq!(quick.candidates[0].key, whole.candidates[0].key, "{person}");
            assert_eq!(quick.verdict, whole.verdict, "{person}");
            assert_eq!(quick.candidates.len(), SEARCH.top);
            matched += usize::from(matches!(quick.verdict, Verdict::Match(_)));
        }
    }
    assert!((50..=90).contains(&matched), "{matched}");
}
