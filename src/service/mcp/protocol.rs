//! The tool from which a model learns the protocol. All of it is read from the rules in force.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::choices::Chooser;
use super::paging::{MOST_LISTED, Pager};
use super::parameters::{Page, Paged};
use super::results::Call;
use super::size::{LONG_VALUE, SHORT_VALUE, listed, short};
use super::tool_call::ToolCall;
use crate::analysis::{ActionInfo, ActivityInfo, Rules, StageInfo};
use crate::conversation::{Commitment, Filter, Operation, vocabulary};
use crate::service::problem::Result;
use crate::values::{Date, Name, Text, Value};

const DEALS: [&str; 8] = [
    "A deal is a list of commitments that is taken whole. With the tool say: propose [add(seller, buyer, ACTION, {due: \
     2030-01-31T12:00:00Z}), add(buyer, seller, PAYMENT, {when: done(seller, buyer, ACTION), within: 30d})]. Each add is \
     (debtor, creditor, action, terms).",
    "Terms: `due: TIME`, or `within: 30d` from when it starts. `when: done(debtor, creditor, action)` starts it only once \
     another is done, which then needs a due or within. The other conditions are breached (for a penalty), released \
     and cancelled (for a fee to get out). `optional: true` leaves the debtor free. `confirm_within: 2d` is the time to \
     answer a claim.",
    "To change a deal that is proposed to you: counter [the whole new list] rejecting HANDLE.",
    "When you have done what you owe, claim it: propose done(debtor, creditor, action). The creditor accepts to confirm \
     it, or rejects to dispute it. A claim that is left unanswered is accepted in time. A payment is claimed in the same way.",
    "delete(debtor, creditor, action) ends a commitment without its being performed. What waits for it to be done lapses.",
    "`declare` needs no reply, where it is offered: declare done confirms that you got what was owed to you, and declare \
     delete gives it up or backs out.",
    "To change the terms of what is held: propose [delete(debtor, creditor, action), add(debtor, creditor, action, TERMS)].",
    "A commitment is conditional, active, optional, claimed or breached. One that is not done by its due time is breached, \
     and is still owed.",
];

const APPROVAL: &str = "An agent may have an owner, who has to approve what passes its limit. Such an offer or acceptance \
     is refused as needs_approval, and the result has the call that asks the owner: propose add(agent, owner, \
     approval(other, DEAL), {optional: true, within: 1d}). The owner approves by accepting, and need do no more. The \
     agent then offers or accepts exactly that DEAL in the same conversation.";

#[derive(Serialize, JsonSchema)]
pub(super) struct Protocol {
    /// Your name.
    you: Text,
    /// The time on the service's clock.
    now: String,
    /// The parts that you play so far, in the conversation or in all.
    your_roles: Vec<String>,
    /// The declared actions. With none, any term can be an action.
    actions: Vec<Action>,
    /// The activities, which say who may propose which action, and when.
    activities: Vec<Activity>,
    /// How to write a deal, if the rules have deals.
    deals: Vec<&'static str>,
    /// How to get an owner's approval, if the rules have approvals.
    #[serde(skip_serializing_if = "Option::is_none")]
    approval: Option<&'static str>,
    /// The calls by which you can start a conversation.
    to_start: Vec<Call>,
    /// The call that waits for others to speak to you.
    wait: Call,
    /// The calls that give the rest of each list that is cut short.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    more: Vec<Call>,
}

#[derive(Serialize, JsonSchema)]
struct Action {
    /// Its name, its inputs with their types, and its conditions.
    action: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    doc: Option<String>,
    /// The data that its debtor has to inform of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    gives: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Activity {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    doc: Option<String>,
    /// Each role, with who may play it if not anyone.
    roles: Vec<String>,
    /// Each action, with who owes it to whom, who proposes it, and what must go with that.
    steps: Vec<String>,
}

fn action(info: &ActionInfo) -> Result<Option<Action>> {
    let doc = info.doc.as_ref().map(|doc| short(doc, LONG_VALUE));
    Ok(Some(Action { action: short(&info.signature, LONG_VALUE), doc, gives: info.outputs.clone() }))
}

fn step(StageInfo { action, debtor, creditor, proposers, constraints, .. }: &StageInfo) -> String {
    let proposers = if proposers.is_empty() { "anyone".into() } else { proposers.join(" or ") };
    let constraints: String = constraints.iter().map(|it| format!(", {it}")).collect();
    format!("{debtor} owes {creditor} {}: {proposers} proposes it{constraints}", action.signature)
}

fn activity(info: &ActivityInfo) -> Result<Option<Activity>> {
    let roles = info.roles.iter().map(|role| match role.players.as_slice() {
        [] => role.name.clone(),
        players => format!("{}: {}", role.name, players.join(", or ")),
    });
    let (doc, steps) = (info.doc.as_ref().map(|doc| short(doc, LONG_VALUE)), info.stages.iter().map(step));
    Ok(Some(Activity { name: info.name.clone(), doc, roles: listed(roles, LONG_VALUE), steps: listed(steps, 4000) }))
}

