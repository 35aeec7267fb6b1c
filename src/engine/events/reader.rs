//! Reading the events that answer a query, and waiting for more.

use std::num::NonZero;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{Audience, EventView};
use crate::engine::roster::Roster;
use crate::engine::{Core, Engine, EngineError};
use crate::store::events::{Cursor, Record};
use crate::store::{Alias, Event, GalleryName, PersonId};

/// Each step back in search of the newest events covers this many times the numbers of the last.
const WIDENING: u64 = 8;

/// Which events to read. Each field that is set narrows them.
#[derive(Debug, Clone, Default)]
pub struct EventQuery {
    /// Those with a higher number.
    pub since: Option<u64>,
    /// Those where this person is known, claimed or closest. An opaque id serves as well.
    pub person: Option<Alias>,
    /// Those of any of these kinds.
    pub kinds: Vec<String>,
    /// Those in this gallery, or about its present members.
    pub gallery: Option<GalleryName>,
    /// Those at or after this time.
    pub from: Option<Timestamp>,
    /// Those before this time.
    pub before: Option<Timestamp>,
    /// Of those that are already recorded, only this many of the newest.
    pub last: Option<NonZero<usize>>,
}

/// The next of a query's events. It may hold none, though more are to come.
#[derive(Debug, Default)]
pub struct EventPage {
    /// In order.
    pub events: Vec<EventView>,
    /// If set, events numbered up to this were dropped before the reader came to them.
    pub dropped: Option<u64>,
    /// If set, this is the newest number, and the reader has reached it.
    pub caught_up: Option<u64>,
    /// How many of a site's events were passed over, because they could not be opened.
    pub unreadable: u64,
}

/// A query under way. It reads only when asked to, so a slow reader holds nothing up.
pub struct EventReader {
    engine: Engine,
    reading: Arc<Mutex<Reading>>,
    synced: watch::Receiver<u64>,
    caught_up: Option<u64>,
}

struct Reading {
    cursor: Cursor,
    filter: Filter,
}

/// A query that has been checked, and who asks it.
pub(super) struct Filter {
    query: EventQuery,
    person: Option<PersonId>,
    pub(super) audience: Audience,
}

impl Engine {
    /// Begins to read events. Those of every call that has been answered are among them, unless
    /// the disk is failing.
    pub async fn events(
        &self,
        query: EventQuery,
        audience: Audience,
    ) -> Result<EventReader, EngineError> {
        let reading = self
            .blocking(move |core| {
                let filter = Filter::new(&core.roster.read(), query, audience)?;
                // What is already on a failing disk is still worth reading. The writer logs the cause.
                core.trail.flush().ok();
                let cursor = core.trail.cursor(filter.query.since)?;
                let mut reading = Reading { cursor, filter };
                if let Some(last) = reading.filter.query.last
                    && let Some(since) = reading.before_newest(core, last.get())?
                {
                    reading.cursor = core.trail.cursor(Some(since))?;
                }
                Ok(reading)
            })
            .await?;
        Ok(EventReader {
            engine: self.clone(),
            reading: Arc::new(Mutex::new(reading)),
            synced: self.0.trail.watch(),
            caught_up: None,
        })
    }

    /// One person's retained events, for their export. They mention nobody else.
    pub async fn exported_events(&self, person: PersonId) -> Result<Vec<Value>, EngineError> {
        let query = EventQuery {
            person: Some(person.to_string().parse()?),
            ..EventQuery::default()
        };
        let mut reader = self
            .events(
                query,
                Audience {
                    galleries: None,
                    scores: true,
                },
            )
            .await?;
        let mut events = Vec::new();
        while reader.caught_up.is_none() {
            for mut event in reader.next().await?.events {
                event.details.remove("duplicate_of");
                events.push(json!(event));
            }
        }
        Ok(events)
    }
}

fn find(roster: &Roster, alias: &Alias, audience: &Audience) -> Result<PersonId, EngineError> {
    let enrolled = roster.person(alias).ok().map(|person| person.id);
    PersonId::from_hex(alias.as_str())
        .filter(|id| enrolled.is_none() || roster.find(*id).is_some())
        .or(enrolled.filter(|id| audience.alias(roster, *id).is_some()))
        .ok_or_else(|| EngineError::NoSuchPerson(alias.clone()))
}

