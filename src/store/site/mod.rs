//! People shared through PostgreSQL, which sees only ciphertext and opaque ids. `docs/site.md` is
//! its manual, and `migrations/site` its schema.

mod config;
pub mod daemons;
mod entry;
mod error;
pub mod events;
mod link;
mod membership;
mod records;
mod schema;

pub use config::{SiteConfig, make_site_key};
pub use entry::{Entry, SharedSample};
pub use error::SiteError;
pub use link::Link;
pub(super) use membership::mark_unsent;
pub use membership::{Mark, Membership, SiteId};
pub use records::Head;
