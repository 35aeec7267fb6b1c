//! The checks for when no daemon runs, which open the camera and read the store themselves.

use super::daemon::SITE_REMEDY;
use super::{Setup, outputs, patiently, settings, software};
use crate::camera::{Camera, CameraConfig, SourceSpec};
use crate::cli::serve::CAMERA_PATIENCE;
use crate::engine::checkup::{CAMERA_CHECKS, Finding, check_camera, check_files, check_thresholds};
use crate::pipeline::SiteCalibration;
use crate::store::{Contents, Inspected, Link, inspect};

pub async fn check(setup: &Setup, read: Finding) -> Vec<Finding> {
    let config = &setup.config;
    let mut findings = vec![
        Finding::skipped(
            "daemon",
            format!(
                "none runs on {}, so its checks are made here",
                setup.data_dir.display()
            ),
        ),
        settings::coherent(read, setup, false),
        software::cascade(),
    ];
    if let Some(account) = setup.account {
        findings.push(Finding::warning(
            "user",
            "the data directory is another user's, so this cannot tell which files the daemon may read",
            format!("Run this again after `sudo -u '#{}'`, or start the daemon first.", account.uid),
        ));
    }
    if config.camera.source == SourceSpec::Kinect {
        findings.push(software::library(setup).await);
    }
    findings.extend(check_files(&setup.data_dir, config.master_key.as_deref()));
    findings.extend(settings::certificates(setup));

    // Before the camera is timed, as these keep the processor busy.
    let contents = match setup.unreadable {
        Some(why) => {
            findings.extend(
                ["models", "store", "thresholds"].map(|check| Finding::skipped(check, why)),
            );
            None
        }
        None => {
            let ((stored, contents), (models, pipeline)) =
                tokio::join!(store(setup), software::models(setup));
            let thresholds = pipeline.map(|pipeline| {
                let usual = SiteCalibration::usual_path(&setup.data_dir, pipeline.profile());
                let file = (
                    config.calibration.as_deref().unwrap_or(&usual),
                    config.calibration.is_some(),
                );
                let enrolled = contents.as_ref().map(|contents| contents.enrolled);
                check_thresholds(&pipeline, None, config.camera.source.kind(), file, enrolled)
            });
            let unloaded = || Finding::skipped("thresholds", "the profile does not load");
            findings.extend([
                stored,
                models,
                thresholds.unwrap_or_else(unloaded),
                settings::ports(config).await,
            ]);
            contents
        }
    };
    let (seen, shared, doors) =
        tokio::join!(camera(setup), site(setup, contents), outputs::tried(setup));
    findings.extend(seen.into_iter().chain([shared]).chain(doors));
    findings
}

async fn store(setup: &Setup) -> (Finding, Option<Contents>) {
    let (data_dir, key) = (setup.data_dir.clone(), setup.config.master_key.clone());
    match patiently("store", move || inspect(&data_dir, key.as_deref())).await {
        Ok(Ok(Inspected::Sound(contents))) => {
            let message = format!(
                "it opens, and its ledger and events verify; people: {}",
                contents.people
            );
            (Finding::ok("store", message), Some(contents))
        }
        Ok(Ok(Inspected::Nothing)) => (
            Finding::skipped("store", "there is none yet; the daemon makes it"),
            Some(Contents::default()),
        ),
        Ok(Ok(Inspected::Unread(why))) => (Finding::skipped("store", why), None),
        Ok(Err(error)) => (
            Finding::from_error(
                "store",
                error,
                "Let the daemon's user read and write the data directory, and read the master key.",
            ),
            None,
        ),
        Err(stuck) => (stuck, None),
    }
}

async fn camera(setup: &Setup) -> Vec<Finding> {
    // The motor is left where it is.
    let config = CameraConfig {
        led: false,
        tilt_degrees: None,
        ..setup.config.camera.clone()
    };
    let remedy = "Mend --camera, or [camera] in the config. `depthgate record DIR` makes a folder that replays.";
    let started = patiently("camera", || Camera::start_held(config)).await;
    let camera = match started
        .and_then(|started| started.map_err(|error| Finding::fault("camera", error, remedy)))
    {
        Ok(camera) => camera,
        Err(fault) => {
            let rest = CAMERA_CHECKS[1..]
                .iter()
                .map(|check| Finding::skipped(check, "there are no frames"));
            return rest.chain([fault]).collect();
        }
    };
    let findings = check_camera(&camera, setup.config.door.zone(), setup.account).await;
    // A driver that does not close is left to the end of the process.
    tokio::task::spawn_blocking(move || camera.stop(CAMERA_PATIENCE))
        .await
        .ok();
    findings
}

async fn site(setup: &Setup, contents: Option<Contents>) -> Finding {
    if let Some(why) = setup.unreadable {
        return Finding::skipped("site", why);
    }
    let joined = contents.and_then(|contents| contents.site);
    let looked = match Link::new(&setup.config.site, joined) {
        Ok(Some(link)) => link.look().await,
        Ok(None) if joined.is_some() => {
            return Finding::warning(
                "site",
                "the store belongs to a site, but the config names none",
                "Set url and key_file in [site], unless the daemon is given --site; or run `depthgate site leave`.",
            );
        }
        Ok(None) => return Finding::skipped("site", "the config names none"),
        Err(error) => Err(error),
    };
    match looked {
        Ok(true) => Finding::ok("site", "the database answers, and the site key is its own"),
        Ok(false) => Finding::ok(
            "site",
            "the database answers; the first daemon will make the site in it",
        ),
        Err(error) => Finding::from_error("site", error, SITE_REMEDY),
    }
}
