//! Whose thresholds are in force, and whose the next start would load.

use std::path::Path;

use super::Finding;
use crate::camera::SourceKind;
use crate::pipeline::{Pipeline, SiteCalibration, Thresholds};

const CHECK: &str = "thresholds";

/// `in_force` is those of a daemon that runs. `named` says that the config names the `file`, which
/// then has to be there. `enrolled` counts the people with samples, if the store could be read.
pub fn check_thresholds(
    pipeline: &Pipeline,
    in_force: Option<Thresholds>,
    source: SourceKind,
    (file, named): (&Path, bool),
    enrolled: Option<usize>,
) -> Finding {
    let (shown, least) = (file.display(), SiteCalibration::FEWEST_PEOPLE);
    let has = enrolled.map_or(String::new(), |people| {
        format!(", and this store has {people}")
    });
    let calibrate = format!(
        "With the daemon running, run `depthgate calibrate`, then restart it. That needs {least} people enrolled at this camera{has}."
    );
    if source == SourceKind::Simulated && !named {
        return Finding::warning(
            CHECK,
            "the simulator's own, which say nothing of real people",
            format!("Use a Kinect. {calibrate}"),
        );
    }
    if !named && !file.try_exists().unwrap_or(true) {
        return match pipeline.thresholds() {
            Thresholds::None => Finding::fault(
                CHECK,
                "there are none for this embedding, so nobody is matched",
                format!(
                    "Run `depthgate calibrate DIR` on captures of {least} people or more, and restart the daemon."
                ),
            ),
            Thresholds::Site => Finding::warning(
                CHECK,
                format!(
                    "this site's own, but {shown} is gone, and the next start will be without them"
                ),
                calibrate,
            ),
            _ => Finding::warning(
                CHECK,
                "the shipped ones, which were fitted on another sensor, a Kinect v2",
                calibrate,
            ),
        };
    }
    let read = || {
        let site = SiteCalibration::read(file).map_err(|error| error.to_string())?;
        let stale = |_| "it was fitted for another profile, model or release".to_owned();
        site.check(pipeline).map_err(stale).map(|()| site)
    };
    match (read(), in_force) {
        (Err(why), _) => Finding::fault(
            CHECK,
            format!("the daemon cannot start with {shown}: {why}"),
            format!(
                "{} {calibrate}",
                if named {
                    "Mend or remove `calibration` in the config."
                } else {
                    "Delete that file."
                }
            ),
        ),
        (
            Ok(SiteCalibration {
                people, captures, ..
            }),
            None | Some(Thresholds::Site),
        ) => Finding::ok(
            CHECK,
            format!("this site's own, fitted to {captures} captures of {people} people"),
        ),
        (Ok(_), Some(_)) => Finding::warning(
            CHECK,
            format!("this site's own are in {shown}, but the daemon started without them"),
            "Restart the daemon.",
        ),
    }
}
