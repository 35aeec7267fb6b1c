//! The events that wait for the disk, and the bounds on them. No I/O.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::format::encode;
use super::{Actor, Event, Record, TrailError};

/// The most events that may wait before traffic is refused. Acts have as much room again.
pub(super) const BACKLOG: usize = 8192;

/// This many failed or forbidden calls in a window get an event each.
pub(super) const NOTES: u32 = 30;
const WINDOW: Duration = Duration::from_secs(60);

/// An encoded record.
pub(super) struct Entry {
    pub seq: u64,
    pub lane: usize,
    /// For the daemon's start or stop, whether it is the stop.
    pub stops: Option<bool>,
    pub body: Vec<u8>,
}

pub(super) struct Queue {
    pub entries: Vec<Entry>,
    /// The last number given out.
    pub newest: u64,
    window_ends: Instant,
    noted: u32,
    omitted: u64,
}

impl Queue {
    pub(super) fn after(newest: u64) -> Self {
        Self {
            entries: Vec::new(),
            newest,
            window_ends: Instant::now(),
            noted: 0,
            omitted: 0,
        }
    }

    /// Numbers an event, and returns its number.
    pub(super) fn push(&mut self, actor: Actor, event: Event) -> Result<u64, TrailError> {
        let lane = usize::from(event.is_traffic());
        if self.entries.len() >= [2 * BACKLOG, BACKLOG][lane] {
            return Err(TrailError::Backlog);
        }
        let stops = matches!(event, Event::Started { .. } | Event::Stopped)
            .then(|| event == Event::Stopped);
        if stops == Some(true) {
            self.sum_up();
        }
        let seq = self.newest + 1;
        let body = encode(&Record {
            seq,
            time: Timestamp::now(),
            actor,
            event,
        })?;
        self.entries.push(Entry {
            seq,
            lane,
            stops,
            body,
        });
        self.newest = seq;
        Ok(seq)
    }

    /// Queues an event if the rate allows, and otherwise counts it.
    pub(super) fn note(&mut self, actor: Actor, event: Event, now: Instant) {
        self.tick(now);
        if self.noted == 0 {
            self.window_ends = now + WINDOW;
        }
        self.noted = self.noted.saturating_add(1);
        if self.noted > NOTES || self.push(actor, event).is_err() {
            self.omitted += 1;
        }
    }

    /// When [`Self::tick`] has something to do.
    pub(super) fn due(&self) -> Option<Instant> {
        (self.omitted > 0).then_some(self.window_ends)
    }

    /// Closes the window, if its time is up.
    pub(super) fn tick(&mut self, now: Instant) {
        if now >= self.window_ends {
            self.noted = 0;
            self.sum_up();
        }
    }

    fn sum_up(&mut self) {
        let count = self.omitted;
        if count > 0 && self.push(Actor::Daemon, Event::Omitted { count }).is_ok() {
            self.omitted = 0;
        }
    }
}
