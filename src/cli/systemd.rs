//! Telling systemd that the daemon is ready, alive or stopping. Without systemd this does nothing.

use std::convert::Infallible;
use std::time::Duration;

use sd_notify::NotifyState;
use tracing::warn;

use crate::engine::Engine;

/// How stale the line that `systemctl status` shows may be.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

fn notify(states: &[NotifyState]) {
    if let Err(error) = sd_notify::notify(states) {
        warn!(%error, "cannot notify systemd");
    }
}

fn standing(engine: &Engine) -> String {
    match engine.readiness() {
        Ok(()) => "Ready".to_owned(),
        Err(why) => format!("Serving, but {why}"),
    }
}

/// Says that every listener is serving, then feeds the watchdog for as long as the engine answers.
/// A missing camera or site does not starve it, as a restart would bring neither back.
pub async fn attend(engine: &Engine) -> Infallible {
    notify(&[NotifyState::Ready, NotifyState::Status(&standing(engine))]);
    let Some(limit) = sd_notify::watchdog_enabled() else {
        return std::future::pending().await;
    };
    loop {
        tokio::time::sleep(LONGEST_PAUSE.min(limit / 4)).await;
        if engine.pulse().await.is_ok() {
            let standing = standing(engine);
            notify(&[NotifyState::Watchdog, NotifyState::Status(&standing)]);
        }
    }
}

/// Says that the drain has begun.
pub fn stopping() {
    notify(&[NotifyState::Stopping, NotifyState::Status("Stopping")]);
}
