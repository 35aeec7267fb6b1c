//! A site's own thresholds.

use super::corpus::{People, compared, describe, describe_photos};
use super::{Dataset, EvalError};
use crate::matching::{Calibration, Calibrations};
use crate::pipeline::{Fitted, Pipeline, SiteCalibration};

/// Fewer people than this say too little about strangers.
pub(super) const FEWEST_PEOPLE: usize = 20;

/// Sets a pipeline's thresholds by what the people of `set` score against one another, calling
/// `progress` for each capture.
pub fn calibrate(
    pipeline: &Pipeline,
    set: &Dataset,
    progress: &(dyn Fn() + Sync),
) -> Result<SiteCalibration, EvalError> {
    let captures = describe(pipeline.describer(), set, progress)?;
    let people = present(&captures);
    if people < FEWEST_PEOPLE {
        return Err(EvalError::TooFewPeople(people));
    }
    let photos = describe_photos(pipeline.describer(), set)?;
    Ok(SiteCalibration {
        format: SiteCalibration::FORMAT,
        pipeline: pipeline.fingerprint().to_owned(),
        people,
        captures: captures.iter().map(Vec::len).sum(),
        calibrations: adapted(pipeline.fitted(), &captures, &photos),
    })
}

/// The fitted calibrations, with their thresholds set by these people.
pub(super) fn adapted(fitted: &Fitted, captures: &People, photos: &People) -> Calibrations {
    let adapt = |calibration: &Calibration, people: &People| {
        let pairs = compared(people, &fitted.encoder, &fitted.comparer);
        (present(people) >= FEWEST_PEOPLE).then(|| {
            calibration
                .clone()
                .adapted(&pairs.genuine, &pairs.strangers)
        })
    };
    let Calibrations { depth, photo } = &fitted.calibrations;
    Calibrations {
        depth: adapt(depth, captures).unwrap_or_else(|| depth.clone()),
        // Without a calibration of their own, photos never match.
        photo: photo.as_ref().and_then(|photo| adapt(photo, photos)),
    }
}

fn present(people: &People) -> usize {
    people.iter().filter(|faces| !faces.is_empty()).count()
}
