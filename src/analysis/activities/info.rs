//! Actions and activities as data, for those who draw or explore them.

use serde::Serialize;

use crate::syntax::tree::activities::{Action, Part};

/// A declared action.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ActionInfo {
    /// Its name.
    pub name: String,
    /// Its `%!` comment.
    pub doc: Option<String>,
    /// The names of its inputs.
    pub inputs: Vec<String>,
    /// Its name and inputs with their types, and its conditions, such as `pay(Amount: number) if Amount > 0`.
    pub signature: String,
    /// What it gives, such as `bid(Task, Bid)`.
    pub outputs: Vec<String>,
    /// Its own name for its debtor's role.
    pub debtor: String,
    /// Its own name for its creditor's role.
    pub creditor: String,
    /// Whether Policies 4 and 5 apply to it.
    pub is_reported: bool,
    /// What it is composed of. An individual action has no parts.
    pub parts: Vec<PartInfo>,
}

/// A part of a composite action.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PartInfo {
    /// The role or input that performs it.
    pub performer: String,
    /// The action, with its inputs.
    pub action: String,
}

/// A joint activity, with all that it takes from the activities that it uses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ActivityInfo {
    /// Its name.
    pub name: String,
    /// Its `%!` comment.
    pub doc: Option<String>,
    /// Whether no other activity uses it.
    pub is_outermost: bool,
    /// Its roles.
    pub roles: Vec<RoleInfo>,
    /// Its actions. One that comes in through two used activities is here twice.
    pub stages: Vec<StageInfo>,
    /// How its actions are tied together.
    pub flows: Vec<Flow>,
}

/// A role of an activity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RoleInfo {
    /// Its name.
    pub name: String,
    /// The roles that it merges, such as `offerer of offer`.
    pub merges: Vec<String>,
    /// Who may play it, as written, such as `Agent plays manager if licensed(Agent)`. With none, anyone may.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub players: Vec<String>,
}

/// An action in its place in an activity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct StageInfo {
    /// The action.
    pub action: ActionInfo,
    /// The used activities that it comes through, by their names there, outermost first.
    pub within: Vec<String>,
    /// The activity's role that is its debtor.
    pub debtor: String,
    /// The activity's role that is its creditor.
    pub creditor: String,
    /// The activity's roles that may propose it. With none, anyone may.
    pub proposers: Vec<String>,
    /// The constraints on proposing or discharging it, as written.
    pub constraints: Vec<String>,
    /// The same, clause by clause.
    pub clauses: Vec<ClauseInfo>,
}

/// A clause about an action. Those that agree in `activity` and `discharges` are alternatives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ClauseInfo {
    /// The activity in which it is written.
    pub activity: String,
    /// Whether it is about discharging the action, rather than proposing it.
    pub discharges: bool,
    /// The role that speaks, by its name in that activity.
    pub role: String,
    /// The action as the clause writes it, such as `call(Task, 1)`.
    pub action: String,
    /// Whether that has anything but a variable of its own for an input.
    pub fixes_inputs: bool,
    /// Its constraints, as written.
    pub constraints: Vec<String>,
}

impl ClauseInfo {
    /// Its constraints, in words that stand without the clause.
    pub(crate) fn marked_constraints(&self) -> impl Iterator<Item = String> {
        self.constraints.iter().map(|it| format!("{}{it}", if self.discharges { "discharged " } else { "" }))
    }
}

/// A tie from one action to another that depends on it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Flow {
    /// The position in [`ActivityInfo::stages`] of the action depended on.
    pub from: usize,
    /// The position of the action that depends on it.
    pub to: usize,
    /// `with discharge`, `with propose`, `while` or `unless`.
    pub tie: &'static str,
    /// The values from the first that are inputs of the second, or from which an `if` works those out.
    pub data: Vec<String>,
}

pub(super) fn describe(action: &Action) -> ActionInfo {
    let [debtor, creditor] = action.role_names().map(String::from);
    let part = |part: &Part| PartInfo { performer: part.performer.to_string(), action: part.action.to_string() };
    ActionInfo {
        name: action.head.relation.to_string(),
        doc: action.doc.clone(),
        inputs: action.head.arguments.iter().map(ToString::to_string).collect(),
        signature: action.conditions.iter().enumerate().fold(action.signature(), |so_far, (at, condition)| {
            format!("{so_far}{}{condition}", if at == 0 { " if " } else { ", " })
        }),
        outputs: action.outputs.iter().map(ToString::to_string).collect(),
        is_reported: action.is_reported,
        parts: action.parts.iter().map(part).collect(),
        debtor,
        creditor,
    }
}
