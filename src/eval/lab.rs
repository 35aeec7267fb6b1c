//! Running many recipes at once.
//!
//! The recipes form a tree: detector, view and filter, image, descriptor, classifier. It is walked
//! depth first, so each node is computed once, and memory holds one branch at a time.

use rayon::prelude::*;

use super::examined::{Kept, Wanted, examine, profile_round};
use super::metrics::Round;
use super::scoring::{Table, at, by_adm, fused, round};
use super::splits::{Place, Split};
use super::{Dataset, EvalError, Failure, Performance, Plan, Protocol, Study};
use crate::features::{Plane, ResNet};
use crate::matching::Comparer;
use crate::pipeline::{
    AnyRecipe, Detection, Feature, Fitted, Look, Method, Models, Pipeline, PipelineError, Profile,
    Strand,
};

/// The paper's gallery, and the largest that is tried unless more are enrolled.
const USUAL_SIZE: usize = 4;
/// Descriptors are computed side by side while they are of no more captures than this in all.
const MOST_AT_ONCE: usize = 4000;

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

/// A strand, whether probes are sets, and the gallery: all that a matrix of scores depends on in a look.
type Matrix = (Strand, bool, usize);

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

struct Run<'a> {
    lab: &'a Lab<'a>,
    galleries: Vec<Gallery>,
    progress: &'a (dyn Fn(usize) + Sync),
}

impl Run<'_> {
    /// Adds the results of jobs that share a detector, and returns its failures.
    fn detector(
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

    fn result(&self, job: Job, rounds: &[Round]) -> (Job, Performance) {
        let figures = Performance::of(
            job.0.to_string(),
            self.galleries[job.1].1,
            self.lab.set,
            rounds,
        );
        (job, figures)
    }
}

/// The faces under one look.
struct Branch<'a> {
    run: &'a Run<'a>,
    look: Look,
    faces: &'a Table<Kept>,
    comparer: &'a Comparer,
}

impl Branch<'_> {
    fn results(&self, methods: &[(&Method, usize)]) -> Result<Vec<(Job, Performance)>, EvalError> {
        let matrices: Vec<Matrix> = distinct(methods.iter().flat_map(|&(method, gallery)| {
            method
                .strands
                .iter()
                .map(move |(strand, _)| (*strand, method.sets, gallery))
        }));
        let features = distinct(matrices.iter().map(|matrix| matrix.0.feature));
        let at_once = (MOST_AT_ONCE / self.run.lab.set.captures().max(1)).max(1);
        let mut scored: Vec<(Matrix, Vec<Round>)> = Vec::new();
        for image in distinct(features.iter().map(|feature| feature.image())) {
            let planes =
                image.map(|image| self.each(|_, face| image.of(face, self.run.lab.resnet)));
            let planes = planes.transpose()?;
            let features: Vec<_> = features
                .iter()
                .filter(|feature| feature.image() == image)
                .collect();
            for batch in features.chunks(at_once) {
                let of_feature = |&&feature: &&Feature| {
                    let own: Vec<_> = matrices
                        .iter()
                        .copied()
                        .filter(|matrix| matrix.0.feature == feature)
                        .collect();
                    let rounds = self.rounds(feature, planes.as_ref(), &own)?;
                    (self.run.progress)(self.run.lab.set.captures());
                    Ok(own.into_iter().zip(rounds).collect::<Vec<_>>())
                };
                let done: Result<Vec<_>, EvalError> = batch.par_iter().map(of_feature).collect();
                scored.extend(done?.into_iter().flatten());
            }
        }
        let result = |&(method, gallery): &(&Method, usize)| {
            let repeat = |repeat: usize| {
                let strand = |&(strand, weight): &(Strand, u8)| {
                    let (_, rounds) = scored
                        .iter()
                        .find(|(matrix, _)| *matrix == (strand, method.sets, gallery))?;
                    Some((&rounds[repeat], weight))
                };
                fused(
                    method.fusion,
                    &method.strands.iter().filter_map(strand).collect::<Vec<_>>(),
                )
            };
            let rounds: Vec<_> = (0..self.run.galleries[gallery].0.len())
                .map(repeat)
                .collect();
            self.run
                .result((AnyRecipe::Study(method.clone()), gallery), &rounds)
        };
        Ok(methods.par_iter().map(result).collect())
    }

    /// The repeats of each of a feature's matrices.
    fn rounds(
        &self,
        feature: Feature,
        planes: Option<&Table<Plane>>,
        matrices: &[Matrix],
    ) -> Result<Vec<Vec<Round>>, EvalError> {
        let Lab {
            resnet, protocol, ..
        } = *self.run.lab;
        let plane = |place| at(planes?, place);
        let describe = |training: &[&Plane]| {
            let extractor = feature.prepare(training, resnet, protocol.seed)?;
            self.each(|place, face| extractor.describe((face, plane(place))))
        };
        let mut rounds = vec![Vec::new(); matrices.len()];
        let mut vectors = None;
        for gallery in distinct(matrices.iter().map(|matrix| matrix.2)) {
            for split in &self.run.galleries[gallery].0 {
                let training: Vec<_> = split.learnable().filter_map(plane).collect();
                if feature.learns() {
                    vectors = None;
                }
                // With nothing to learn from, nobody is enrolled and no descriptor is compared.
                if vectors.is_none()
                    && feature != Feature::Adm
                    && !(feature.learns() && training.is_empty())
                {
                    vectors = Some(describe(&training)?);
                }
                let score = |&(Strand { ranker, .. }, sets, _): &Matrix| match feature {
                    Feature::Adm => round(
                        split,
                        sets,
                        |place| at(self.faces, place)?.adm,
                        |people, probes| by_adm(self.comparer, people, probes),
                    ),
                    _ => round(
                        split,
                        sets,
                        |place| Some(&at(vectors.as_ref()?, place)?[..]),
                        |people, probes| ranker.score(people, probes, protocol.seed),
                    ),
                };
                (rounds.par_iter_mut().zip(matrices))
                    .filter(|(_, matrix)| matrix.2 == gallery)
                    .for_each(|(rounds, matrix)| rounds.push(score(matrix)));
            }
        }
        Ok(rounds)
    }

    /// The result of `work` on each face's view, in parallel.
    fn each<T: Send>(
        &self,
        work: impl Fn(Place, &crate::face::RiseInput) -> Result<T, PipelineError> + Sync,
    ) -> Result<Table<T>, PipelineError> {
        let of_person = |(person, faces): (usize, &Vec<Option<Kept>>)| {
            let of_face = |(place, face): (usize, &Option<Kept>)| {
                let view = face
                    .as_ref()
                    .and_then(|face| face.views[usize::from(self.look.frontal)].as_ref());
                view.map(|view| work((person, place), view)).transpose()
            };
            faces.par_iter().enumerate().map(of_face).collect()
        };
        self.faces.par_iter().enumerate().map(of_person).collect()
    }
}
