//! Any RPC as JSON. The call is passed to the gRPC routes, so one guard and one handler serve both.

use std::convert::Infallible;

use axum::Router;
use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor, SerializeOptions};
use tokio_stream::StreamExt;
use tonic::codec::{DecodeBuf, Decoder};
use tonic::{Code, Status, Streaming};
use tower::ServiceExt;

use crate::api::ServeError;
use crate::api::proto::DESCRIPTORS;
use crate::api::proto::depthgate_server::SERVICE_NAME;

const JSON_LINES: &str = "application/x-ndjson";

/// Three bytes of JSON can be hundreds in memory, so values are counted first, by their commas.
const MAX_COMMAS: usize = 1 << 16;

#[derive(Clone)]
pub(super) struct Bridge {
    grpc: Router,
    descriptors: DescriptorPool,
}

impl Bridge {
    pub(super) fn new(grpc: Router) -> Result<Self, ServeError> {
        let descriptors = DescriptorPool::decode(DESCRIPTORS)?;
        Ok(Self { grpc, descriptors })
    }

    async fn forward(self, rpc: &str, mut request: Request) -> Result<Response, Status> {
        let method = (self.descriptors.get_service_by_name(SERVICE_NAME))
            .and_then(|service| service.methods().find(|method| method.name() == rpc))
            .ok_or_else(|| Status::unimplemented("this daemon has no such call"))?;
        let path = format!("/{SERVICE_NAME}/{rpc}").parse();
        *request.uri_mut() = path.map_err(|_| Status::internal("the call has no path"))?;
        request.extensions_mut().insert(JsonRequest(method.input()));

        let Ok(response) = self.grpc.oneshot(request).await;
        let early = Status::from_header_map(response.headers());
        if let Some(status) = early.filter(|status| status.code() != Code::Ok) {
            return Err(status);
        }
        let (lines, body) = (Lines(method.output()), response.into_body());
        let replies = Streaming::new_response(lines, body, StatusCode::OK, None, Some(usize::MAX));
        // Nothing is spawned: when the page goes, this body is dropped, and the call with it.
        let lines = replies.map(|reply| Ok::<_, Infallible>(reply.unwrap_or_else(error_line)));
        Ok(([(CONTENT_TYPE, JSON_LINES)], Body::from_stream(lines)).into_response())
    }
}

pub(super) async fn call(
    State(bridge): State<Bridge>,
    Path(rpc): Path<String>,
    request: Request,
) -> Response {
    bridge.forward(&rpc, request).await.unwrap_or_else(refusal)
}

/// Tells the guard that the body, which it reads only once the caller is let in, is this message
/// as JSON.
#[derive(Clone)]
pub(in crate::api) struct JsonRequest(MessageDescriptor);

impl JsonRequest {
    /// The same message as protobuf.
    pub(in crate::api) fn encode(self, json: &[u8]) -> Result<Vec<u8>, Status> {
        if json.iter().filter(|&&byte| byte == b',').count() > MAX_COMMAS {
            let why = format!("a request in JSON may have {MAX_COMMAS} commas");
            return Err(Status::resource_exhausted(why));
        }
        let mut reader = serde_json::Deserializer::from_slice(json);
        DynamicMessage::deserialize(self.0, &mut reader)
            .and_then(|message| reader.end().map(|()| message.encode_to_vec()))
            .map_err(|cause| {
                // The cause may quote the whole request.
                let cause = cause.to_string();
                Status::invalid_argument(format!(
                    "the request is not this call's JSON: {cause:.300}"
                ))
            })
    }
}

/// Turns each reply into a line of JSON.
struct Lines(MessageDescriptor);

impl Decoder for Lines {
    type Item = Vec<u8>;
    type Error = Status;

    fn decode(&mut self, reply: &mut DecodeBuf<'_>) -> Result<Option<Vec<u8>>, Status> {
        let reply = DynamicMessage::decode(self.0.clone(), reply)
            .map_err(|cause| Status::internal(cause.to_string()))?;
        let mut line = Vec::new();
        let options = SerializeOptions::new().skip_default_fields(false);
        (reply.serialize_with_options(&mut serde_json::Serializer::new(&mut line), &options))
            .map_err(|cause| Status::internal(cause.to_string()))?;
        line.push(b'\n');
        Ok(Some(line))
    }
}

fn error_line(status: Status) -> Vec<u8> {
    let (code, message) = (describe(status.code()).0, status.message());
    let error = serde_json::json!({ "error": { "code": code, "message": message } });
    format!("{error}\n").into_bytes()
}

fn refusal(status: Status) -> Response {
    let http = describe(status.code()).1;
    let mut response = (http, [(CONTENT_TYPE, JSON_LINES)], error_line(status)).into_response();
    if http == StatusCode::UNAUTHORIZED {
        (response.headers_mut()).insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response
}

/// A code's name and its HTTP status.
fn describe(code: Code) -> (&'static str, StatusCode) {
    match code {
        Code::Ok => ("OK", StatusCode::OK),
        Code::Cancelled => ("CANCELLED", StatusCode::CONFLICT),
        Code::Unknown => ("UNKNOWN", StatusCode::INTERNAL_SERVER_ERROR),
        Code::InvalidArgument => ("INVALID_ARGUMENT", StatusCode::BAD_REQUEST),
        Code::DeadlineExceeded => ("DEADLINE_EXCEEDED", StatusCode::GATEWAY_TIMEOUT),
        Code::NotFound => ("NOT_FOUND", StatusCode::NOT_FOUND),
        Code::AlreadyExists => ("ALREADY_EXISTS", StatusCode::CONFLICT),
        Code::PermissionDenied => ("PERMISSION_DENIED", StatusCode::FORBIDDEN),
        Code::ResourceExhausted => ("RESOURCE_EXHAUSTED", StatusCode::TOO_MANY_REQUESTS),
        Code::FailedPrecondition => ("FAILED_PRECONDITION", StatusCode::BAD_REQUEST),
        Code::Aborted => ("ABORTED", StatusCode::CONFLICT),
        Code::OutOfRange => ("OUT_OF_RANGE", StatusCode::BAD_REQUEST),
        Code::Unimplemented => ("UNIMPLEMENTED", StatusCode::NOT_FOUND),
        Code::Internal => ("INTERNAL", StatusCode::INTERNAL_SERVER_ERROR),
        Code::Unavailable => ("UNAVAILABLE", StatusCode::SERVICE_UNAVAILABLE),
        Code::DataLoss => ("DATA_LOSS", StatusCode::INTERNAL_SERVER_ERROR),
        Code::Unauthenticated => ("UNAUTHENTICATED", StatusCode::UNAUTHORIZED),
    }
}
