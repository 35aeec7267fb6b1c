//! Who has been away for the whole retention period. No I/O, no clock.
//!
//! Each person's absence is added up from steps of time that can be believed, rather than read off
//! the calendar, so a clock that leaps adds nothing to it.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A stop of the daemon counts if the calendar makes it no longer than this: a long weekend.
const LONGEST_STOP: Duration = Duration::from_secs(4 * 24 * 3600);

/// Nor may one stop be more than this fraction of the period.
const STOPS_IN_A_PERIOD: u32 = 10;

/// A sweep may erase this many people, or one in [`ONE_IN`] if that is more.
const FEW: usize = 5;
const ONE_IN: usize = 10;

/// How long each person has been away, under keys of the caller's choosing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Absences<K: Ord> {
    /// What the calendar read at the latest step.
    read: Option<Timestamp>,
    away: BTreeMap<K, Absence>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Absence {
    since: Activity,
    length: Duration,
}

/// When a person was last changed and last seen. Any difference starts their absence again, even
/// one towards the past.
pub(super) type Activity = (Timestamp, Option<Timestamp>);

/// The settings of retention.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Retention {
    /// People who are neither seen nor changed for this long are erased.
    pub period: Duration,
    /// The most people that one sweep erases, if not the default share.
    pub most: Option<usize>,
}

/// What a sweep is to do.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Sweep<K> {
    /// Erase these, who may be none.
    Erase(Vec<K>),
    /// Erase nobody and tell the operator: too many are due at once.
    Hold { due: usize, most: usize },
}

impl<K: Ord> Default for Absences<K> {
    fn default() -> Self {
        Self {
            read: None,
            away: BTreeMap::new(),
        }
    }
}

impl<K: Ord + Copy> Absences<K> {
    /// Takes a step to the calendar's `now`. `ran` is the monotonic time since the step before,
    /// or `None` if that was in an earlier run of the daemon.
    pub(super) fn step(
        &mut self,
        rule: Retention,
        now: Timestamp,
        ran: Option<Duration>,
        people: impl Iterator<Item = (K, Activity)>,
    ) -> Sweep<K> {
        let between = |earlier| Duration::try_from(now.duration_since(earlier)).ok();
        let plausible = LONGEST_STOP.min(rule.period / STOPS_IN_A_PERIOD);
        let stop = self.read.replace(now).and_then(between);
        let passed = ran.or(stop.filter(|stop| *stop <= plausible));

        let absence = |(key, since)| {
            let unbroken = self.away.get(&key).filter(|known| known.since == since);
            let length = unbroken.map(|known| known.length + passed.unwrap_or_default());
            let length = length.unwrap_or_default();
            (key, Absence { since, length })
        };
        self.away = people.map(absence).collect();

        // Both counts must agree: stops alone could add up under a clock that goes to and fro.
        let is_due = |Absence { since, length }: &Absence| {
            let latest = since.0.max(since.1.unwrap_or(since.0));
            *length >= rule.period && between(latest).is_some_and(|time| time >= rule.period)
        };
        let due = self.away.iter().filter(|(_, absence)| is_due(absence));
        let due: Vec<K> = due.map(|(key, _)| *key).collect();
        let most = rule.most.unwrap_or(FEW.max(self.away.len() / ONE_IN));
        match due.len() {
            due if due > most => Sweep::Hold { due, most },
            _ => Sweep::Erase(due),
        }
    }

    pub(super) fn forget(&mut self, key: K) {
        self.away.remove(&key);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const DAY: Duration = Duration::from_secs(24 * 3600);
    const NOBODY: Sweep<usize> = Sweep::Erase(Vec::new());

    fn day(number: i64) -> Timestamp {
        Timestamp::from_second((20_000 + number) * 24 * 3600).unwrap()
    }

    /// People with a retention of 30 days, enrolled on day 0.
    struct Site {
        absences: Absences<usize>,
        seen: Vec<Option<Timestamp>>,
        most: Option<usize>,
    }

    impl Site {
        fn of(people: usize) -> Self {
            let mut site = Self {
                absences: Absences::default(),
                seen: vec![None; people],
                most: None,
            };
            assert_eq!(site.step(0, None), NOBODY);
            site
        }

        fn step(&mut self, today: i64, ran: Option<u32>) -> Sweep<usize> {
            let rule = Retention {
                period: 30 * DAY,
                most: self.most,
            };
            let people = self.seen.iter().map(|seen| (day(0), *seen)).enumerate();
            (self.absences).step(rule, day(today), ran.map(|days| days * DAY), people)
        }
    }

    #[test]
    fn only_those_away_for_the_whole_period_are_erased() {
        let mut site = Site::of(3);
        site.seen[1] = Some(day(29));
        assert_eq!(site.step(29, Some(29)), NOBODY);
        assert_eq!(site.step(30, Some(1)), Sweep::Erase(vec![0, 2]));
        assert_eq!(site.step(59, Some(29)), Sweep::Erase(vec![0, 1, 2]));
    }

    #[test]
    fn a_leap_of_the_clock_counts_for_nothing_running_or_stopped() {
        let mut site = Site::of(1);
        assert_eq!(site.step(9000, Some(1)), NOBODY);
        assert_eq!(site.step(-9000, None), NOBODY);
        assert_eq!(site.step(9000, None), NOBODY);
        assert_eq!(site.step(29, Some(28)), NOBODY);
        assert_eq!(site.step(30, Some(1)), Sweep::Erase(vec![0]));
    }

    #[test]
    fn short_stops_count_but_not_twice() {
        let mut site = Site::of(1);
        for today in (3..30).step_by(3) {
            assert_eq!(site.step(today, None), NOBODY);
        }
        for today in [24, 27].repeat(20) {
            assert_eq!(site.step(today, None), NOBODY);
        }
        assert_eq!(site.step(30, None), Sweep::Erase(vec![0]));
    }

    #[test]
    fn too_many_at_once_erases_nobody_until_the_cap_is_raised() {
        let mut site = Site::of(100);
        assert_eq!(site.step(30, Some(30)), Sweep::Hold { due: 100, most: 10 });
        site.most = Some(100);
        assert_eq!(site.step(30, None), Sweep::Erase((0..100).collect()));
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]
        #[test]
        fn no_calendar_hastens_an_erasure_while_the_daemon_runs(
            readings in prop::collection::vec(-20_000..20_000i64, 29),
        ) {
            let mut site = Site::of(2);
            for today in readings {
                prop_assert_eq!(site.step(today, Some(1)), NOBODY);
            }
        }
    }
}
