//! The capture thread: open, stream, and reopen with back-off.

use std::time::{Duration, Instant};

use super::shared::{Phase, Shared};
use super::source::{Polled, Source};
use super::{CameraError, CameraState};

/// The wait before reopening grows in steps of this, with a heartbeat after each.
const BACK_OFF_STEP: Duration = Duration::from_millis(100);

/// Steps to wait after this many failures in a row: 0.2 s, doubling up to 3.2 s.
fn back_off_steps(failures: u32) -> u32 {
    1 << failures.clamp(1, 5)
}

/// Runs `source` until it ends or the camera is stopped, reopening it after `silence` without a frame.
pub fn run(mut source: impl Source, shared: &Shared, silence: Duration) {
    shared.await_release();
    let mut failures = 0u32;
    while !shared.stopping() {
        let frames_before = shared.slot.borrow().status.frames;
        let result = stream(&mut source, shared, silence);
        // Said before closing, which can block.
        match &result {
            Ok(()) => shared.end(CameraState::Ended, None),
            Err(error @ CameraError::Stalled) => {
                shared.fail(CameraState::Stalled, &error.to_string());
            }
            Err(error) => shared.fail(CameraState::Down, &error.to_string()),
        }
        source.close();
        if result.is_ok() {
            return;
        }
        let streamed = shared.slot.borrow().status.frames > frames_before;
        failures = if streamed {
            1
        } else {
            failures.saturating_add(1)
        };
        for _ in 0..back_off_steps(failures) {
            shared.beat();
            shared.reaches(Phase::Stopping, BACK_OFF_STEP);
        }
    }
}

fn stream(source: &mut impl Source, shared: &Shared, silence: Duration) -> Result<(), CameraError> {
    shared.opened(source.open()?);
    let (mut last_heard, mut shown) = (Instant::now(), None);
    while !shared.stopping() {
        shared.beat();
        let led = *shared.led.lock();
        if shown.replace(led) != Some(led) {
            source.show(led);
        }
        let polled = source.poll()?;
        // Checked first: a frame that comes after so long may have sat in a buffer all the while.
        if last_heard.elapsed() > silence {
            return Err(CameraError::Stalled);
        }
        match polled {
            Polled::Frame(frame, captured) => shared.publish(frame, captured),
            Polled::Skipped(error) => {
                // The message holds a path, which may hold a name.
                tracing::warn!("skipped an unreadable frame; the camera's status names it");
                shared.note(error.to_string());
            }
            Polled::Pending => continue,
            Polled::Ended => break,
        }
        last_heard = Instant::now();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn back_off_doubles_up_to_a_ceiling() {
        assert_eq!(
            [1, 2, 3, 5, 6, u32::MAX].map(back_off_steps),
            [2, 4, 8, 32, 32, 32]
        );
    }
}
