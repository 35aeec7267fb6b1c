//! From raw similarities to a score with a known false-match rate.

use serde::{Deserialize, Serialize};

use super::context::KINDS;
use super::fusion::weighted_sum;
use super::norm::Norm;
use super::tail::Tail;
use super::{Context, Pair, Scores, Weights};
use crate::features::{CHANNELS, Channel, VECTORS};

/// Kinds of capture are made to agree at this share of strangers' scores.
const KIND_RATE: f64 = 1e-3;
/// A kind with fewer pairs than this cannot be told from the rest.
const FEWEST_PAIRS: usize = 400;
/// Fewer pairs of one person than this say too little about what they score.
const FEWEST_GENUINE: usize = 40;

/// A pair's scores, all in standard deviations above a stranger's.
#[derive(Debug, Clone, Copy, Default)]
pub struct Score {
    /// The channels together, on the scale of [`threshold`](super::threshold).
    pub fused: f32,
    /// The same before the allowance for the tail, and so 0 for the usual stranger.
    pub excess: f32,
    /// Each channel; 0 for one that is not used.
    pub channels: Scores,
}

/// What strangers score under one recipe, and what one person does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    channels: [Option<Norm>; CHANNELS],
    weights: Weights,
    fused: Norm,
    /// Taken from each kind of pair, so that the rate holds for each.
    lifts: [f32; KINDS],
    tail: Tail,
    own_fused: Norm,
    own_shape: Norm,
}

fn norm_of(pairs: &[Pair], value: impl Fn(&Pair) -> f32) -> Norm {
    Norm::fit(
        &pairs
            .iter()
            .map(|pair| (pair.context, value(pair)))
            .collect::<Vec<_>>(),
    )
}

impl Calibration {
    /// Fits pairs of one person and pairs of two, with the `fixed` weights or else the best ones.
    pub fn fit(genuine: &[Pair], strangers: &[Pair], fixed: Option<Scores>) -> Self {
        let channel = |c: usize| {
            strangers
                .iter()
                .all(|pair| pair.raw[c].is_finite())
                .then(|| norm_of(strangers, |pair| pair.raw[c]))
        };
        let mut fitted = Self {
            channels: std::array::from_fn(channel),
            weights: Weights::Fixed([0.0; CHANNELS]),
            fused: Norm::default(),
            lifts: [0.0; KINDS],
            tail: Tail::NORMAL,
            own_fused: Norm::default(),
            own_shape: Norm::default(),
        };
        let standard = |pairs: &[Pair]| -> Vec<_> {
            pairs
                .iter()
                .map(|pair| (pair.context, fitted.score(pair).channels))
                .collect()
        };
        fitted.weights = fixed.map_or_else(
            || Weights::fit(&standard(genuine), &standard(strangers)),
            Weights::Fixed,
        );
        fitted.fused = norm_of(strangers, |pair| fitted.score(pair).excess);
        fitted = fitted.adapted(&[], strangers);
        fitted.own_fused = norm_of(genuine, |pair| fitted.score(pair).fused);
        fitted.own_shape = norm_of(genuine, |pair| {
            fitted.score(pair).channels[Channel::Shape as usize]
        });
        fitted
    }

    /// The calibration with its thresholds set by these strangers, and what it expects of one
    /// person by the `genuine` pairs, if there are enough.
    ///
    /// How scores change with pose and distance is kept, as a site's own captures seldom cover them.
    pub fn adapted(mut self, genuine: &[Pair], strangers: &[Pair]) -> Self {
        self.meet(strangers, Norm::recentred);
        if genuine.len() >= FEWEST_GENUINE {
            let adapt = |norm: Norm, value: &dyn Fn(Score) -> f32| {
                let standard =
                    |pair: &Pair| norm.standardise(&pair.context, value(self.score(pair)));
                norm.recentred(&genuine.iter().map(standard).collect::<Vec<_>>())
            };
            (self.own_fused, self.own_shape) = (
                adapt(self.own_fused, &|score| score.fused),
                adapt(self.own_shape, &|score| {
                    score.channels[Channel::Shape as usize]
                }),
            );
        }
        self
    }

