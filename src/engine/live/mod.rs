//! Calls that look through the camera: the loops that feed frames to the state machines.

mod enrolment;
mod feed;
mod glimpse;
mod guide;
mod identification;
mod tally;
mod track;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use enrolment::{Hint, Plan, Progress};
pub(super) use feed::{Feed, Seen};
#[cfg(test)]
pub(super) use glimpse::script;
pub(super) use glimpse::{Glimpse, kinship};
pub use guide::Posture;
pub(super) use identification::{Identification, Step, TRIES};
pub(super) use tally::Tally;
pub(super) use track::Track;

use super::acceptance::Medium;
use super::events::Trace;
use super::recognise::Evidence;
use super::retries::Attempt;
use super::{Answer, Engine, EngineError, Enrollee, Enrolment, Outcome, Question, Reason};
use crate::face::{Liveness, RefusalKind};
use crate::store::Person;
use enrolment::Sitting;
use feed::Next;

const MAX_LIVE_SAMPLES: usize = 20;

/// No call holds the camera for longer, whatever its deadline.
const MAX_WAIT: Duration = Duration::from_secs(300);

/// Time kept back from a deadline to score one frame and send the answer.
const ANSWER_MARGIN: Duration = Duration::from_millis(300);

/// Time kept back from a deadline to derive templates and sync them.
const COMMIT_MARGIN: Duration = Duration::from_secs(1);

/// Time before a trial, to be told of it and face the camera again.
const TRIAL_PAUSE: Duration = Duration::from_millis(1500);

/// When to stop looking at frames. A short timeout keeps back at most a quarter of itself.
fn last_moment(start: Instant, timeout: Duration, margin: Duration) -> Instant {
    start + (timeout - margin.min(timeout / 4)).min(MAX_WAIT)
}

impl Engine {
    /// Answers a question about whoever is in front of the camera, within `timeout` or the
    /// configured default. Dropping the future cancels it.
    pub async fn recognise_live(
        &self,
        question: Question,
        timeout: Option<Duration>,
    ) -> Result<Answer, EngineError> {
        let mut trace = Trace::new(self, &question.gallery);
        let answer = self
            .look(question, timeout, |answer| trace.tried(answer))
            .await?;
        trace.conclude(answer)
    }

    /// Whether the face in front of the camera is recognised as someone just enrolled. It is a
    /// rehearsal and no decision, so it has no event and tells nothing more.
    pub async fn trial(&self, person: &Person) -> Result<bool, EngineError> {
        let question = Question {
            gallery: person.galleries.first().cloned().unwrap_or_default(),
            claim: Some(person.alias.clone()),
            top: 1,
        };
        tokio::time::sleep(TRIAL_PAUSE).await;
        let answer = self.look(question, None, |_| ()).await?;
        Ok(answer.reason == Reason::Match)
    }

    async fn look(
        &self,
        question: Question,
        timeout: Option<Duration>,
        mut tried: impl FnMut(&Answer),
    ) -> Result<Answer, EngineError> {
        let (mut after, _joined) = (Instant::now(), self.0.feed.join());
        let timeout = timeout.unwrap_or(self.0.config.live_timeout);
        let deadline = last_moment(after, timeout, ANSWER_MARGIN);
        let claimed = self.claimed(question.clone()).await?;

        let source = self.camera().status().source.into();
        let (mut call, mut last_answer) = (Identification::new(), None);
        let (mut track, kinship) = (Track::new(), kinship(&self.0.matcher));
        let evidence = |newest, support| Evidence {
            newest,
            support,
            medium: Medium::Depth,
            source,
            tries: TRIES,
        };
        let ended = loop {
            self.0.feed.check_free()?;
            let seen = match self.next_frame(after, deadline).await? {
                Next::Frame(seen) => seen,
                Next::Ended(reason) => break reason,
            };
            self.0.feed.check_free()?;
            after = seen.shot.captured;
            let seen = Glimpse::from(seen);
            let support = track.observe(&seen, &kinship);
            let step = call.observe(seen.frame.clone(), seen.refusal, seen.at);
            if step != Step::Wait {
                let answer = self.answer(question.clone(), evidence(seen.frame, support));
                let answer = answer.await?;
                if step == Step::LastTry || answer.reason.knows_who() {
                    return Ok(answer);
                }
                if answer.liveness == Liveness::Failed {
                    track.distrust();
                }
                tried(&answer);
                last_answer = Some(answer);
            }
        };
        let telling = call
            .give_up()
            .filter(|(refusal, _)| explains(&Reason::Refused(*refusal), &ended));
        match (last_answer, telling) {
            (Some(answer), _) => self.without_erased(answer).await,
            (None, Some((_, seen))) => self.answer(question, evidence(seen, Vec::new())).await,
            (None, None) => {
                let mut answer = Answer::blind(ended, source);
                answer.grounds.claimed = claimed;
                Ok(answer)
            }
        }
    }

