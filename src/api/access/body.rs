//! The bodies of calls: a request's is read within limits, and a reply's ends with its token.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::HeaderMap;
use http_body::{Body as HttpBody, Frame};
use http_body_util::BodyExt;
use prost::encoding::{DecodeContext, decode_key, skip_field};
use tokio::time::{Instant, timeout_at};
use tonic::Status;

use super::rules::{Intake, SMALL_BYTES};
use crate::api::web::JsonRequest;

/// A compression flag and a length come before each gRPC message.
const PREFIX: usize = 5;

/// A request may take this long to arrive, and a second more for each [`SLOWEST`] bytes that did.
const PATIENCE: Duration = Duration::from_secs(20);
const SLOWEST: usize = 64 << 10;

/// The number of the `captures` field, in each request that has one.
const CAPTURES: u32 = 2;
const MAX_FIELDS: usize = 1024;

/// JSON is held beside what it decodes to, so it gets less room than protobuf.
const MAX_JSON_BYTES: usize = 64 << 20;

/// Reads a request's one message. `reserve` is given its length before room is made for it.
pub(super) async fn read<S>(
    mut body: Body,
    intake: Intake,
    reserve: impl FnOnce(usize) -> Result<S, Status>,
) -> Result<(Body, S), Status> {
    let (start, mut bytes) = (Instant::now(), Vec::new());
    while bytes.len() < PREFIX {
        append(&mut body, &mut bytes, start).await?;
    }
    let length = u32::from_be_bytes([bytes[1], bytes[2], bytes[3], bytes[4]]) as usize;
    let limit = intake.max_bytes();
    if length > limit {
        return Err(too_long(length, limit));
    }
    let share = reserve(length)?;
    bytes.reserve_exact((PREFIX + length).saturating_sub(bytes.len()));
    while bytes.len() < PREFIX + length {
        append(&mut body, &mut bytes, start).await?;
    }
    bytes.truncate(PREFIX + length);
    if intake == Intake::Captures {
        check_shape(&bytes[PREFIX..])?;
    }
    // A client that still has its half open when the reply ends would see the call reset.
    timeout_at(Instant::now() + PATIENCE, body.frame())
        .await
        .ok();
    Ok((Bytes::from(bytes).into(), share))
}

/// As [`read`], for a request in JSON. The result is what a gRPC client would have sent.
pub(super) async fn read_json<S>(
    mut body: Body,
    json: JsonRequest,
    intake: Intake,
    reserve: impl FnOnce(usize) -> Result<S, Status>,
) -> Result<(Body, S), Status> {
    let length = (body.size_hint().exact())
        .ok_or_else(|| Status::invalid_argument("the request needs a Content-Length"))?;
    // Base64 makes four bytes of three.
    let limit = (intake.max_bytes() / 3 * 4).min(MAX_JSON_BYTES);
    if length > limit as u64 {
        return Err(too_long(length as usize, limit));
    }
    let share = reserve(length as usize)?;
    let (start, mut bytes) = (Instant::now(), Vec::with_capacity(length as usize));
    while bytes.len() < length as usize {
        append(&mut body, &mut bytes, start).await?;
    }
    let message = tokio::task::spawn_blocking(move || json.encode(&bytes)).await;
    let mut message = message.map_err(|_| Status::internal("the request could not be read"))??;
    let length = (message.len() as u32).to_be_bytes();
    message.splice(..0, [0].into_iter().chain(length));
    read(message.into(), intake, |_| Ok(share)).await
}

fn too_long(length: usize, limit: usize) -> Status {
    Status::resource_exhausted(format!(
        "the request is {length} bytes, and the limit for this call is {limit}"
    ))
}

async fn append(body: &mut Body, bytes: &mut Vec<u8>, start: Instant) -> Result<(), Status> {
    let deadline = start + PATIENCE + Duration::from_secs((bytes.len() / SLOWEST) as u64);
    let frame = timeout_at(deadline, body.frame())
        .await
        .map_err(|_| Status::deadline_exceeded("the request arrived too slowly"))?;
    let data = frame.and_then(|frame| frame.ok()?.into_data().ok());
    let data = data.ok_or_else(|| Status::invalid_argument("the request was cut short"))?;
    bytes.extend_from_slice(&data);
    Ok(())
}

