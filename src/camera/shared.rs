//! The state that the capture thread, the watchdog and the camera's callers share.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::source::Opened;
use super::{CameraState, CameraStatus, Led, Shot, SourceKind};
use crate::frame::Frame;

/// The newest-frame slot. Status and shot change together, so a lost camera never has a frame.
pub struct Slot {
    pub status: CameraStatus,
    pub shot: Option<Arc<Shot>>,
    /// When the newest frame was taken, which outlasts it.
    pub captured: Option<Instant>,
    stopped: bool,
}

/// Where the camera is in its life, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Held,
    Running,
    Stopping,
    /// The capture thread has closed its source and returned.
    Finished,
}

pub struct Shared {
    pub slot: watch::Sender<Slot>,
    pub led: Mutex<Led>,
    /// Cancelled when the capture thread is lost for good.
    pub lost: CancellationToken,
    beats: AtomicU64,
    phase: Mutex<Phase>,
    phase_changed: Condvar,
}

impl Shared {
    pub fn new(source: SourceKind) -> Self {
        let (state, phase) = match source {
            SourceKind::None => (CameraState::None, Phase::Finished),
            SourceKind::Replay => (CameraState::Connecting, Phase::Held),
            _ => (CameraState::Connecting, Phase::Running),
        };
        let status = CameraStatus {
            source,
            state,
            frames: 0,
            serial: None,
            alignment: None,
            last_error: None,
        };
        Self {
            slot: watch::Sender::new(Slot {
                status,
                shot: None,
                captured: None,
                stopped: false,
            }),
            led: Mutex::new(Led::Green),
            lost: CancellationToken::new(),
            beats: AtomicU64::new(0),
            phase: Mutex::new(phase),
            phase_changed: Condvar::new(),
        }
    }

    /// Moves on to `phase`; never back.
    pub fn advance(&self, phase: Phase) {
        let mut current = self.phase.lock();
        *current = phase.max(*current);
        self.phase_changed.notify_all();
    }

    /// Waits up to `patience` for `phase` or a later one, and says whether it came.
    pub fn reaches(&self, phase: Phase, patience: Duration) -> bool {
        let mut current = self.phase.lock();
        self.phase_changed
            .wait_while_for(&mut current, |current| *current < phase, patience);
        *current >= phase
    }

    /// Blocks while the camera is held.
    pub fn await_release(&self) {
        self.phase_changed
            .wait_while(&mut self.phase.lock(), |phase| *phase == Phase::Held);
    }

    pub fn stopping(&self) -> bool {
        *self.phase.lock() >= Phase::Stopping
    }

    /// Shows the watchdog that the capture thread is not blocked.
    pub fn beat(&self) {
        self.beats.fetch_add(1, Ordering::Relaxed);
    }

    pub fn beats(&self) -> u64 {
        self.beats.load(Ordering::Relaxed)
    }

    pub fn opened(&self, Opened { serial, alignment }: Opened) {
        self.update(|slot| (slot.status.serial, slot.status.alignment) = (serial, alignment));
    }

    pub fn publish(&self, frame: Frame, captured: Instant) {
        let mut returned = false;
        self.update(|slot| {
            returned = slot.status.state != CameraState::Streaming;
            if !slot.status.state.expects_frames() {
                slot.status.last_error = None;
            }
            slot.status.state = CameraState::Streaming;
            slot.status.frames += 1;
            slot.captured = Some(captured);
            slot.shot = Some(Arc::new(Shot {
                frame,
                sequence: slot.status.frames,
                captured,
            }));
        });
        if returned {
            tracing::info!("the camera is streaming");
        }
    }

    /// Records a fault that frames go on after.
    pub fn note(&self, fault: String) {
        self.update(|slot| slot.status.last_error = Some(fault));
    }

    /// Empties the slot. A fault is logged once, however often a retry meets it.
    pub fn fail(&self, state: CameraState, fault: &str) {
        let mut news = false;
        self.update(|slot| {
            news = slot.status.last_error.replace(fault.to_owned()).as_deref() != Some(fault);
            (slot.status.state, slot.shot) = (state, None);
        });
        if news {
            tracing::warn!(%state, "{fault}");
        }
    }

    /// Empties the slot for good: nothing that a blocked thread does later changes it.
    pub fn end(&self, state: CameraState, why: Option<&str>) {
        self.update(|slot| {
            (slot.status.state, slot.shot, slot.stopped) = (state, None, true);
            if let Some(why) = why {
                slot.status.last_error = Some(why.to_owned());
            }
        });
    }

    fn update(&self, change: impl FnOnce(&mut Slot)) {
        self.slot.send_modify(|slot| {
            if !slot.stopped {
                change(slot);
            }
        });
    }
}