/// What a tool's schema says of the declared actions, if there are any.
pub(super) fn declared_actions(rules: &Rules) -> Option<String> {
    let described = rules.actions().iter().map(|info| match &info.doc {
        Some(doc) => format!("{} ({})", info.signature, doc.lines().next().unwrap_or_default().trim_end_matches('.')),
        None => info.signature.clone(),
    });
    let list = Some(listed(described, SHORT_VALUE)).filter(|list| !list.is_empty())?;
    Some(format!("The declared actions, of which how_it_works tells more: {}.", list.join("; ")))
}

/// The debtor, the creditor and the action of a commitment or, for a reply, of each leg of the proposal.
fn debts(Commitment { debtor, creditor, action, .. }: Commitment) -> Vec<(Text, Text, Value)> {
    let Some(("reply", [operation])) = action.as_compound() else { return vec![(debtor, creditor, action)] };
    let debt = |leg: &Operation| (leg.debtor.clone(), leg.creditor.clone(), leg.action.clone());
    Operation::from_value(operation).iter().flat_map(Operation::legs).map(debt).collect()
}

impl ToolCall<'_> {
    pub async fn protocol(&self) -> Result<Protocol> {
        let Paged { page } = self.arguments.read()?;
        self.choose(self.asker()?, move |chooser| chooser.protocol(page.clone())).await
    }
}

impl Chooser<'_, '_> {
    fn protocol(&mut self, page: Option<Page>) -> Result<Protocol> {
        let (asker, rules, is_first_page) = (self.asker, self.view.engine().rules().clone(), page.is_none());
        let scope = json!({"conversation": asker.scope()});
        let mut pager = Pager::new(asker, "how_it_works", scope.clone(), page);
        let openings = self.view.openings(&asker.agent, asker.conversation.as_deref())?;
        let program = self.view.engine().program();
        let has_deals = vocabulary::find(program, "has_due_time", 5, vocabulary::LASTING).is_some();
        let has_approval = vocabulary::find(program, "may_ask", 3, vocabulary::LASTING).is_some();
        let outermost = rules.activities().iter().filter(|it| it.is_outermost);
        Ok(Protocol {
            you: asker.agent.clone(),
            now: Date(&self.now()).to_string(),
            your_roles: if is_first_page { listed(self.roles(&rules)?, SHORT_VALUE) } else { Vec::new() },
            actions: pager.fill(("actions", MOST_LISTED, 4000), rules.actions(), action)?,
            activities: pager.fill(("activities", MOST_LISTED, 4000), outermost, activity)?,
            deals: if has_deals && is_first_page { DEALS.into() } else { Vec::new() },
            approval: (has_approval && is_first_page).then_some(APPROVAL),
            to_start: pager.fill(("to_start", MOST_LISTED, 3500), openings, |row| self.other_move(&row))?,
            wait: asker.call("wait_for_my_turn", scope),
            more: pager.more,
        })
    }

    /// The agent's roles in what it holds or has open, and where it has or is an owner.
    fn roles(&mut self, rules: &Rules) -> Result<BTreeSet<String>> {
        let (you, mut roles) = (&self.asker.agent, BTreeSet::new());
        let held = self.view.commitments(Filter { conversation: self.asker.conversation.as_deref(), agent: None })?;
        let mut parts = BTreeSet::new();
        for (debtor, creditor, action) in held.into_iter().flat_map(debts) {
            let name = action.as_compound().map(|(name, _)| name).or(action.as_text()).unwrap_or_default();
            parts.extend(
                [(true, debtor), (false, creditor)]
                    .into_iter()
                    .filter(|it| it.1 == you)
                    .map(|it| (name.to_owned(), it.0)),
            );
        }
        for (name, owes) in parts {
            let side = |debtor: &String, creditor: &String| if owes { debtor } else { creditor }.clone();
            let activities = rules.activities().iter().filter(|it| it.is_outermost);
            let stages = activities.flat_map(|it| it.stages.iter().map(move |stage| (&it.name, stage)));
            let stages = stages.filter(|(_, stage)| stage.action.name == name);
            let in_activities: Vec<_> =
                stages.map(|(activity, it)| format!("{} in {activity}", side(&it.debtor, &it.creditor))).collect();
            let alone = rules.actions().iter().filter(|it| it.name == name && in_activities.is_empty());
            roles.extend(alone.map(|it| format!("{} of {name}", side(&it.debtor, &it.creditor))));
            roles.extend(in_activities);
        }
        for [_, agent, owner] in self.view.rows("may_ask", [self.asker.conversation.as_deref(), None, None])? {
            roles.insert(match agent.as_text() == Some(you) {
                true => format!("agent of {owner}, whose approval you need for what passes your limit"),
                false => format!("owner of {}, who asks you for approval(Other, Deal)", Name(&agent.to_plain_text())),
            });
        }
        Ok(roles)
    }
}
