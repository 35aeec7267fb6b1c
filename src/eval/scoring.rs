//! Scoring a split's probes against its gallery, by one strand or by several.

use ndarray::ArrayView1;

use super::metrics::{Attempt, Round};
use super::splits::{Place, Split};
use crate::features::Adm;
use crate::matching::{Comparer, Fusion, Scores};

/// Something of each capture, by person and place, where a face was found.
pub(super) type Table<T> = Vec<Vec<Option<T>>>;

pub(super) fn at<T>(table: &Table<T>, (person, place): Place) -> Option<&T> {
    table[person][place].as_ref()
}

/// The round in which `score` gives each probe, a set of one or more, a score for each person.
pub(super) fn round<T>(
    split: &Split,
    sets: bool,
    found: impl Fn(Place) -> Option<T>,
    score: impl FnOnce(&[Vec<T>], &[Vec<T>]) -> Vec<Vec<f32>>,
) -> Round {
    let (columns, gallery): (Vec<usize>, Vec<Vec<T>>) = (split.gallery.iter())
        .map(|(person, places)| {
            let faces = places.iter().filter_map(|&place| found((*person, place)));
            (*person, faces.collect::<Vec<_>>())
        })
        .filter(|(_, faces)| !faces.is_empty())
        .unzip();
    let (mut attempts, mut probes) = (Vec::new(), Vec::new());
    for places in split.probes.chunk_by(|a, b| sets && a.0 == b.0) {
        let (person, place) = places[0];
        let faces: Vec<T> = places.iter().filter_map(|&place| found(place)).collect();
        attempts.push(Attempt {
            person,
            capture: (!sets).then_some(place),
            stranger: split.is_stranger(person),
            scores: (!faces.is_empty()).then(Vec::new),
        });
        probes.extend((!faces.is_empty()).then_some(faces));
    }
    if !gallery.is_empty() && !probes.is_empty() {
        let slots = attempts
            .iter_mut()
            .filter_map(|attempt| attempt.scores.as_mut());
        slots
            .zip(score(&gallery, &probes))
            .for_each(|(slot, scores)| *slot = scores);
    }
    Round {
        people: split.gallery.len(),
        columns,
        attempts,
    }
}

/// Each probe's mean attributes against each person's.
pub(super) fn by_adm(
    comparer: &Comparer,
    gallery: &[Vec<Adm>],
    probes: &[Vec<Adm>],
) -> Vec<Vec<f32>> {
    let means =
        |sets: &[Vec<Adm>]| -> Vec<Adm> { sets.iter().filter_map(|set| Adm::mean(set)).collect() };
    let people = means(gallery);
    let row = |probe: &Adm| {
        people
            .iter()
            .map(|person| comparer.adm_similarity(probe, person))
            .collect()
    };
    means(probes).iter().map(row).collect()
}

/// Fuses rounds of one split, each with its weight in percent.
///
/// A probe's scores are put in standard deviations across the gallery, as the daemon does with the
/// forest's votes, so nothing is learned from other probes.
pub(super) fn fused(fusion: Fusion, strands: &[(&Round, u8)]) -> Round {
    let mut fused = strands[0].0.clone();
    if strands.len() == 1 {
        return fused;
    }
    let weights: Scores = std::array::from_fn(|c| {
        strands
            .get(c)
            .map_or(0.0, |strand| f32::from(strand.1) / 100.0)
    });
    for (probe, attempt) in fused.attempts.iter_mut().enumerate() {
        let Some(scores) = &mut attempt.scores else {
            continue;
        };
        let mut people = vec![Scores::default(); scores.len()];
        for (channel, (round, _)) in strands.iter().enumerate() {
            let raw = ArrayView1::from(round.attempts[probe].scores.as_deref().unwrap_or_default());
            let Some(mean) = raw.mean() else { continue };
            let spread = raw.std(0.0).max(f32::MIN_POSITIVE);
            for (person, score) in people.iter_mut().zip(raw) {
                person[channel] = (score - mean) / spread;
            }
        }
        *scores = fusion.fuse(&people, &weights);
        if fusion == Fusion::Borda {
            // Counts differ by a hundredth or tie, and the sum breaks a tie, as in the daemon.
            let sums = Fusion::Sum.fuse(&people, &weights);
            scores
                .iter_mut()
                .zip(sums)
                .for_each(|(count, sum)| *count += 4e-3 * (sum / 4.0).tanh());
        }
    }
    fused
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_decide_a_fusion_and_the_strands_scales_do_not() {
        let round = |scores: [f32; 2]| Round {
            people: 2,
            columns: vec![0, 1],
            attempts: vec![Attempt {
                person: 0,
                capture: None,
                stranger: false,
                scores: Some(scores.into()),
            }],
        };
        let (small, large) = (round([0.5, 0.25]), round([-900.0, 100.0]));
        let fused = fused(Fusion::Sum, &[(&small, 75), (&large, 25)]);
        assert_eq!(fused.attempts[0].scores, Some(vec![0.5, -0.5]));
    }
}
