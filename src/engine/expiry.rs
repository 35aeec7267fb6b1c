//! Expiry that a clock set back cannot undo.
//!
//! The engine's time never falls behind the latest reading that it knows of, and whoever has
//! expired by it is marked so in their record, which only a new expiry clears.

use std::time::Instant;

use jiff::Timestamp;
use parking_lot::Mutex;

use super::site::Desk;
use super::{Core, EngineError};
use crate::store::Person;

/// The calendar, carried forward by the monotonic clock wherever it reads earlier than before.
pub(super) struct Calendar(Mutex<(Timestamp, Instant)>);

impl Calendar {
    pub(super) fn from(last_write: Timestamp) -> Self {
        Self(Mutex::new((last_write, Instant::now())))
    }

    pub(super) fn now(&self) -> Timestamp {
        self.at(Timestamp::now(), Instant::now())
    }

    pub(super) fn set(&self, now: Timestamp) {
        *self.0.lock() = (now, Instant::now());
    }

    fn at(&self, read: Timestamp, instant: Instant) -> Timestamp {
        let mut known = self.0.lock();
        let carried = known
            .0
            .checked_add(instant.saturating_duration_since(known.1));
        *known = (
            read.max(carried.unwrap_or(Timestamp::MAX)),
            instant.max(known.1),
        );
        known.0
    }
}

pub(super) fn has_expired(person: &Person, now: Timestamp) -> bool {
    person.expired || person.expires.is_some_and(|expires| expires <= now)
}

impl Core {
    /// Believes the system's clock again, before an expiry is set by it. Otherwise one reading far
    /// in the future would expire everyone from then on. Those who have expired stay so.
    pub(super) fn trust_clock(&self, store: &mut Desk) -> Result<(), EngineError> {
        self.write_notes(store)?;
        self.calendar.set(Timestamp::now());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn time_goes_on_from_the_latest_reading_when_the_clock_is_set_back() {
        let second = |number| Timestamp::from_second(number).unwrap();
        let start = Instant::now();
        let calendar = Calendar(Mutex::new((second(1000), start)));
        let at = |read, ran| calendar.at(second(read), start + Duration::from_secs(ran));
        assert_eq!(at(0, 0), second(1000));
        assert_eq!(at(10, 10), second(1010));
        assert_eq!(at(5000, 11), second(5000));
        assert_eq!(at(1012, 12), second(5001));
    }
}
