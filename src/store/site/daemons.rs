//! The `daemons` table: what each daemon last said of itself.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio_postgres::{Client, Row};

use super::{Link, SiteError};
use crate::store::Secret;

/// The longest wait for the database, here and for the `events` table.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

/// A daemon's opaque id.
pub type DaemonId = [u8; 16];

/// A daemon's words. They are sealed as JSON, so that daemons of other versions can read them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// What its operator calls it.
    pub name: String,
    /// Its program's version.
    pub version: String,
    /// Its recognition profile.
    pub profile: String,
    /// The door that it watches.
    pub door: Option<String>,
    /// The reason code that it gives every face for the site's sake.
    pub refusal: Option<String>,
    /// Whether an admin has struck it off the list. The row stays, to name its events.
    pub forgotten: bool,
}

/// One of the site's daemons.
#[derive(Debug, Clone)]
pub struct Member {
    /// Which.
    pub id: DaemonId,
    /// What it last said. If that cannot be opened, its name is its id.
    pub report: Report,
    /// How many of the site's changes it had yet to apply then, of those made by now.
    pub behind: u64,
    /// How long ago that was, by the database's clock.
    pub silent: Duration,
}

impl Member {
    /// Whether this is its name or its id.
    pub fn is_called(&self, name: &str) -> bool {
        self.report.name == name || hex::encode(self.id).eq_ignore_ascii_case(name)
    }
}

fn key(link: &Link) -> Secret {
    link.key().derive("daemons' reports")
}

fn seal(link: &Link, id: &DaemonId, report: &Report) -> Vec<u8> {
    let plain = serde_json::to_vec(report).expect("a report is plain text");
    key(link).seal(id, &plain)
}

/// Says that a daemon is alive, and has applied the changes up to `applied`.
pub fn put(link: &mut Link, id: &DaemonId, report: &Report, applied: i64) -> Result<(), SiteError> {
    const SQL: &str = "INSERT INTO depthgate.daemons (id, sealed, applied, seen)
        VALUES ($1, $2, $3, now())
        ON CONFLICT (id) DO UPDATE SET sealed = $2, applied = $3, seen = now()";
    let (id, sealed) = (&id[..], seal(link, id, report));
    link.run(PATIENCE, async |client: &Client| {
        client.execute(SQL, &[&id, &sealed, &applied]).await?;
        Ok(())
    })
}

/// Marks a daemon as forgotten, until it next reports.
pub fn forget(link: &mut Link, member: &Member) -> Result<(), SiteError> {
    const SQL: &str = "UPDATE depthgate.daemons SET sealed = $2 WHERE id = $1";
    let report = Report {
        forgotten: true,
        ..member.report.clone()
    };
    let (id, sealed) = (&member.id[..], seal(link, &member.id, &report));
    link.run(PATIENCE, async |client: &Client| {
        client.execute(SQL, &[&id, &sealed]).await?;
        Ok(())
    })
}

/// Every daemon that has ever reported, by name.
pub fn list(link: &mut Link) -> Result<Vec<Member>, SiteError> {
    const SQL: &str = "SELECT d.id, d.sealed, s.head - d.applied,
            extract(epoch FROM now() - d.seen)::float8
        FROM depthgate.daemons d, depthgate.site s";
    let key = key(link);
    let mut members: Vec<Member> = link.run(PATIENCE, async |client: &Client| {
        let rows = client.query(SQL, &[]).await?;
        (rows.iter())
            .filter_map(|row| member(&key, row).transpose())
            .collect()
    })?;
    members.sort_by(|a, b| (&a.report.name, a.id).cmp(&(&b.report.name, b.id)));
    Ok(members)
}

fn member(key: &Secret, row: &Row) -> Result<Option<Member>, SiteError> {
    let Ok(id) = DaemonId::try_from(row.try_get::<_, &[u8]>(0)?) else {
        return Ok(None);
    };
    let plain = key.open(&id, row.try_get(1)?);
    let report = plain.and_then(|plain| serde_json::from_slice(&plain).ok());
    Ok(Some(Member {
        id,
        report: report.unwrap_or_else(|| Report {
            name: hex::encode(id),
            ..Report::default()
        }),
        behind: row.try_get::<_, i64>(2)?.try_into().unwrap_or(0),
        silent: Duration::try_from_secs_f64(row.try_get(3)?).unwrap_or_default(),
    }))
}
