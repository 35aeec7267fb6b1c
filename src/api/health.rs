//! The standard health service. The daemon as a whole is unhealthy while it is not ready; the
//! `Depthgate` service, which still takes uploads, is not.

use std::convert::Infallible;

use tonic_health::ServingStatus::{NotServing, Serving};
use tonic_health::server::HealthReporter;

use super::proto::depthgate_server::SERVICE_NAME;
use crate::engine::Engine;

const DAEMON: &str = "";

/// Reports the present state, and returns whether it is healthy.
async fn report(reporter: &HealthReporter, engine: &Engine) -> bool {
    let healthy = engine.readiness().is_ok();
    let status = if healthy { Serving } else { NotServing };
    reporter.set_service_status(DAEMON, status).await;
    healthy
}

/// Reports every change from the state `healthy`.
pub(super) async fn follow(
    reporter: &HealthReporter,
    engine: &Engine,
    mut healthy: bool,
) -> Infallible {
    loop {
        engine.readiness_leaves(healthy).await;
        healthy = report(reporter, engine).await;
    }
}

/// Reports that the service is up, and the daemon's state; returns whether that is healthy.
pub(super) async fn open(reporter: &HealthReporter, engine: &Engine) -> bool {
    reporter.set_service_status(SERVICE_NAME, Serving).await;
    report(reporter, engine).await
}

/// Tells watchers that the daemon is going, and ends their streams so that it can drain.
pub(super) async fn close(reporter: &mut HealthReporter) {
    for name in [DAEMON, SERVICE_NAME] {
        reporter.set_service_status(name, NotServing).await;
        reporter.clear_service_status(name).await;
    }
}
