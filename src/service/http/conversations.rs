//! The list of conversations.

use std::collections::BTreeSet;

use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;

use super::call::Call;
use super::pages::{Page, cursor};
use crate::conversation::{Filter, View};
use crate::service::problem::{Problem, Result};
use crate::store::lists::conversations::Summary;
use crate::values::{Number, Text};

/// A conversation, as far as the reader knows of it.
#[derive(Serialize, JsonSchema)]
pub(super) struct Conversation<'a> {
    /// Its name.
    conversation: &'a Text,
    /// The speakers and addressees of its utterances, sorted.
    parties: &'a BTreeSet<Text>,
    /// Who is expected to speak, sorted.
    turn: Vec<Text>,
    /// Whether it holds no conversational commitment.
    ended: bool,
    status: Status,
    /// The number of its last utterance. It is null if the reader has had only updates.
    last_seq: Option<u64>,
    /// The time of its last utterance or update.
    last_time: &'a Number,
}

/// `talking` until it has ended, then `agreed` while it holds any commitment, and then `finished`.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ConversationStatus")]
enum Status {
    Talking,
    Agreed,
    Finished,
}

impl Status {
    const NAMED: [(&str, Self); 3] =
        [("talking", Self::Talking), ("agreed", Self::Agreed), ("finished", Self::Finished)];

    fn of(conversation: &str, view: &mut View<'_>) -> Result<Self> {
        let held = view.commitments(Filter { conversation: Some(conversation), agent: None })?;
        Ok(match view.has_ended(conversation)? {
            false => Self::Talking,
            true if held.is_empty() => Self::Finished,
            true => Self::Agreed,
        })
    }
}

/// A search looks at the status of at most so many conversations for one page, which may then be short.
const MOST_EXAMINED: usize = 20_000;

pub(super) async fn list(call: Call) -> Result<Response> {
    let (reader, page, after) = (call.reader()?, Page::new(&call, &["conversations"])?, cursor(&call)?);
    let (party, search) = (call.text("agent"), call.text("search").map(|text| text.to_lowercase()));
    let wanted = Status::NAMED.into_iter().find(|(name, _)| call.is("status", name)).map(|(_, status)| status);
    let is_latest_first = call.is("order", "latest");
    let matches = move |Summary { conversation, parties, .. }: &Summary| {
        let names = || std::iter::once(conversation).chain(parties);
        party.as_ref().is_none_or(|party| parties.contains(party))
            && search.as_ref().is_none_or(|text| names().any(|name| name.to_lowercase().contains(text.as_str())))
    };
    let page = call.service.list(&reader, move |view, mut lists| {
        let mut page = page.clone();
        let known = lists.conversations(view.agent().map(Text::as_str)).map_err(Problem::in_store)?;
        let found = known.after(after.as_ref(), is_latest_first).filter(|(_, summary)| matches(summary));
        for (examined, (key, summary)) in (1..).zip(found) {
            let Summary { conversation, parties, last_seq, last_time, .. } = summary;
            let status = Status::of(conversation, view)?;
            if wanted.is_none_or(|wanted| wanted == status) {
                let turns = view.turns(Filter { conversation: Some(conversation), agent: None })?;
                let (turn, ended) = (turns.into_iter().map(|it| it.agent).collect(), status != Status::Talking);
                let item = Conversation { conversation, parties, turn, ended, status, last_seq: *last_seq, last_time };
                if page.add_sorted("conversations", key, &item)?.is_break() {
                    break;
                }
            }
            if examined == MOST_EXAMINED {
                return page.end_at(Some(key)).map(|()| page);
            }
        }
        Ok(page)
    });
    Ok(page.await?.into_response())
}
