//! The papers' classifiers behind one call. They rank a gallery, and do not decide.

use std::sync::atomic::AtomicBool;

use rayon::prelude::*;

use super::Forest;
use super::crc::Crc;
use super::nearest::Nearest;
use super::sets::{Cdl, Hull, Manifold, Mda, Sanp, convex_distance};
use super::space::{Set, Space};
use super::src::Src;

/// Each person's rows. Everyone has at least one.
pub type Gallery<'a> = [Vec<&'a [f32]>];

/// A way to score probes against a gallery.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ranker {
    /// Nearest neighbour, by cosine about the gallery's mean.
    Nearest,
    /// A random decision forest.
    Forest,
    /// Collaborative representation.
    Crc,
    /// Sparse representation.
    Src,
    /// The distance between affine hulls.
    Ahisd,
    /// The distance between convex hulls.
    Chisd,
    /// Covariance discriminative learning.
    Cdl,
    /// Manifold-manifold distance.
    Mmd,
    /// Manifold discriminant analysis.
    Mda,
    /// Sparse approximated nearest points.
    Sanp,
}

impl Ranker {
    /// Every ranker.
    pub const ALL: [Self; 10] = [
        Self::Nearest,
        Self::Forest,
        Self::Crc,
        Self::Src,
        Self::Ahisd,
        Self::Chisd,
        Self::Cdl,
        Self::Mmd,
        Self::Mda,
        Self::Sanp,
    ];

    /// Its word in a recipe.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nearest => "nn",
            Self::Forest => "forest",
            Self::Crc => "crc",
            Self::Src => "src",
            Self::Ahisd => "ahisd",
            Self::Chisd => "chisd",
            Self::Cdl => "cdl",
            Self::Mmd => "mmd",
            Self::Mda => "mda",
            Self::Sanp => "sanp",
        }
    }

    /// Whether it models a probe's rows together. The others average their rows' scores.
    pub fn takes_sets(self) -> bool {
        !matches!(self, Self::Nearest | Self::Forest | Self::Crc | Self::Src)
    }

    /// For each probe, each person's score; higher is closer. It fits to the gallery alone, once,
    /// and runs on the current rayon pool. Only the forest uses `seed`. Rows of no numbers score 0.
    ///
    /// # Panics
    /// If rows differ in length, or a person or a probe has none.
    pub fn score(self, gallery: &Gallery, probes: &[Vec<&[f32]>], seed: u64) -> Vec<Vec<f32>> {
        let sets = || gallery.iter().chain(probes);
        assert!(sets().all(|set| !set.is_empty()), "a set has no rows");
        let len = gallery.first().map_or(0, |set| set[0].len());
        if len == 0 || probes.is_empty() {
            return vec![vec![0.0; gallery.len()]; probes.len()];
        }
        let even = sets().flatten().all(|row| row.len() == len);
        assert!(even, "the rows differ in length");
        if self.takes_sets() {
            return self.score_sets(gallery, probes, len, seed);
        }
        let rows: Vec<_> = probes.iter().flatten().map(|row| vec![*row]).collect();
        let mut scores = self.score_sets(gallery, &rows, len, seed).into_iter();
        let average = |probe: &Vec<_>| {
            let mut mean = vec![0.0; gallery.len()];
            for row in scores.by_ref().take(probe.len()) {
                for (mean, score) in mean.iter_mut().zip(row) {
                    *mean += score / probe.len() as f32;
                }
            }
            mean
        };
        probes.iter().map(average).collect()
    }

    /// A ranker that does not take sets is given probes of one row.
    fn score_sets(
        self,
        gallery: &Gallery,
        probes: &[Vec<&[f32]>],
        len: usize,
        seed: u64,
    ) -> Vec<Vec<f32>> {
        let space = || Space::new(gallery, probes);
        // Two hulls that fill the space between them always meet.
        let hull = |set: &Set| Hull::new(set, (len - 1) / 2);
        let sparse = |set: &Set| Sanp::new(set, hull(set));
        match self {
            Self::Nearest => Nearest::fit(gallery).scores(&probes.concat()),
            Self::Forest => votes(gallery, &probes.concat(), seed),
            Self::Crc => space().fitted(Crc::fit, Crc::scores),
            Self::Src => space().fitted(Src::fit, Src::scores),
            Self::Ahisd => space().paired(hull, |a, b| -a.distance(b)),
            Self::Chisd => space().paired(Set::clone, |a, b| -convex_distance(a, b)),
            Self::Cdl => space().fitted(Cdl::fit, Cdl::scores),
            Self::Mmd => space().paired(Manifold::new, Manifold::likeness),
            Self::Mda => space().fitted(Mda::fit, Mda::scores),
            Self::Sanp => space().paired(sparse, |a, b| -a.distance(b)),
        }
    }
}

