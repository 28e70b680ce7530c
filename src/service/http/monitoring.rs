//! What monitors and load balancers ask.

use axum::Json;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;

use super::call::Call;
use crate::service::metrics;
use crate::service::operations::Service;
use crate::service::problem::{Code, Problem, Result};

/// `cannot_write` means that the last write failed.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(super) enum Health {
    Ok,
    CannotWrite,
}

/// A service that cannot write is still up: it answers questions, and recovers by itself when there is room.
pub(super) fn health(service: &Service) -> Result<Response> {
    Ok(Json(if service.metrics.write_failing.get() == 0 { Health::Ok } else { Health::CannotWrite }).into_response())
}

/// A load balancer reads only the status.
pub(super) fn ready(service: &Service) -> Result<Response> {
    if service.stopping.is_cancelled() {
        return Err(Problem::stopping());
    }
    if service.metrics.write_failing.get() != 0 {
        return Err(Code::Unavailable.because("the service cannot write to its store"));
    }
    Ok(Json(Health::Ok).into_response())
}

pub(super) async fn metrics(call: Call) -> Result<Response> {
    if call.reader()?.viewer().is_some() {
        return Err(Code::Forbidden.because("the metrics count everyone's utterances, so they take an auditor's token"));
    }
    let text = call.service.metrics.render().map_err(Problem::internal)?;
    Ok(([(CONTENT_TYPE, metrics::CONTENT_TYPE)], text).into_response())
}
