//! Finding a face in a frame and judging it. Nothing here knows about people.

mod crop;
mod fill;
mod refusal;

pub use crop::FaceCrop;
pub use fill::HoleFill;
pub use refusal::{Liveness, Refusal, RefusalKind};
