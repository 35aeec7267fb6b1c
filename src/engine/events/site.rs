//! Reading the events of a site's daemons from its database, merged by their times.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;

use super::reader::Filter;
use super::{Audience, EventPage, EventQuery, EventView};
use crate::engine::site::members::called;
use crate::engine::{Core, Engine, EngineError};
use crate::store::site::daemons::{self, Member};
use crate::store::site::events::{self, Entry, Span};

/// The most events in a page, and in one reading of a daemon's.
const BATCH: usize = 512;

/// The pause between looks for new events.
const POLL: Duration = Duration::from_millis(500);

/// A query of the site's events under way. It holds at most a batch of each daemon's.
pub struct SiteEventReader {
    engine: Engine,
    reading: Arc<Mutex<Reading>>,
    live: bool,
    caught_up: bool,
}

struct Reading {
    filter: Filter,
    daemon: Option<String>,
    lanes: Vec<Lane>,
}

/// One daemon's events.
struct Lane {
    member: Member,
    /// What is yet to be read.
    span: Span,
    ahead: VecDeque<Entry>,
    ended: bool,
}

impl Lane {
    fn new(member: Member, span: Span) -> Self {
        Self {
            member,
            span,
            ahead: VecDeque::new(),
            ended: false,
        }
    }

    /// Leaves `ahead` empty only at the lane's end.
    fn fill(&mut self, core: &Core) -> Result<(), EngineError> {
        if self.ended || !self.ahead.is_empty() {
            return Ok(());
        }
        let read = |link: &mut _| events::read(link, &self.member.id, self.span, BATCH as i64);
        self.ahead = core.enquire(read)?.into();
        self.ended = self.ahead.len() < BATCH;
        if let Some(last) = self.ahead.back() {
            self.span = match self.span {
                Span::After(_) => Span::After(last.number),
                Span::BackFrom(_) => Span::BackFrom(last.number.saturating_sub(1)),
            };
        }
        Ok(())
    }
}

/// Takes the next entry from the lane where its time has the least `rank`, and says which that is.
fn take<R: Ord>(
    core: &Core,
    lanes: &mut [Lane],
    rank: impl Fn(Timestamp) -> R,
) -> Result<Option<(usize, Entry)>, EngineError> {
    lanes.iter_mut().try_for_each(|lane| lane.fill(core))?;
    let waiting = (lanes.iter_mut().enumerate()).filter(|(_, lane)| !lane.ahead.is_empty());
    let next = waiting.min_by_key(|(_, lane)| lane.ahead[0].record.as_ref().map(|r| rank(r.time)));
    Ok(next.and_then(|(index, lane)| Some((index, lane.ahead.pop_front()?))))
}

impl Engine {
    /// Begins to read the events that the site has, from every daemon or those called `daemon`.
    pub async fn site_events(
        &self,
        query: EventQuery,
        daemon: Option<String>,
        audience: Audience,
    ) -> Result<SiteEventReader, EngineError> {
        let reading = self.blocking(move |core| {
            let (since, last) = (query.since, query.last);
            let mut members = core.enquire(daemons::list)?;
            if let Some(name) = &daemon {
                members = called(members, name)?;
            }
            if since.is_some() && (daemon.is_none() || members.len() > 1) {
                return Err(EngineError::Invalid(
                    "each daemon numbers its own events, so a number to start after needs one daemon, by its name or id".to_owned(),
                ));
            }
            let floor = since.map_or(0, |since| since.try_into().unwrap_or(i64::MAX));
            let lane = |member| Lane::new(member, Span::After(floor));
            let mut reading = Reading {
                filter: Filter::new(&core.roster.read(), query, audience)?,
                daemon,
                lanes: members.into_iter().map(lane).collect(),
            };
            if let Some(last) = last {
                reading.skip_to_newest(core, last.get(), floor)?;
            }
            Ok(reading)
        });
        Ok(SiteEventReader {
            engine: self.clone(),
            reading: Arc::new(Mutex::new(reading.await?)),
            live: false,
            caught_up: false,
        })
    }
}

impl SiteEventReader {
    /// The next page. After one that has caught up, it waits a little, and sits out any outage.
    /// `caught_up` holds 0, as no one number stands for every daemon.
    pub async fn next(&mut self) -> Result<EventPage, EngineError> {
        loop {
            if self.caught_up {
                tokio::time::sleep(POLL).await;
            }
            let (reading, again) = (self.reading.clone(), self.caught_up);
            let page = self.engine.blocking(move |core| {
                let mut reading = reading.lock();
                if again {
                    reading.look_again(core)?;
                }
                reading.page(core)
            });
            match page.await {
                Err(EngineError::Site(_)) if self.live => self.caught_up = true,
                page => {
                    let page = page?;
                    self.caught_up = page.caught_up.is_some();
                    self.live |= self.caught_up;
                    return Ok(page);
                }
            }
        }
    }
}

impl Reading {
    /// Moves each lane to just before its share of the newest `count` wanted events above `floor`.
    fn skip_to_newest(&mut self, core: &Core, count: usize, floor: i64) -> Result<(), EngineError> {
        let mut back = Vec::new();
        for lane in &mut self.lanes {
            let newest = core.enquire(|link| events::newest(link, &lane.member.id))?;
            let newest = newest.map_or(0, |entry| entry.number);
            lane.span = Span::After(newest.max(floor));
            back.push(Lane::new(lane.member.clone(), Span::BackFrom(newest)));
        }
        let mut found = 0;
        while found < count
            && let Some((index, entry)) = take(core, &mut back, Reverse)?
            && entry.number > floor
        {
            if (entry.record).is_some_and(|r| self.filter.wants(&core.roster.read(), &r)) {
                self.lanes[index].span = Span::After(entry.number - 1);
                found += 1;
            }
        }
        Ok(())
    }

    /// Reopens the lanes, and adds one for each daemon that has joined.
    fn look_again(&mut self, core: &Core) -> Result<(), EngineError> {
        for member in core.enquire(daemons::list)? {
            let wanted = (self.daemon.as_ref()).is_none_or(|name| member.is_called(name.trim()));
            match self.lanes.iter_mut().find(|l| l.member.id == member.id) {
                Some(lane) => (lane.member, lane.ended) = (member, false),
                None if wanted => self.lanes.push(Lane::new(member, Span::After(0))),
                None => {}
            }
        }
        Ok(())
    }

    fn page(&mut self, core: &Core) -> Result<EventPage, EngineError> {
        let mut page = EventPage::default();
        for taken in 0..BATCH {
            let (index, entry) = match take(core, &mut self.lanes, |time| time) {
                Ok(Some(next)) => next,
                Ok(None) => {
                    page.caught_up = Some(0);
                    break;
                }
                Err(error) if taken == 0 => return Err(error),
                // What was taken is handed over first. The next call meets the error again.
                Err(_) => break,
            };
            let roster = core.roster.read();
            match entry.record {
                None => page.unreadable += 1,
                Some(record) if self.filter.wants(&roster, &record) => {
                    page.events.push(EventView {
                        seq: entry.number.cast_unsigned(),
                        daemon: Some(self.lanes[index].member.report.name.clone()),
                        ..self.filter.audience.view(&roster, &record)
                    });
                }
                Some(_) => {}
            }
        }
        Ok(page)
    }
}
