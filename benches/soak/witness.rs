//! The two ways in which the door's rulings are heard of: its events, and a webhook.

use std::sync::Arc;

use anyhow::Context;
use depthgate::api::proto::StreamEventsRequest;
use depthgate::api::proto::stream_events_response::Item;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use jiff::Timestamp;
use serde::Deserialize;
use tokio::net::TcpListener;

use crate::Soak;
use crate::clients::Line;
use crate::record::{Basis, Naming};

pub async fn follow_events(soak: Arc<Soak>, mut line: Line) -> anyhow::Result<()> {
    let request = StreamEventsRequest {
        follow: true,
        kinds: ["granted", "denied", "undelivered"].map(Into::into).into(),
        ..Default::default()
    };
    let mut stream = line.stream_events(request).await?.into_inner();
    while let Some(message) = stream.message().await? {
        let Some(Item::Event(event)) = message.item else {
            continue;
        };
        let time = event.time.context("an event has no time")?;
        let (time, mut record) = (
            Timestamp::new(time.seconds, time.nanos)?,
            soak.record.lock(),
        );
        match &*event.kind {
            "granted" => {
                // Someone who has been erased since has only their opaque id.
                let named = event.person.unwrap_or_default();
                let person = named.person.unwrap_or(named.id);
                record.namings.push(Naming {
                    basis: Basis::Event,
                    person,
                    from: time,
                    until: time,
                });
            }
            "denied" => record.denials.push((time, event.reason().to_owned())),
            _ => record.undelivered += 1,
        }
    }
    Ok(())
}

#[derive(Deserialize)]
struct Message {
    time: Timestamp,
    kind: String,
    #[serde(default)]
    person: String,
}

pub async fn receive_webhooks(soak: Arc<Soak>, listener: TcpListener) -> anyhow::Result<()> {
    loop {
        let (stream, soak) = (TokioIo::new(listener.accept().await?.0), soak.clone());
        let service = service_fn(move |request| take(soak.clone(), request));
        tokio::spawn(http1::Builder::new().serve_connection(stream, service));
    }
}

async fn take(soak: Arc<Soak>, request: Request<Incoming>) -> anyhow::Result<Response<String>> {
    if request.method() == Method::POST {
        let body = request.into_body().collect().await?.to_bytes();
        let Message { time, kind, person } = serde_json::from_slice(&body)?;
        if kind == "granted" {
            let naming = Naming {
                basis: Basis::Webhook(Timestamp::now()),
                person,
                from: time,
                until: time,
            };
            soak.record.lock().namings.push(naming);
        }
    }
    Ok(Response::default())
}
