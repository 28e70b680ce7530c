//! The tool that waits for an agent's turn.

use std::time::Duration;

use serde_json::Value as Json;
use tokio::time::{Instant, timeout_at};

use super::arguments::wrong;
use super::catalogue::{LONGEST_WAIT_SECONDS, USUAL_WAIT_SECONDS};
use super::tool_call::ToolCall;
use super::wording;
use crate::conversation::{Filter, Selection};
use crate::service::operations::Reader;
use crate::service::problem::Result;
use crate::store::{Archive, Recorded, StreamEvent};
use crate::values::{Number, Text};

/// No more than this many of the latest utterances are retold.
const MOST_HEARD: usize = 20;

impl ToolCall<'_> {
    pub async fn wait(&self) -> Result<Json> {
        let seconds = self.arguments.seconds("timeout")?.unwrap_or(USUAL_WAIT_SECONDS.into());
        if seconds < Number::ZERO || seconds > LONGEST_WAIT_SECONDS.into() {
            return Err(wrong("timeout", format_args!("it is not from 0 to {LONGEST_WAIT_SECONDS}")));
        }
        let deadline = Instant::now() + Duration::from_secs_f64(seconds.to_f64());
        let (reader, conversation) = (self.reader()?, self.conversation()?);
        let mut listener = self.service.listen(&reader)?;
        let after = match self.arguments.get("after")? {
            Some(seq) => seq,
            // Among all its conversations, an agent that has ever finished one would never get to wait.
            None if conversation.is_none() => {
                let latest = self.latest(&reader, None).await?;
                latest.last().filter(|it| it.step.ended).map_or(0, |it| it.seq)
            }
            None => 0,
        };
        let known = match self.arguments.get("after_event")? {
            Some(event) => event,
            None => self.last_event(&reader).await?,
        };
        let (status, latest, updates) = loop {
            // In this order, so that what was heard takes in all that led to the status.
            let status = self.status(&reader, conversation.clone()).await?;
            let latest = self.latest(&reader, conversation.clone()).await?;
            let updates = self.updates(&reader, conversation.clone(), &latest).await?;
            let has_changed = updates.last().is_some_and(|it| it.number > known);
            let has_ended = latest.last().is_some_and(|it| it.seq > after && it.step.ended);
            self.service.may_tell(&listener)?;
            let news = status.or(has_ended.then_some("ended")).or(has_changed.then_some("changed"));
            match news.or((Instant::now() >= deadline).then_some("timeout")) {
                Some(status) => break (status, latest, updates),
                None => timeout_at(deadline, self.service.news(&mut listener)).await.unwrap_or(Ok(()))?,
            }
        };
        let heard = latest.rsplit(|it| it.utterance.speaker == self.agent).next().unwrap_or_default();
        let mut answer = self.moves().await?;
        answer["status"] = status.into();
        answer["heard"] = heard.iter().map(wording::heard).collect();
        answer["seq"] = latest.last().map_or(after, |it| it.seq).into();
        if let Some(last) = updates.last() {
            answer["updates"] = updates.iter().filter_map(wording::update).collect();
            answer["event"] = last.number.into();
        }
        Ok(answer)
    }

    async fn last_event(&self, reader: &Reader) -> Result<u64> {
        let read =
            |archive: &Archive, witness: Option<&str>| Ok(archive.position(witness, None)?.map_or(0, |it| it.event()));
        self.service.look_up(reader, read).await
    }

    /// The last updates since the agent spoke, as far back as the utterances that it is told of.
    async fn updates(
        &self,
        reader: &Reader,
        conversation: Option<Text>,
        latest: &[Recorded],
    ) -> Result<Vec<StreamEvent>> {
        let spoken = latest.iter().rfind(|it| it.utterance.speaker == self.agent);
        let since = spoken.or(latest.first().filter(|_| latest.len() == MOST_HEARD)).map_or(0, |it| it.seq);
        let read = self.service.look_up(reader, move |archive, witness| {
            Ok(archive.latest_updates(
                Selection { conversation: conversation.as_deref(), witness },
                since,
                MOST_HEARD,
            )?)
        });
        read.await
    }

    async fn latest(&self, reader: &Reader, conversation: Option<Text>) -> Result<Vec<Recorded>> {
        let read = self.service.look_up(reader, move |archive, witness| {
            Ok(archive.latest(Selection { conversation: conversation.as_deref(), witness }, MOST_HEARD)?)
        });
        read.await
    }

    /// What the present calls on the agent to do, if anything.
    async fn status(&self, reader: &Reader, conversation: Option<Text>) -> Result<Option<&'static str>> {
        let agent = self.agent.clone();
        let status = self.service.ask(reader, move |view, _| {
            let filter = Filter { conversation: conversation.as_deref(), agent: None };
            if !view.turns(Filter { agent: Some(&agent), ..filter })?.is_empty() {
                return Ok(Some("your_turn"));
            }
            Ok(view.overdue(filter)?.iter().any(|late| late.creditor == agent).then_some("overdue"))
        });
        status.await
    }
}
