//! How sharing people through PostgreSQL fails.

use std::error::Error as _;

use tokio_postgres::error::SqlState;

use crate::store::StoreError;

/// Why the site's database could not be used. Its text never holds a name.
#[derive(Debug, thiserror::Error)]
pub enum SiteError {
    /// A setting is wrong.
    #[error("the site's settings: {0}")]
    Setting(String),
    /// There is no connection, for this cause.
    #[error("the site's database cannot be reached: {0}")]
    Unreachable(String),
    /// The connection failed during a commit.
    #[error(
        "the site's database cannot be reached, and may or may not have taken this change; look before trying again: {0}"
    )]
    Uncertain(String),
    /// Another daemon has had the turn to write for too long, or took it.
    #[error("the site's database is busy with another daemon's change; try again")]
    Busy,
    /// The key is not the one that the site was made with.
    #[error("the site key is wrong: it is not the key that this site was made with")]
    WrongKey,
    /// A later release has changed the schema.
    #[error(
        "the site's schema has format {found}, which is newer than this release's {known}; upgrade depthgate"
    )]
    NewerFormat {
        /// The database's format.
        found: i32,
        /// The newest that this release can use.
        known: i32,
    },
    /// The store has joined a site that is not this database's.
    #[error(
        "this store belongs to another site than the database's; give its own --site, or run `depthgate site leave` first"
    )]
    OtherSite,
    /// The store and the site have different people under one alias or card. It holds their aliases,
    /// but its text does not: any caller, and the log, may get that.
    #[error("people here clash with the restored site's; restart the daemon to see who")]
    Clash(String),
    /// A row does not open under the site key, or is missing.
    #[error("the site's database is damaged: {0}")]
    Damaged(&'static str),
    /// The local store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl SiteError {
    /// Whether it is an outage, which a door works through. After any other, the site may be
    /// changing where this daemon cannot follow.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::Uncertain(_) | Self::Busy)
    }
}

impl From<tokio_postgres::Error> for SiteError {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Unreachable(match (error.as_db_error(), error.source()) {
            (Some(said), _) if *said.code() == SqlState::LOCK_NOT_AVAILABLE => return Self::Busy,
            (Some(said), _) => said.message().to_owned(),
            (None, Some(cause)) => format!("{error}: {cause}"),
            (None, None) => error.to_string(),
        })
    }
}
