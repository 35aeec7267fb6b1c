//! Running many recipes at once.
//!
//! The recipes form a tree: detector, view and filter, image, descriptor, classifier. It is walked
//! depth first, so each node is computed once, and memory holds one branch at a time.

mod branch;
mod run;

use super::splits::Split;
use super::{Dataset, EvalError, Failure, Plan, Protocol, Study};
use crate::features::ResNet;
use crate::pipeline::{AnyRecipe, Detection, Method, Models};
use run::Run;

/// The paper's gallery, and the largest that is tried unless more are enrolled.
const USUAL_SIZE: usize = 4;
/// A set, and what there is to run recipes on it with.
pub struct Lab<'a> {
    /// The people.
    pub set: &'a Dataset,
    /// How they are split.
    pub protocol: &'a Protocol,
    /// Whether each image is a face that is already cut out.
    pub cropped: bool,
    /// Whether depth is in millimetres, rather than 8-bit.
    pub millimetres: bool,
    /// The full profile's networks, if they are installed.
    pub models: Option<&'a Models>,
    /// ResNet-18, if it is.
    pub resnet: Option<&'a ResNet>,
}

/// A recipe, and which of the run's galleries it is tried on.
type Job = (AnyRecipe, usize);

/// A protocol's repeats, and how many captures of each person they enrol.
type Gallery = (Vec<Split>, Option<usize>);

fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

fn methods(jobs: &[Job]) -> impl Iterator<Item = (&Method, usize)> {
    jobs.iter().filter_map(|(recipe, gallery)| match recipe {
        AnyRecipe::Study(method) => Some((method, *gallery)),
        AnyRecipe::Shipped(_) => None,
    })
}

impl Lab<'_> {
    /// Why a recipe cannot run here, in words that follow "it needs".
    pub fn obstacle(&self, recipe: &AnyRecipe) -> Option<&'static str> {
        if recipe.needs_millimetres() && !self.millimetres {
            Some("depth in millimetres, and this set's is 8-bit")
        } else if recipe.needs_millimetres() && self.cropped {
            Some("the camera's own view of the head, not --cropped faces or 8-bit depth")
        } else if recipe.needs_resnet() && self.resnet.is_none() {
            Some("ResNet-18, which `depthgate models fetch` gets")
        } else if recipe.detection() == Some(Detection::YuNet) && self.models.is_none() {
            Some("the full profile's models, which `depthgate models fetch` gets")
        } else {
            None
        }
    }

    /// Runs the studies, and lists the captures with no face. `progress` is told of steps that are
    /// done, and of how many there are in all.
    pub fn run(
        &self,
        plans: &[Plan],
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<(Vec<Study>, Vec<Failure>), EvalError> {
        let mut galleries = vec![(self.protocol.splits(self.set)?, self.protocol.enrols())];
        if plans.iter().any(|plan| plan.by_size) {
            galleries.extend(self.sizes()?);
        }
        let sorted: Vec<_> = plans
            .iter()
            .map(|plan| self.sort(plan, galleries.len()))
            .collect();
        let jobs = distinct(sorted.iter().flat_map(|(jobs, _)| jobs.iter().cloned()));
        let detections = distinct(jobs.iter().map(|job| job.0.detection()));
        let features = methods(&jobs)
            .flat_map(|(method, _)| method.features().map(|feature| (method.look, feature)));
        let steps = (detections.len() + distinct(features).len()) * self.set.captures();
        let run = Run {
            lab: self,
            galleries,
            progress: &|done| progress(done, steps),
        };

        let (mut results, mut failures) = (Vec::new(), Vec::new());
        for detection in detections {
            let jobs: Vec<Job> = jobs
                .iter()
                .filter(|job| job.0.detection() == detection)
                .cloned()
                .collect();
            failures.extend(run.detector(detection, &jobs, &mut results)?);
        }
        let result = |job: &Job| Some(results.iter().find(|(done, _)| done == job)?.1.clone());
        let study = |(plan, (jobs, skipped)): (&Plan, (Vec<Job>, _))| Study {
            name: plan.name.clone(),
            question: plan.question.clone(),
            results: jobs.iter().filter_map(result).collect(),
            skipped,
        };
        Ok((plans.iter().zip(sorted).map(study).collect(), failures))
    }

    /// A plan's jobs, and its recipes that cannot run.
    fn sort(&self, plan: &Plan, galleries: usize) -> (Vec<Job>, Vec<(String, String)>) {
        let (mut jobs, mut skipped) = (Vec::new(), Vec::new());
        let adapt = |recipe: AnyRecipe| {
            if self.cropped {
                recipe.on_cropped()
            } else {
                recipe
            }
        };
        for recipe in distinct(plan.recipes.iter().cloned().map(adapt)) {
            let galleries = if plan.by_size { 1..galleries } else { 0..1 };
            match self.obstacle(&recipe) {
                Some(need) => skipped.push((recipe.to_string(), format!("it needs {need}"))),
                None => jobs.extend(galleries.map(|gallery| (recipe.clone(), gallery))),
            }
        }
        (jobs, skipped)
    }

    /// Galleries of each size that leaves most people a probe, all with the same probes.
    fn sizes(&self) -> Result<Vec<Gallery>, EvalError> {
        let mut counts: Vec<_> = self
            .set
            .people
            .iter()
            .map(|person| person.captures.len())
            .collect();
        counts.sort_unstable();
        let spare = counts
            .get(counts.len() / 2)
            .map_or(0, |median| median.saturating_sub(1));
        let most = spare
            .min(USUAL_SIZE)
            .max(self.protocol.enrolled.unwrap_or(1));
        let splits = Protocol {
            enrolled: Some(most),
            ..self.protocol.clone()
        }
        .splits(self.set)?;
        let people = splits.iter().flat_map(|split| &split.gallery);
        let largest = people.map(|(_, places)| places.len()).max().unwrap_or(0);
        let of_size = |size| {
            (
                splits
                    .iter()
                    .map(|split| split.clone().truncated(size))
                    .collect(),
                Some(size),
            )
        };
        Ok((1..=largest).map(of_size).collect())
    }
}
