//! Fitting what a recipe learns from many people.

use std::path::Path;

use rayon::prelude::*;

use super::adm_weights::adm_weights;
use super::calibrate::adapted;
use super::corpus::{People, describe, describe_photos, templates, usable};
use super::{Dataset, EvalError};
use crate::face::{FaceMaps, Patch, average_face, find_heads};
use crate::features::{Channel, Descriptor, Projection, Samples, surface};
use crate::matching::{Calibration, Calibrations, Comparer};
use crate::pipeline::{Describer, Description, Encoder, Fitted, Pairs, Recipe, View};

/// People are dealt into this many groups, two of which are held out at a time.
const GROUPS: usize = 8;

/// What a recipe is fitted to. People are compared only within a set, as one may be in two.
pub struct Material {
    /// Sets of real captures.
    pub captures: Vec<Dataset>,
    /// Sets of real people without depth.
    pub photos: Vec<Dataset>,
    /// Simulated people, who get thresholds of their own.
    pub simulated: Dataset,
}

impl Material {
    /// The sets that the shipped numbers are fitted to, from the folder that holds them.
    pub fn shipped(data: &Path) -> Result<Self, EvalError> {
        // These show someone other than the rest of their folder (model-labelled).
        let open = |name| {
            Ok::<_, EvalError>(Dataset::open(&data.join(name))?.without(&["k050/00.png", "p008"]))
        };
        Ok(Self {
            captures: vec![open("kiosk")?, open("poses")?, open("infrared")?],
            photos: vec![open("photos")?],
            // Far from the seeds that the demo and the tests use.
            simulated: Dataset::simulated(10_000..10_300),
        })
    }
}

/// The mean face of everyone in `sets`, whose first captures must be frontal.
pub fn fit_mean_face(sets: &[Dataset]) -> Result<FaceMaps, EvalError> {
    let mut people = Vec::new();
    for set in sets {
        people.extend(usable(set, |origin| {
            let frame = origin.frame()?;
            let head = find_heads(&frame)
                .first()
                .map(|&head| Patch::new(&frame, head));
            Ok(head.transpose()?.flatten())
        })?);
    }
    let frontal: Vec<_> = people.iter().filter_map(|heads| heads.first()).collect();
    Ok(average_face(
        &frontal,
        &people.iter().flatten().collect::<Vec<_>>(),
    ))
}

/// Fits a recipe.
///
/// A projection flatters the people that it was fitted to, so the calibration is fitted to
/// scores from projections that saw neither person of the pair.
pub fn fit_recipe(describer: &Describer, material: &Material) -> Result<Fitted, EvalError> {
    let recipe = describer.recipe();
    let captures: Vec<People> = material
        .captures
        .iter()
        .map(|set| describe(describer, set, &|| ()))
        .collect::<Result<_, _>>()?;
    let photos: Vec<People> = material
        .captures
        .iter()
        .chain(&material.photos)
        .map(|set| describe_photos(describer, set))
        .collect::<Result<_, _>>()?;
    let simulated = describe(describer, &material.simulated, &|| ())?;
    let distinct: Vec<&People> = captures.iter().chain(&photos[captures.len()..]).collect();
    let encoder_of =
        |keep: &(dyn Fn(usize) -> bool + Sync)| fit_encoder(recipe, &distinct, &simulated, keep);
    let encoder = encoder_of(&|_| true);

    let mut differences = Pairs::default();
    for people in &captures {
        differences.add(&templates(people, &encoder, |_| true), |(_, a), (_, b)| {
            Some(a.adm?.squared_differences(&b.adm?))
        });
    }
    let comparer = Comparer {
        adm_weights: adm_weights(&differences.genuine, &differences.strangers),
    };

    let (mut with_depth, mut without) = (Pairs::default(), Pairs::default());
    for (first, second) in (0..GROUPS)
        .flat_map(|first| (0..GROUPS).map(move |second| (first, second)))
        .filter(|(first, second)| first < second)
    {
        let held_out = |person: usize| [first, second].contains(&(person % GROUPS));
        let encoder = encoder_of(&|person| !held_out(person));
        // A group is held out several times, and its own pairs count when it is with the next.
        let counts = |a: usize, b: usize| a % GROUPS != b % GROUPS || held_out(a + 1);
        for (sets, pairs) in [(&captures, &mut with_depth), (&photos, &mut without)] {
            for people in sets {
                pairs.add(&templates(people, &encoder, held_out), |(i, a), (j, b)| {
                    counts(*i, *j).then(|| comparer.compare(a, b, b.adm.as_ref()))
                });
            }
        }
    }
    let calibration =
        |pairs: Pairs| Calibration::fit(&pairs.genuine, &pairs.strangers, recipe.weights);
    let calibrations = Calibrations {
        depth: calibration(with_depth),
        photo: describer.takes_photos().then(|| calibration(without)),
    };
    let mut fitted = Fitted {
        encoder,
        comparer,
        simulated: calibrations.clone(),
        calibrations,
    };
    fitted.simulated = adapted(
        &fitted,
        &simulated,
        &describe_photos(describer, &material.simulated)?,
    );
    Ok(fitted)
}

/// The projections of the people whose number satisfies `keep`.
fn fit_encoder(
    recipe: &Recipe,
    sets: &[&People],
    simulated: &People,
    keep: &(dyn Fn(usize) -> bool + Sync),
) -> Encoder {
    let projection = |channel: Channel| {
        let of = |faces: &[Description]| -> Vec<Descriptor> {
            faces
                .iter()
                .filter_map(|face| face.vectors[channel as usize].clone())
                .collect()
        };
        let of_set = |people: &&People| {
            let mut kept: Vec<_> = people
                .iter()
                .enumerate()
                .filter(|(person, _)| keep(*person))
                .map(|(_, faces)| of(faces))
                .collect();
            if matches!(channel, Channel::Texture | Channel::Shape) {
                // A mirror image is as good as another person, and doubles the material.
                let mirrored: Vec<_> = kept
                    .iter()
                    .map(|faces| faces.iter().map(surface::mirrored).collect())
                    .collect();
                kept.extend(mirrored);
            }
            kept
        };
        let owned: Vec<_> = sets.iter().map(of_set).collect();
        let sets: Vec<Vec<Samples>> = owned
            .iter()
            .map(|people| people.iter().map(|faces| faces.iter().collect()).collect())
            .collect();
        let (axes, strength) = match channel {
            // The paper has no projection.
            Channel::Rise if recipe.view != View::Frontal => (0, 0.0),
            Channel::Rise => (32, 1.4),
            // The network has taken out most of the nuisance already.
            Channel::Embedding => (20, 0.8),
            _ => (64, 1.4),
        };
        Projection::fit(
            &sets,
            &of(&simulated.concat()).iter().collect::<Vec<_>>(),
            axes,
            strength,
        )
    };
    let mut projections: Vec<_> = Channel::ALL[..crate::features::VECTORS]
        .par_iter()
        .map(|&channel| projection(channel))
        .collect();
    Encoder(std::array::from_fn(|c| std::mem::take(&mut projections[c])))
}
