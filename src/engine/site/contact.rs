//! Whether the local copy is recent enough to match from. No I/O, no clock.

use std::time::Duration;

use jiff::Timestamp;

use crate::engine::Reason;

/// With no word of the site for longer than any try to reach it takes, the daemon itself must have
/// been stopped, or be far behind.
const FRESH: Duration = Duration::from_secs(8);

/// A restart forgets at most this much of the time that the copy was in step.
const NOTE_EVERY: Duration = Duration::from_secs(60);

/// What the tries to reach the site have shown.
pub(super) struct Contact {
    /// For how long an outage is worked through.
    grace: Duration,
    /// When the copy was last known to be in step.
    pub(super) in_step: Timestamp,
    /// When the last try failed and why, if it did.
    pub(super) fault: Option<(Timestamp, String)>,
    /// Whether the site has changes that were missed, and not merely ones that are on their way.
    behind: bool,
    /// Whether the fault was that the site could not be reached.
    outage: bool,
}

impl Contact {
    pub(super) fn new(grace: Duration, in_step: Timestamp) -> Self {
        Self {
            grace,
            in_step,
            fault: Some((
                Timestamp::UNIX_EPOCH,
                "the site has yet to be asked".to_owned(),
            )),
            behind: false,
            outage: false,
        }
    }

    /// The site answered, and has changes to apply.
    pub(super) fn found_changes(&mut self, now: Timestamp) {
        self.behind |= self.fault.is_some() || age(self.in_step, now) > FRESH;
    }

    /// The copy has all that the site had `at`.
    pub(super) fn caught_up(&mut self, at: Timestamp) {
        (self.in_step, self.fault, self.behind, self.outage) = (at, None, false, false);
    }

    pub(super) fn failed(&mut self, now: Timestamp, why: String, outage: bool) {
        (self.fault, self.outage) = (Some((now, why)), outage);
    }

    pub(super) fn is_out_of_reach(&self) -> bool {
        self.outage
    }

    /// Whether the time of contact that the store has is recent enough to stand for the latest.
    pub(super) fn is_noted(&self, stored: Timestamp) -> bool {
        age(stored, self.in_step) < NOTE_EVERY.min(self.grace / 8)
    }

    pub(super) fn since_in_step(&self, now: Timestamp) -> Duration {
        age(self.in_step, now)
    }

    /// Why no face may be matched now, if none may.
    pub(super) fn refusal(&self, now: Timestamp) -> Option<Reason> {
        let since = self.since_in_step(now);
        match &self.fault {
            Some(_) if self.outage && since > self.grace => Some(Reason::SiteOffline),
            _ if self.behind => Some(Reason::SiteCatchingUp),
            Some((failed, _)) if self.outage && age(*failed, now) <= FRESH => None,
            None if since <= FRESH => None,
            _ => Some(Reason::SiteCatchingUp),
        }
    }
}

fn age(then: Timestamp, now: Timestamp) -> Duration {
    now.duration_since(then).unsigned_abs()
}

#[cfg(test)]
mod tests {
    use super::*;

    const WAIT: Option<Reason> = Some(Reason::SiteCatchingUp);

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(1_000_000 + second).unwrap()
    }

    fn in_step() -> Contact {
        let mut contact = Contact::new(Duration::from_secs(100), at(0));
        assert_eq!(contact.refusal(at(0)), WAIT);
        contact.caught_up(at(0));
        contact
    }

    #[test]
    fn an_outage_is_worked_through_for_a_time_and_its_changes_come_before_any_match() {
        let mut contact = in_step();
        for (second, refusal) in [(1, None), (100, None), (101, Some(Reason::SiteOffline))] {
            contact.failed(at(second), String::new(), true);
            assert_eq!(contact.refusal(at(second)), refusal);
        }
        let mut contact = in_step();
        contact.failed(at(1), String::new(), true);
        contact.found_changes(at(2));
        assert_eq!(contact.refusal(at(2)), WAIT);
        contact.failed(at(3), String::new(), true);
        assert_eq!(contact.refusal(at(3)), WAIT);
        contact.caught_up(at(4));
        assert_eq!(contact.refusal(at(4)), None);
    }

    #[test]
    fn changes_on_their_way_stop_nobody_but_a_daemon_that_slept_asks_first() {
        let mut contact = in_step();
        contact.found_changes(at(1));
        assert_eq!(contact.refusal(at(1)), None);
        assert_eq!(contact.refusal(at(50)), WAIT);
        contact.failed(at(2), String::new(), true);
        assert_eq!(contact.refusal(at(50)), WAIT);
    }

    #[test]
    fn contact_is_stored_again_after_an_eighth_of_the_grace() {
        assert!(in_step().is_noted(at(-12)) && !in_step().is_noted(at(-13)));
    }

    #[test]
    fn a_site_that_answers_but_cannot_be_followed_is_no_outage() {
        let mut contact = in_step();
        contact.failed(at(1), String::new(), false);
        assert_eq!(contact.refusal(at(1)), WAIT);
    }
}
