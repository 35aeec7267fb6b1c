//! The paper's two ways of combining channels into a ranking.

use serde::Deserialize;

use super::Scores;

/// How channels are combined to rank a gallery.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Fusion {
    /// Equation 13: the weighted sum of the scores.
    #[default]
    Sum,
    /// Equation 14: the weighted Borda count of the ranks.
    Borda,
}

impl Fusion {
    /// Both of them.
    pub const ALL: [Self; 2] = [Self::Sum, Self::Borda];

    /// The name in a recipe.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Borda => "borda",
        }
    }

    /// One fused score for each person.
    pub fn fuse(self, people: &[Scores], weights: &Scores) -> Vec<f32> {
        match self {
            Self::Sum => people
                .iter()
                .map(|scores| weighted_sum(scores, weights))
                .collect(),
            Self::Borda => {
                let mut points = vec![0.0; people.len()];
                for (channel, weight) in weights.iter().enumerate() {
                    let mut sorted: Vec<f32> =
                        people.iter().map(|scores| scores[channel]).collect();
                    sorted.sort_by(f32::total_cmp);
                    for (points, scores) in points.iter_mut().zip(people) {
                        *points += weight
                            * sorted.partition_point(|&other| other < scores[channel]) as f32;
                    }
                }
                points
            }
        }
    }
}

pub(super) fn weighted_sum(scores: &Scores, weights: &Scores) -> f32 {
    scores
        .iter()
        .zip(weights)
        .map(|(score, weight)| score * weight)
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn two(rise: f32, adm: f32) -> Scores {
        std::array::from_fn(|channel| [rise, adm].get(channel).copied().unwrap_or(0.0))
    }

    #[test]
    fn borda_counts_ranks_where_the_sum_counts_scores() {
        let people = [two(1.0, 0.0), two(0.9, 10.0), two(0.0, 1.0)];
        let rounded = |fusion: Fusion| -> Vec<_> {
            fusion
                .fuse(&people, &two(0.7, 0.3))
                .iter()
                .map(|v| (v * 100.0).round())
                .collect()
        };
        assert_eq!(rounded(Fusion::Sum), [70.0, 363.0, 30.0]);
        assert_eq!(rounded(Fusion::Borda), [140.0, 130.0, 30.0]);
    }
}
