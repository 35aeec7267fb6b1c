//! Who may do what. `docs/access.md` describes it for operators.
//!
//! [`gate`] lets a call in by its row in [`rules`], and hands it a [`Caller`]. [`fields`] has the
//! last word on what that caller may ask, and [`reveal`] on what they are told.

mod body;
mod caller;
mod door;
mod fields;
mod gate;
mod invitations;
mod limits;
mod reveal;
mod rules;
mod watching;

pub use body::check_shape;
pub(super) use caller::Caller;
pub(super) use gate::{Gate, Origin, guard};
pub(super) use limits::{Quota, peer};
pub(super) use rules::SMALL_BYTES;
