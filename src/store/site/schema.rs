//! Making and checking the site's tables, whichever daemons start at once.

use tokio_postgres::{Client, Row};

use super::{SiteError, SiteId};
use crate::store::Secret;

/// To change the schema, add a file at the end.
const STEPS: &[&str] = &[include_str!("../../../migrations/site/1_people.sql")];
const FORMAT: i32 = STEPS.len() as i32;

/// Takes the site's one turn to write. A daemon that goes silent while it has the turn loses it.
pub(super) const TAKE_TURN: &str = "SET lock_timeout = '15s';
    SELECT pg_advisory_lock(7236833197316469093);
    SET idle_session_timeout = '10s';
    SET idle_in_transaction_session_timeout = '10s'";
pub(super) const END_TURN: &str = "SELECT pg_advisory_unlock_all(); SET idle_session_timeout = 0";

/// With this setting off, a commit could be acknowledged and then lost.
const BE_DURABLE: &str = "SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'";

/// Brings the schema up to date, and says which site it is. A new site is made only if none is
/// `expected`, since an empty database may be one that is about to be restored.
pub(super) async fn prepare(
    client: &Client,
    key: &Secret,
    expected: Option<SiteId>,
) -> Result<SiteId, SiteError> {
    client.batch_execute(BE_DURABLE).await?;
    if let Some((site, FORMAT)) = identify(client, key, expected).await? {
        return Ok(site);
    }
    client.batch_execute(TAKE_TURN).await?;
    let found = identify(client, key, expected).await?;
    let (site, format) = found.unwrap_or_else(|| (SiteId::new(key), 0));
    client.batch_execute("BEGIN").await?;
    for step in &STEPS[format as usize..] {
        client.batch_execute(step).await?;
    }
    let record = "INSERT INTO depthgate.site (id, key_check, format) VALUES ($1, $2, $3)
        ON CONFLICT (one) DO UPDATE SET format = $3";
    client
        .execute(record, &[&&site.id[..], &&site.key_check[..], &FORMAT])
        .await?;
    client.batch_execute("COMMIT").await?;
    client.batch_execute(END_TURN).await?;
    Ok(site)
}

pub(super) async fn identify(
    client: &Client,
    key: &Secret,
    expected: Option<SiteId>,
) -> Result<Option<(SiteId, i32)>, SiteError> {
    let made = client
        .query_one("SELECT to_regclass('depthgate.site') IS NOT NULL", &[])
        .await?;
    let row = match made.try_get(0)? {
        true => {
            client
                .query_opt("SELECT id, key_check, format FROM depthgate.site", &[])
                .await?
        }
        false => None,
    };
    match (row, expected) {
        (Some(row), _) => check(&row, key, expected).map(Some),
        (None, None) => Ok(None),
        (None, Some(_)) => Err(SiteError::Unreachable(
            "it holds no site; restore it, or run `depthgate site leave` to begin another"
                .to_owned(),
        )),
    }
}

/// Checks a row of the table `site`, and gives its identity and format.
pub(super) fn check(
    row: &Row,
    key: &Secret,
    expected: Option<SiteId>,
) -> Result<(SiteId, i32), SiteError> {
    let (found, known) = (row.try_get("format")?, FORMAT);
    if found > known {
        return Err(SiteError::NewerFormat { found, known });
    }
    let (id, key_check): (&[u8], &[u8]) = (row.try_get("id")?, row.try_get("key_check")?);
    let (Ok(id), Ok(key_check), 1..) = (id.try_into(), key_check.try_into(), found) else {
        return Err(SiteError::Damaged("the site's own row is unreadable"));
    };
    let site = SiteId { id, key_check };
    if expected.is_some_and(|expected| expected != site) {
        return Err(SiteError::OtherSite);
    }
    site.check(key)?;
    Ok((site, found))
}
