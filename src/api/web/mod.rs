//! The kiosk, the console and the JSON that they call. `docs/web.md` describes them.

mod assets;
mod bridge;
mod hosts;
mod words;

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::{HeaderValue, Method, StatusCode, Version, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Router, body::Bytes};
use tower::ServiceExt;

use super::access::Origin;
use super::{ServeError, Tcp};
pub(super) use bridge::JsonRequest;
use hosts::Hosts;

const HEADERS: [(&str, &str); 8] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    (
        "permissions-policy",
        "camera=(), microphone=(), geolocation=()",
    ),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

/// What a site can change about its pages.
#[derive(Debug, Clone, Default)]
pub struct Pages {
    hosts: Vec<String>,
    words: Option<Bytes>,
}

impl Pages {
    /// `hosts` are further names that browsers may use. `words` is a file of the kiosk's words.
    pub fn new(hosts: &[String], words: Option<&std::path::Path>) -> Result<Self, ServeError> {
        let hosts = hosts.iter().map(|name| hosts::configured(name));
        Ok(Self {
            hosts: hosts.collect::<Result<_, _>>()?,
            words: words.map(words::read).transpose()?,
        })
    }
}

/// Everything that the TCP port serves: the pages, in front of the guarded `grpc` routes.
pub(super) fn routes(grpc: Router, tcp: &Tcp) -> Result<Router, ServeError> {
    let hosts = Hosts {
        names: tcp.pages.hosts.clone(),
        certificate: tcp.certificate.clone(),
    };
    let words = tcp.pages.words.clone();
    let words = async move || match words {
        Some(words) => assets::typed(words::BUILT_IN, words),
        None => assets::file(words::BUILT_IN),
    };
    let asset = async |Path(path): Path<String>| assets::file(&path);
    let bridge = bridge::Bridge::new(grpc.clone())?;
    // A browser's stray GET is no attempt at a call, so it must not count as a bad token.
    let other = async move |request: Request| match *request.method() {
        Method::POST => grpc.oneshot(request).await.into_response(),
        _ => assets::missing(),
    };
    Ok(Router::new()
        .route("/", get(async || assets::file("console/index.html")))
        .route("/kiosk", get(async || assets::file("kiosk/index.html")))
        .route("/kiosk/", get(async || assets::file("kiosk/index.html")))
        .route("/kiosk/words.json", get(words))
        .route("/favicon.ico", get(StatusCode::NO_CONTENT))
        .route("/assets/{*path}", get(asset))
        .route("/api/{rpc}", post(bridge::call).with_state(bridge))
        .fallback(other)
        .layer(middleware::from_fn_with_state(Arc::new(hosts), protect)))
}

/// A gRPC client may know the daemon by any name. A browser's POST always has an `Origin`.
fn is_grpc_client(request: &Request) -> bool {
    let kind = request.headers().get(header::CONTENT_TYPE);
    request.version() == Version::HTTP_2
        && request.method() == Method::POST
        && kind.is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc"))
        && !request.headers().contains_key(header::ORIGIN)
        && !request.uri().path().starts_with("/api/")
}

async fn protect(State(hosts): State<Arc<Hosts>>, request: Request, next: Next) -> Response {
    if is_grpc_client(&request) {
        return next.run(request).await;
    }
    let reached = request.extensions().get().and_then(Origin::reached);
    let mut response = match hosts.check(request.uri(), request.headers(), reached) {
        Ok(()) => next.run(request).await,
        Err(why) => (StatusCode::FORBIDDEN, why).into_response(),
    };
    for (name, value) in HEADERS {
        (response.headers_mut()).insert(name, HeaderValue::from_static(value));
    }
    response
}