impl EventReader {
    /// The next page. After one that has caught up, it waits for a new event.
    pub async fn next(&mut self) -> Result<EventPage, EngineError> {
        if let Some(seen) = self.caught_up {
            let newer = self.synced.wait_for(|newest| *newest > seen).await;
            newer.map_err(|_| EngineError::Stopping)?;
        }
        let reading = self.reading.clone();
        let page = self
            .engine
            .blocking(move |core| {
                let mut reading = reading.lock();
                let batch = core.trail.read(&mut reading.cursor)?;
                let roster = core.roster.read();
                let wanted = batch
                    .records
                    .iter()
                    .filter(|record| reading.filter.wants(&roster, record));
                Ok(EventPage {
                    events: wanted
                        .map(|record| reading.filter.audience.view(&roster, record))
                        .collect(),
                    dropped: batch.dropped,
                    caught_up: batch.caught_up,
                    unreadable: 0,
                })
            })
            .await?;
        self.caught_up = page.caught_up;
        Ok(page)
    }
}

impl Reading {
    /// The number just before the newest `count` wanted events, if there are that many. The trail
    /// reads only forwards, so this takes ever longer stretches of it, going back from its end.
    fn before_newest(&self, core: &Core, mut count: usize) -> Result<Option<u64>, EngineError> {
        let floor = self.filter.query.since.unwrap_or(0);
        let (mut end, mut span) = (*core.trail.watch().borrow(), count as u64);
        while end > floor {
            let start = end.saturating_sub(span).max(floor);
            let found = self.wanted_between(core, start, end)?;
            if let Some(first) = found.len().checked_sub(count) {
                return Ok(Some(found[first] - 1));
            }
            (end, span, count) = (start, span.saturating_mul(WIDENING), count - found.len());
        }
        Ok(None)
    }

    /// The numbers of the wanted events after `start`, up to `end`.
    fn wanted_between(&self, core: &Core, start: u64, end: u64) -> Result<Vec<u64>, EngineError> {
        let (mut cursor, mut found) = (core.trail.cursor(Some(start))?, Vec::new());
        loop {
            let batch = core.trail.read(&mut cursor)?;
            let roster = core.roster.read();
            let wanted = |record: &&Record| record.seq <= end && self.filter.wants(&roster, record);
            found.extend(batch.records.iter().filter(wanted).map(|record| record.seq));
            if batch.caught_up.is_some() || batch.records.iter().any(|record| record.seq >= end) {
                return Ok(found);
            }
        }
    }
}

impl Filter {
    pub(super) fn new(
        roster: &Roster,
        query: EventQuery,
        audience: Audience,
    ) -> Result<Self, EngineError> {
        if let Some(kind) = query
            .kinds
            .iter()
            .find(|kind| !Event::KINDS.contains(&kind.as_str()))
        {
            let kinds = Event::KINDS.join(", ");
            return Err(EngineError::Invalid(format!(
                "no event has the kind \"{kind:.40}\"; the kinds are {kinds}"
            )));
        }
        let person = query
            .person
            .as_ref()
            .map(|alias| find(roster, alias, &audience));
        Ok(Self {
            person: person.transpose()?,
            query,
            audience,
        })
    }

    pub(super) fn wants(&self, roster: &Roster, Record { time, event, .. }: &Record) -> bool {
        let (query, decision) = (&self.query, event.decision());
        // Without the right to scores, the filter must not tell who was closest either.
        let closest = decision
            .and_then(|d| d.closest)
            .filter(|_| self.audience.scores);
        let people = [
            event.person(),
            decision.and_then(|d| d.claimed),
            closest.map(|closest| closest.person),
        ];
        let is_in = |gallery| match event.gallery() {
            Some(own) => own == gallery,
            None => event
                .person()
                .and_then(|id| roster.find(id))
                .is_some_and(|person| person.galleries.contains(gallery)),
        };
        (self.person.is_none() || people.contains(&self.person))
            && (query.kinds.is_empty() || query.kinds.iter().any(|kind| kind == event.kind()))
            && query.gallery.as_ref().is_none_or(is_in)
            && query.from.is_none_or(|from| *time >= from)
            && query.before.is_none_or(|before| *time < before)
            && self.audience.may_see(roster, event)
    }
}
