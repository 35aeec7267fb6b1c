//! Turning a descriptor into a direction in which only who it is stands out.
//!
//! The mean of many faces is subtracted, and the axes along which one person varies most (pose,
//! light, expression) or sets of captures differ (the sensor) are shrunk.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::{Direction, principal_axes};

/// How much the differences between people count as nuisance too, which evens out the axes that
/// remain and so lightens the tail of strangers' scores.
const BETWEEN_PEOPLE: f32 = 0.25;

/// A face's numbers, and how well each was seen.
#[derive(Clone)]
pub struct Descriptor {
    /// The numbers.
    pub values: Vec<f32>,
    /// One for each; 0 where nothing was seen.
    pub weights: Vec<f32>,
}

impl From<Vec<f32>> for Descriptor {
    fn from(values: Vec<f32>) -> Self {
        Self {
            weights: vec![1.0; values.len()],
            values,
        }
    }
}

/// One person's descriptors.
pub type Samples<'a> = Vec<&'a Descriptor>;

/// What is taken from a descriptor before it is compared. The default takes nothing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Projection {
    mean: Vec<f32>,
    /// Each with the share of it that is removed.
    axes: Vec<(Direction, f32)>,
}

impl Projection {
    /// Fits the mean, and `axes` axes, to sets of people. The `foreign` descriptors, of a kind of
    /// capture that is no set's, only add what they have in common to what is removed. An axis is
    /// scaled by its spread to the power of minus `strength`, so 1 would whiten it.
    pub fn fit(
        sets: &[Vec<Samples<'_>>],
        foreign: &[&Descriptor],
        axes: usize,
        strength: f32,
    ) -> Self {
        let all = || sets.iter().flatten().flatten();
        let len = all().next().map_or(0, |first| first.values.len());
        let (mut sum, mut total) = (vec![0.0; len], vec![1e-3; len]);
        for face in all() {
            for i in 0..len {
                sum[i] += face.values[i] * face.weights[i];
                total[i] += face.weights[i];
            }
        }
        let mut fitted = Self {
            mean: sum
                .iter()
                .zip(total)
                .map(|(sum, total)| sum / total)
                .collect(),
            axes: Vec::new(),
        };
        if axes == 0 || len == 0 {
            return fitted;
        }

        let centred = |faces: &[&Descriptor]| -> Vec<_> {
            faces
                .iter()
                .map(|face| DVector::from(fitted.centre(face)).normalize())
                .collect()
        };
        let middle = |rows: &[DVector<f32>]| {
            rows.iter().fold(DVector::zeros(len), |sum, row| sum + row) / rows.len().max(1) as f32
        };
        // What a whole set shares would make strangers of that kind alike, so it weighs heavily.
        let heavy = (all().count() as f32).sqrt();
        let mut nuisance = vec![middle(&centred(foreign)) * heavy];
        for people in sets {
            let people: Vec<_> = people.iter().map(|faces| centred(faces)).collect();
            nuisance.push(middle(&people.concat()) * heavy);
            for faces in &people {
                let own = middle(faces) * (1.0 - BETWEEN_PEOPLE);
                nuisance.extend(faces.iter().map(|face| face - &own));
            }
        }
        let principal = principal_axes(&DMatrix::from_columns(&nuisance), axes + 1);
        let floor = principal.last().map_or(0.0, |(_, spread)| *spread);
        let removed = |(axis, spread): &(DVector<f32>, f32)| {
            (
                Direction::new(axis.as_slice()),
                1.0 - (floor / spread.max(1e-9)).powf(strength),
            )
        };
        fitted.axes = principal.iter().take(axes).map(removed).collect();
        fitted
    }

    /// The direction of a descriptor.
    pub fn apply(&self, face: &Descriptor) -> Direction {
        let mut vector = self.centre(face);
        let (start, length) = (
            Direction::new(&vector),
            vector.iter().map(|v| v * v).sum::<f32>().sqrt(),
        );
        for (axis, removed) in &self.axes {
            axis.add_to(&mut vector, -removed * length * start.cosine(axis));
        }
        Direction::new(&vector)
    }

    /// What was not seen becomes 0, like the mean face, and so counts neither for nor against.
    fn centre(&self, face: &Descriptor) -> Vec<f32> {
        let mean = self.mean.iter().chain(std::iter::repeat(&0.0));
        face.values
            .iter()
            .zip(&face.weights)
            .zip(mean)
            .map(|((value, weight), mean)| (value - mean) * weight)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// People differ a little on every axis, and each capture a lot on the first.
    fn person(rng: &mut ChaCha8Rng) -> Vec<Descriptor> {
        let own: Vec<f32> = (0..40).map(|_| rng.random_range(4.0..6.0)).collect();
        let capture = |lean: f32| {
            own.iter()
                .enumerate()
                .map(|(i, v)| v + if i == 0 { lean } else { 0.0 })
                .collect::<Vec<_>>()
                .into()
        };
        [-9.0, 0.0, 9.0].map(capture).into()
    }

    #[test]
    fn what_varies_within_people_is_removed_from_a_new_person() {
        let mut rng = ChaCha8Rng::seed_from_u64(3);
        let known: Vec<_> = (0..60).map(|_| person(&mut rng)).collect();
        let set = [known.iter().map(|faces| faces.iter().collect()).collect()];
        let (a, b) = (person(&mut rng), person(&mut rng));
        let cosine = |fitted: &Projection, x: &Descriptor, y: &Descriptor| {
            fitted.apply(x).cosine(&fitted.apply(y))
        };
        let (centred, projected) = (
            Projection::fit(&set, &[], 0, 1.4),
            Projection::fit(&set, &[], 2, 1.4),
        );
        assert!(cosine(&centred, &a[0], &a[2]) < cosine(&centred, &a[0], &b[0]));
        assert!(cosine(&projected, &a[0], &a[2]) > 0.9);
        assert!(cosine(&projected, &a[0], &b[0]) < 0.5);
    }
}
