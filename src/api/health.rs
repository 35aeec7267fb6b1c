//! The standard health service. The daemon as a whole is unhealthy while its camera is blind; the
//! `Depthgate` service, which still takes uploads, is not.

use std::convert::Infallible;

use tonic_health::ServingStatus::{NotServing, Serving};
use tonic_health::server::HealthReporter;

use super::proto::depthgate_server::SERVICE_NAME;
use crate::camera::{Camera, CameraState, CameraStatus};

const DAEMON: &str = "";

fn is_healthy(camera: &CameraStatus) -> bool {
    camera.state == CameraState::None || camera.state.expects_frames()
}

/// Reports the present state, and returns whether it is healthy.
async fn report(reporter: &HealthReporter, camera: &Camera) -> bool {
    let healthy = is_healthy(&camera.status());
    let status = if healthy { Serving } else { NotServing };
    reporter.set_service_status(DAEMON, status).await;
    healthy
}

/// Reports every change from the state `healthy`.
pub(super) async fn follow(
    reporter: &HealthReporter,
    camera: &Camera,
    mut healthy: bool,
) -> Infallible {
    loop {
        camera.status_when(|now| is_healthy(now) != healthy).await;
        healthy = report(reporter, camera).await;
    }
}

/// Reports that the service is up, and the daemon's state; returns whether that is healthy.
pub(super) async fn open(reporter: &HealthReporter, camera: &Camera) -> bool {
    reporter.set_service_status(SERVICE_NAME, Serving).await;
    report(reporter, camera).await
}

/// Tells watchers that the daemon is going, and ends their streams so that it can drain.
pub(super) async fn close(reporter: &mut HealthReporter) {
    for name in [DAEMON, SERVICE_NAME] {
        reporter.set_service_status(name, NotServing).await;
        reporter.clear_service_status(name).await;
    }
}
