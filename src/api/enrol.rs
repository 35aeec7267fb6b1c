//! The calls that enrol, from uploads or at the camera.

use std::sync::OnceLock;

use tokio::sync::mpsc::{self, OwnedPermit, Sender};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status};

use super::access::Caller;
use super::proto::enroll_live_response::Event;
use super::proto::{Capture, EnrollLiveRequest, EnrollLiveResponse, EnrollResponse, Trial};
use super::{reply, request};
use crate::engine::{Enrollee, Enrolment, Outcome, Plan};

const DEFAULT_LIVE_SAMPLES: u32 = 5;
/// A caller who falls this far behind misses progress, but never the result.
const PROGRESS_BACKLOG: usize = 64;

type Message = Result<EnrollLiveResponse, Status>;
pub(super) type Stream = ReceiverStream<Message>;

/// Whether the reply tells an enroller that a face is, or is not, somebody's.
fn is_conflict(enrolment: &Enrolment) -> bool {
    enrolment.reason.outcome() == Outcome::Conflict
}

pub(super) async fn uploads(
    caller: &Caller,
    who: Enrollee,
    captures: Vec<Capture>,
) -> Result<Response<EnrollResponse>, Status> {
    let labels = captures.iter().map(request::label).collect();
    let uploads = (1..).zip(captures);
    let uploads = uploads.map(|(number, capture)| request::upload(capture, Some(number)));
    let enrolment = (caller.engine).enrol(caller.enrollee(who)?, uploads.collect());
    let enrolment = reply::enrolment(caller.attempt(enrolment, is_conflict).await?, labels);
    Ok(Response::new(caller.enrolment(enrolment).await))
}

/// A stream with places kept for the result and the trial. Were the task to wait for a kiosk to
/// read them, one that never did would keep its turn, and so its view through the camera.
fn channel() -> (Sender<Message>, [OwnedPermit<Message>; 2], Stream) {
    let (sender, receiver) = mpsc::channel(PROGRESS_BACKLOG + 2);
    let places = [(); 2].map(|()| sender.clone().try_reserve_owned().expect("it is empty"));
    (sender, places, ReceiverStream::new(receiver))
}

fn message(event: Event) -> EnrollLiveResponse {
    EnrollLiveResponse { event: Some(event) }
}

pub(super) fn live(caller: Caller, call: Request<EnrollLiveRequest>) -> Result<Stream, Status> {
    let timeout = request::timeout(call.metadata());
    let call = call.into_inner();
    let who = caller.live_enrollee(&call)?;
    let samples = match call.samples {
        0 => DEFAULT_LIVE_SAMPLES,
        samples => samples,
    };
    let plan = Plan {
        samples: samples as usize,
        guided: call.guided,
    };

    let (sender, [for_result, for_trial], stream) = channel();
    tokio::spawn(async move {
        // Taken with the first progress, by when the camera is this call's and nobody else's.
        let turn = OnceLock::new();
        let tell = |progress| {
            turn.get_or_init(|| caller.take_turn());
            let event = Event::Progress(reply::progress(progress));
            sender.try_send(Ok(message(event))).ok();
        };
        let enrolment = caller.engine.enrol_live(who, plan, timeout, tell);
        let ended = tokio::select! {
            biased;
            () = sender.closed() => return,
            revoked = caller.revoked() => Err(revoked),
            ended = caller.attempt(enrolment, is_conflict) => ended,
        };
        let enrolled = ended.as_ref().ok().and_then(|ended| ended.person.clone());
        let result = async {
            let result = caller.enrolment(reply::enrolment(ended?, Vec::new())).await;
            Ok(message(Event::Result(result)))
        };
        for_result.send(result.await);

        if let Some(person) = enrolled.filter(|_| call.trial) {
            let tried = tokio::select! {
                biased;
                () = sender.closed() => return,
                revoked = caller.revoked() => Err(revoked),
                tried = caller.engine.trial(&person) => tried.map_err(Status::from),
            };
            for_trial.send(tried.map(|recognised| message(Event::Trial(Trial { recognised }))));
        }
    });
    Ok(stream)
}

#[cfg(test)]
mod tests {
    use tokio_stream::StreamExt;

    use super::*;

    #[tokio::test]
    async fn the_last_words_fit_and_come_last_after_a_full_backlog() {
        let (sender, places, stream) = channel();
        while sender.try_send(Ok(EnrollLiveResponse::default())).is_ok() {}
        for place in places {
            place.send(Err(Status::aborted("")));
        }
        drop(sender);
        let is_progress: Vec<_> = stream.map(|message| message.is_ok()).collect().await;
        assert_eq!(is_progress[PROGRESS_BACKLOG - 1..], [true, false, false]);
    }
}
