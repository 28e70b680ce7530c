//! Cutting a step down to what one agent may see.
//!
//! A step reads and changes everyone's state. An agent learns of the changes to rows that it may see, and of the words
//! of its own violations. Any other words that a rule put together may quote what is hidden, so they are withheld.

use std::ops::ControlFlow;

use crate::analysis::program::Relation;
use crate::conversation::vocabulary::audience;
use crate::conversation::{Audience, Change, Effects, Engine, Error, Step, Update, View, Violation, vocabulary};
use crate::engine::Cause;
use crate::values::{Text, Value};

/// What stands for a message that the agent may not read.
const WITHHELD: &str = "the message is withheld";

/// How one of an utterance's two parties knows it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Party<'a> {
    pub agent: &'a str,
    pub is_speaker: bool,
    /// The utterance's number among those that the agent said or heard.
    pub seq: u64,
    /// What [`has_ended_for`] said straight after the step.
    pub ended: bool,
}

/// An utterance's step as one of its parties may see it.
pub(crate) fn step_seen_by(mut step: Step, Party { agent, is_speaker, seq, ended }: Party<'_>) -> Step {
    step.added.retain(|change| is_shared(change, agent));
    step.deleted.retain(|change| is_shared(change, agent));
    step.notices.retain(|notice| notice.among.iter().any(|sharer| sharer == agent));
    if !is_speaker {
        withhold_messages(&mut step.violations, |_| None);
    }
    Step { seq, ended, ..step }
}

/// Whether the step that the engine has just taken ended the conversation, for all that one of its parties knows.
pub(crate) fn has_ended_for(engine: &mut Engine, step: &Step, agent: &str) -> Result<bool, Error> {
    // What is over for all is over for each, and while one party has the turn both know that it is not.
    if step.ended || !step.turn.is_empty() {
        return Ok(step.ended);
    }
    engine.seen_by(agent).has_ended(&step.conversation)
}

/// A violation's message is for the speaker. Another agent reads only one that it can derive from its own view.
pub(crate) fn withhold_messages(violations: &mut [Violation], derive: impl Fn(&Violation) -> Option<String>) {
    for violation in violations {
        violation.message = derive(violation).unwrap_or_else(|| WITHHELD.into());
    }
}

/// The error of a step, without the values that it quotes.
pub(crate) fn without_values(mut error: Error) -> Error {
    if let Error::Evaluation(evaluation) = &mut error {
        match &mut evaluation.cause {
            Cause::NotANumber(value) => *value = "a value".into(),
            Cause::Incomparable(left, right) => (*left, *right) = ("a value".into(), "one of another kind".into()),
            _ => {}
        }
    }
    error
}

/// Whether an agent or, with none, the whole view may see a row.
pub(crate) fn is_visible(relation: &Relation, row: &[Value], agent: Option<&str>) -> bool {
    agent.is_none_or(|agent| audience(relation, row).includes(agent))
}

fn is_shared(change: &Change, agent: &str) -> bool {
    change.commitment.among.iter().any(|sharer| sharer == agent)
}

impl View<'_> {
    /// The number that this view gives to the utterance of a past step, which it must have witnessed.
    pub(crate) fn number_of(&mut self, step: &Step) -> Result<u64, Error> {
        let mut found = 0;
        self.each_numbered(Some(&step.conversation), 0, |number, said| {
            found = number;
            if said.seq < step.seq { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(found)
    }

    /// What this view may see of a timer's step. `None` if it may see no change.
    pub fn cut(&self, update: &Update) -> Option<Update> {
        let audience = |fact| vocabulary::audience_of_fact(self.engine().program(), fact);
        let [gained_seen_by, lost_seen_by] = [&update.gained, &update.lost].map(|it| it.iter().map(audience).collect());
        let timer_seen_by = update.timer.as_ref().map(audience);
        Effects { update: update.clone(), timer_seen_by, gained_seen_by, lost_seen_by }
            .seen_by(self.agent().map(Text::as_str))
    }
}

impl Effects {
    /// What an agent is told of these effects or, with none, all of them. `None` if it may see no change.
    pub fn seen_by(&self, agent: Option<&str>) -> Option<Update> {
        let (all, Some(agent)) = (&self.update, agent) else { return Some(self.update.clone()) };
        let shared = |changes: &[Change]| changes.iter().filter(|it| is_shared(it, agent)).cloned().collect::<Vec<_>>();
        let seen = |facts: &[Value], audiences: &[Audience]| -> Vec<Value> {
            facts
                .iter()
                .zip(audiences)
                .filter(|(_, audience)| audience.includes(agent))
                .map(|it| it.0.clone())
                .collect()
        };
        let timer = all.timer.clone().filter(|_| self.timer_seen_by.as_ref().is_some_and(|it| it.includes(agent)));
        let error = all.error.as_ref().and(timer.as_ref()).map(|_| WITHHELD.to_owned());
        let (added, deleted) = (shared(&all.added), shared(&all.deleted));
        let (gained, lost) = (seen(&all.gained, &self.gained_seen_by), seen(&all.lost, &self.lost_seen_by));
        let notices: Vec<_> =
            all.notices.iter().filter(|it| it.among.iter().any(|sharer| sharer == agent)).cloned().collect();
        if error.is_none() && added.len() + deleted.len() + notices.len() + gained.len() + lost.len() == 0 {
            return None;
        }
        // The name of the conversation is no secret only if the agent sees it somewhere else.
        let conversation = all.conversation.clone().filter(|name| {
            let mut columns =
                gained.iter().chain(&lost).chain(&timer).filter_map(Value::as_compound).flat_map(|it| it.1);
            added.iter().chain(&deleted).any(|change| change.commitment.conversation == *name)
                || notices.iter().any(|notice| notice.conversation == *name)
                || columns.any(|column| column.as_text() == Some(name))
        });
        let turn = all.turn.iter().filter(|&expected| expected == agent && conversation.is_some()).cloned().collect();
        Some(Update { timer, conversation, time: all.time.clone(), added, deleted, notices, gained, lost, turn, error })
    }
}
