//! The thread that tells the site of this daemon, and sends it the trail's events.
//!
//! It has a connection of its own and takes events from the disk, so no door waits for it. It never
//! holds the engine while it waits for the database.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::engine::{Core, Engine, EngineError, work};
use crate::store::events::{Cursor, Trail, TrailError};
use crate::store::site::daemons::{self, DaemonId, Report};
use crate::store::site::events::{self, Entry};
use crate::store::{Actor, Link};

/// How often it looks for news.
const TICK: Duration = Duration::from_millis(250);

/// The longest between reports, and the pause after a failure.
const HEARTBEAT: Duration = Duration::from_secs(3);

/// Old events are deleted at start-up, and each time that this many more have been sent.
const PRUNE_EVERY: usize = 5000;

/// Keeps the thread going until it is dropped.
pub(in crate::engine) type Reporting = OnceLock<Sender<()>>;

struct Reporter {
    core: Weak<Core>,
    link: Link,
    daemon: DaemonId,
    /// The trail's newest number at start-up.
    began: u64,
    told: Option<((Report, i64), Instant)>,
    /// Dropped by any failure, to be found again from what the database has.
    place: Option<Place>,
    unpruned: usize,
}

/// How far the trail has been sent.
struct Place {
    cursor: Cursor,
    /// The number of the site's newest event from this daemon, or 0.
    newest: i64,
    /// In a trail that has gone back, earlier runs' events up to this time were sent before.
    sent_until: Option<Timestamp>,
}

/// Starts the thread, if the engine has a site's database.
pub(in crate::engine) fn start(core: &Arc<Core>) -> Result<(), EngineError> {
    let Some((site, link)) = (core.site.as_ref()).and_then(|site| Some((site, site.link()?)))
    else {
        return Ok(());
    };
    let mut reporter = Reporter {
        core: Arc::downgrade(core),
        link,
        daemon: site.daemon,
        began: *core.trail.watch().borrow(),
        told: None,
        place: None,
        unpruned: PRUNE_EVERY,
    };
    let (alive, ended) = mpsc::channel();
    core.reporting.get_or_init(|| alive);
    let rounds = move || {
        let (mut pause, mut failing) = (Duration::ZERO, false);
        while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            let round = work::guarded(|| reporter.round());
            pause = match &round {
                Ok(true) => Duration::ZERO,
                Ok(false) => TICK,
                Err(EngineError::Stopping) => return,
                Err(_) if failing => HEARTBEAT,
                Err(error) => {
                    tracing::warn!(%error, "cannot report to the site; events wait in the trail");
                    TICK
                }
            };
            failing = round.is_err();
        }
    };
    work::thread("site-report", rounds)
}

impl Reporter {
    fn core(&self) -> Result<Arc<Core>, EngineError> {
        self.core.upgrade().ok_or(EngineError::Stopping)
    }

    /// Reports if that is due, and sends one batch. It says whether more are waiting.
    fn round(&mut self) -> Result<bool, EngineError> {
        let Some(news) = news(Engine(self.core()?, Actor::Daemon)) else {
            return Ok(false);
        };
        let due = (self.told.as_ref()).is_none_or(|(n, at)| *n != news || at.elapsed() > HEARTBEAT);
        if due {
            daemons::put(&mut self.link, &self.daemon, &news.0, news.1)?;
            self.told = Some((news, Instant::now()));
        }
        self.send(due)
    }

    /// With `check`, it asks where the database stands even if there is nothing new to send: a
    /// restored one lacks events that it once had.
    fn send(&mut self, check: bool) -> Result<bool, EngineError> {
        let Some(mut place) = self.place.take() else {
            let newest = events::newest(&mut self.link, &self.daemon)?;
            self.place = Some(Place::after(&self.core()?.trail, newest)?);
            return Ok(true);
        };
        let mut batch = self.core()?.trail.read(&mut place.cursor)?;
        if check || !batch.records.is_empty() {
            let newest = events::newest(&mut self.link, &self.daemon)?;
            if newest.map_or(0, |entry| entry.number) != place.newest {
                return Ok(true);
            }
        }
        if let Some(through) = batch.dropped {
            tracing::warn!(through, "the trail dropped events before the site had them");
        }
        if let Some(until) = place.sent_until {
            (batch.records).retain(|record| record.seq >= self.began || record.time > until);
        }
        if !batch.records.is_empty() {
            let (link, daemon) = (&mut self.link, &self.daemon);
            place.newest = events::append(link, daemon, place.newest, &batch.records)?;
            self.unpruned += batch.records.len();
        }
        self.place = Some(place);
        if self.unpruned >= PRUNE_EVERY {
            self.unpruned = 0;
            events::prune(&mut self.link, &self.daemon)?;
        }
        Ok(batch.caught_up.is_none())
    }
}

/// What to report, and the last change applied. Nothing while the site has a fault, as the database
/// may then be another site's, or of a newer format.
fn news(engine: Engine) -> Option<(Report, i64)> {
    let standing = engine.site_standing().filter(|now| now.fault.is_none())?;
    let report = Report {
        name: engine.0.site.as_ref()?.name.clone(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        profile: engine.profile().name().to_owned(),
        door: engine.watch().map(|door| door.config().name.clone()),
        refusal: standing.refusal.map(|reason| reason.code().to_owned()),
        forgotten: false,
    };
    Some((report, standing.applied))
}

impl Place {
    /// The place after the site's newest event. If the trail has no such event, or another under
    /// its number, the data directory was replaced by an older copy and the numbers are no guide.
    fn after(trail: &Trail, newest: Option<Entry>) -> Result<Self, TrailError> {
        let own_newest = *trail.watch().borrow();
        let number = newest.as_ref().map_or(0, |entry| entry.number);
        let (since, sent_until) = match newest.map(|entry| entry.record) {
            None => (None, None),
            Some(None) => (Some(number.cast_unsigned().min(own_newest)), None),
            Some(Some(sent)) if sent.seq > own_newest => (None, Some(sent.time)),
            Some(Some(sent)) => {
                let own = trail.read(&mut trail.cursor(sent.seq.checked_sub(1))?)?;
                match own.records.first() {
                    Some(own) if own.seq == sent.seq && own.time != sent.time => {
                        (None, Some(sent.time))
                    }
                    _ => (Some(sent.seq), None),
                }
            }
        };
        Ok(Self {
            cursor: trail.cursor(since)?,
            newest: number,
            sent_until,
        })
    }
}
