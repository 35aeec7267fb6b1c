//! Descriptors of a face: pure functions of images.

mod adm;
mod conv5;
mod direction;
mod embedding;
mod entropy;
pub mod fusion;
mod hog;
mod pca;
mod plane;
mod projection;
mod rise;
mod saliency;
mod separable;
pub mod surface;
mod template;

pub use adm::{ATTRIBUTES, Adm};
pub use conv5::ResNet;
pub use direction::Direction;
pub use embedding::{ChannelOrder, Embedder, Preprocessing};
pub use entropy::entropy_map;
pub use fusion::planes;
pub use hog::{Hog, hog};
pub(crate) use pca::spanning_axes;
pub use pca::{Pca, range_vector};
pub use plane::{MethodError, Plane};
pub(crate) use projection::principal_axes;
pub use projection::{Descriptor, Projection, Samples};
pub use rise::{RiseConfig, RiseMaps, rise};
pub use saliency::saliency;
pub use template::{CHANNELS, Channel, Conditions, Template, VECTORS};
