//! The top of the tree: one detector's pass over the set, and each look at its faces.

use rayon::prelude::*;

use super::branch::Branch;
use super::{Gallery, Job, Lab, distinct, methods};
use crate::eval::examined::{Wanted, examine, profile_round};
use crate::eval::{EvalError, Failure, Performance, Round, Split};
use crate::pipeline::{AnyRecipe, Detection, Fitted, Pipeline, Profile};

pub(super) struct Run<'a> {
    pub lab: &'a Lab<'a>,
    pub galleries: Vec<Gallery>,
    pub progress: &'a (dyn Fn(usize) + Sync),
}

impl Run<'_> {
    /// Adds the results of jobs that share a detector, and returns its failures.
    pub fn detector(
        &self,
        detection: Option<Detection>,
        jobs: &[Job],
        results: &mut Vec<(Job, Performance)>,
    ) -> Result<Vec<Failure>, EvalError> {
        let Lab { set, models, .. } = *self.lab;
        // No two profiles share a detector, so these differ only in how they rank.
        let mut pipelines = Vec::new();
        for job in jobs {
            if let AnyRecipe::Shipped(recipe) = job.0 {
                pipelines.push((job, Pipeline::from_recipe(recipe, models)?));
            }
        }
        let mut looks = distinct(methods(jobs).map(|(method, _)| method.look));
        // A filter overwrites the frontal view's own depth, so that goes first.
        looks.sort_by_key(|look| look.fill.is_some());
        let splits = pipelines
            .iter()
            .flat_map(|(job, _)| &self.galleries[job.1].0);
        let wanted = Wanted {
            detection,
            crop: looks.iter().any(|look| !look.frontal),
            frontal: looks.iter().any(|look| look.frontal),
            pipeline: pipelines.first().map(|(_, pipeline)| pipeline),
            enrolled: splits.flat_map(Split::enrolled).collect(),
        };
        let (mut faces, failures) = examine(set, &wanted, models, self.progress)?;
        for (job, pipeline) in &pipelines {
            let splits = self.galleries[job.1].0.iter();
            let rounds: Vec<_> = splits
                .map(|split| profile_round(pipeline, &faces, split))
                .collect();
            results.push(self.result((*job).clone(), &rounds));
        }
        let profile = Profile::ALL
            .into_iter()
            .find(|profile| Some(profile.recipe().detection) == detection);
        let comparer = Fitted::shipped(profile.unwrap_or(Profile::Paper)).comparer;
        for look in looks {
            if let Some(fill) = look.fill {
                let faces = faces.par_iter_mut().flatten().flatten();
                faces
                    .filter_map(|face| face.views[usize::from(look.frontal)].as_mut())
                    .for_each(|view| *view = view.refilled(fill));
            }
            let methods: Vec<_> = methods(jobs)
                .filter(|(method, _)| method.look == look)
                .collect();
            results.extend(
                Branch {
                    run: self,
                    look,
                    faces: &faces,
                    comparer: &comparer,
                }
                .results(&methods)?,
            );
        }
        Ok(failures)
    }

    pub fn result(&self, job: Job, rounds: &[Round]) -> (Job, Performance) {
        let figures = Performance::of(
            job.0.to_string(),
            self.galleries[job.1].1,
            self.lab.set,
            rounds,
        );
        (job, figures)
    }
}
