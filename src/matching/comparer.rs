//! Raw similarities of two templates.

use serde::{Deserialize, Serialize};

use super::Context;
use crate::features::{ATTRIBUTES, Adm, CHANNELS, Channel, Template};

/// One number for each channel, in the order of [`Channel::ALL`].
pub type Scores = [f32; CHANNELS];

/// Two captures compared.
#[derive(Debug, Clone, Copy)]
pub struct Pair {
    /// How they were seen.
    pub context: Context,
    /// Their raw similarities; NaN for a channel that either lacks.
    pub raw: Scores,
    /// Whether either is a photo.
    pub photo: bool,
}

/// Compares templates, channel by channel.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comparer {
    /// The weights of equation 12.
    pub adm_weights: [f32; ATTRIBUTES],
}

impl Comparer {
    /// How alike two faces' attributes are. Higher is closer.
    pub fn adm_similarity(&self, probe: &Adm, person: &Adm) -> f32 {
        // The cube root makes a sum of squares nearly normal (Wilson and Hilferty).
        -probe.distance(person, &self.adm_weights).cbrt()
    }

    /// Compares a probe with one sample of a person whose mean attributes are `adm`.
    pub fn compare(&self, probe: &Template, sample: &Template, adm: Option<&Adm>) -> Pair {
        let similarity = |channel| match channel {
            Channel::Adm => Some(self.adm_similarity(&probe.adm?, adm?)),
            _ => Some(probe.vector(channel)?.cosine(sample.vector(channel)?)),
        };
        Pair {
            context: Context::new(&probe.conditions, &sample.conditions),
            raw: Channel::ALL.map(|channel| similarity(channel).unwrap_or(f32::NAN)),
            photo: probe.is_photo() || sample.is_photo(),
        }
    }
}
