//! Reading and writing the site's people.
//!
//! A change raises `site.head` first, and so holds that row until it commits. Versions therefore
//! become visible in order, and a reader who has one has missed none before it.

use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use tokio_postgres::Client;

use super::entry::{open, seal};
use super::{Entry, Link, Mark, SharedSample, SiteError, schema};
use crate::store::{PersonId, SampleId, StoreError};

/// For a query that moves much, or waits for its turn.
const PATIENCE: Duration = Duration::from_secs(30);
const RELEASING: Duration = Duration::from_secs(2);
/// The rows in one statement.
const ENTRIES_AT_ONCE: usize = 1000;
const SAMPLES_AT_ONCE: usize = 32;

/// Where the site has got to.
#[derive(Debug, Clone, Copy)]
pub struct Head {
    /// Its newest change.
    pub mark: Mark,
    /// Whether it still has the head that was asked about. If not, it has been restored.
    pub continues: bool,
    /// The database's clock.
    pub time: Timestamp,
}

impl Link {
    /// The site's head, and whether that goes on from `seen`.
    pub fn head(&mut self, seen: Mark, patience: Duration) -> Result<Head, SiteError> {
        let query = "SELECT id, key_check, format, head, mark, now(),
                EXISTS (SELECT FROM depthgate.history WHERE (version, mark) = ($1, $2))
            FROM depthgate.site JOIN depthgate.history ON version = head";
        let row = self.run(patience, async |client: &Client| {
            Ok(client
                .query_one(query, &[&seen.version, &seen.mark])
                .await?)
        })?;
        schema::check(&row, self.key(), self.site())?;
        let time: SystemTime = row.try_get("now")?;
        Ok(Head {
            mark: Mark {
                version: row.try_get("head")?,
                mark: row.try_get("mark")?,
            },
            continues: row.try_get("exists")?,
            time: time.try_into().unwrap_or(Timestamp::MAX),
        })
    }

    /// Up to `most` entries with their versions, which are after `applied` and in order.
    pub fn entries(&mut self, applied: i64, most: i64) -> Result<Vec<(i64, Entry)>, SiteError> {
        let query = "SELECT id, version, sealed FROM depthgate.records WHERE version > $1 ORDER BY version LIMIT $2";
        let rows = self.run(PATIENCE, async |client: &Client| {
            Ok(client.query(query, &[&applied, &most]).await?)
        })?;
        let key = self.key().derive("site records");
        let read = |row: &tokio_postgres::Row| {
            let version: i64 = row.try_get(1)?;
            let mut entry = open(
                &key,
                [row.try_get(0)?, &version.to_be_bytes()],
                row.try_get(2)?,
            )?;
            if let Entry::Person(person, suspended) = &mut entry {
                person.suspended = *suspended;
            }
            Ok((version, entry))
        };
        rows.iter().map(read).collect()
    }

    /// Those of these samples that the site has. It lacks any whose person has just been erased.
    pub fn samples(
        &mut self,
        wanted: &[(PersonId, SampleId)],
    ) -> Result<Vec<SharedSample>, SiteError> {
        let query = "SELECT person, sample, sealed FROM unnest($1::bytea[], $2::bytea[]) AS wanted (person, sample)
            JOIN depthgate.samples USING (person, sample)";
        let (key, mut samples) = (self.key().derive("site samples"), Vec::new());
        for some in wanted.chunks(SAMPLES_AT_ONCE) {
            let (people, ids): (Vec<_>, Vec<_>) = some
                .iter()
                .map(|(person, sample)| (&person.0[..], &sample.0[..]))
                .unzip();
            for row in self.run(PATIENCE, async |client: &Client| {
                Ok(client.query(query, &[&people, &ids]).await?)
            })? {
                samples.push(open(
                    &key,
                    [row.try_get(0)?, row.try_get(1)?],
                    row.try_get(2)?,
                )?);
            }
        }
        Ok(samples)
    }

    /// Waits for the turn to write, which keeps other daemons' changes from racing with ours.
    pub fn take_turn(&mut self) -> Result<(), SiteError> {
        self.execute(PATIENCE, schema::TAKE_TURN)
    }

