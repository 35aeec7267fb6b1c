//! A site's own thresholds, from the people who are enrolled.

use std::path::PathBuf;

use rand::seq::SliceRandom;

use super::{Core, Engine, EngineError, templates};
use crate::face::Crop;
use crate::features::Template;
use crate::pipeline::{Basis, SiteCalibration, Thresholds, adapted};
use crate::store::{Event, Person, SampleInfo, StoreError};

/// These bound the work: some 300,000 pairs, which is several times what the shipped numbers had.
const MOST_PEOPLE: usize = 200;
const MOST_SAMPLES: usize = 4;
/// How many of a person's captures stand in for photos of them. Each runs both networks.
const MOST_AS_PHOTOS: usize = 2;

impl Engine {
    /// Raises the thresholds as far as the people who are enrolled need, and writes them to the
    /// file that it returns. They apply from the next start.
    pub async fn calibrate(&self) -> Result<(SiteCalibration, PathBuf), EngineError> {
        let actor = self.actor();
        // On one thread, so that the door keeps the other cores.
        self.blocking(move |core| {
            let (site, path) = (core.fit()?, core.calibration_path());
            site.save(&path).map_err(|cause| StoreError::Io {
                path: path.clone(),
                cause,
            })?;
            let people = site.people as u32;
            core.record(actor, Event::Calibrated { people })?;
            Ok((site, path))
        })
        .await
    }
}

impl Core {
    pub(super) fn calibration_path(&self) -> PathBuf {
        let usual = || SiteCalibration::usual_path(&self.data_dir, self.pipeline.profile());
        self.config.calibration.clone().unwrap_or_else(usual)
    }

    fn fit(&self) -> Result<SiteCalibration, EngineError> {
        if self.pipeline.thresholds() == Thresholds::None {
            let why = "enrolments can only raise thresholds, and this embedding has none; calibrate on a folder of captures";
            return Err(EngineError::NotAllowed(why.to_owned()));
        }
        let mut everyone: Vec<_> = self.roster.read().people().cloned().collect();
        everyone.shuffle(&mut rand::rng());
        let (mut captures, mut photos, mut people) = (Vec::new(), Vec::new(), 0);
        for (number, person) in everyone.iter().enumerate() {
            if self.stopping.is_cancelled() {
                return Err(EngineError::Stopping);
            }
            let own = self.material(person)?;
            // Only people with captures count, so that a site of mostly photos is not sampled short.
            if own.iter().all(Template::is_photo) {
                continue;
            }
            for template in own {
                let kind = if template.is_photo() {
                    &mut photos
                } else {
                    &mut captures
                };
                kind.push((number, template));
            }
            people += 1;
            if people == MOST_PEOPLE {
                break;
            }
        }
        if people < SiteCalibration::FEWEST_PEOPLE {
            return Err(EngineError::NotAllowed(format!(
                "a calibration needs {} people enrolled from the camera or from captures, and this store has {people}",
                SiteCalibration::FEWEST_PEOPLE
            )));
        }
        Ok(SiteCalibration {
            format: SiteCalibration::FORMAT,
            pipeline: self.pipeline.fingerprint().to_owned(),
            people,
            captures: captures.len(),
            calibrations: adapted(
                self.pipeline.fitted(),
                &captures,
                &photos,
                Basis::Enrolments,
            ),
        })
    }

    /// Some of a person's captures, as they were stored and as photos. Nothing once they are erased.
    fn material(&self, person: &Person) -> Result<Vec<Template>, EngineError> {
        let mut samples: Vec<&SampleInfo> = person.samples.iter().collect();
        samples.shuffle(&mut rand::rng());
        let (describer, mut own, mut taken) = (self.pipeline.describer(), Vec::new(), 0);
        for sample in samples {
            let store = self.store.lock();
            if taken == MOST_SAMPLES || store.has_erased(person.id) {
                break;
            }
            let stored = templates::cached(&store, &self.pipeline, person.id, sample.id)?;
            let Some(template) = stored.into_iter().flatten().find(|t| !t.is_photo()) else {
                continue;
            };
            own.push(Template {
                variants: Vec::new(),
                ..template
            });
            taken += 1;
            if !describer.takes_photos() || taken > MOST_AS_PHOTOS {
                continue;
            }
            let crop = store.crop(person.id, sample.id)?;
            drop(store);
            if let Ok(Crop::Capture(crop)) = Crop::from_bytes(&crop) {
                let seen = self.pipeline.observe_photo(crop.frame().colour())?;
                own.extend(seen.sample.map(|sample| sample.template));
            }
        }
        Ok(own)
    }
}
