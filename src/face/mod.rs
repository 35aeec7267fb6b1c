//! Finding a face in a frame and judging it. Nothing here knows about people.

mod crop;
mod refusal;

pub use crop::FaceCrop;
pub use refusal::{Liveness, Refusal, RefusalKind};
