//! The checks of `depthgate doctor` that whoever holds the camera and the store has to make: the
//! daemon if it runs, and else the command itself.

mod files;
mod finding;
mod light;
mod shift;
mod sight;
mod thresholds;
mod usb;

use std::time::Duration;

pub use files::{Account, check_files};
pub use finding::{Finding, Grade};
pub use shift::{Shift, measure_shift};
pub use sight::{CAMERA_CHECKS, check_camera, check_picture};
pub use thresholds::check_thresholds;

use super::{Core, DoorConfig, Engine, EngineError};

/// The store is held this long only by a disk or a site that does not answer.
const STORE_PATIENCE: Duration = Duration::from_secs(3);

impl Engine {
    /// Checks its camera, store, files and thresholds. It takes two seconds of frames.
    pub async fn check_up(&self) -> Result<Vec<Finding>, EngineError> {
        let zone = self.watch().map_or_else(
            || DoorConfig::default().zone(),
            |watch| watch.config().zone(),
        );
        let own = self.blocking(|core| Ok(core.check_up()));
        let (mut findings, own) = tokio::join!(check_camera(self.camera(), zone, None), own);
        findings.extend(own?);
        Ok(findings)
    }
}

impl Core {
    fn check_up(&self) -> Vec<Finding> {
        let roster = self.roster.read();
        let people = roster.len();
        let enrolled = roster
            .people()
            .filter(|person| !person.samples.is_empty())
            .count();
        drop(roster);
        let store = match self
            .store
            .try_lock_for(STORE_PATIENCE)
            .map(|store| store.check_writable())
        {
            Some(Ok(())) => Finding::ok(
                "store",
                format!("open and taking changes; people: {people}"),
            ),
            Some(Err(error)) => {
                Finding::from_error("store", error, "Check the disk, then restart the daemon.")
            }
            None => Finding::warning(
                "store",
                "it has been busy for 3 s",
                "Run this again. If it stays busy, check the disk and the site's database.",
            ),
        };
        let mut findings = vec![store];
        findings.extend(check_files(
            &self.data_dir,
            self.config.master_key.as_deref(),
        ));
        let (file, named) = (self.calibration_path(), self.config.calibration.is_some());
        let (source, in_force) = (
            self.feed.camera().status().source,
            Some(self.pipeline.thresholds()),
        );
        findings.push(check_thresholds(
            &self.pipeline,
            in_force,
            source,
            (&file, named),
            Some(enrolled),
        ));
        findings
    }
}
