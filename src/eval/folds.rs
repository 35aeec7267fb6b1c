//! Two-fold cross-validation: nobody is probed with numbers that were fitted to them.

use std::sync::Arc;

use super::{
    Dataset, EvalError, Material, Picture, Trial, Worn, evaluate, fit_mean_face, fit_recipe,
    wear_pictures,
};
use crate::face::MeanFace;
use crate::matching::DEFAULT_FALSE_MATCH_RATE;
use crate::pipeline::{Describer, Models, Pipeline, Recipe};

/// What is fitted to every other person of each set.
pub struct Fold {
    material: Material,
    /// Their mean face.
    pub mean: Arc<MeanFace>,
}

/// Fold `n` holds out the people whose place in their set is `n` modulo 2.
pub fn split(all: &Material) -> Result<[Fold; 2], EvalError> {
    let fold = |held_out: usize| {
        let half = |sets: &[Dataset]| {
            sets.iter()
                .map(|set| set.select(|place| place % 2 != held_out))
                .collect()
        };
        let material = Material {
            captures: half(&all.captures),
            photos: half(&all.photos),
            simulated: all.simulated.clone(),
        };
        let mean = Arc::new(MeanFace::new(fit_mean_face(&material.captures)?));
        Ok::<_, EvalError>(Fold { material, mean })
    };
    Ok([fold(0)?, fold(1)?])
}

/// A recipe, fitted once for each fold.
pub struct CrossValidated(pub [Pipeline; 2]);

impl CrossValidated {
    /// Fits the recipe to each fold.
    pub fn new(
        folds: &[Fold; 2],
        recipe: Recipe,
        models: Option<&Models>,
    ) -> Result<Self, EvalError> {
        let fit = |fold: &Fold| {
            let describer = Describer::new(recipe, fold.mean.clone(), models)?;
            let fitted = fit_recipe(&describer, &fold.material)?;
            Ok::<_, EvalError>(Pipeline::assemble(describer, fitted))
        };
        Ok(Self([fit(&folds[0])?, fit(&folds[1])?]))
    }

    /// Enrols everyone's first capture, and has each fold probe the people that it held out.
    pub fn evaluate(&self, set: &Dataset) -> Result<Vec<Trial>, EvalError> {
        let mut trials = Vec::new();
        for (held_out, pipeline) in self.0.iter().enumerate() {
            let mut set = set.clone();
            set.people
                .iter_mut()
                .skip(1 - held_out)
                .step_by(2)
                .for_each(|person| person.captures.truncate(1));
            trials.extend(evaluate(
                pipeline,
                &set,
                1,
                DEFAULT_FALSE_MATCH_RATE,
                &|| (),
            )?);
        }
        Ok(trials)
    }

    /// As [`wear_pictures`], with each fold's held-out people as the victims.
    pub fn wear_pictures(&self, set: &Dataset, picture: Picture) -> Result<Vec<Worn>, EvalError> {
        let fold = |held_out: usize| {
            wear_pictures(&self.0[held_out], set, picture, |person| {
                person % 2 == held_out
            })
        };
        Ok([fold(0)?, fold(1)?].concat())
    }
}
