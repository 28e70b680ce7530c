//! Saying things, trying them, and moving the clock.

use axum::Json;
use axum::body::Body;
use axum::http::HeaderValue;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::call::Call;
use crate::conversation::Step;
use crate::service::draft;
use crate::service::problem::{Code, Problem, Result};
use crate::service::schemas::Time;
use crate::store::{Admission, Submission, to_json};
use crate::values::{Number, Value, parse_time};

#[derive(Serialize, JsonSchema)]
pub(super) struct Tried {
    /// One for each utterance, violations included.
    steps: Vec<Step>,
    /// The index of the first utterance that a post would refuse whole.
    first_refused: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Tick {
    #[schemars(with = "Time")]
    time: Value,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ClockReading {
    time: Number,
}

pub(super) async fn say(mut call: Call) -> Result<Response> {
    let admission = if call.is("record", "all") { Admission::All } else { Admission::Effective };
    let submission = Submission { admission, ..draft::submission(&call.body().await?)? };
    let (step, is_retry) = call.service.say(&call.caller, submission, false).await?;
    // `Json` would grow a small buffer several times over.
    let (json, media_type) = (to_json(&step)?, [(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    Ok((is_retry.then_some([("idempotent-replayed", "true")]), media_type, Body::from(json)).into_response())
}

pub(super) async fn what_if(mut call: Call) -> Result<Response> {
    let body = call.body().await?;
    let reader = call.reader()?;
    let submissions = if body.trim_start().starts_with('[') {
        let all: Vec<&RawValue> = serde_json::from_str(&body).map_err(|cause| Code::BadRequest.because(cause))?;
        let read = |(index, json): (usize, &RawValue)| {
            draft::submission(json.get()).map_err(|mut problem: Problem| {
                problem.message = format!("in utterance {index} of the list: {}", problem.message);
                problem
            })
        };
        all.into_iter().enumerate().map(read).collect::<Result<_>>()?
    } else {
        vec![draft::submission(&body)?]
    };
    let steps = call.service.what_if(&reader, submissions).await?;
    let first_refused = steps.iter().position(|step| !Admission::Effective.admits(&step.violations));
    Ok(Json(Tried { steps, first_refused }).into_response())
}

pub(super) async fn advance(mut call: Call) -> Result<Response> {
    let time = match serde_json::from_str(&call.body().await?).map_err(|cause| Code::BadRequest.because(cause))? {
        Tick { time: Value::Number(seconds) } => seconds,
        Tick { time } => parse_time(&time.to_plain_text()).map_err(|cause| Code::BadRequest.because(cause))?,
    };
    Ok(Json(ClockReading { time: call.service.advance(&call.caller, time).await? }).into_response())
}
