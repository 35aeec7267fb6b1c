//! The stream of events.

use std::num::NonZero;

use jiff::Timestamp;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use super::proto::stream_events_response::Item;
use super::proto::{self, StreamEventsRequest, StreamEventsResponse, VerifyEventsResponse};
use super::{reply, request};
use crate::engine::{
    Audience, Engine, EngineError, EventQuery, EventReader, EventView, Mention, SiteEventReader,
};
use crate::store::events::{TrailError, Verified};

/// How many messages wait for a subscriber. The rest stay on the disk until it reads.
const BACKLOG: usize = 32;

type Message = Result<StreamEventsResponse, Status>;
pub(super) type Stream = ReceiverStream<Message>;

enum Reader {
    Own(EventReader),
    Site(SiteEventReader),
}

fn query(call: &StreamEventsRequest) -> Result<EventQuery, Status> {
    Ok(EventQuery {
        since: call.since,
        last: NonZero::new(call.last as usize),
        person: request::optional(&call.person)?,
        gallery: request::optional(&call.gallery)?,
        kinds: call.kinds.clone(),
        from: call.from_time.map(time).transpose()?,
        before: call.before_time.map(time).transpose()?,
    })
}

/// This daemon's own events.
pub(super) async fn stream(
    engine: Engine,
    audience: Audience,
    call: StreamEventsRequest,
) -> Result<Stream, Status> {
    let reader = engine.events(query(&call)?, audience).await?;
    Ok(serve(engine, Reader::Own(reader), call.follow))
}

/// Those that its site has.
pub(super) async fn stream_site(
    engine: Engine,
    audience: Audience,
    call: proto::StreamSiteEventsRequest,
) -> Result<Stream, Status> {
    let events = call.events.unwrap_or_default();
    let reader = engine
        .site_events(query(&events)?, call.daemon, audience)
        .await?;
    Ok(serve(engine, Reader::Site(reader), events.follow))
}

/// Streams until the query is answered, the subscriber leaves or the daemon stops.
fn serve(engine: Engine, reader: Reader, follow: bool) -> Stream {
    let (sender, receiver) = mpsc::channel(BACKLOG);
    tokio::spawn(async move {
        // With a place kept for it, the last word never waits for the subscriber.
        let Ok(last_word) = sender.reserve().await else {
            return;
        };
        let ended = tokio::select! {
            biased;
            () = sender.closed() => Ok(()),
            () = engine.stopped() => Err(EngineError::Stopping),
            ended = pump(reader, follow, &sender) => ended,
        };
        if let Err(error) = ended {
            last_word.send(Err(error.into()));
        }
    });
    ReceiverStream::new(receiver)
}

async fn pump(
    mut reader: Reader,
    follow: bool,
    sender: &mpsc::Sender<Message>,
) -> Result<(), EngineError> {
    let mut live = false;
    while follow || !live {
        let page = match &mut reader {
            Reader::Own(reader) => reader.next().await?,
            Reader::Site(reader) => reader.next().await?,
        };
        let events = page.events.into_iter().map(|view| Item::Event(event(view)));
        let caught_up = page.caught_up.filter(|_| !live);
        live |= caught_up.is_some();
        let dropped = page.dropped.map(Item::DroppedThrough);
        for item in dropped
            .into_iter()
            .chain((page.unreadable > 0).then_some(Item::Unreadable(page.unreadable)))
            .chain(events)
            .chain(caught_up.map(Item::CaughtUp))
        {
            let sent = sender
                .send(Ok(StreamEventsResponse { item: Some(item) }))
                .await;
            sent.map_err(|_| EngineError::Cancelled)?;
        }
    }
    Ok(())
}

pub(super) async fn verify(engine: &Engine) -> Result<VerifyEventsResponse, Status> {
    match engine.verify_events().await {
        Ok(Verified { events, newest }) => Ok(VerifyEventsResponse {
            damage: None,
            events,
            newest,
        }),
        Err(EngineError::Trail(error @ TrailError::Damaged { .. })) => {
            tracing::error!(%error, "a check failed");
            Ok(VerifyEventsResponse {
                damage: Some(error.to_string()),
                ..Default::default()
            })
        }
        Err(error) => Err(error.into()),
    }
}

fn time(wire: prost_types::Timestamp) -> Result<Timestamp, Status> {
    Timestamp::new(wire.seconds, wire.nanos)
        .map_err(|_| Status::invalid_argument("a time is out of range"))
}

/// The enum value that a stored code stands for: `OUTCOME_NO_FACE` for `no_face`.
fn value<E: Into<i32>>(prefix: &str, code: Option<String>, by_name: fn(&str) -> Option<E>) -> i32 {
    code.and_then(|code| by_name(&format!("{prefix}_{}", code.to_ascii_uppercase())))
        .map_or(0, E::into)
}

fn mention(mention: Mention) -> proto::EventPerson {
    proto::EventPerson {
        id: mention.id,
        person: mention.alias.map(|alias| alias.as_str().to_owned()),
    }
}

fn event(view: EventView) -> proto::Event {
    proto::Event {
        daemon: view.daemon,
        seq: view.seq,
        time: reply::time(view.time),
        kind: view.kind.to_owned(),
        actor: view.actor,
        person: view.person.map(mention),
        gallery: view.gallery.map(|name| name.as_str().to_owned()),
        outcome: value("OUTCOME", view.outcome, proto::Outcome::from_str_name),
        reason: view.reason,
        source: value("SOURCE", view.source, proto::Source::from_str_name),
        liveness: value("LIVENESS", view.liveness, proto::Liveness::from_str_name),
        claimed: view.claimed.map(mention),
        closest: view.closest.map(|closest| proto::EventScores {
            person: Some(mention(closest.person)),
            score: closest.score,
            rise: closest.rise,
            adm: closest.adm,
            embedding: closest.embedding,
            threshold: closest.threshold,
        }),
        stance: view.stance.map(|stance| proto::EventStance {
            yaw: stance.yaw,
            pitch: stance.pitch,
            distance_mm: stance.distance_mm,
        }),
        details: view
            .details
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value))
            .collect(),
    }
}
