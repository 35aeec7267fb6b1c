//! The ways in which two templates are compared.

use serde::{Deserialize, Serialize};

use crate::features::{ATTRIBUTES, Adm, Template};

/// How many channels there are.
pub const CHANNELS: usize = 2;

/// One number for each channel, in the order of [`Channel::ALL`].
pub type Scores = [f32; CHANNELS];

/// One way of comparing two faces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    /// The cosine between RISE descriptors.
    Rise,
    /// ADM's weighted distance.
    Adm,
}

impl Channel {
    /// Every channel.
    pub const ALL: [Self; CHANNELS] = [Self::Rise, Self::Adm];
}

/// Compares templates, channel by channel.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comparer {
    /// The weights of equation 12.
    pub adm_weights: [f32; ATTRIBUTES],
}

impl Comparer {
    /// Raw similarities of a probe to one sample of a person whose mean attributes are `adm`.
    pub fn compare(&self, probe: &Template, sample: &Template, adm: &Adm) -> Scores {
        Channel::ALL.map(|channel| match channel {
            Channel::Rise => probe.rise.cosine(&sample.rise),
            // The cube root makes a sum of squares nearly normal (Wilson and Hilferty).
            Channel::Adm => -probe.adm.distance(adm, &self.adm_weights).cbrt(),
        })
    }
}
