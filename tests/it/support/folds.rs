//! Two-fold cross-validation: nothing is measured on a person that it was fitted to.

use std::sync::{Arc, OnceLock};

use depthgate::eval::{Dataset, fit_mean_face};
use depthgate::face::MeanFace;

use super::real_data;

const SETS: [&str; 3] = ["kiosk", "poses", "infrared"];

/// Every other person of each set, and what was fitted to them.
pub struct Fold {
    pub sets: Vec<Dataset>,
    pub mean: Arc<MeanFace>,
}

/// Fold `n` is fitted to the people at positions of the other parity, and tests those of parity `n`.
pub fn folds() -> Option<&'static [Fold; 2]> {
    static FOLDS: OnceLock<[Fold; 2]> = OnceLock::new();
    let folders: Vec<_> = SETS.into_iter().map(real_data).collect::<Option<_>>()?;
    Some(FOLDS.get_or_init(|| {
        [0, 1].map(|tested| {
            let half = |folder: &std::path::PathBuf| {
                Dataset::open(folder)
                    .unwrap()
                    .select(|position| position % 2 != tested)
            };
            let sets: Vec<_> = folders.iter().map(half).collect();
            Fold {
                mean: Arc::new(MeanFace::new(fit_mean_face(&sets).unwrap())),
                sets,
            }
        })
    }))
}
