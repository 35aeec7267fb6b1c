//! A site's own thresholds.

use super::corpus::{People, describe, describe_photos, templates};
use super::{Dataset, EvalError};
use crate::matching::Calibrations;
use crate::pipeline::{Basis, Fitted, Pipeline, SiteCalibration};

/// Sets a pipeline's thresholds by what the people of `set` score against one another, calling
/// `progress` for each capture.
pub fn calibrate(
    pipeline: &Pipeline,
    set: &Dataset,
    progress: &(dyn Fn() + Sync),
) -> Result<SiteCalibration, EvalError> {
    let captures = describe(pipeline.describer(), set, progress)?;
    let people = present(&captures);
    if people < SiteCalibration::FEWEST_PEOPLE {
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
    let [captures, photos] =
        [captures, photos].map(|people| templates(people, &fitted.encoder, |_| true));
    crate::pipeline::adapted(fitted, &captures, &photos, Basis::Visits)
}

fn present(people: &People) -> usize {
    people.iter().filter(|faces| !faces.is_empty()).count()
}