fn votes(gallery: &Gallery, rows: &[&[f32]], seed: u64) -> Vec<Vec<f32>> {
    let labels: Vec<_> = (gallery.iter().enumerate())
        .flat_map(|(person, rows)| vec![person; rows.len()])
        .collect();
    let forest = Forest::search(&gallery.concat(), &labels, seed, &AtomicBool::new(false))
        .expect("the gallery has rows, and nothing stops the search");
    rows.par_iter().map(|row| forest.votes(row)).collect()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    type Rows = Vec<Vec<f32>>;

    fn slices(sets: &[Rows]) -> Vec<Vec<&[f32]>> {
        (sets.iter())
            .map(|set| set.iter().map(Vec::as_slice).collect())
            .collect()
    }

    /// A set of each size; the nth is of the same person whatever the seed.
    fn sets(sizes: &[usize], seed: u64) -> Vec<Rows> {
        let [mut who, mut noise] = [0, seed].map(ChaCha8Rng::seed_from_u64);
        let set = |&size: &usize| {
            let own: Vec<f32> = (0..32).map(|_| who.random_range(2.0..4.0)).collect();
            let row = |_| {
                own.iter()
                    .map(|v| v + noise.random_range(-0.2..0.2))
                    .collect()
            };
            (0..size).map(row).collect()
        };
        sizes.iter().map(set).collect()
    }

    #[test]
    fn scores_are_those_of_scikit_learn_and_scipy() {
        let all: serde_json::Value =
            serde_json::from_str(include_str!("../../tests/reference/classifiers.json")).unwrap();
        let rows = |key: &str| serde_json::from_value::<Rows>(all[key].clone()).unwrap();
        let gallery: Vec<_> = rows("gallery").chunks(3).map(<[_]>::to_vec).collect();
        for ranker in Ranker::ALL.into_iter().filter(|r| *r != Ranker::Forest) {
            let expected: Vec<f32> = serde_json::from_value(all[ranker.name()].clone()).unwrap();
            let found = &ranker.score(&slices(&gallery), &slices(&[rows("probe")]), 0)[0];
            assert_eq!(found.len(), expected.len());
            let close = (found.iter().zip(&expected)).all(|(a, b)| (a - b).abs() < 2e-4);
            assert!(close, "{ranker:?}: {found:?}, not {expected:?}");
        }
    }

    #[test]
    fn the_right_person_is_first_whatever_the_sizes_of_the_sets() {
        let cases: [[&[usize]; 2]; 4] = [
            [&[1, 1], &[1, 1]],
            [&[3, 3], &[1, 3]],
            [&[1, 2, 6, 3], &[4, 1, 2, 3]],
            [&[50, 1, 9], &[1, 30, 8]],
        ];
        for [enrolled, asked] in cases {
            let (gallery, probes) = (sets(enrolled, 1), sets(asked, 2));
            for ranker in Ranker::ALL {
                let scores = ranker.score(&slices(&gallery), &slices(&probes), 7);
                for (person, scores) in scores.iter().enumerate() {
                    let beaten = scores.iter().filter(|s| **s < scores[person]).count();
                    assert_eq!(
                        beaten,
                        gallery.len() - 1,
                        "{ranker:?} {enrolled:?} {scores:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_lone_person_scores_above_a_stranger() {
        for size in [1, 3] {
            let (gallery, probes) = (sets(&[size], 1), sets(&[size, size], 2));
            // A forest has no one else to vote for.
            for ranker in Ranker::ALL.into_iter().filter(|r| *r != Ranker::Forest) {
                let scores = ranker.score(&slices(&gallery), &slices(&probes), 0);
                assert!(scores[0][0] > scores[1][0], "{ranker:?} {scores:?}");
            }
        }
    }

    #[test]
    fn blank_repeated_and_empty_rows_give_finite_scores() {
        for row in [vec![], vec![0.0; 5], vec![2.0], vec![1.0, 2.0, 3.0]] {
            let sets = [vec![row.clone(); 8], vec![row]];
            for (ranker, people) in Ranker::ALL.into_iter().flat_map(|r| [(r, 1), (r, 2)]) {
                let scores = ranker.score(&slices(&sets[..people]), &slices(&sets), 0);
                let finite = scores.iter().flatten().filter(|score| score.is_finite());
                assert_eq!(finite.count(), 2 * people, "{ranker:?} {scores:?}");
            }
        }
    }

    #[test]
    fn a_probes_scores_repeat_and_do_not_depend_on_other_probes() {
        let (gallery, probes) = (sets(&[3, 2, 4], 1), sets(&[2, 5], 2));
        for ranker in Ranker::ALL {
            let score = |probes| ranker.score(&slices(&gallery), &slices(probes), 3);
            let (together, alone) = (score(&probes), score(&probes[..1]));
            assert_eq!(together, score(&probes));
            let close = (together[0].iter().zip(&alone[0])).all(|(a, b)| (a - b).abs() < 1e-3);
            assert!(close, "{ranker:?}");
        }
    }
}
