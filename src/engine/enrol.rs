//! Enrolment from uploads, and the commit that every enrolment ends in.

use std::collections::VecDeque;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::acceptance::{self, Admission, MAX_SAMPLES, Medium, NewSample, Offer};
use super::live::Tally;
use super::retries::Attempt;
use super::{
    Core, Engine, EngineError, Enrollee, Outcome, Reason, Source, Upload, people, templates, work,
};
use crate::face::{Liveness, Refusal};
use crate::pipeline::{Observation, Pipeline};
use crate::store::{Change, Event, Person};

/// What became of one capture.
#[derive(Debug, Clone)]
pub struct CaptureReport {
    /// Whether it was stored, or why not.
    pub reason: Reason,
    /// What the liveness check found.
    pub liveness: Liveness,
    /// Whether it had depth.
    pub medium: Medium,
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
    /// Whether these are the person's first samples.
    pub created: bool,
    /// How many samples were stored.
    pub samples_added: usize,
    /// Whether this is the answer to an earlier call with the same request id.
    pub repeated: bool,
    /// The checks that failed and were set aside.
    pub overridden: Vec<Reason>,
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
            repeated: false,
            overridden: Vec::new(),
            captures: Vec::new(),
        }
    }
}

type Observe<T> = fn(T, &Pipeline) -> Result<(Arc<Observation>, Medium), EngineError>;
type Examined = (Result<NewSample, Refusal>, Liveness, Medium);

/// An enrolment that is on disk.
struct Stored {
    person: Arc<Person>,
    created: bool,
    admission: Admission,
}

