//! Enrolment from uploads, and the commit that every enrolment ends in.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::acceptance::{self, MAX_SAMPLES, NewSample};
use super::live::Tally;
use super::roster::Roster;
use super::{Core, Engine, EngineError, Reason, Source, Upload, templates, work};
use crate::face::{Liveness, Refusal};
use crate::pipeline::{Observation, Pipeline};
use crate::store::{Alias, Change, Consent, ConsentText, DisplayName, GalleryName, Person};

/// Who is being enrolled.
#[derive(Debug, Clone)]
pub struct Enrollee {
    /// What callers know them as.
    pub alias: Alias,
    /// A name to replace any earlier one.
    pub name: Option<DisplayName>,
    /// How they agreed. Without it they must be enrolled already.
    pub consent: Option<ConsentText>,
    /// Galleries to join. A new person with none goes in the default one.
    pub galleries: BTreeSet<GalleryName>,
}

impl Enrollee {
    /// Their record as it will be, but for its new samples, and whether it is a new one.
    pub(super) fn record(self, roster: &Roster) -> Result<(Person, bool), EngineError> {
        let now = Timestamp::now();
        let (mut person, created) = match roster.person(&self.alias) {
            Ok(known) => (Person::clone(known), false),
            Err(_) if self.consent.is_some() => (Person::new(self.alias, now), true),
            Err(unknown) => return Err(unknown),
        };
        person.updated = now;
        person.name = self.name.or(person.name);
        person.galleries.extend(self.galleries);
        if person.galleries.is_empty() {
            person.galleries.insert(GalleryName::default());
        }
        if let Some(text) = self.consent
            && !person.consents.iter().any(|known| known.text == text)
        {
            person.consents.push(Consent { text, time: now });
        }
        acceptance::check_limits(&person)?;
        Ok((person, created))
    }
}

/// What became of one capture.
#[derive(Debug, Clone)]
pub struct CaptureReport {
    /// Whether it was stored, or why not.
    pub reason: Reason,
    /// What the liveness check found.
    pub liveness: Liveness,
}

/// How an enrolment ended.
#[derive(Debug, Clone)]
pub struct Enrolment {
    /// [`Reason::Enrolled`], or why nothing was stored.
    pub reason: Reason,
    /// Where the frames came from.
    pub source: Source,
    /// What the liveness check found in the frames behind `reason`.
    pub liveness: Liveness,
    /// The person as stored, unless refused.
    pub person: Option<Arc<Person>>,
    /// Whether the person is new.
    pub created: bool,
    /// How many samples were stored.
    pub samples_added: usize,
    /// One for each upload, in order.
    pub captures: Vec<CaptureReport>,
}

impl Enrolment {
    pub(super) fn refused(reason: Reason, liveness: Liveness, source: Source) -> Self {
        Self {
            reason,
            source,
            liveness,
            person: None,
            created: false,
            samples_added: 0,
            captures: Vec::new(),
        }
    }
}

type Examined = (Result<NewSample, Refusal>, Liveness);

impl Engine {
    /// Enrols a person, or adds to their samples. One bad file fails the whole call; captures that
    /// are refused are left out and reported.
    pub async fn enrol(
        &self,
        who: Enrollee,
        uploads: Vec<Upload>,
    ) -> Result<Enrolment, EngineError> {
        if !(1..=MAX_SAMPLES).contains(&uploads.len()) {
            return Err(EngineError::Invalid(format!(
                "an enrolment takes 1 to {MAX_SAMPLES} captures, not {}",
                uploads.len()
            )));
        }
        self.check_enrollee(who.clone()).await?;
        let observe = |upload: Upload, pipeline: &Pipeline| upload.observe(pipeline).map(Arc::new);
        let examined = self.examine(uploads, observe).await?;
        self.conclude(who, examined, Source::Upload).await
    }

    /// Fails before any work is done, if the commit is sure to.
    pub(super) async fn check_enrollee(&self, who: Enrollee) -> Result<(), EngineError> {
        self.blocking(|core| who.record(&core.roster.read()).map(drop))
            .await
    }

