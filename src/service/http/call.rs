//! A request from a caller who has been let in: its parameters and its body.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{Query, Request};
use axum::http::request::Parts;
use futures_util::{StreamExt, TryStreamExt};

use super::parameter::{self, Parameter};
use crate::service::caller::Caller;
use crate::service::locks::locked;
use crate::service::operations::{Reader, Service};
use crate::service::problem::{Code, Result};
use crate::service::settings::{LONGEST_QUESTION, SENDING_TIME};
use crate::values::Text;

/// How many bytes of a body that is refused are read all the same.
const MOST_DISCARDED: usize = 16 << 20;
/// How long a refusal waits for a body that it does not need.
const DISCARDING_TIME: Duration = Duration::from_secs(1);

pub(in crate::service) struct Call {
    pub service: Arc<Service>,
    pub caller: Caller,
    pub head: Parts,
    parameters: Vec<(Text, Text)>,
    /// In a mutex only so that a call can be borrowed across an `await`.
    body: std::sync::Mutex<Body>,
}

impl Call {
    pub(super) fn new(
        service: Arc<Service>,
        caller: Caller,
        request: &mut Request,
        known: &[Parameter],
    ) -> Result<Self> {
        let Query(parameters) =
            Query::<Vec<(Text, Text)>>::try_from_uri(request.uri()).map_err(|cause| Code::BadRequest.because(cause))?;
        parameter::check(&parameters, known)?;
        let (head, body) = std::mem::take(request).into_parts();
        Ok(Self { service, caller, head, parameters, body: body.into() })
    }

    pub fn text(&self, name: &str) -> Option<Text> {
        self.parameters.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone())
    }

    pub fn required(&self, name: &str) -> Result<Text> {
        self.text(name).ok_or_else(|| Code::BadRequest.because(format_args!("the parameter `{name}` is missing")))
    }

    pub fn parsed<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        let parsed = self.text(name).map(|text| text.parse()).transpose();
        parsed.map_err(|cause| Code::BadRequest.because(format_args!("the parameter `{name}` is wrong: {cause}")))
    }

    /// Whether a parameter is given as this word.
    pub fn is(&self, name: &str, word: &str) -> bool {
        self.text(name).is_some_and(|given| given == word)
    }

    /// A parameter that is in the rule language.
    pub fn question(&self, name: &str) -> Result<Text> {
        Some(self.required(name)?).filter(|text| text.len() <= LONGEST_QUESTION).ok_or_else(|| {
            Code::TooLarge.because(format_args!("`{name}` is longer than the limit of {LONGEST_QUESTION} bytes"))
        })
    }

    pub fn reader(&self) -> Result<Reader> {
        self.service.reader(&self.caller, self.text("as").as_deref())
    }

    /// The body, whatever type it claims: `curl -d` calls JSON a form, and the gate keeps web pages out.
    pub async fn body(&mut self) -> Result<String> {
        let (body, most) = (std::mem::take(&mut *locked(&self.body)), self.service.settings.body.get());
        let bytes = tokio::time::timeout(SENDING_TIME, collect(body, most)).await.map_err(|_| {
            Code::TooSlow.because(format_args!("the body did not arrive within {} seconds", SENDING_TIME.as_secs()))
        })??;
        self.service.allowances.before_parsing(&self.caller, bytes.len()).await;
        // Only a body that starts with a byte-order mark needs decoding.
        let text = match bytes.first().is_some_and(u8::is_ascii) {
            true => String::from_utf8(bytes).ok(),
            false => std::io::read_to_string(crate::syntax::decoded(bytes.as_slice())).ok(),
        };
        text.ok_or_else(|| Code::BadRequest.because("the body is not UTF-8"))
    }
}

/// Reads past the body of a request that was refused early, and says whether it could.
///
/// An unread body ends the connection, which would fail the client's next request or lose it the reason for this one.
pub(super) async fn discard(body: Body) -> bool {
    if body.is_end_stream() {
        return true;
    }
    let read = body.into_data_stream().try_fold(0, async |length, chunk| {
        Some(length + chunk.len())
            .filter(|&length| length <= MOST_DISCARDED)
            .ok_or_else(|| axum::Error::new("too long"))
    });
    matches!(tokio::time::timeout(DISCARDING_TIME, read).await, Ok(Ok(_)))
}

/// A body that is a little too long is read to its end, or its sender would get a reset and not the reason.
async fn collect(body: Body, most: usize) -> Result<Vec<u8>> {
    let too_large = || Code::TooLarge.because(format_args!("the body is longer than the limit of {most} bytes"));
    let most_read = most.saturating_add(MOST_DISCARDED);
    if body.size_hint().lower() > most_read as u64 {
        return Err(too_large());
    }
    let (mut chunks, mut bytes, mut length) = (body.into_data_stream(), Vec::new(), 0);
    while length <= most_read
        && let Some(chunk) = chunks.next().await
    {
        let chunk = chunk.map_err(|cause| Code::BadRequest.because(format_args!("cannot read the body: {cause}")))?;
        length += chunk.len();
        if length <= most {
            bytes.extend_from_slice(&chunk);
        }
    }
    if length > most { Err(too_large()) } else { Ok(bytes) }
}
