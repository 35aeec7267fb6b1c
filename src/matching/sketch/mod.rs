//! A large gallery at 96 bytes a sample, which says whom it is worth scoring in full.
//!
//! For one pair of conditions the fused score is linear in the channels' cosines. So samples are
//! shelved by their conditions, and each shelf is scanned with its own mix of the probe's channels.
//! People are then scored in the order of these estimates, until the estimates' measured error
//! leaves no room for anyone further down to win.

mod basis;
mod codes;

use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::{Context, Matcher, threshold};
use crate::features::{Conditions, Template, VECTORS};
use basis::{Basis, FITTED_TO, Shadow};
use codes::{Code, Codes, LANES, highest};

/// Fewer samples than this are all scored in about a millisecond.
pub(super) const FEWEST_SAMPLES: usize = 2 * FITTED_TO;
/// This many people are scored at least, to measure the estimates' error.
const FEWEST_SCORED: usize = 40;
/// The share of searches that may miss someone who should have been scored.
const MISS_RATE: f64 = 2e-4;
/// Estimates are ordered as whole numbers, of which this many make a standard deviation.
const FINENESS: f32 = 4096.0;

/// A person's samples, shared with the index.
pub(super) type Samples = Arc<[Template]>;

/// Samples that were seen in about the same way.
struct Shelf<K> {
    /// The conditions of the first.
    conditions: Conditions,
    photo: bool,
    owners: Vec<K>,
    codes: Codes,
}

fn shelf_of(sample: &Template) -> [i8; 6] {
    let seen = &sample.conditions;
    let cells = [
        seen.yaw / 10.0,
        seen.pitch / 10.0,
        seen.pixel_mm.min(4.0) / 0.4,
        seen.doubt / 0.15,
        seen.grey.into(),
        sample.is_photo().into(),
    ];
    cells.map(|cell| cell.round() as i8)
}

pub(super) struct Sketch<K> {
    basis: Basis,
    shelves: BTreeMap<[i8; 6], Shelf<K>>,
    /// How many samples there were when its axes were fitted.
    pub(super) fitted_at: usize,
}

/// The people that a sketch is to be made of, so that making it holds no lock on the index.
pub struct Sketching<K> {
    pub(super) matcher: Matcher,
    pub(super) people: Vec<(K, Samples)>,
}

/// A sketch of the people who were in the index when its [`Sketching`] was taken.
pub struct Sketched<K> {
    pub(super) sketch: Sketch<K>,
    pub(super) people: Vec<(K, Samples)>,
}

impl<K: Copy + Ord + Send + Sync> Sketching<K> {
    /// Makes the sketch, which takes seconds. `None` if `stop` was set meanwhile.
    pub fn run(self, stop: &AtomicBool) -> Option<Sketched<K>> {
        let all = || self.people.iter().flat_map(|(_, samples)| samples.iter());
        let count = all().count();
        let spaced = all().step_by((count / FEWEST_SAMPLES).max(1));
        let sample: Vec<_> = spaced.take(FEWEST_SAMPLES).collect();
        let usual = sample
            .iter()
            .find(|sample| !sample.is_photo())
            .or(sample.first())?;
        let context = Context::new(&usual.conditions, &usual.conditions);
        let (worth, _) = self
            .matcher
            .calibration_of(usual.is_photo())
            .linear(&context);
        let mut sketch = Sketch {
            basis: Basis::fit(&sample, worth),
            shelves: BTreeMap::new(),
            fitted_at: count,
        };
        for group in self.people.chunks(1024) {
            if stop.load(Ordering::SeqCst) {
                return None;
            }
            let encode = |(_, samples): &(K, Samples)| sketch.encode(samples);
            let codes: Vec<_> = group.par_iter().map(encode).collect();
            for ((key, samples), codes) in group.iter().zip(codes) {
                sketch.shelve(*key, samples, &codes);
            }
        }
        let people = self.people;
        Some(Sketched { sketch, people })
    }
}

impl<K: Copy + Ord> Sketch<K> {
    pub(super) fn insert(&mut self, key: K, samples: &[Template]) {
        self.shelve(key, samples, &self.encode(samples));
    }

    fn encode(&self, samples: &[Template]) -> Vec<Code> {
        samples
            .iter()
            .map(|sample| self.basis.encode(sample))
            .collect()
    }