    /// Enrols whoever is in front of the camera as `plan` says, within `timeout` or the
    /// configured default. Dropping the future before it has them all stores nothing.
    pub async fn enrol_live(
        &self,
        who: Enrollee,
        plan: Plan,
        timeout: Option<Duration>,
        tell: impl FnMut(Progress),
    ) -> Result<Enrolment, EngineError> {
        let samples = plan.samples;
        if !(1..=MAX_LIVE_SAMPLES).contains(&samples) {
            return Err(EngineError::Invalid(format!(
                "a live enrolment takes 1 to {MAX_LIVE_SAMPLES} samples, not {samples}"
            )));
        }
        let timeout = timeout.unwrap_or(self.0.config.enrol_timeout);
        let deadline = last_moment(Instant::now(), timeout, COMMIT_MARGIN);
        let sit = |who, attempt| self.sit(who, attempt, plan, deadline, tell);
        let source = self.camera().status().source.into();
        self.attempt(who, source, sit).await
    }

    async fn sit(
        &self,
        who: Enrollee,
        attempt: Arc<Attempt>,
        plan: Plan,
        deadline: Instant,
        mut tell: impl FnMut(Progress),
    ) -> Result<Enrolment, EngineError> {
        let mut after = Instant::now();
        let _reserved = self.0.feed.reserve()?;

        let source = self.camera().status().source.into();
        let mut sitting = Sitting::new(plan);
        tell(sitting.progress());
        let mut ended = Reason::Incomplete;
        let kinship = kinship(&self.0.matcher);
        while !sitting.is_over() {
            let seen = match self.next_frame(after, deadline).await? {
                Next::Frame(seen) => seen,
                Next::Ended(Reason::NoFrame) if sitting.progress().taken > 0 => break,
                Next::Ended(reason) => {
                    ended = reason;
                    break;
                }
            };
            after = seen.shot.captured;
            if let Some(progress) = sitting.observe(seen.into(), &kinship) {
                tell(progress);
            }
        }
        match sitting.finish() {
            Ok(frames) => {
                let examined = self
                    .examine(frames, |seen, _| Ok((seen, Medium::Depth)))
                    .await?;
                let mut enrolment = self.conclude(who, attempt, examined, source).await?;
                enrolment.captures.clear();
                Ok(enrolment)
            }
            Err(Some((reason, seen))) if explains(&reason, &ended) => {
                Ok(Enrolment::refused(reason, seen.liveness, source))
            }
            Err(_) => Ok(Enrolment::refused(ended, Liveness::NotAssessed, source)),
        }
    }

    async fn next_frame(&self, after: Instant, deadline: Instant) -> Result<Next, EngineError> {
        tokio::select! {
            biased;
            () = self.0.stopping.cancelled() => Err(EngineError::Stopping),
            () = tokio::time::sleep_until(deadline.into()) => Ok(Next::Ended(Reason::NoFrame)),
            next = self.0.feed.next(after) => next,
        }
    }
}

/// Whether a refusal says more than how the call ended: an empty view matters less than a dead camera.
fn explains(refusal: &Reason, ended: &Reason) -> bool {
    refusal.outcome() != Outcome::Refused(RefusalKind::NoFace)
        || !matches!(ended, Reason::CameraDown(_))
}
