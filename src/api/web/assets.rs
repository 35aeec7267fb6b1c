//! The files of `web/`, built into the program.

use axum::body::Bytes;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use include_dir::{Dir, include_dir};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/web");

pub(super) fn bytes(path: &str) -> Option<&'static [u8]> {
    Some(FILES.get_file(path)?.contents())
}

pub(super) fn file(path: &str) -> Response {
    bytes(path).map_or_else(missing, |bytes| typed(path, Bytes::from_static(bytes)))
}

pub(super) fn missing() -> Response {
    let text = "There is no such page. The console is at / and the kiosk at /kiosk.\n";
    (StatusCode::NOT_FOUND, text).into_response()
}

pub(super) fn typed(path: &str, bytes: Bytes) -> Response {
    let kind = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("json") => "application/json",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    ([(CONTENT_TYPE, kind)], bytes).into_response()
}
