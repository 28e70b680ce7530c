//! The tool that gives the whole of what other results shorten, a part at a time.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::handles::Found;
use super::news::{Changed, Heard};
use super::paging::{MOST_LISTED, Pager};
use super::parameters::{Happened, Named, Numbered, Page, Paged, Since};
use super::results::Call;
use super::size::{self, Room, WHOLE_PAGE};
use super::tool_call::{Asker, ToolCall};
use crate::conversation::Handle;
use crate::service::problem::{Code, Result};
use crate::store::{Archive, News, StreamEvent};
use crate::values::Text;

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Read {
    /// The text, or a part of it that the next call in `more` carries on.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    /// Who wrote a proposal or an utterance.
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<Text>,
    /// Utterances, your own included.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    heard: Vec<Heard>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    updates: Vec<Changed>,
    /// The call that gives the rest.
    more: Vec<Call>,
}

/// The author of an event, and all that it tells.
fn in_full(event: StreamEvent) -> Option<(Option<Text>, String)> {
    fn lines<T: ToString>(mark: &str, items: &[T]) -> impl Iterator<Item = String> {
        items.iter().map(move |item| format!("{mark}{}", item.to_string()))
    }
    let (from, lines): (_, Vec<_>) = match &event.news {
        News::Step(it) => {
            let said = lines("", &it.utterance.points).chain(lines("! ", &it.step.violations));
            (Some(it.utterance.speaker.clone()), said.chain(lines("* ", &it.step.notices)).collect())
        }
        News::Update(it) => {
            let changes = lines("+ ", &it.added).chain(lines("- ", &it.deleted)).chain(lines("* ", &it.notices));
            let facts = lines("+ ", &it.gained).chain(lines("- ", &it.lost));
            (None, it.occasion().into_iter().chain(changes).chain(facts).collect())
        }
        News::Turn(_) | News::Overdue(_) => return None,
    };
    Some((from, lines.join("\n")))
}

impl ToolCall<'_> {
    pub async fn read(&self) -> Result<Read> {
        let (asker, arguments) = (self.asker()?, &self.arguments);
        let (Named { handle }, Numbered { utterance }, Happened { event }, Paged { page }) =
            (arguments.read()?, arguments.read()?, arguments.read()?, arguments.read()?);
        let (from, text) = match (handle, utterance, event) {
            (None, None, None) => return self.history(asker).await,
            (Some(handle), None, None) => self.named(asker.clone(), handle).await?,
            (None, Some(_), None) | (None, None, Some(_)) => self.happening(utterance, event).await?,
            _ => return Err(Code::BadRequest.because("read a `handle`, an `utterance` or an `event`, one at a time")),
        };
        let (text, more) = self.part_of(&asker, "read", &text, page)?;
        Ok(Read { text: Some(text), from, more, ..Read::default() })
    }

    /// The part of a text that a page names, and this same call for the next part if there is one.
    pub fn part_of(
        &self,
        asker: &Asker,
        tool: &'static str,
        text: &str,
        page: Option<Page>,
    ) -> Result<(String, Vec<Call>)> {
        let mut pager = Pager::new(asker, tool, self.arguments.as_given(), page);
        let rest = pager.start("text").and_then(|start| text.get(start..));
        let rest = rest.ok_or_else(|| self.arguments.wrong("page", "this text has no such part"))?;
        let room = WHOLE_PAGE.saturating_sub(size::of(&self.arguments.as_given())).max(WHOLE_PAGE / 4);
        let (part, later) = rest.split_at(size::fitting(rest.chars(), room));
        if !later.is_empty() {
            pager.go_on("text", text.len() - later.len());
        }
        Ok((part.into(), pager.more))
    }

    async fn named(&self, asker: Asker, handle: Handle) -> Result<(Option<Text>, String)> {
        let found = self.choose(asker, move |it| it.asker.find(it.view, it.rows, &handle)).await?;
        Ok(match found {
            Found::Proposal(open) => (Some(open.proposer.clone()), open.spelt().to_string()),
            Found::Commitment(held) => (None, held.to_string()),
        })
    }

    async fn happening(&self, utterance: Option<u64>, event: Option<u64>) -> Result<(Option<Text>, String)> {
        let read = move |archive: &Archive, witness: Option<&str>| {
            let said = utterance.map(|seq| archive.position_after_utterance(witness, seq)).transpose()?.flatten();
            let Some(before) = said.map(|it| it.event()).or(event).and_then(|it| it.checked_sub(1)) else {
                return Ok(None);
            };
            let Some(mut position) = archive.position(witness, Some(before))? else { return Ok(None) };
            Ok(archive.events(&mut position, None, 1)?.into_iter().next().and_then(in_full))
        };
        let found = self.service.look_up(&self.reader()?, read).await?;
        found.ok_or_else(|| Code::NotFound.because("you have had no utterance or update of that number"))
    }

    async fn history(&self, asker: Asker) -> Result<Read> {
        let Since { after_event } = self.arguments.read()?;
        let read = move |archive: &Archive, witness: Option<&str>| {
            let (mut read, mut room, mut last) = (Read::default(), Room::new(WHOLE_PAGE), after_event.unwrap_or(0));
            let Some(mut position) = archive.position(witness, Some(last))? else { return Ok(read) };
            loop {
                let events = archive.events(&mut position, asker.conversation.as_deref(), 1)?;
                let Some(event) = events.first() else { return Ok(read) };
                let (heard, changed) = (Heard::of(event), Changed::of(event));
                if read.heard.len() + read.updates.len() == MOST_LISTED || !room.takes(&(&heard, &changed)) {
                    read.more.push(asker.call("read", json!({"conversation": asker.scope(), "after_event": last})));
                    return Ok(read);
                }
                read.heard.extend(heard);
                read.updates.extend(changed);
                last = position.event();
            }
        };
        self.service.look_up(&self.reader()?, read).await
    }
}
