//! Generated people: normal vectors with the covariance of real templates. None is anybody's face.

use anyhow::Context;
use depthgate::eval::Dataset;
use depthgate::features::{Adm, Conditions, Direction, Template, VECTORS};
use depthgate::pipeline::Pipeline;
use ndarray::{Array1, Array2, ArrayView1, Axis, s};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::real_data;

/// The most that a capture which is enrolled is turned, in degrees.
const ENROLLED_TURN: f32 = 25.0;

/// What generated people are drawn from.
pub struct Population {
    mean: Array1<f32>,
    /// Each real template's departure from the mean, scaled so that their squares sum to the covariance.
    departures: Array2<f32>,
    /// How many numbers each channel has.
    lengths: [usize; VECTORS],
    conditions: Vec<Conditions>,
    /// The share of each number's variance that is its own. At 0 the covariance is the real one,
    /// whose rank is only the number of real captures.
    pub independent: f32,
}

impl Population {
    /// Describes every usable capture of `kiosk` and `poses`.
    pub fn measure(pipeline: &Pipeline) -> anyhow::Result<Self> {
        let mut real = Vec::new();
        for set in ["kiosk", "poses"] {
            let set = Dataset::open(&real_data(set).context("the real data is missing")?)?;
            for capture in set.people.iter().flat_map(|person| &person.captures) {
                let seen = pipeline.observe(&capture.frame()?)?;
                let usable = seen.sample.filter(|_| seen.refusal.is_none());
                real.extend(usable.map(|sample| sample.template));
            }
        }
        let vectors = |template: &Template| {
            (template.vectors.each_ref())
                .map(|vector| vector.as_ref().map_or(Vec::new(), Direction::to_vec))
        };
        let flat = |template: &Template| {
            let adm = template.adm.into_iter().flat_map(|adm| adm.0);
            vectors(template).concat().into_iter().chain(adm)
        };
        let numbers: Vec<f32> = real.iter().flat_map(flat).collect();
        let rows = Array2::from_shape_vec((real.len(), numbers.len() / real.len()), numbers)?;
        let mean = rows.mean_axis(Axis(0)).context("no capture is usable")?;
        Ok(Self {
            departures: (rows - &mean) / (real.len() as f32).sqrt(),
            mean,
            lengths: vectors(&real[0]).map(|vector| vector.len()),
            conditions: real.iter().map(|template| template.conditions).collect(),
            independent: 0.0,
        })
    }

    /// One sample each of `count` people, seen as real people were who faced the camera.
    pub fn enrolled(&self, seed: u64, count: usize) -> Vec<Template> {
        let frontal = |seen: &&Conditions| seen.yaw.hypot(seen.pitch) <= ENROLLED_TURN;
        let conditions: Vec<_> = self.conditions.iter().filter(frontal).copied().collect();
        self.draw(seed, count, &conditions)
    }

    /// Probes of as many other people, seen in any way that real people were.
    pub fn strangers(&self, seed: u64, count: usize) -> Vec<Template> {
        self.draw(seed, count, &self.conditions)
    }

    fn draw(&self, seed: u64, count: usize, conditions: &[Conditions]) -> Vec<Template> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let own = (self.departures.pow2().sum_axis(Axis(0)) * self.independent).sqrt();
        let mut people = Vec::with_capacity(count);
        while people.len() < count {
            let shape = ((count - people.len()).min(500), self.departures.nrows());
            let normal =
                Array2::from_shape_simple_fn(shape, || rng.sample::<f32, _>(StandardNormal));
            let mut rows =
                (normal * (1.0 - self.independent).sqrt()).dot(&self.departures) + &self.mean;
            for mut row in rows.rows_mut() {
                if self.independent > 0.0 {
                    row.zip_mut_with(&own, |value, own| {
                        *value += own * rng.sample::<f32, _>(StandardNormal)
                    });
                }
                people.extend(
                    conditions
                        .choose(&mut rng)
                        .map(|&seen| self.template(row.view(), seen)),
                );
            }
        }
        people
    }

    fn template(&self, mut numbers: ArrayView1<f32>, conditions: Conditions) -> Template {
        let vectors = self.lengths.map(|length| {
            let vector = numbers.slice(s![..length]).to_vec();
            numbers = numbers.slice_move(s![length..]);
            (length > 0).then(|| Direction::new(&vector))
        });
        Template {
            vectors,
            variants: Vec::new(),
            adm: Some(Adm(std::array::from_fn(|i| numbers[i]))),
            conditions,
        }
    }
}
