//! An activity once it is checked: its actions in their places, and its clauses with their names resolved.

use std::collections::BTreeMap;

use super::info::{self, ActivityInfo, ClauseInfo, Flow, RoleInfo, StageInfo};
use crate::syntax::Span;
use crate::syntax::tree::activities::{Action, Activity, Clause, Item, Player, Tie};
use crate::syntax::tree::{Literal, Term, Word};
use crate::values::Text;

/// An action in its place in an activity.
#[derive(Clone, Debug)]
pub(super) struct Stage<'a> {
    pub action: &'a Action,
    pub within: Vec<&'a str>,
    /// The activity's roles that are its debtor and its creditor.
    pub roles: [&'a str; 2],
    pub proposers: Vec<&'a str>,
    pub clauses: Vec<ClauseInfo>,
    /// Whether proposing it takes further points.
    pub has_companions: bool,
}

#[derive(Debug)]
pub(super) struct Resolved<'a> {
    pub activity: &'a Activity,
    pub stages: Vec<Stage<'a>>,
    pub flows: Vec<Flow>,
    pub clauses: Vec<CheckedClause<'a>>,
    /// Who may play each of its roles, by its own word and by that of the activities that it uses.
    pub players: Vec<(&'a str, &'a Player)>,
}

pub(super) type Activities<'a> = BTreeMap<&'a str, Resolved<'a>>;

impl<'a> Resolved<'a> {
    pub fn role_names(&self) -> Vec<&'a str> {
        let mut names: Vec<_> = merges(self.activity).map(|(role, _)| role).collect();
        names.extend(self.stages.iter().flat_map(|stage| stage.roles));
        let mut seen = std::collections::BTreeSet::new();
        names.retain(|name| seen.insert(*name));
        names
    }

    pub fn describe(&self, all: &Activities<'_>) -> ActivityInfo {
        let mut used = all.values().flat_map(|other| uses(other.activity));
        let strings = |names: &[&str]| names.iter().map(ToString::to_string).collect();
        let role = |name: &str| {
            let parts = merges(self.activity).filter(|(role, _)| *role == name);
            RoleInfo {
                name: name.into(),
                merges: parts.map(|(_, [part, whole])| format!("{part} of {whole}")).collect(),
                players: self.players.iter().filter(|(role, _)| *role == name).map(|(_, it)| it.spelling()).collect(),
            }
        };
        let stage = |stage: &Stage<'_>| StageInfo {
            action: info::describe(stage.action),
            within: strings(&stage.within),
            debtor: stage.roles[0].into(),
            creditor: stage.roles[1].into(),
            proposers: strings(&stage.proposers),
            constraints: stage.clauses.iter().flat_map(ClauseInfo::marked_constraints).collect(),
            clauses: stage.clauses.clone(),
        };
        ActivityInfo {
            name: self.activity.name.to_string(),
            doc: self.activity.doc.clone(),
            is_outermost: !used.any(|(used, _)| used.text == self.activity.name.text),
            roles: self.role_names().into_iter().map(role).collect(),
            stages: self.stages.iter().map(stage).collect(),
            flows: self.flows.clone(),
        }
    }
}

/// Each role of an activity with each `part of whole` that it merges.
pub(super) fn merges(activity: &Activity) -> impl Iterator<Item = (&str, &[Word; 2])> {
    let roles = activity
        .items
        .iter()
        .filter_map(|item| if let Item::Role { name, parts } = item { Some((name, parts)) } else { None });
    roles.flat_map(|(name, parts)| parts.iter().map(|part| (name.text.as_str(), part)))
}

/// The statements of who may play an activity's roles.
pub(super) fn players(activity: &Activity) -> impl Iterator<Item = &Player> {
    activity.items.iter().filter_map(|item| if let Item::Player(player) = item { Some(player) } else { None })
}

/// Each activity that this one uses, with its name here.
pub(super) fn uses(activity: &Activity) -> impl Iterator<Item = (&Word, &Word)> {
    activity.items.iter().filter_map(|item| match item {
        Item::Use { activity, alias } => Some((activity, alias.as_ref().unwrap_or(activity))),
        _ => None,
    })
}

/// A clause with its names resolved.
#[derive(Debug)]
pub(super) struct CheckedClause<'a> {
    pub written: &'a Clause,
    pub subject: Owed<'a>,
    /// Whether the action comes from a used activity, whose own clauses this one narrows.
    pub narrows: bool,
    /// Whether those clauses, or those of a proposal alongside, call for points that this one does not list.
    pub lacks_companions: bool,
    pub ties: Vec<(Tie, Owed<'a>, Span)>,
    pub informs: Vec<&'a Term>,
    pub conditions: Vec<(&'a [Literal], Span)>,
    pub chosen: Vec<Text>,
    pub revised: Vec<Text>,
}

/// A commitment between two roles.
#[derive(Debug)]
pub(super) struct Owed<'a> {
    pub roles: [&'a str; 2],
    pub action: Term,
    /// Its position among the stages.
    pub stage: usize,
}

impl<'a> CheckedClause<'a> {
    /// The roles of the speaker and the addressee.
    pub fn parties(&self) -> [&'a str; 2] {
        let [debtor, creditor] = self.subject.roles;
        if self.written.role.text == debtor { [debtor, creditor] } else { [creditor, debtor] }
    }

    pub fn is_between_parties(&self, owed: &Owed<'_>) -> bool {
        owed.roles.iter().all(|role| self.subject.roles.contains(role))
    }
}
