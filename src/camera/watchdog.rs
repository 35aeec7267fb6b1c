//! Watches the capture thread from outside, since a call into the driver can block for ever.

use std::time::Duration;

use super::shared::{Phase, Shared};
use super::{CameraConfig, CameraError, CameraState};

const TICK: Duration = Duration::from_millis(100);

#[derive(Debug, PartialEq)]
enum Verdict {
    Fine,
    /// No frames, though they are expected.
    Stalled,
    /// No heartbeat: only ending the process frees the device.
    Hung,
}

/// Counts ticks during which a counter stands still.
///
/// Ticks, not time: a process that was frozen as a whole must not wake up and condemn its camera.
#[derive(Default)]
struct Stillness {
    value: u64,
    ticks: u32,
}

impl Stillness {
    fn seconds(&mut self, value: u64) -> f64 {
        let moved = std::mem::replace(&mut self.value, value) != value;
        self.ticks = if moved {
            0
        } else {
            self.ticks.saturating_add(1)
        };
        (TICK * self.ticks).as_secs_f64()
    }
}

struct Watchdog {
    stall_seconds: f64,
    hang_seconds: f64,
    frames: Stillness,
    beats: Stillness,
}

impl Watchdog {
    fn new(config: &CameraConfig) -> Self {
        Self {
            stall_seconds: config.stall_seconds,
            hang_seconds: config.hang_seconds,
            frames: Stillness::default(),
            beats: Stillness::default(),
        }
    }

    fn tick(&mut self, state: CameraState, frames: u64, beats: u64) -> Verdict {
        let stalled = self.frames.seconds(frames) >= self.stall_seconds;
        if self.beats.seconds(beats) >= self.hang_seconds {
            Verdict::Hung
        } else if stalled && state.expects_frames() {
            Verdict::Stalled
        } else {
            Verdict::Fine
        }
    }
}

/// Watches until the camera stops or its thread is lost.
pub fn run(shared: &Shared, config: &CameraConfig) {
    shared.await_release();
    let mut watchdog = Watchdog::new(config);
    while !shared.reaches(Phase::Stopping, TICK) {
        let status = shared.slot.borrow().status.clone();
        match watchdog.tick(status.state, status.frames, shared.beats()) {
            Verdict::Fine => {}
            Verdict::Stalled => {
                shared.fail(CameraState::Stalled, &CameraError::Stalled.to_string())
            }
            Verdict::Hung => {
                let why = "the camera's driver is blocked, and only a restart can free it";
                tracing::error!("{why}");
                shared.end(CameraState::Stalled, Some(why));
                shared.lost.cancel();
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn watchdog() -> Watchdog {
        Watchdog::new(&CameraConfig::default())
    }

    #[test]
    fn a_silent_device_stalls_after_two_seconds_and_recovers() {
        let mut dog = watchdog();
        let first = (1..).find(|&beat| dog.tick(CameraState::Streaming, 0, beat) != Verdict::Fine);
        assert_eq!(first, Some(20));
        assert_eq!(dog.tick(CameraState::Streaming, 1, 21), Verdict::Fine);
    }

    #[test]
    fn a_missing_device_is_never_a_hang() {
        let mut dog = watchdog();
        assert!((1..2000).all(|beat| dog.tick(CameraState::Down, 0, beat) == Verdict::Fine));
    }

    #[test]
    fn a_blocked_thread_is_given_up_after_thirty_seconds() {
        let mut dog = watchdog();
        let first = (1..).find(|_| dog.tick(CameraState::Down, 0, 0) == Verdict::Hung);
        assert_eq!(first, Some(300));
    }
}
