//! Fitting what a recipe learns from many people.

use ndarray::{Array1, ArrayView1};

use super::{Dataset, EvalError};
use crate::face::{FaceMaps, Patch, average_face, find_heads};
use crate::features::{ATTRIBUTES, Template};
use crate::matching::{Calibration, Comparer, Context, Pair};
use crate::pipeline::{Describer, Description, Encoder, Fitted};

/// The most captures of one person that are fitted to, so that nobody outweighs the rest.
const MOST_CAPTURES: usize = 18;

/// The result of `work` on an even spread of each person's captures, where it has one.
fn spread<T: Send>(
    set: &Dataset,
    work: impl Fn(&crate::frame::Frame) -> Result<Option<T>, EvalError> + Sync,
) -> Result<Vec<Vec<T>>, EvalError> {
    let mut thinned = set.clone();
    for person in &mut thinned.people {
        let count = person.captures.len();
        if count > MOST_CAPTURES {
            // The offset grows, so that a repeating series of poses is not sampled in step.
            let pick = |i: usize| i * count / MOST_CAPTURES + i % (count / MOST_CAPTURES);
            person.captures = (0..MOST_CAPTURES)
                .map(|i| person.captures[pick(i)].clone())
                .collect();
        }
    }
    let people = thinned.map(|_, frame| work(frame))?;
    Ok(people
        .into_iter()
        .map(|captures| captures.into_iter().flatten().collect())
        .collect())
}

/// The mean face of everyone in `sets`, whose first captures must be frontal.
pub fn fit_mean_face(sets: &[Dataset]) -> Result<FaceMaps, EvalError> {
    let mut people = Vec::new();
    for set in sets {
        people.extend(spread(set, |frame| {
            let head = find_heads(frame)
                .first()
                .map(|&head| Patch::new(frame, head));
            Ok(head.transpose()?.flatten())
        })?);
    }
    let frontal: Vec<_> = people.iter().filter_map(|heads| heads.first()).collect();
    Ok(average_face(
        &frontal,
        &people.iter().flatten().collect::<Vec<_>>(),
    )?)
}

/// Fits a recipe. People are compared only within a set, as one person may be in two of them.
/// The `simulated` people shape nothing but their own thresholds.
pub fn fit_recipe(
    describer: &Describer,
    sets: &[Dataset],
    simulated: &Dataset,
) -> Result<Fitted, EvalError> {
    let describe = |set| {
        spread(set, |frame| {
            let seen = describer.inspect(frame)?;
            let face = seen.face.filter(|_| seen.refusal.is_none());
            Ok(face.map(|face| describer.describe(&face)).transpose()?)
        })
    };
    let described: Vec<Vec<Vec<Description>>> =
        sets.iter().map(describe).collect::<Result<_, _>>()?;
    let encoder = Encoder {
        rise_mean: mean(
            described
                .iter()
                .flatten()
                .flatten()
                .map(|face| &face.rise[..]),
        ),
    };
    let encode = |faces: &Vec<Description>| faces.iter().map(|face| encoder.encode(face)).collect();
    let sets: Vec<Vec<Vec<Template>>> = described
        .iter()
        .map(|people| people.iter().map(encode).collect())
        .collect();

    let (genuine, strangers): (Vec<_>, Vec<_>) = sets
        .iter()
        .flat_map(|people| pairs(people))
        .partition(|pair| pair.0);
    let differences = |pairs: &[(bool, &Template, &Template)]| {
        pairs
            .iter()
            .map(|(_, a, b)| a.adm.squared_differences(&b.adm))
            .collect::<Vec<_>>()
    };
    let comparer = Comparer {
        adm_weights: adm_weights(&differences(&genuine), &differences(&strangers)),
    };
    let compare = |(_, a, b): &(bool, &Template, &Template)| Pair {
        context: Context::new(&a.conditions, &b.conditions),
        raw: comparer.compare(a, b, &b.adm),
    };
    let calibration = Calibration::fit(
        &strangers.iter().map(compare).collect::<Vec<_>>(),
        describer.recipe().weights,
    );
    let made_up: Vec<Vec<Template>> = describe(simulated)?.iter().map(encode).collect();
    let made_up: Vec<Pair> = pairs(&made_up)
        .iter()
        .filter(|pair| !pair.0)
        .map(compare)
        .collect();
    Ok(Fitted {
        simulated: calibration.clone().with_strangers(&made_up),
        encoder,
        comparer,
        calibration,
    })
}

/// Every two captures, and whether they are of one person.
fn pairs<T>(people: &[Vec<T>]) -> Vec<(bool, &T, &T)> {
    let all: Vec<(usize, &T)> = people
        .iter()
        .enumerate()
        .flat_map(|(person, captures)| captures.iter().map(move |capture| (person, capture)))
        .collect();
    let earlier = |(i, &(person, a)): (usize, &(usize, _))| {
        all[..i]
            .iter()
            .map(move |&(other, b)| (person == other, a, b))
            .collect::<Vec<_>>()
    };
    all.iter().enumerate().flat_map(earlier).collect()
}

fn mean<'a>(vectors: impl Iterator<Item = &'a [f32]>) -> Vec<f32> {
    let counted = vectors.map(|vector| (ArrayView1::from(vector).to_owned(), 1.0));
    let total = counted
        .reduce(|(sum, count): (Array1<f32>, f32), (vector, one)| (sum + vector, count + one));
    total.map_or_else(Vec::new, |(sum, count)| (sum / count).to_vec())
}

/// The paper's grid search for ADM's weights, one weight at a time, starting from how steady each
/// attribute is within a person. It widens the gap between one person's distances and strangers'.
fn adm_weights(
    genuine: &[[f32; ATTRIBUTES]],
    strangers: &[[f32; ATTRIBUTES]],
) -> [f32; ATTRIBUTES] {
    let steadiness = mean(genuine.iter().map(|squares| &squares[..]));
    let mut weights: [f32; ATTRIBUTES] = std::array::from_fn(|i| {
        steadiness
            .get(i)
            .map_or(1.0, |variance| 1.0 / variance.max(0.1))
    });
    let separation = |weights: &[f32; ATTRIBUTES]| {
        let distances = |pairs: &[[f32; ATTRIBUTES]]| {
            Array1::from_iter(pairs.iter().map(|squares| {
                ArrayView1::from(squares)
                    .dot(&ArrayView1::from(weights))
                    .cbrt()
            }))
        };
        let (near, far) = (distances(genuine), distances(strangers));
        (far.mean().unwrap_or(0.0) - near.mean().unwrap_or(0.0)) / far.std(0.0)
    };
    for attribute in 0..ATTRIBUTES {
        let trials = [1.0, 0.25, 0.5, 2.0, 4.0].map(|factor| {
            let mut trial = weights;
            trial[attribute] *= factor;
            (separation(&trial), trial)
        });
        weights = trials
            .into_iter()
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(weights, |best| best.1);
    }
    weights
}
