//! Waiting for an agent's turn.
//!
//! A duty ends a wait for as long as it can be met. Anything else ends one only while it is news, so a model that calls
//! again and again does not spin. What is news follows from the call's `after_event` or, since models often leave that
//! out, from the last event that a wait told the agent of.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use tokio::time::{Instant, timeout_at};

use super::choices::{Chooser, Extent};
use super::news::{Changed, Digest, Heard, MOST_TOLD};
use super::parameters::{Seconds, Since, Waiting};
use super::results::{Call, Next};
use super::size::{SHORT_VALUE, listed};
use super::tool_call::{Asker, ToolCall};
use crate::conversation::{Filter, Selection};
use crate::service::operations::Reader;
use crate::service::problem::Result;
use crate::store::{Archive, StreamPosition};
use crate::values::{Number, Text};

/// Many clients give up on a call after a minute.
const USUAL_WAIT_SECONDS: u64 = 45;
const LONGEST_WAIT_SECONDS: u64 = 3600;
/// A wait that has no place to start from looks back this many utterances.
const LOOK_BACK: u64 = 500;
const EVENTS_AT_ONCE: usize = 32;

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    YourTurn,
    Overdue,
    Ended,
    Changed,
    Timeout,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Waited {
    /// Your name.
    you: Text,
    /// The number of the last utterance.
    seq: u64,
    #[serde(flatten)]
    report: Report,
    #[serde(flatten)]
    prospect: Prospect,
}

/// How a wait ended, and what happened during it.
#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Report {
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    /// What others have said: the latest of each in turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    heard: Option<Vec<Heard>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    updates: Vec<Changed>,
    /// In a wait in "*", the conversations in which an utterance has left no reply owed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ended_in: Vec<String>,
    /// The number of the last event that this result takes in.
    #[serde(skip_serializing_if = "Option::is_none")]
    event: Option<u64>,
}

/// What an agent can do next, waiting included.
#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Prospect {
    #[serde(flatten)]
    pub next: Next,
    /// When you have nothing to answer: how many commitments are still to be carried out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub still_held: Option<usize>,
    /// The call that waits for whatever happens next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait: Option<Call>,
    #[serde(skip)]
    pub has_turn: bool,
}

/// What a wait is for.
pub(super) struct Wait {
    pub asker: Asker,
    pub deadline: Instant,
    /// The agent knows of the utterances up to this one.
    pub after: Option<u64>,
    /// The agent knows of the events up to this one, and so of the duties that it had then.
    pub after_event: Option<u64>,
}

impl Chooser<'_, '_> {
    pub fn prospect(&mut self, extent: &Extent) -> Result<Prospect> {
        let (next, conversation) = (self.next(extent)?, self.asker.conversation.as_deref());
        let has_turn = match next.must.as_slice() {
            // Rules may give an agent the turn without saying what for.
            [] => !self.view.turns(Filter { conversation, agent: Some(&self.asker.agent) })?.is_empty(),
            duties => duties.iter().any(|duty| duty.overdue.is_none() && !duty.choices.is_empty()),
        };
        let mut still_held = None;
        if !has_turn && conversation.is_some() {
            let held = self.view.commitments(Filter { conversation, agent: None })?;
            let count = held.iter().filter(|it| !matches!(it.action.as_compound(), Some(("reply", [_])))).count();
            still_held = Some(count).filter(|&count| count > 0);
        }
        Ok(Prospect { next, still_held, wait: None, has_turn })
    }
}

/// Where the events start that a wait has to read, when nothing says what the agent knows.
fn look_back(archive: &Archive, selection: Selection<'_>, agent: &str) -> Result<u64> {
    if selection.conversation.is_none() {
        return Ok(archive.seq(selection.witness)?.saturating_sub(LOOK_BACK));
    }
    let latest = archive.latest(selection, MOST_TOLD)?;
    let spoken = latest.iter().rfind(|it| it.utterance.speaker == agent).map(|it| it.seq - 1);
    let far = latest.first().filter(|_| latest.len() == MOST_TOLD).map(|it| it.seq.saturating_sub(LOOK_BACK));
    Ok(spoken.or(far).unwrap_or(0))
}