/// Two bytes on the wire can be an empty capture of a hundred in memory, so a large request must be
/// large for its captures alone, and they must be few.
pub fn check_shape(mut message: &[u8]) -> Result<(), Status> {
    let (mut fields, mut other_bytes) = (0, 0);
    while !message.is_empty() {
        let before = message.len();
        let number = decode_key(&mut message)
            .and_then(|(number, kind)| {
                skip_field(kind, number, &mut message, DecodeContext::default()).map(|()| number)
            })
            .map_err(|_| Status::invalid_argument("the request is not a protobuf message"))?;
        fields += 1;
        if number != CAPTURES {
            other_bytes += before - message.len();
        }
        if fields > MAX_FIELDS || other_bytes > SMALL_BYTES {
            return Err(Status::resource_exhausted(format!(
                "a request may have {MAX_FIELDS} fields, and {SMALL_BYTES} bytes besides its captures"
            )));
        }
    }
    Ok(())
}

/// A reply that keeps `held` until it is over, and is cut short by the status that `end` gives.
pub(super) fn until(
    body: Body,
    end: impl Future<Output = Status> + Send + 'static,
    held: impl Send + 'static,
) -> Body {
    let end = Box::pin(async move {
        let _held = held;
        end.await
    });
    Body::new(Until(Some((body, end))))
}

type End = Pin<Box<dyn Future<Output = Status> + Send>>;

struct Until(Option<(Body, End)>);

impl HttpBody for Until {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let Some((body, end)) = &mut self.0 else {
            return Poll::Ready(None);
        };
        let frame = match end.as_mut().poll(context) {
            Poll::Pending => std::task::ready!(Pin::new(body).poll_frame(context)),
            Poll::Ready(status) => {
                let mut trailers = HeaderMap::new();
                let written = status.add_header(&mut trailers).map_err(axum::Error::new);
                Some(written.map(|()| Frame::trailers(trailers)))
            }
        };
        // Given back before the caller hears of the end, so that their next call finds room.
        if !matches!(&frame, Some(Ok(frame)) if frame.is_data()) {
            self.0 = None;
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.0.as_ref().is_none_or(|(body, _)| body.is_end_stream())
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use tokio_stream::StreamExt;
    use tonic::Code;

    use super::*;
    use crate::api::proto::{AddSamplesRequest, Capture, EnrollRequest, Enrollee};

    async fn code(body: impl Into<Body>) -> Code {
        let read = read(body.into(), Intake::Captures, |_| Ok(())).await;
        read.map_or_else(|status| status.code(), |_| Code::Ok)
    }

    fn framed(message: impl Message) -> Vec<u8> {
        let length = (message.encoded_len() as u32).to_be_bytes();
        [&[0], &length[..], &message.encode_to_vec()].concat()
    }

    #[tokio::test]
    async fn only_a_few_captures_may_make_a_request_large() {
        let large = Capture {
            colour: vec![0; 2 * SMALL_BYTES],
            ..Capture::default()
        };
        let enrol = |captures, galleries| EnrollRequest {
            enrollee: Some(Enrollee {
                galleries,
                ..Enrollee::default()
            }),
            captures,
        };
        let add = AddSamplesRequest {
            captures: vec![large.clone()],
            ..AddSamplesRequest::default()
        };
        assert_eq!(code(framed(add)).await, Code::Ok);
        assert_eq!(code(framed(enrol(vec![large], vec![]))).await, Code::Ok);
        for swollen in [
            enrol(vec![Capture::default(); 5000], vec![]),
            enrol(vec![], vec![String::new(); SMALL_BYTES]),
        ] {
            assert_eq!(code(framed(swollen)).await, Code::ResourceExhausted);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_that_is_too_long_short_or_slow_is_refused() {
        assert_eq!(code(vec![0, 255, 0, 0, 0]).await, Code::ResourceExhausted);
        assert_eq!(code(vec![0, 0, 0, 0, 9, 1]).await, Code::InvalidArgument);
        assert_eq!(code(vec![0, 0, 0, 0, 1, 255]).await, Code::InvalidArgument);
        let start = tokio_stream::once(Ok::<_, Status>(vec![0, 0, 0, 0, 9]));
        let stalled = Body::from_stream(start.chain(tokio_stream::pending()));
        assert_eq!(code(stalled).await, Code::DeadlineExceeded);
    }
}
