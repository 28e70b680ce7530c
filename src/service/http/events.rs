//! Server-sent events.
//!
//! A stream is only a place in the log, read further when the client has taken what came before. So a slow client
//! costs no memory and misses nothing, and resuming is the same as carrying on.

use std::convert::Infallible;
use std::sync::Arc;

use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::Serialize;

use super::call::Call;
use crate::conversation::Update;
use crate::service::caller::Caller;
use crate::service::operations::{Listener, Reader, Service};
use crate::service::problem::{Code, ErrorBody, Problem, Result};
use crate::store::{News, StreamEvent, StreamPosition};
use crate::values::Text;

const EVENTS_AT_ONCE: usize = 48;

/// The first event of every stream.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "StartEvent")]
pub(super) struct Start {
    /// The id of the event that the stream starts after, or 0. This event has that id too.
    after: u64,
}

struct Feed {
    service: Arc<Service>,
    caller: Caller,
    reader: Reader,
    listener: Listener,
    conversation: Option<Text>,
    position: StreamPosition,
}

pub(super) async fn stream(call: Call) -> Result<Response> {
    let reader = call.reader()?;
    let listener = call.service.listen(&reader)?;
    let (position, conversation) = (start(&call, &reader).await?, call.text("conversation"));
    // With an id from the start, a client that is cut off before its first event resumes with no gap too.
    // It needs data as well: the npm package `eventsource` forgets the id of an event that has none.
    let opening = sse::Event::default().id(position.event().to_string()).event("start");
    let opening = opening.json_data(Start { after: position.event() }).map_err(Problem::internal)?;
    let feed = Feed { service: call.service, caller: call.caller, reader, listener, conversation, position };
    let batches = stream::unfold(Some(feed), async |feed| {
        let mut feed = feed?;
        match feed.next().await {
            Ok(events) => Some((events, Some(feed))),
            Err(problem) => Some((vec![farewell(feed.caller.is_told(problem))], None)),
        }
    });
    let events = stream::iter([opening]).chain(batches.flat_map(stream::iter)).map(Ok::<_, Infallible>);
    // Without this header, nginx holds events back until its buffer is full.
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::new())).into_response())
}

/// A client that reconnects repeats its first URL, so its header counts for more.
async fn start(call: &Call, reader: &Reader) -> Result<StreamPosition> {
    let number = |header: &axum::http::HeaderValue| {
        let number = header.to_str().ok().and_then(|text| text.parse::<u64>().ok());
        number.ok_or_else(|| Code::BadRequest.because("the Last-Event-ID header is not the id of an event"))
    };
    let resumed = call.head.headers.get("last-event-id").filter(|header| !header.is_empty()).map(number).transpose()?;
    let (after, after_seq) = (call.parsed("after")?, call.parsed("after_seq")?);
    if after.and(after_seq).is_some() {
        return Err(Code::BadRequest.because("give `after` or `after_seq`, not both"));
    }
    let found = call.service.look_up(reader, move |archive, witness| match (resumed.or(after), after_seq) {
        (None, Some(seq)) => Ok(archive.position_after_utterance(witness, seq)?),
        (after, _) => Ok(archive.position(witness, after)?),
    });
    found.await?.ok_or_else(|| {
        let help = "numbers are each reader's own, so resume with the token and the `as` that they were read with";
        Code::BadRequest.because("the stream cannot start after something that has not happened").help(help)
    })
}

impl Feed {
    async fn next(&mut self) -> Result<Vec<sse::Event>> {
        while !self.service.stopping.is_cancelled() {
            let (mut position, conversation) = (self.position.clone(), self.conversation.clone());
            let read = self.service.look_up(&self.reader, move |archive, _| {
                let events = archive.events(&mut position, conversation.as_deref(), EVENTS_AT_ONCE)?;
                Ok((position, events.into_iter().map(encode).collect::<Result<Vec<_>>>()?))
            });
            let (position, events) = read.await?;
            self.service.may_tell(&self.listener).await?;
            self.position = position;
            if !events.is_empty() {
                return Ok(events);
            }
            self.service.news(&mut self.listener).await?;
        }
        Err(Problem::stopping())
    }
}

/// An update has no number of its own, so it says which utterance it follows.
#[derive(Serialize, JsonSchema)]
pub(super) struct RecordedUpdate<'a> {
    /// The number of the reader's last utterance before it, or 0.
    pub after_seq: u64,
    pub update: &'a Update,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Event")]
pub(super) struct After<T> {
    /// The number of the reader's last utterance before it, or 0.
    seq: u64,
    #[serde(flatten)]
    news: T,
}

fn encode(StreamEvent { number, seq, news }: StreamEvent) -> Result<sse::Event> {
    let event = sse::Event::default().id(number.to_string());
    let event = match news {
        News::Step(recorded) => event.event("step").json_data(recorded),
        News::Update(update) => event.event("update").json_data(RecordedUpdate { after_seq: seq, update: &update }),
        News::Turn(news) => event.event("turn").json_data(After { seq, news }),
        News::Overdue(news) => event.event("overdue").json_data(After { seq, news }),
    };
    event.map_err(Problem::internal)
}

/// It has no id, so the client resumes from the event before it.
fn farewell(problem: Problem) -> sse::Event {
    sse::Event::default().event("end").data(serde_json::json!(ErrorBody { error: problem }).to_string())
}
