//! Recognition on real faces, by numbers fitted to other people. The floors lie a few probes
//! under what `docs/accuracy.md` reports, as arithmetic differs a little between processors.

use depthgate::eval::{Dataset, Picture, Tally, Worn};
use depthgate::pipeline::Profile;

use crate::support::folds::cross_validated;
use crate::support::real_data;

fn open(name: &str) -> Option<Dataset> {
    Some(Dataset::open(&real_data(name)?).unwrap())
}

/// The counts on `kiosk` and `poses`, after the checks that hold for every profile.
fn safe_tallies(profile: Profile) -> Option<[Tally; 2]> {
    let fitted = cross_validated(profile)?;
    let [kiosk, poses] =
        [open("kiosk")?, open("poses")?].map(|set| Tally::of(&fitted.evaluate(&set).unwrap()));
    println!("{}\nkiosk {kiosk:?}\nposes {poses:?}", profile.name());
    assert!(kiosk.strangers_named + poses.strangers_named <= 1);
    assert_eq!(kiosk.misnamed + poses.misnamed, 0);
    assert!(percent(kiosk.spoof + kiosk.vetoed, &kiosk) <= 1.0);
    assert!(percent(poses.spoof + poses.vetoed, &poses) <= 2.0);
    Some([kiosk, poses])
}

fn percent(count: usize, tally: &Tally) -> f32 {
    100.0 * count as f32 / tally.probes as f32
}

#[test]
fn paper_ranks_real_faces_and_keeps_strangers_out() {
    let Some([kiosk, _]) = safe_tallies(Profile::Paper) else {
        return;
    };
    assert!(percent(kiosk.top_five, &kiosk) >= 60.0);
}

#[test]
fn classic_recognises_real_faces_and_keeps_strangers_out() {
    let Some([kiosk, poses]) = safe_tallies(Profile::Classic) else {
        return;
    };
    assert!(percent(kiosk.first, &kiosk) >= 90.0 && percent(poses.first, &poses) >= 85.0);
    assert!(percent(kiosk.recognised, &kiosk) >= 50.0 && percent(poses.recognised, &poses) >= 35.0);
}

#[test]
fn full_recognises_real_faces_and_keeps_strangers_out() {
    let Some([kiosk, poses]) = safe_tallies(Profile::Full) else {
        return;
    };
    assert!(percent(kiosk.first, &kiosk) >= 95.0 && percent(poses.first, &poses) >= 90.0);
    assert!(percent(kiosk.recognised, &kiosk) >= 84.0 && percent(poses.recognised, &poses) >= 62.0);
}

#[test]
fn an_enrolled_picture_worn_on_another_head_is_vetoed() {
    let (Some(fitted), Some(set)) = (cross_validated(Profile::Full), open("kiosk")) else {
        return;
    };
    let worn = fitted.wear_pictures(&set, Picture::Enrolled).unwrap();
    let share =
        |kind| worn.iter().filter(|&&fared| fared == kind).count() as f32 / worn.len() as f32;
    assert!(share(Worn::Vetoed) > 0.7 && share(Worn::Matched) < 0.03);
}
