//! Recognition on real faces, by numbers fitted to other people.

use depthgate::eval::{Dataset, Tally, evaluate, fit_recipe};
use depthgate::matching::DEFAULT_FALSE_MATCH_RATE;
use depthgate::pipeline::{Describer, Pipeline, Profile};

use crate::support::folds::folds;
use crate::support::real_data;

/// The counts on `kiosk` and `poses`. The whole set is enrolled; each fold probes its own half.
fn cross_validate(profile: Profile) -> Option<[Tally; 2]> {
    let sets =
        [real_data("kiosk")?, real_data("poses")?].map(|folder| Dataset::open(&folder).unwrap());
    let mut tallies = [Tally::default(); 2];
    for (tested, fold) in folds()?.iter().enumerate() {
        let describer = Describer::new(profile.recipe(), fold.mean.clone()).unwrap();
        let fitted = fit_recipe(&describer, &fold.sets, &Dataset::simulated(0..0)).unwrap();
        let pipeline = Pipeline::assemble(describer, fitted);
        for (tally, set) in tallies.iter_mut().zip(&sets) {
            let mut set = set.clone();
            for person in set.people.iter_mut().skip(1 - tested).step_by(2) {
                person.captures.truncate(1);
            }
            *tally =
                *tally + evaluate(&pipeline, &set, 1, DEFAULT_FALSE_MATCH_RATE, &|| ()).unwrap();
        }
    }
    println!(
        "{}\nkiosk {:?}\nposes {:?}",
        profile.name(),
        tallies[0],
        tallies[1]
    );
    Some(tallies)
}

#[test]
fn paper_ranks_real_faces_and_names_no_strangers() {
    let Some([kiosk, poses]) = cross_validate(Profile::Paper) else {
        return;
    };
    assert!(kiosk.top_five * 100 >= kiosk.probes * 60);
    assert!(kiosk.strangers_named + poses.strangers_named <= 1);
}
