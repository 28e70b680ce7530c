//! The tool that says why.

use schemars::JsonSchema;
use serde::Serialize;

use super::choices::Chooser;
use super::handles::Found;
use super::parameters::{Address, Debt, Named, Numbered, Paged, Points, Question};
use super::results::Call;
use super::size::{LONG_VALUE, short};
use super::tool_call::ToolCall;
use crate::conversation::{Handle, Operation, Point, Utterance};
use crate::explain::{Depth, Explanation};
use crate::service::problem::{Code, Result};
use crate::service::settings::LONGEST_QUESTION;
use crate::values::{Name, Text, Value};

#[derive(Serialize, JsonSchema)]
pub(super) struct Explained {
    /// Whether what you asked about is so.
    holds: bool,
    explanation: String,
    /// The call that gives the rest of a long explanation.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    more: Vec<Call>,
}

enum Subject {
    Goal(String),
    Said(u64),
    Supposed(Utterance),
    Named(Handle),
}

/// Names and values print as the rule language reads them back, so none can add to the goal.
fn commitment_goal([conversation, debtor, creditor]: [Option<Text>; 3], action: Option<Value>) -> String {
    let name = |name: Option<Text>, variable: &str| name.map_or(variable.into(), |name| Name(&name).to_string());
    let (debtor, creditor) = (name(debtor, "Debtor"), name(creditor, "Creditor"));
    let action = action.map_or("Action".into(), |action| action.to_string());
    format!("commitment({}, _, {debtor}, {creditor}, {action})", name(conversation, "Conversation"))
}

impl ToolCall<'_> {
    pub async fn why(&self) -> Result<Explained> {
        let (subject, Question { depth, .. }, Paged { page }) =
            (self.subject()?, self.arguments.read()?, self.arguments.read()?);
        let (asker, depth) = (self.asker()?, depth.map_or(Depth::BRIEF, Depth));
        let explanation = self.choose(asker.clone(), move |chooser| chooser.explain(&subject, depth)).await?;
        let lines: Vec<_> = explanation.to_string().trim_end().lines().map(|line| short(line, LONG_VALUE)).collect();
        let (text, more) = self.part_of(&asker, "why", &lines.join("\n"), page)?;
        Ok(Explained { holds: explanation.holds, explanation: text, more })
    }

    fn subject(&self) -> Result<Subject> {
        let arguments = &self.arguments;
        let (Question { goal, .. }, Numbered { utterance }, Named { handle }) =
            (arguments.read()?, arguments.read()?, arguments.read()?);
        let (Debt { debtor, creditor, action }, Points { points }) = (arguments.read()?, arguments.read()?);
        if goal.as_ref().is_some_and(|goal| goal.len() > LONGEST_QUESTION) {
            return Err(
                arguments.wrong("goal", format_args!("it is longer than the limit of {LONGEST_QUESTION} bytes"))
            );
        }
        let (conversation, Address { to, .. }) = (self.asker()?.conversation, arguments.read()?);
        let supposed = points.map(|points| {
            let here = conversation.clone().ok_or_else(|| arguments.missing("conversation"))?;
            let (to, points) = (to.ok_or_else(|| arguments.missing("to"))?, points.into_iter().map(|it| it.0));
            Ok::<_, crate::service::problem::Problem>(
                Utterance::new(self.agent.clone(), to, points).in_conversation(here),
            )
        });
        let has_parts = debtor.is_some() || creditor.is_some() || action.is_some();
        let held = Subject::Goal(commitment_goal([conversation, debtor, creditor], action.map(|it| it.0)));
        let supposed = supposed.transpose()?.map(Subject::Supposed);
        let others = [goal.map(Subject::Goal), utterance.map(Subject::Said), handle.map(Subject::Named), supposed];
        let mut others = others.into_iter().flatten();
        match (others.next(), others.next()) {
            (None, _) => Ok(held),
            (Some(only), None) if !has_parts => Ok(only),
            _ => Err(Code::BadRequest
                .because("ask about a commitment, a `handle`, `points`, an `utterance` or a `goal`, one at a time")),
        }
    }
}

impl Chooser<'_, '_> {
    fn explain(&mut self, subject: &Subject, depth: Depth) -> Result<Explanation> {
        let handle = match subject {
            Subject::Goal(goal) => return Ok(self.view.why(goal, depth)?),
            Subject::Said(number) => return Ok(self.view.why_not_said(*number, None, depth)?),
            Subject::Supposed(said) => return Ok(self.view.why_not_say(said, None, depth)?),
            Subject::Named(handle) => handle,
        };
        let subject = match self.asker.find(self.view, self.rows, handle)? {
            Found::Commitment(held) => {
                let it = held.commitment;
                Subject::Goal(commitment_goal([it.conversation, it.debtor, it.creditor].map(Some), Some(it.action)))
            }
            Found::Proposal(open) if open.addressee == self.asker.agent => {
                let acceptance = Point::Accept(Operation::proposed_as(handle.clone()));
                let said = Utterance::new(open.addressee, open.proposer, [acceptance]);
                Subject::Supposed(said.in_conversation(open.conversation))
            }
            Found::Proposal(open) => {
                let [here, from, to] = [&open.conversation, &open.proposer, &open.addressee].map(|name| Name(name));
                Subject::Goal(format!("open({here}, {from}, {to}, {}, _)", open.operation))
            }
        };
        self.explain(&subject, depth)
    }
}
