//! Slows a door while forgeries keep coming. No I/O, no clock.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Forgeries are remembered for this long.
const MEMORY: Duration = Duration::from_secs(120);
/// This many raise the alert.
const REPEATED: usize = 3;
/// What each of them, from the second on, adds to the wait.
const STEP: Duration = Duration::from_millis(250);
/// The wait stops growing at this many, so that a forger cannot shut a door.
const MOST: usize = 9;

/// The recent visits that were forgeries.
#[derive(Default)]
pub(super) struct Brake {
    forgeries: VecDeque<Instant>,
    alerted: Option<Instant>,
}

impl Brake {
    /// Counts a forgery, and says whether to raise the alert, which repeats while they go on.
    pub(super) fn forged(&mut self, at: Instant) -> bool {
        self.forgeries.push_front(at);
        self.forgeries.truncate(MOST);
        let due = self.alerted.is_none_or(|last| at > last + MEMORY);
        let raise = due && self.recent(at) >= REPEATED;
        if raise {
            self.alerted = Some(at);
        }
        raise
    }

    /// For how long a face must pass the liveness check before it is tried.
    pub(super) fn wait(&self, at: Instant) -> Duration {
        match self.recent(at) {
            ..REPEATED => Duration::ZERO,
            count => STEP * (count as u32 - 1),
        }
    }

    fn recent(&self, at: Instant) -> usize {
        let remembered = |then: &&Instant| at <= **then + MEMORY;
        self.forgeries.iter().filter(remembered).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_grows_to_a_limit_and_passes() {
        let (mut brake, start) = (Brake::default(), Instant::now());
        let at = |second| start + Duration::from_secs(second);
        let (mut alerts, mut waits) = (Vec::new(), Vec::new());
        for second in (0..300).step_by(10) {
            alerts.extend(brake.forged(at(second)).then_some(second));
            waits.push(brake.wait(at(second)).as_millis());
        }
        assert_eq!(alerts, [20, 150, 280]);
        assert_eq!(waits[..5], [0, 0, 500, 750, 1000]);
        assert_eq!(waits.last(), Some(&2000));
        assert_eq!(brake.wait(at(420)), Duration::ZERO);
    }
}
