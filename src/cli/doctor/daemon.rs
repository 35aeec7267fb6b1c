//! Finding the daemon, and the checks for when it runs.

use std::io::ErrorKind;
use std::time::Duration;

use anyhow::anyhow;
use tokio::time::timeout;

use super::{Setup, outputs, settings, software};
use crate::api::SOCKET_NAME;
use crate::api::proto::{self, ExamineRequest, SiteStatus, Source, StatusRequest, StatusResponse};
use crate::cli::args::Global;
use crate::cli::client::{Client, connect, connect_local, reply};
use crate::cli::site::standing_lines;
use crate::engine::checkup::{CAMERA_CHECKS, Finding, Grade};
use crate::store::is_in_use;

const STATUS_PATIENCE: Duration = Duration::from_secs(5);
/// It may wait 6 s for a frame, and then takes 2 s of them.
const EXAMINE_PATIENCE: Duration = Duration::from_secs(20);
const RESTART: &str = "Read its log, and restart it if this lasts.";
pub const SITE_REMEDY: &str = "Check that the database runs, and the url, password, ca and key_file in [site]; see docs/site.md.";

pub enum Daemon {
    Running(Box<(Client, StatusResponse)>),
    Stopped,
    /// One may be running, and hold the camera and the store, but it cannot be asked.
    Silent(Finding),
}

impl Daemon {
    pub async fn find(global: &Global, setup: &Setup) -> Self {
        let ask = async {
            let mut client = match global.remote.server {
                Some(_) => connect(global).await?,
                None => connect_local(&setup.data_dir).await?,
            };
            let status = reply(client.status(StatusRequest {}).await)?;
            anyhow::Ok((client, status))
        };
        let error = match timeout(STATUS_PATIENCE, ask).await {
            Ok(Ok(running)) => return Self::Running(running.into()),
            Ok(Err(error)) => error,
            Err(_) => return Self::Silent(Finding::fault("daemon", "it does not answer", RESTART)),
        };
        let silent = |why: anyhow::Error, remedy| {
            Self::Silent(Finding::fault("daemon", format!("{why:#}"), remedy))
        };
        if global.remote.server.is_some() {
            return silent(
                error,
                "Check --server, --ca and the token, or run this on the daemon's machine.",
            );
        }
        let denied = |result: std::io::Result<()>| {
            result.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
        };
        let socket = rustix::fs::access(
            setup.data_dir.join(SOCKET_NAME),
            rustix::fs::Access::WRITE_OK,
        );
        let folder = setup.data_dir.display();
        if denied(socket.map_err(Into::into)) {
            silent(
                anyhow!("this user may not look into {folder}"),
                "Run this as the daemon's user, or in its group.",
            )
        } else if is_in_use(&setup.data_dir).unwrap_or(false) {
            silent(
                anyhow!("a depthgate holds {folder}, but does not answer"),
                "It may be starting, or restoring a backup. Run this again in a minute, and read its log.",
            )
        } else {
            Self::Stopped
        }
    }
}

pub async fn check(
    (mut client, status): (Client, StatusResponse),
    setup: &Setup,
    read: Finding,
) -> Vec<Finding> {
    let examined = match timeout(EXAMINE_PATIENCE, client.examine(ExamineRequest {})).await {
        Ok(examined) => reply(examined).map_err(|error| error.to_string()),
        Err(_) => Err("it did not answer in time".to_owned()),
    };
    let mut findings = match examined {
        Ok(examined) => {
            let (version, profile) = (&status.version, &status.profile);
            let running = format!(
                "depthgate {version} runs the {profile} profile, and checks its own camera and store"
            );
            let own = examined.findings.into_iter().map(received);
            [Finding::ok("daemon", running)]
                .into_iter()
                .chain(own)
                .collect()
        }
        Err(why) => unasked(Finding::fault(
            "daemon",
            format!("it cannot check itself: {why}"),
            format!("This needs the local socket, or an admin's token. {RESTART}"),
        )),
    };
    findings.push(settings::coherent(read, setup, status.door.is_some()));
    findings.extend(settings::certificates(setup));

    let mut models = software::models_in_use(&status.profile, setup.config.profile);
    if setup.unreadable.is_none() {
        // What has broken on the disk since it started would stop its next start.
        let (on_disk, _) = software::models(setup).await;
        if on_disk.status == Grade::Fault {
            models = on_disk;
        }
        findings.push(software::cascade());
        if status
            .camera
            .is_some_and(|camera| camera.source() == Source::Kinect)
        {
            findings.push(software::library(setup).await);
        }
    }
    findings.push(models);
    findings.push(site(status.site.as_ref()));
    findings.extend(outputs::of_daemon(
        setup,
        &status.door.unwrap_or_default().outputs,
    ));
    findings
}

/// What can be checked beside a daemon that cannot be asked.
pub async fn check_without(daemon: Finding, setup: &Setup, read: Finding) -> Vec<Finding> {
    let why = "the daemon cannot be asked";
    let mut findings = unasked(daemon);
    findings.extend([
        settings::coherent(read, setup, true),
        Finding::skipped("site", why),
    ]);
    findings.push(match setup.unreadable {
        Some(why) => Finding::skipped("models", why),
        None => software::models(setup).await.0,
    });
    findings.extend(settings::certificates(setup));
    findings.extend(outputs::untried(setup, why));
    findings
}

fn unasked(daemon: Finding) -> Vec<Finding> {
    let own = ["usb", "store", "thresholds"]
        .into_iter()
        .chain(CAMERA_CHECKS);
    let own = own.map(|check| Finding::skipped(check, "the daemon cannot be asked"));
    own.chain([daemon]).collect()
}

fn received(finding: proto::Finding) -> Finding {
    let known = Grade::ALL
        .into_iter()
        .find(|grade| grade.code() == finding.status);
    Finding {
        check: finding.check,
        status: known.unwrap_or(Grade::Fault),
        message: finding.message,
        remedy: Some(finding.remedy).filter(|remedy| !remedy.is_empty()),
    }
}

fn site(site: Option<&SiteStatus>) -> Finding {
    let Some(site) = site else {
        return Finding::skipped("site", "the daemon stands alone");
    };
    let standing = standing_lines(site).collect::<Vec<_>>().join("; ");
    if !site.in_contact {
        Finding::fault("site", standing, SITE_REMEDY)
    } else if site.refusal.is_some() {
        Finding::fault("site", standing, "Let it catch up, and run this again.")
    } else {
        Finding::ok("site", standing)
    }
}