    /// Gives the turn up. If that fails, so does the connection, which frees it too.
    pub fn end_turn(&mut self) {
        if self.is_connected() {
            self.execute(RELEASING, schema::END_TURN).ok();
        }
    }

    fn execute(&mut self, patience: Duration, statements: &str) -> Result<(), SiteError> {
        self.run(patience, async |client: &Client| {
            Ok(client.batch_execute(statements).await?)
        })
    }

    /// Commits entries, at least one, and their samples, unless the head has moved on from `head`.
    pub fn publish(
        &mut self,
        head: Mark,
        entries: &[Entry],
        samples: impl Iterator<Item = Result<SharedSample, StoreError>>,
    ) -> Result<Mark, SiteError> {
        let next = Mark {
            version: head.version + entries.len() as i64,
            mark: rand::random(),
        };
        let written = (self.advance(head, next))
            .and_then(|()| self.put_samples(samples))
            .and_then(|()| self.put_entries(head.version, entries));
        written.inspect_err(|_| self.hang_up())?;
        match self.execute(PATIENCE, "COMMIT") {
            Err(SiteError::Unreachable(cause)) => Err(SiteError::Uncertain(cause)),
            committed => committed.map(|()| next),
        }
    }

    fn advance(&mut self, head: Mark, next: Mark) -> Result<(), SiteError> {
        let statement = "WITH moved AS (
                UPDATE depthgate.site SET head = $3 WHERE head = $1
                    AND EXISTS (SELECT FROM depthgate.history WHERE (version, mark) = ($1, $2))
                RETURNING head
            ) INSERT INTO depthgate.history SELECT head, $4 FROM moved";
        self.run(PATIENCE, async |client: &Client| {
            client.batch_execute("BEGIN").await?;
            let moved = client
                .execute(
                    statement,
                    &[&head.version, &head.mark, &next.version, &next.mark],
                )
                .await?;
            (moved == 1).then_some(()).ok_or(SiteError::Busy)
        })
    }

    fn put_entries(&mut self, mut version: i64, entries: &[Entry]) -> Result<(), SiteError> {
        let put = "INSERT INTO depthgate.records SELECT * FROM unnest($1::bytea[], $2::bigint[], $3::bytea[])
            ON CONFLICT (id) DO UPDATE SET version = excluded.version, sealed = excluded.sealed";
        let erase = "DELETE FROM depthgate.samples WHERE person = ANY($1)";
        let key = self.key().derive("site records");
        for some in entries.chunks(ENTRIES_AT_ONCE) {
            let (mut ids, mut versions, mut sealed, mut erased) =
                (Vec::new(), Vec::new(), Vec::new(), Vec::new());
            for entry in some {
                let id = entry.id(self.key());
                version += 1;
                sealed.push(seal(&key, [&id, &version.to_be_bytes()], entry)?);
                erased.extend(matches!(entry, Entry::Erased(_)).then(|| id.clone()));
                ids.push(id);
                versions.push(version);
            }
            self.run(PATIENCE, async |client: &Client| {
                client.execute(put, &[&ids, &versions, &sealed]).await?;
                Ok(client.execute(erase, &[&erased]).await?)
            })?;
        }
        Ok(())
    }

    fn put_samples(
        &mut self,
        samples: impl Iterator<Item = Result<SharedSample, StoreError>>,
    ) -> Result<(), SiteError> {
        let put = "INSERT INTO depthgate.samples SELECT * FROM unnest($1::bytea[], $2::bytea[], $3::bytea[]) ON CONFLICT DO NOTHING";
        let (key, mut samples) = (self.key().derive("site samples"), samples.peekable());
        while samples.peek().is_some() {
            let (mut people, mut ids, mut sealed) = (Vec::new(), Vec::new(), Vec::new());
            for shared in samples.by_ref().take(SAMPLES_AT_ONCE) {
                let shared = shared?;
                sealed.push(seal(&key, [&shared.person.0, &shared.sample.0], &shared)?);
                people.push(shared.person.0.to_vec());
                ids.push(shared.sample.0.to_vec());
            }
            self.run(PATIENCE, async |client: &Client| {
                Ok(client.execute(put, &[&people, &ids, &sealed]).await?)
            })?;
        }
        Ok(())
    }
}
