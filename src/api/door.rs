//! The calls about a watched door.

use std::time::Duration;

use tokio::time::timeout;
use tonic::Status;
use tonic::codegen::BoxStream;

use super::access::Caller;
use super::proto::claim_at_door_request::Claim as Claimed;
use super::proto::{self, ClaimAtDoorRequest, WatchDoorResponse};
use super::request;
use crate::engine::{Claim, DoorState, EngineError, Watch};

/// The state is repeated this often, so that a screen can tell a dead connection from a quiet door.
const HEARTBEAT: Duration = Duration::from_secs(1);

fn watched(caller: &Caller) -> Result<Watch, Status> {
    let why = "this daemon watches no door; start it with --watch";
    (caller.engine.watch()).ok_or_else(|| Status::failed_precondition(why))
}

pub(super) async fn claim(caller: &Caller, call: ClaimAtDoorRequest) -> Result<(), Status> {
    let watch = watched(caller)?;
    caller.may_claim_at(&watch)?;
    let claim = match &call.claim {
        Some(Claimed::Card(card)) => Claim::Card(request::required(card)?),
        Some(Claimed::Person(alias)) => Claim::Person(request::required(alias)?),
        None => return Err(Status::invalid_argument("give a card or a person")),
    };
    Ok(watch.claim(claim).await?)
}

pub(super) fn stream(caller: &Caller) -> Result<BoxStream<WatchDoorResponse>, Status> {
    let watch = watched(caller)?;
    caller.may_watch(&watch)?;
    let mut states = watch.state();
    states.mark_changed();
    let stream = futures_util::stream::try_unfold((watch, states), async |(watch, mut states)| {
        let goes_on = tokio::select! {
            biased;
            () = watch.stopped() => false,
            changed = timeout(HEARTBEAT, states.changed()) => !matches!(changed, Ok(Err(_))),
        };
        if !goes_on {
            return Err(Status::from(EngineError::Stopping));
        }
        let state = shown(*states.borrow_and_update());
        Ok(Some((state, (watch, states))))
    });
    Ok(Box::pin(stream))
}

fn shown(state: DoorState) -> WatchDoorResponse {
    let hint = match state {
        DoorState::Looking(Some(refusal)) => refusal.code(),
        _ => "",
    };
    WatchDoorResponse {
        state: state.code().to_owned(),
        hint: hint.to_owned(),
    }
}

pub(super) fn status(watch: &Watch) -> proto::DoorStatus {
    let outputs = watch.outputs().into_iter();
    let outputs = outputs.map(|output| proto::OutputStatus {
        name: output.name,
        up: output.up,
        fault: output.fault.unwrap_or_default(),
        delivered: output.delivered,
        dropped: output.dropped,
    });
    proto::DoorStatus {
        name: watch.config().name.clone(),
        mode: watch.config().mode.code().to_owned(),
        state: watch.state().borrow().code().to_owned(),
        outputs: outputs.collect(),
    }
}
