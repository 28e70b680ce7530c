//! The tool that lists commitments.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::choices::{Chooser, Extent};
use super::paging::{MOST_LISTED, Pager, in_turn};
use super::parameters::{Page, Paged};
use super::results::Next;
use super::size::{SHORT_VALUE, short};
use super::tool_call::ToolCall;
use crate::conversation::spelling::{Spelt, SpeltAction, SpeltTerms};
use crate::conversation::{Commitment, Filter, Held};
use crate::service::problem::Result;
use crate::values::{Date, Text, Value};

#[derive(Serialize, JsonSchema)]
pub(super) struct Owed {
    /// Your name.
    you: Text,
    /// The time on the service's clock.
    now: String,
    you_owe: Vec<Item>,
    owed_to_you: Vec<Item>,
    /// What you agreed to, in which you are neither debtor nor creditor.
    between_others: Vec<Item>,
    /// The commitments that have a due time: one with each counterpart in turn, soonest first.
    due_next: Vec<Item>,
    /// The actions that you have to perform now.
    to_do: Vec<Task>,
    #[serde(flatten)]
    next: Next,
}

/// A commitment that is held.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Commitment")]
struct Item {
    conversation: Text,
    debtor: Text,
    creditor: Text,
    action: String,
    agreed_by: Vec<Text>,
    /// Its handle or, for a reply, that of the proposal.
    handle: String,
    /// conditional, breached, claimed, optional or active. A reply has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    terms: Option<String>,
    /// It has to be done before this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    due: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Task {
    conversation: Text,
    action: String,
}

fn awaited(action: &Value) -> Option<&Value> {
    if let Some(("reply", [operation])) = action.as_compound() { Some(operation) } else { None }
}

fn spelt(action: &Value) -> String {
    let text = awaited(action)
        .map_or_else(|| SpeltAction(action).to_string(), |operation| format!("reply({})", Spelt(operation)));
    short(text, 2 * SHORT_VALUE)
}

fn item(Held { commitment, status, terms, due, handle }: &Held) -> Result<Option<Item>> {
    let Commitment { conversation, debtor, creditor, action, among } = commitment.clone();
    Ok(Some(Item {
        conversation,
        debtor,
        creditor,
        action: spelt(&action),
        agreed_by: among,
        handle: handle.to_string(),
        status: status.clone(),
        terms: terms.as_ref().map(|terms| short(SpeltTerms(terms), SHORT_VALUE)),
        due: due.as_ref().map(|due| Date(due).to_string()),
    }))
}

impl ToolCall<'_> {
    pub async fn owed(&self) -> Result<Owed> {
        let Paged { page } = self.arguments.read()?;
        self.choose(self.asker()?, move |chooser| chooser.owed(page.clone())).await
    }
}

impl Chooser<'_, '_> {
    fn owed(&mut self, page: Option<Page>) -> Result<Owed> {
        let (asker, you) = (self.asker, &self.asker.agent);
        let next = if page.is_none() { self.next(&Extent::AfterSpeaking(None))? } else { Next::default() };
        let mut pager = Pager::new(asker, "what_do_i_owe", json!({"conversation": asker.scope()}), page);
        let filter = Filter { conversation: asker.conversation.as_deref(), agent: None };
        let held = self.view.held(filter)?;
        let mut those = |list, share, is_chosen: &dyn Fn(&Held) -> bool| {
            // What was agreed comes before replies of the same urgency, which anyone can make an agent owe.
            let urgency = |it: &Held| (it.due.is_none(), it.due.clone(), awaited(&it.commitment.action).is_some());
            let chosen = held.iter().filter(|it| is_chosen(it)).collect();
            let chosen = in_turn(chosen, |it: &&Held| (0, it.commitment.among.clone(), urgency(it)));
            pager.fill((list, MOST_LISTED, share), chosen, item)
        };
        let is_others = |it: &Held| it.commitment.debtor != you;
        let you_owe = those("you_owe", 3200, &|it| !is_others(it))?;
        let owed_to_you = those("owed_to_you", 2600, &|it| is_others(it) && it.commitment.creditor == you)?;
        let between_others = those("between_others", 800, &|it| is_others(it) && it.commitment.creditor != you)?;
        let due_next = those("due_next", 1800, &|it| it.due.is_some())?;
        let tasks = self.view.obligations(Filter { agent: Some(you), ..filter })?;
        let tasks = in_turn(tasks, |it| (u8::from(awaited(&it.action).is_some()), it.conversation.clone(), ()));
        let to_do = pager.fill(("to_do", MOST_LISTED, 1000), tasks, |it| {
            Ok(Some(Task { conversation: it.conversation, action: spelt(&it.action) }))
        })?;
        let (now, next) = (Date(&self.now()).to_string(), Next { more: pager.more, ..next });
        Ok(Owed { you: you.clone(), now, you_owe, owed_to_you, between_others, due_next, to_do, next })
    }
}
