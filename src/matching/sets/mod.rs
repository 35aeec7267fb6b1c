//! Comparing a set of captures with a set, each modelled as a whole.

mod cdl;
mod hull;
mod mda;
mod mmd;
mod patches;
mod sanp;
mod subspace;

pub(super) use cdl::Cdl;
pub(super) use hull::{Hull, convex_distance};
pub(super) use mda::Mda;
pub(super) use mmd::Manifold;
pub(super) use sanp::Sanp;
