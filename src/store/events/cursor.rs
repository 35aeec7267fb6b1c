//! Reading both lanes in the order of their numbers, a little at a time.

use std::collections::VecDeque;

use super::files::{Files, Place};
use super::format::Head;
use super::{Record, TrailError};

/// The most events in one batch.
const BATCH: usize = 256;

/// A reader's place in the trail. It holds no file or lock, and at most a chunk of each lane.
#[derive(Debug)]
pub struct Cursor([LaneCursor; 2]);

#[derive(Debug)]
struct LaneCursor {
    /// The lane has been read up to this number.
    read_to: u64,
    place: Option<Place>,
    ahead: VecDeque<Record>,
}

/// The next events.
#[derive(Debug)]
pub struct Batch {
    /// In order.
    pub records: Vec<Record>,
    /// If set, events numbered up to this were dropped before the reader came to them.
    pub dropped: Option<u64>,
    /// If set, this is the newest number, and the reader has reached it.
    pub caught_up: Option<u64>,
}

impl Cursor {
    pub(super) fn new(head: &Head, since: Option<u64>) -> Self {
        Self(head.lanes.each_ref().map(|lane| LaneCursor {
            read_to: since.unwrap_or(lane.dropped),
            place: None,
            ahead: VecDeque::new(),
        }))
    }

    pub(super) fn next(&mut self, files: &Files, head: &Head) -> Result<Batch, TrailError> {
        let mut batch = Batch {
            records: Vec::new(),
            dropped: None,
            caught_up: None,
        };
        for (cursor, lane) in self.0.iter_mut().zip(&head.lanes) {
            if cursor.read_to < lane.dropped {
                cursor.read_to = lane.dropped;
                batch.dropped = batch.dropped.max(Some(lane.dropped));
            }
        }
        while batch.records.len() < BATCH && batch.caught_up.is_none() {
            let mut lanes = self.0.iter_mut().enumerate();
            match lanes.try_for_each(|(lane, cursor)| cursor.fill(files, head, lane)) {
                Ok(()) => {}
                Err(error) if batch.records.is_empty() => return Err(error),
                // The sound records are handed over first. The next call meets the error again.
                Err(_) => break,
            }
            let waiting = self.0.iter_mut().filter(|cursor| !cursor.ahead.is_empty());
            match waiting.min_by_key(|cursor| cursor.ahead[0].seq) {
                Some(cursor) => batch.records.extend(cursor.ahead.pop_front()),
                None => batch.caught_up = Some(head.newest),
            }
        }
        Ok(batch)
    }
}

impl LaneCursor {
    /// Leaves `ahead` empty only at the lane's end.
    fn fill(&mut self, files: &Files, head: &Head, lane: usize) -> Result<(), TrailError> {
        while self.ahead.is_empty() {
            let Some(segment) = head.lanes[lane]
                .segments
                .iter()
                .find(|s| s.last > self.read_to)
            else {
                break;
            };
            self.place.take_if(|place| place.segment != segment.first);
            let place = self.place.get_or_insert(Place::start(segment));
            self.ahead = files.read(lane, segment, place)?;
            self.ahead.retain(|record| record.seq > self.read_to);
            self.read_to = self.ahead.back().map_or(self.read_to, |record| record.seq);
        }
        Ok(())
    }
}
