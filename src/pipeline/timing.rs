//! How long the stages took on one frame.

use std::time::{Duration, Instant};

/// Wall-clock times. A stage that the frame did not reach has none.
#[derive(Debug, Clone, Copy, Default)]
pub struct Timing {
    /// When the camera took the frame. Whoever fetched it sets this; an upload has none.
    pub captured: Option<Instant>,
    /// Detecting and registering the face.
    pub find: Duration,
    /// The checks of quality and liveness.
    pub check: Option<Duration>,
    /// Computing the descriptors and encoding the template.
    pub describe: Option<Duration>,
}

/// What `stage` returns, and how long it took.
pub(super) fn timed<T>(stage: impl FnOnce() -> T) -> (T, Duration) {
    let began = Instant::now();
    (stage(), began.elapsed())
}