impl ToolCall<'_> {
    pub async fn wait(&self) -> Result<Waited> {
        let (Waiting { timeout, after }, Since { after_event }) = (self.arguments.read()?, self.arguments.read()?);
        let timeout = self.duration("timeout", timeout.unwrap_or(Seconds(USUAL_WAIT_SECONDS.into())))?;
        let wait = Wait { asker: self.asker()?, deadline: Instant::now() + timeout, after, after_event };
        let (report, prospect, seq) = self.wait_for(wait).await?;
        Ok(Waited { you: self.agent.clone(), seq, report, prospect })
    }

    pub fn duration(&self, parameter: &str, Seconds(seconds): Seconds) -> Result<Duration> {
        if seconds < Number::ZERO || seconds > LONGEST_WAIT_SECONDS.into() {
            return Err(self.arguments.wrong(parameter, format_args!("it is not from 0 to {LONGEST_WAIT_SECONDS}")));
        }
        Ok(Duration::from_secs_f64(seconds.to_f64()))
    }

    /// Also gives the number of the last utterance. It ends early if the client cancels it.
    pub async fn wait_for(&self, wait: Wait) -> Result<(Report, Prospect, u64)> {
        self.service.waits.run(self.id.clone(), self.until_news(wait)).await
    }

    async fn until_news(&self, wait: Wait) -> Result<(Report, Prospect, u64)> {
        let (reader, Wait { asker, deadline, after, after_event }) = (self.reader()?, &wait);
        let (mut listener, is_everywhere) = (self.service.listen(&reader)?, asker.conversation.is_none());
        let told = after_event.or(self.service.waits.told(&self.id, &self.agent, asker.scope()));
        let mut position = self.start(&reader, &wait, told).await?;
        let (start, mut digest) = (position.event(), Digest::new(self.agent.clone(), told));
        let is_news = |event: u64| event > told.unwrap_or(0);
        loop {
            self.catch_up(&reader, asker, &mut position, &mut digest).await?;
            // The choices are never older than the events, and are newer only while events keep coming.
            let mut prospect = Prospect::default();
            for tries_left in (0..3).rev() {
                prospect = self.choose(asker.clone(), |chooser| chooser.prospect(&Extent::Glance)).await?;
                if tries_left == 0 || !self.catch_up(&reader, asker, &mut position, &mut digest).await? {
                    break;
                }
            }
            self.service.may_tell(&listener).await?;
            let ends = digest.ends.iter().filter(|(_, end)| end.seq > after.unwrap_or(0));
            let ends: Vec<_> = ends.filter(|(_, end)| !is_everywhere || !end.is_own).map(|(name, _)| name).collect();
            let (is_up, is_late) = (Instant::now() >= *deadline, !prospect.next.unanswered.is_empty());
            let reasons = [
                (Status::YourTurn, prospect.has_turn && (after_event.is_none() || is_news(digest.last_event))),
                (Status::Overdue, is_late && (told.is_none() || is_news(digest.last_overdue))),
                (Status::Changed, is_news(digest.last_update)),
                (Status::Ended, !ends.is_empty()),
                (Status::YourTurn, is_up && prospect.has_turn),
                (Status::Overdue, is_up && is_late),
                (Status::Timeout, is_up),
            ];
            let Some((status, _)) = reasons.into_iter().find(|(_, holds)| *holds) else {
                timeout_at(*deadline, self.service.news(&mut listener)).await.unwrap_or(Ok(()))?;
                continue;
            };
            let (event, (heard, updates, is_cut)) = (position.event(), digest.told());
            self.service.waits.note_told(&self.id, &self.agent, asker.scope(), event);
            let from = |event: u64| json!({"conversation": asker.scope(), "after_event": (event > 0).then_some(event)});
            prospect.next.more.extend(is_cut.then(|| asker.call("read", from(start))));
            let owes_reply = prospect.next.must.iter().any(|duty| duty.handle.is_some() && duty.overdue.is_none());
            prospect.wait = (!owes_reply).then(|| asker.call("wait_for_my_turn", from(event)));
            let ended_in = if is_everywhere { listed(ends, SHORT_VALUE) } else { Vec::new() };
            let report = Report { status: Some(status), heard: Some(heard), updates, ended_in, event: Some(event) };
            return Ok((report, prospect, digest.last_seq.max(after.unwrap_or(0))));
        }
    }

    /// The place from which a wait reads. In one conversation it retells all since the agent spoke, unless asked not to.
    async fn start(&self, reader: &Reader, wait: &Wait, told: Option<u64>) -> Result<StreamPosition> {
        let (Asker { agent, conversation, .. }, after) = (wait.asker.clone(), wait.after);
        let event = wait.after_event.or(told.filter(|_| conversation.is_none() && after.is_none()));
        let find = move |archive: &Archive, witness: Option<&str>| {
            let selection = Selection { conversation: conversation.as_deref(), witness };
            let seq = match (event, after.filter(|_| conversation.is_none())) {
                (Some(_), _) => return Ok(archive.position(witness, event)?),
                (None, Some(seq)) => seq.min(archive.seq(witness)?),
                (None, None) => look_back(archive, selection, &agent)?,
            };
            Ok(archive.position_after_utterance(witness, seq)?)
        };
        let position = self.service.look_up(reader, find).await?;
        position.ok_or_else(|| self.arguments.wrong("after_event", "you have had no such event"))
    }

    /// Takes in the events that have come, and says whether there were any.
    async fn catch_up(
        &self,
        reader: &Reader,
        asker: &Asker,
        position: &mut StreamPosition,
        digest: &mut Digest,
    ) -> Result<bool> {
        let before = position.event();
        loop {
            let (mut place, conversation) = (position.clone(), asker.conversation.clone());
            let read = move |archive: &Archive, _: Option<&str>| {
                Ok((archive.events(&mut place, conversation.as_deref(), EVENTS_AT_ONCE)?, place))
            };
            let (events, place) = self.service.look_up(reader, read).await?;
            events.iter().for_each(|event| digest.add(event));
            *position = place;
            if events.len() < EVENTS_AT_ONCE {
                return Ok(position.event() > before);
            }
        }
    }
}
