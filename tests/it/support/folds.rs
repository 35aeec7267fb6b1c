//! The cross-validation that several tests share, as fitting takes a while.

use std::sync::OnceLock;

use depthgate::eval::{CrossValidated, Dataset, Fold, Material, split};
use depthgate::pipeline::Profile;

use super::{networks, real_data};

pub fn folds() -> Option<&'static [Fold; 2]> {
    static FOLDS: OnceLock<[Fold; 2]> = OnceLock::new();
    let data = real_data("kiosk")?.join("..");
    let simulated = Dataset::simulated(10_000..10_020);
    Some(FOLDS.get_or_init(|| {
        split(&Material {
            simulated,
            ..Material::shipped(&data).unwrap()
        })
        .unwrap()
    }))
}

pub fn cross_validated(profile: Profile) -> Option<&'static CrossValidated> {
    static FITTED: [OnceLock<CrossValidated>; 3] = [const { OnceLock::new() }; 3];
    let folds = folds()?;
    let models = if profile == Profile::Full {
        Some(networks()?)
    } else {
        None
    };
    Some(
        FITTED[profile as usize]
            .get_or_init(|| CrossValidated::new(folds, profile.recipe(), models).unwrap()),
    )
}
