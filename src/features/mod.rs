//! Descriptors of a face: pure functions of images.

mod adm;
mod direction;
mod embedding;
mod entropy;
mod hog;
mod rise;
mod saliency;
mod separable;
mod template;

pub use adm::{ATTRIBUTES, Adm};
pub use direction::Direction;
pub use embedding::{ChannelOrder, Embedder, Preprocessing};
pub use entropy::entropy_map;
pub use hog::{Hog, hog};
pub use rise::{RiseConfig, RiseMaps, rise};
pub use saliency::saliency;
pub use template::{Conditions, Template};
