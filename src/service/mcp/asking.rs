//! The tools that ask something.

use serde_json::{Value as Json, json};

use super::arguments::wrong;
use super::tool_call::ToolCall;
use super::wording;
use crate::conversation::{Commitment, Filter, Obligation};
use crate::explain::Depth;
use crate::service::problem::{Code, Result};
use crate::service::settings::LONGEST_QUESTION;
use crate::values::{Name, Value};

impl ToolCall<'_> {
    pub async fn owed(&self) -> Result<Json> {
        let (reader, agent, conversation) = (self.reader()?, self.agent.clone(), self.conversation()?);
        let answer = self.service.ask(&reader, move |view, _| {
            let filter = Filter { conversation: conversation.as_deref(), agent: None };
            let held = view.held(filter)?;
            let those = |is_chosen: &dyn Fn(&Commitment) -> bool| {
                wording::listed(held.iter().filter(|it| is_chosen(&it.commitment)), wording::held)
            };
            let to_do = |it: &Obligation| json!({"conversation": it.conversation, "action": it.action.to_string()});
            Ok(json!({
                "you": agent,
                "you_owe": those(&|it| it.debtor == agent),
                "owed_to_you": those(&|it| it.debtor != agent && it.creditor == agent),
                "between_others": those(&|it| it.debtor != agent && it.creditor != agent),
                "due_next": wording::listed(&view.due(filter)?, wording::held),
                "to_do": wording::listed(&view.obligations(Filter { agent: Some(&agent), ..filter })?, to_do),
            }))
        });
        answer.await
    }

    pub async fn moves(&self) -> Result<Json> {
        let (reader, agent, conversation) = (self.reader()?, self.agent.clone(), self.conversation()?);
        let question = self.service.ask(&reader, move |view, now| {
            let moves = view.moves_of_first_duties(&agent, conversation.as_deref(), wording::MOST_LISTED)?;
            let mut answer = wording::moves(&agent, &moves, now);
            let mut overdue = view.overdue(Filter { conversation: conversation.as_deref(), agent: None })?;
            overdue.retain(|late| late.creditor == agent);
            if !overdue.is_empty() {
                answer["unanswered"] = wording::listed(&overdue, wording::unanswered);
            }
            Ok(answer)
        });
        question.await
    }

    pub async fn why(&self) -> Result<Json> {
        let (reader, depth) = (self.reader()?, self.arguments.get("depth")?.unwrap_or(Depth::BRIEF));
        let (number, goal) = (self.arguments.get::<u64>("utterance")?, self.arguments.get::<String>("goal")?);
        let has_terms = ["debtor", "creditor", "action"].iter().any(|name| self.arguments.has(name));
        if [has_terms, number.is_some(), goal.is_some()].into_iter().filter(|&is_given| is_given).count() > 1 {
            return Err(Code::BadRequest.because("ask about a commitment, an `utterance` or a `goal`, one at a time"));
        }
        if goal.as_ref().is_some_and(|goal| goal.len() > LONGEST_QUESTION) {
            return Err(wrong("goal", format_args!("it is longer than the limit of {LONGEST_QUESTION} bytes")));
        }
        let goal = goal.map_or_else(|| self.commitment_goal(), Ok)?;
        let answer = self.service.ask(&reader, move |view, _| {
            let explanation = match number {
                Some(number) => view.why_not_said(number, None, depth)?,
                None => view.why(&goal, depth)?,
            };
            Ok(json!({"holds": explanation.holds, "explanation": explanation.to_string().trim_end()}))
        });
        answer.await
    }

    /// Names and values print as the rule language reads them back, so none can add to the goal.
    fn commitment_goal(&self) -> Result<String> {
        let name = |part: &str, variable: &str| match self.arguments.has(part) {
            true => self.arguments.name(part).map(|name| Name(&name).to_string()),
            false => Ok(variable.to_owned()),
        };
        let conversation = self.conversation()?.map_or("Conversation".into(), |name| Name(&name).to_string());
        let action = self.arguments.has("action").then(|| self.arguments.term::<Value>("action")).transpose()?;
        let action = action.map_or("Action".into(), |action| action.to_string());
        let (debtor, creditor) = (name("debtor", "Debtor")?, name("creditor", "Creditor")?);
        Ok(format!("commitment({conversation}, _, {debtor}, {creditor}, {action})"))
    }
}