    /// Queues only as many jobs at once as there are threads, so that other calls get their turns.
    pub(super) async fn examine<T: Send + 'static>(
        &self,
        inputs: Vec<T>,
        observe: fn(T, &Pipeline) -> Result<Arc<Observation>, EngineError>,
    ) -> Result<Vec<Examined>, EngineError> {
        let (mut examined, mut running) = (Vec::new(), VecDeque::new());
        for input in inputs {
            let pipeline = self.0.pipeline.clone();
            running.push_back(work::vision(move || {
                let seen = observe(input, &pipeline)?;
                Ok((acceptance::prepare(&pipeline, &seen)?, seen.liveness))
            }));
            if running.len() >= rayon::current_num_threads()
                && let Some(oldest) = running.pop_front()
            {
                examined.push(oldest.await?);
            }
        }
        for job in running {
            examined.push(job.await?);
        }
        Ok(examined)
    }

    /// Stores what was usable, or refuses if nothing was.
    pub(super) async fn conclude(
        &self,
        who: Enrollee,
        examined: Vec<Examined>,
        source: Source,
    ) -> Result<Enrolment, EngineError> {
        let (mut samples, mut captures, mut refusals) = (Vec::new(), Vec::new(), Tally::default());
        for (sample, liveness) in examined {
            let reason = match sample {
                Ok(sample) => {
                    samples.push(sample);
                    Reason::Enrolled
                }
                Err(refusal) => {
                    refusals.add(refusal, liveness);
                    Reason::Refused(refusal)
                }
            };
            captures.push(CaptureReport { reason, liveness });
        }
        if samples.is_empty() {
            let (refusal, liveness) = refusals
                .most_telling()
                .unwrap_or((Refusal::NoFace, Liveness::NotAssessed));
            let refused = Enrolment::refused(Reason::Refused(refusal), liveness, source);
            return Ok(Enrolment {
                captures,
                ..refused
            });
        }

        let cancelled = CancellationToken::new();
        let _cancel_on_drop = cancelled.clone().drop_guard();
        let (person, created, fresh) = self
            .blocking(move |core| core.store_samples(who, samples, &cancelled))
            .await?;
        let used = captures.iter_mut().filter(|c| c.reason == Reason::Enrolled);
        for (report, _) in used.zip(&fresh).filter(|(_, fresh)| !**fresh) {
            report.reason = Reason::AlreadyEnrolled;
        }
        let samples_added = fresh.iter().filter(|fresh| **fresh).count();
        tracing::info!(id = ?person.id, samples_added, ?source, "enrolled");
        Ok(Enrolment {
            reason: Reason::Enrolled,
            source,
            liveness: Liveness::Passed,
            person: Some(person),
            created,
            samples_added,
            captures,
        })
    }
}

impl Core {
    /// Returns the person, whether they are new, and whether each sample was.
    fn store_samples(
        &self,
        who: Enrollee,
        samples: Vec<NewSample>,
        cancelled: &CancellationToken,
    ) -> Result<(Arc<Person>, bool, Vec<bool>), EngineError> {
        let mut store = self.store.lock();
        let (mut person, created) = who.record(&self.roster.read())?;
        let mut all = Vec::new();
        for earlier in &person.samples {
            let cached = templates::cached(&store, &self.pipeline, person.id, earlier.id)?;
            all.extend(cached.into_iter().flatten());
        }
        let fresh = acceptance::admit(&mut person, &samples)?;

        let mut change = Change::default();
        change.put_person(&person);
        for (sample, _) in samples.into_iter().zip(&fresh).filter(|(_, fresh)| **fresh) {
            let id = sample.info.id;
            templates::cache(
                &mut change,
                &self.pipeline,
                person.id,
                id,
                &sample.templates,
            )?;
            change.put_crop(person.id, id, sample.crop);
            all.extend(sample.templates);
        }
        if cancelled.is_cancelled() {
            return Err(EngineError::Cancelled);
        }
        store.commit(change)?;

        let mut roster = self.roster.write();
        let person = roster.put(person);
        if fresh.contains(&true) {
            roster.index.insert(person.id, all);
            self.trainer.people_changed();
        }
        Ok((person, created, fresh))
    }
}