    fn shelve(&mut self, key: K, samples: &[Template], codes: &[Code]) {
        for (sample, code) in samples.iter().zip(codes) {
            let shelf = self
                .shelves
                .entry(shelf_of(sample))
                .or_insert_with(|| Shelf {
                    conditions: sample.conditions,
                    photo: sample.is_photo(),
                    owners: Vec::new(),
                    codes: Codes::default(),
                });
            shelf.owners.push(key);
            shelf.codes.push(code);
        }
    }

    pub(super) fn remove(&mut self, key: K, samples: &[Template]) {
        for place in samples.iter().map(shelf_of) {
            let Some(shelf) = self.shelves.get_mut(&place) else {
                continue;
            };
            if let Some(row) = shelf.owners.iter().position(|owner| *owner == key) {
                shelf.owners.swap_remove(row);
                shelf.codes.swap_remove(row);
            }
            if shelf.owners.is_empty() {
                self.shelves.remove(&place);
            }
        }
    }

    /// Has `score` called for `least` people or more, and for whoever could reach `floor` of the
    /// best score. It gives `None` for someone who is passed over, or whom it has scored already.
    pub(super) fn visit(
        &self,
        matcher: &Matcher,
        probes: &[&Template],
        least: usize,
        floor: impl Fn(f32) -> f32,
        mut score: impl FnMut(K) -> Option<f32>,
    ) {
        let (mut best, mut count, mut sum, mut squares) = (f32::NEG_INFINITY, 0, 0.0, 0.0);
        for (key, estimate) in self.estimates(matcher, probes) {
            if count >= least.max(FEWEST_SCORED) {
                let bias = sum / count as f32;
                let spread = f32::sqrt(f32::max(squares / count as f32 - bias * bias, 0.0));
                // About as many people again are just below this estimate, and each is a chance.
                if estimate + bias + spread * threshold(MISS_RATE / count as f64) < floor(best) {
                    return;
                }
            }
            if let Some(exact) = score(key).filter(|exact| exact.is_finite()) {
                let error = exact - estimate;
                (count, sum, squares) = (count + 1, sum + error, squares + error * error);
                best = best.max(exact);
            }
        }
    }

    /// Each sample's owner and estimated score, the highest first.
    fn estimates(&self, matcher: &Matcher, probes: &[&Template]) -> impl Iterator<Item = (K, f32)> {
        let share = 1.0 / probes.len() as f32;
        let mut shadow: Shadow = [[0.0; _]; _];
        for probe in probes {
            let own = self.basis.shadow(probe);
            let pairs = shadow.as_flattened_mut().iter_mut().zip(own.as_flattened());
            pairs.for_each(|(mean, own)| *mean += share * own);
        }
        let rows = self
            .shelves
            .values()
            .map(|shelf| shelf.owners.len().div_ceil(LANES));
        let mut products = Vec::with_capacity(rows.sum());
        // For each block: its owners, and the line from its products to scores.
        let mut blocks = Vec::with_capacity(products.capacity());
        for shelf in self.shelves.values() {
            let (mut worth, mut constant) = ([0.0; VECTORS], 0.0);
            for probe in probes {
                let calibration = matcher.calibration_of(shelf.photo || probe.is_photo());
                let line = calibration.linear(&Context::new(&probe.conditions, &shelf.conditions));
                worth = std::array::from_fn(|c| worth[c] + share * line.0[c]);
                constant += share * line.1;
            }
            let (query, middle) = self.basis.query(&shadow, worth);
            let unit = shelf.codes.products(&query, &mut products);
            blocks.extend(
                (shelf.owners.chunks(LANES)).map(|owners| (owners, unit, constant + middle)),
            );
        }
        let head =
            |products: &[i16; LANES], (_, unit, constant): (&[K], f32, f32), block: usize| {
                let best = highest(products);
                let estimate = (f32::from(best) * unit + constant) * FINENESS;
                (best > i16::MIN).then_some((estimate as i32, best, block as u32))
            };
        let heads =
            (0..blocks.len()).filter_map(|block| head(&products[block], blocks[block], block));
        let mut heads: BinaryHeap<_> = heads.collect();
        std::iter::from_fn(move || {
            let (estimate, best, block) = heads.pop()?;
            let block = block as usize;
            let lane = products[block]
                .iter()
                .position(|&product| product == best)?;
            products[block][lane] = i16::MIN;
            heads.extend(head(&products[block], blocks[block], block));
            Some((blocks[block].0[lane], estimate as f32 / FINENESS))
        })
    }
}
