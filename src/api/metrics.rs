//! The port for monitoring, which takes no token. `docs/metrics.md` describes it.

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use crate::engine::Engine;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) fn routes(engine: Engine) -> Router {
    let missing = (StatusCode::NOT_FOUND, "Try /metrics or /ready.\n");
    Router::new()
        .route("/metrics", get(metrics))
        .route("/ready", get(ready))
        .fallback(missing)
        .with_state(engine)
}

async fn metrics(State(engine): State<Engine>) -> Response {
    match engine.metrics().await {
        Ok(text) => ([(CONTENT_TYPE, OPEN_METRICS)], text.to_string()).into_response(),
        Err(error) => {
            tracing::error!(%error, "a scrape failed");
            StatusCode::INTERNAL_SERVER_ERROR.into_response()
        }
    }
}

async fn ready(State(engine): State<Engine>) -> (StatusCode, String) {
    match engine.readiness() {
        Ok(()) => (StatusCode::OK, "ready\n".to_owned()),
        Err(why) => (StatusCode::SERVICE_UNAVAILABLE, format!("{why}\n")),
    }
}
