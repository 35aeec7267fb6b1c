//! What the capture thread needs from a source of frames.

use std::time::{Duration, Instant};

use super::{Alignment, CameraError, Led};
use crate::frame::Frame;

/// The time between frames, at 30 a second.
pub const FRAME_PERIOD: Duration = Duration::from_nanos(1_000_000_000 / 30);

/// What is known of an opened device.
#[derive(Default)]
pub struct Opened {
    pub serial: Option<String>,
    pub alignment: Option<Alignment>,
}

/// The result of waiting briefly for a frame.
pub enum Polled {
    /// A frame, and when it was taken.
    Frame(Frame, Instant),
    /// Nothing yet.
    Pending,
    /// One frame was bad; the next may be good.
    Skipped(CameraError),
    /// There will be no more frames.
    Ended,
}

/// A source of frames. It lives and dies on the capture thread.
pub trait Source {
    /// Connects. It is called again after every `close`.
    fn open(&mut self) -> Result<Opened, CameraError> {
        Ok(Opened::default())
    }

    /// Waits a fraction of a second for a frame. An error means that the device is lost.
    fn poll(&mut self) -> Result<Polled, CameraError>;

    /// Disconnects, and forgets any half-received frame.
    fn close(&mut self) {}

    /// Shows `led`, if there is one to drive.
    fn show(&mut self, _led: Led) {}
}

/// Holds a source with no clock of its own to 30 frames a second.
#[derive(Default)]
pub struct Pace {
    due: Option<Instant>,
}

impl Pace {
    /// Sleeps until the next frame is due.
    pub fn wait(&mut self) {
        std::thread::sleep(self.delay(Instant::now()));
    }

    /// A late frame moves the schedule back, as a burst to catch up would only be dropped.
    fn delay(&mut self, now: Instant) -> Duration {
        let due = self.due.map_or(now, |due| due.max(now));
        self.due = Some(due + FRAME_PERIOD);
        due - now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pace_neither_drifts_nor_bursts() {
        let (mut pace, start) = (Pace::default(), Instant::now());
        let mut now = start;
        for _ in 0..30 {
            now += pace.delay(now) + Duration::from_millis(7);
        }
        assert_eq!(now + pace.delay(now), start + 30 * FRAME_PERIOD);
        now += Duration::from_secs(5);
        assert_eq!(pace.delay(now), Duration::ZERO);
        assert_eq!(pace.delay(now), FRAME_PERIOD);
    }
}
