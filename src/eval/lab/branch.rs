//! The rest of the tree: the images, descriptors and classifiers of one look.

use rayon::prelude::*;

use super::run::Run;
use super::{Job, Lab, distinct};
use crate::eval::examined::Kept;
use crate::eval::scoring::{Table, at, by_adm, fused, round};
use crate::eval::splits::Place;
use crate::eval::{EvalError, Performance, Round};
use crate::face::RiseInput;
use crate::features::Plane;
use crate::matching::Comparer;
use crate::pipeline::{AnyRecipe, Feature, Look, Method, PipelineError, Strand};

/// Descriptors are computed side by side while they are of no more captures than this in all.
const MOST_AT_ONCE: usize = 4000;

/// A strand, whether probes are sets, and the gallery: all that a matrix of scores depends on in a look.
type Matrix = (Strand, bool, usize);

/// The faces under one look.
pub(super) struct Branch<'a> {
    pub run: &'a Run<'a>,
    pub look: Look,
    pub faces: &'a Table<Kept>,
    pub comparer: &'a Comparer,
}

impl Branch<'_> {
    pub fn results(
        &self,
        methods: &[(&Method, usize)],
    ) -> Result<Vec<(Job, Performance)>, EvalError> {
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
        work: impl Fn(Place, &RiseInput) -> Result<T, PipelineError> + Sync,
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