/// What became of usable samples.
enum Commit {
    Stored(Stored),
    /// A retry overtook this call.
    Repeated(Enrolment),
    Refused(Reason),
}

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
        let observe = |upload: Upload, pipeline: &Pipeline| {
            let medium = upload.medium;
            Ok((Arc::new(upload.observe(pipeline)?), medium))
        };
        let enrol = |who, attempt| async move {
            let examined = self.examine(uploads, observe).await?;
            self.conclude(who, attempt, examined, Source::Upload).await
        };
        self.attempt(who, Source::Upload, enrol).await
    }

    /// Queues only as many jobs at once as there are threads, so that other calls get their turns.
    pub(super) async fn examine<T: Send + 'static>(
        &self,
        inputs: Vec<T>,
        observe: Observe<T>,
    ) -> Result<Vec<Examined>, EngineError> {
        let (mut examined, mut running) = (Vec::new(), VecDeque::new());
        for input in inputs {
            let pipeline = self.0.pipeline.clone();
            running.push_back(work::vision(move || {
                let (seen, medium) = observe(input, &pipeline)?;
                let sample = acceptance::prepare(&pipeline, &seen, medium)?;
                Ok((sample, seen.liveness, medium))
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

    /// Stores what is usable and the person's, or refuses.
    pub(super) async fn conclude(
        &self,
        who: Enrollee,
        attempt: Arc<Attempt>,
        examined: Vec<Examined>,
        source: Source,
    ) -> Result<Enrolment, EngineError> {
        let (mut samples, mut captures) = (Vec::new(), Vec::new());
        for (sample, liveness, medium) in examined {
            let reason = sample
                .as_ref()
                .map_or_else(|r| Reason::Refused(*r), |_| Reason::Enrolled);
            samples.extend(sample);
            captures.push(CaptureReport {
                reason,
                liveness,
                medium,
            });
        }
        if let Some((refusal, liveness)) = fatal_refusal(&captures) {
            return Ok(refuse(Reason::Refused(refusal), liveness, source, captures));
        }

        let cancelled = CancellationToken::new();
        let _cancel_on_drop = cancelled.clone().drop_guard();
        let stored =
            self.blocking(move |core| core.store_samples(who, &attempt, samples, &cancelled));
        let Stored {
            person,
            created,
            admission,
        } = match stored.await? {
            Commit::Stored(stored) => stored,
            Commit::Repeated(enrolment) => return Ok(enrolment),
            Commit::Refused(reason) => {
                return Ok(refuse(reason, liveness_of(&captures), source, captures));
            }
        };
        let samples_added = admission.added();
        let usable = captures.iter_mut().filter(|c| c.reason == Reason::Enrolled);
        for (report, fate) in usable.zip(admission.fates) {
            report.reason = fate;
        }
        tracing::info!(id = ?person.id, samples_added, ?source, "enrolled");
        Ok(Enrolment {
            reason: Reason::Enrolled,
            source,
            liveness: liveness_of(&captures),
            person: Some(person),
            created,
            samples_added,
            repeated: false,
            overridden: admission.overridden,
            captures,
        })
    }
}

/// The refusal that ends the whole enrolment: nothing was usable, or a forgery came with photos,
/// which have no liveness check of their own to stand on.
fn fatal_refusal(captures: &[CaptureReport]) -> Option<(Refusal, Liveness)> {
    let any_usable = captures.iter().any(|c| c.reason == Reason::Enrolled);
    let any_photo = captures.iter().any(|c| c.medium == Medium::Photo);
    let mut fatal = Tally::default();
    for capture in captures {
        if let Reason::Refused(refusal) = capture.reason
            && (!any_usable || (any_photo && capture.liveness == Liveness::Failed))
        {
            fatal.add(refusal, capture.liveness);
        }
    }
    fatal.most_telling()
}

/// Passed only if every capture that is used has passed.
fn liveness_of(captures: &[CaptureReport]) -> Liveness {
    let mut used = captures
        .iter()
        .filter(|c| c.reason.outcome() == Outcome::Enrolled);
    let unproven = used.find(|c| c.liveness != Liveness::Passed);
    unproven.map_or(Liveness::Passed, |c| c.liveness)
}

/// A refusal of everything, in which the usable captures share.
fn refuse(
    reason: Reason,
    liveness: Liveness,
    source: Source,
    mut captures: Vec<CaptureReport>,
) -> Enrolment {
    tracing::info!(reason = reason.code(), ?source, "refused an enrolment");
    for usable in captures.iter_mut().filter(|c| c.reason == Reason::Enrolled) {
        usable.reason = reason.clone();
    }
    Enrolment {
        captures,
        ..Enrolment::refused(reason, liveness, source)
    }
}

impl Core {
    /// The store is held from the checks until the index has the samples, so of two enrolments of
    /// one face the second sees the first.
    fn store_samples(
        &self,
        who: Enrollee,
        attempt: &Attempt,
        samples: Vec<NewSample>,
        cancelled: &CancellationToken,
    ) -> Result<Commit, EngineError> {
        let (offer, overrides) = (Offer::new(samples, &self.matcher), who.overrides);
        let admin = who.authority.admin;
        let mut store = self.desk()?;
        if let Some(enrolment) = attempt.repeated(self, &store)? {
            return Ok(Commit::Repeated(enrolment));
        }
        let before = self.roster.read().person(&who.alias).ok().cloned();
        let (mut person, created) = who.record(&self.roster.read(), attempt.actor)?;
        let mut all = Vec::new();
        for earlier in &person.samples {
            let cached = templates::cached(&store, &self.pipeline, person.id, earlier.id)?;
            all.extend(cached.into_iter().flatten());
        }
        let rate = self.config.false_match_rate;
        let admission = match offer.admit(&mut person, &self.roster.read(), overrides, admin, rate)
        {
            Ok(admission) => admission,
            Err(reason) => return Ok(Commit::Refused(reason)),
        };
        acceptance::check_limits(&person)?;
        let added = admission.added();
        attempt.note(&mut person, created, added);
        if before.is_none() && person.expires.is_some() {
            self.trust_clock(&mut store)?;
        }

        let mut change = Change::default();
        change.put_person(&person);
        let fated = offer.samples.into_iter().zip(&admission.fates);
        for (sample, _) in fated.filter(|(_, fate)| **fate == Reason::Enrolled) {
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
        for check in admission.overridden.iter().map(Reason::code) {
            tracing::warn!(id = ?person.id, check, "an enrolment check was overridden");
        }

        let mut roster = self.roster.write();
        let person = roster.put(person);
        if added > 0 {
            roster.put_templates(person.id, all);
            self.trainer.people_changed();
        }
        drop(roster);
        let overridden = admission
            .overridden
            .iter()
            .map(|check| check.code().to_owned());
        let enrolled = Event::Enrolled {
            person: person.id,
            created,
            samples: added as u32,
            overridden: overridden.collect(),
        };
        let changed = before.and_then(|before| people::changes(&before, &person));
        for event in [enrolled].into_iter().chain(changed) {
            self.record(attempt.actor, event)?;
        }
        Ok(Commit::Stored(Stored {
            person: self.current(&person),
            created,
            admission,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forgery_is_left_out_among_live_captures_but_takes_photos_down_with_it() {
        let report = |reason, liveness, medium| CaptureReport {
            reason,
            liveness,
            medium,
        };
        let live = report(Reason::Enrolled, Liveness::Passed, Medium::Depth);
        let photo = report(Reason::Enrolled, Liveness::NotAssessed, Medium::Photo);
        let print = report(
            Reason::Refused(Refusal::Flat),
            Liveness::Failed,
            Medium::Depth,
        );
        assert_eq!(fatal_refusal(&[live.clone(), print.clone()]), None);
        let fatal = fatal_refusal(&[photo.clone(), print]);
        assert_eq!(fatal, Some((Refusal::Flat, Liveness::Failed)));
        assert_eq!(liveness_of(&[live, photo]), Liveness::NotAssessed);
    }
}