    /// The calibration with its thresholds raised wherever these strangers are more alike than it
    /// expects, and lowered nowhere.
    pub fn tightened(mut self, strangers: &[Pair]) -> Self {
        let (lifts, tail) = (self.lifts, self.tail);
        self.meet(strangers, Norm::raised);
        self.lifts = std::array::from_fn(|kind| self.lifts[kind].max(lifts[kind]));
        self.tail = self.tail.covering(tail);
        self
    }

    /// Adapts each norm to these strangers, and fits the lifts and the tail to what they then score.
    fn meet(&mut self, strangers: &[Pair], adapt: fn(Norm, &[f32]) -> Norm) {
        let values =
            |value: &dyn Fn(&Pair) -> f32| -> Vec<f32> { strangers.iter().map(value).collect() };
        for c in 0..CHANNELS {
            let scores = values(&|pair| self.score(pair).channels[c]);
            self.channels[c] = self.channels[c].map(|norm| adapt(norm, &scores));
        }
        self.fused = adapt(self.fused, &values(&|pair| self.score(pair).excess));

        let excess = values(&|pair| self.score(pair).excess);
        let usual = Tail::fit(excess.clone()).threshold(KIND_RATE);
        for (kind, lift) in self.lifts.iter_mut().enumerate() {
            let of_kind = strangers
                .iter()
                .zip(&excess)
                .filter(|(pair, _)| pair.context.kind == kind);
            let scores: Vec<f32> = of_kind.map(|(_, &score)| score).collect();
            if scores.len() >= FEWEST_PAIRS {
                *lift = (Tail::fit(scores).threshold(KIND_RATE) - usual).max(0.0);
            }
        }
        self.tail = Tail::fit(
            strangers
                .iter()
                .zip(excess)
                .map(|(pair, score)| score - self.lifts[pair.context.kind])
                .collect(),
        );
    }

    /// Scores a pair. Everything is NaN, which passes no threshold, if a channel is missing.
    pub fn score(&self, pair: &Pair) -> Score {
        let context = &pair.context;
        let channels = std::array::from_fn(|c| {
            self.channels[c].map_or(0.0, |norm| norm.standardise(context, pair.raw[c]))
        });
        let excess = self
            .fused
            .standardise(context, weighted_sum(&channels, &self.weights.at(context)));
        Score {
            fused: self.tail.as_normal(excess - self.lifts[context.kind]),
            excess,
            channels,
        }
    }

    /// The fused score as a factor for each cosine and a constant, with ADM at a stranger's usual.
    pub(super) fn linear(&self, context: &Context) -> ([f32; VECTORS], f32) {
        let fused = |sum| {
            let excess = self.fused.standardise(context, sum);
            self.tail.as_normal(excess - self.lifts[context.kind])
        };
        let (weights, at_zero) = (self.weights.at(context), fused(0.0));
        let (gain, mut constant) = (fused(1.0) - at_zero, at_zero);
        let factors = std::array::from_fn(|c| {
            self.channels[c].map_or(0.0, |norm| {
                constant += gain * weights[c] * norm.standardise(context, 0.0);
                gain * weights[c] * norm.line(context).1
            })
        });
        (factors, constant)
    }

    /// The channels' weights.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// The fused score that is `spreads` standard deviations under one person's usual one.
    pub(super) fn low_own_score(&self, context: &Context, spreads: f32) -> f32 {
        self.own_fused.value(context, -spreads)
    }

    /// What one person's shape usually scores, if that channel is used.
    pub(super) fn usual_own_shape(&self, context: &Context) -> Option<f32> {
        self.channels[Channel::Shape as usize].map(|_| self.own_shape.value(context, 0.0))
    }
}
