//! The `events` table: a sealed copy of each daemon's trail.

use tokio_postgres::Client;

use super::daemons::{DaemonId, PATIENCE};
use super::{Link, SiteError};
use crate::store::Secret;
use crate::store::events::Record;

/// How many of each daemon's newest events are kept.
const KEPT: i64 = 500_000;

/// One event of one daemon.
#[derive(Debug)]
pub struct Entry {
    /// Its number at the site: the trail's own, unless the trail has used that twice.
    pub number: i64,
    /// None if the row was altered, or is of a kind that only a newer version knows.
    pub record: Option<Record>,
}

/// Which of a daemon's events to read.
#[derive(Debug, Clone, Copy)]
pub enum Span {
    /// Those above this number, oldest first.
    After(i64),
    /// Those up to this number, newest first.
    BackFrom(i64),
}

fn key(link: &Link) -> Secret {
    link.key().derive("daemons' events")
}

fn place(daemon: &DaemonId, number: i64) -> Vec<u8> {
    [&daemon[..], &number.to_be_bytes()].concat()
}

/// Stores all of `records` or none, under numbers above `newest`, and gives the last number. A
/// repeat changes nothing.
pub fn append(
    link: &mut Link,
    daemon: &DaemonId,
    mut newest: i64,
    records: &[Record],
) -> Result<i64, SiteError> {
    const SQL: &str = "INSERT INTO depthgate.events (daemon, seq, sealed)
        SELECT $1, * FROM unnest($2::bigint[], $3::bytea[]) ON CONFLICT DO NOTHING";
    let key = key(link);
    let seal = |record: &Record| {
        newest = record.seq.cast_signed().max(newest.saturating_add(1));
        let plain = postcard::to_stdvec(record).expect("the trail holds it in this form");
        (newest, key.seal(&place(daemon, newest), &plain))
    };
    let (numbers, sealed): (Vec<_>, Vec<_>) = records.iter().map(seal).unzip();
    let daemon = &daemon[..];
    link.run(PATIENCE, async |client: &Client| {
        client.execute(SQL, &[&daemon, &numbers, &sealed]).await?;
        Ok(newest)
    })
}

/// Deletes a daemon's events but for the newest [`KEPT`].
pub fn prune(link: &mut Link, daemon: &DaemonId) -> Result<(), SiteError> {
    const SQL: &str = "DELETE FROM depthgate.events WHERE daemon = $1 AND seq <= (
        SELECT seq FROM depthgate.events WHERE daemon = $1 ORDER BY seq DESC OFFSET $2 LIMIT 1)";
    let daemon = &daemon[..];
    link.run(PATIENCE, async |client: &Client| {
        client.execute(SQL, &[&daemon, &KEPT]).await?;
        Ok(())
    })
}

/// At most `most` of a daemon's events.
pub fn read(
    link: &mut Link,
    daemon: &DaemonId,
    span: Span,
    most: i64,
) -> Result<Vec<Entry>, SiteError> {
    let (which, from) = match span {
        Span::After(number) => ("seq > $2 ORDER BY seq", number),
        Span::BackFrom(number) => ("seq <= $2 ORDER BY seq DESC", number),
    };
    let sql =
        format!("SELECT seq, sealed FROM depthgate.events WHERE daemon = $1 AND {which} LIMIT $3");
    let (key, id) = (key(link), &daemon[..]);
    link.run(PATIENCE, async |client: &Client| {
        let mut entries = Vec::new();
        for row in client.query(&sql, &[&id, &from, &most]).await? {
            let number = row.try_get(0)?;
            let plain = key.open(&place(daemon, number), row.try_get(1)?);
            let record = plain.and_then(|plain| postcard::from_bytes(&plain).ok());
            entries.push(Entry { number, record });
        }
        Ok(entries)
    })
}

/// A daemon's newest event, if it has any.
pub fn newest(link: &mut Link, daemon: &DaemonId) -> Result<Option<Entry>, SiteError> {
    Ok(read(link, daemon, Span::BackFrom(i64::MAX), 1)?.pop())
}
