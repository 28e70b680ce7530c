//! Who may play a role: the `plays` statements of an activity, and the roles that each proposal would give its parties.
//!
//! A program with no such statement gets none of these rules, so its steps pay nothing for them.

use std::collections::{BTreeMap, BTreeSet};

use super::build::{self, Output, atom, equal, holds, term, value};
use super::declarations::Declarations;
use super::patterns::{self, any_inputs};
use super::resolved::{Activities, Resolved, players};
use crate::syntax::tree::Term;

/// The hook that only an `actions.dl` which knows of `plays` has.
const HOOK: &str = "activity_plays";

pub(super) fn lower(declared: &mut Declarations<'_>, activities: &Activities<'_>, out: &mut Output) {
    let Some(first) = activities.values().flat_map(|resolved| players(resolved.activity)).next() else { return };
    if !declared.require_hook(HOOK, "`plays`", first.span) {
        return;
    }
    for resolved in activities.values() {
        lower_conditions(declared, resolved, out);
        lower_casts(resolved, out);
    }
}

fn lower_conditions(declared: &mut Declarations<'_>, resolved: &Resolved<'_>, out: &mut Output) {
    let (name, roles) = (&resolved.activity.name, resolved.role_names());
    let activity = value(name.text.as_str());
    let mut spellings: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for player in players(resolved.activity) {
        if !roles.contains(&player.role.text.as_str()) {
            let message = format!("`{name}` has no role `{}`", player.role);
            declared.unknown("undeclared_role", message, &player.role, roles.iter().copied());
        }
        spellings.entry(&player.role.text).or_default().push(player.spelling());
        let mut fresh = patterns::Fresh::avoiding(
            patterns::mentioned(&player.conditions)
                .into_iter()
                .chain([&player.agent].into_iter().chain(&player.conversation).flat_map(patterns::variables)),
        );
        let (role, agent) = (value(player.role.text.as_str()), fresh.variable("player"));
        let conversation = player.conversation.clone().unwrap_or_else(build::wildcard);
        let asked = [holds(atom!(activity_asks(conversation, activity, role, agent))), equal(&agent, &player.agent)];
        let head = atom!(activity_plays(activity, role, agent));
        out.rule(player.span, head.clone(), asked.into_iter().chain(player.conditions.iter().cloned()));
        if player.conversation.is_some() {
            // A template that leaves the conversation open can be judged only once it is filled.
            let anywhere = atom!(activity_asks((build::hole("conversation")), activity, role, agent));
            out.rule(player.span, head, [holds(anywhere)]);
        }
    }
    for (role, spelt) in spellings {
        out.rule(name.span, atom!(activity_limits(activity, (value(role)), (value(spelt.join(", or ").as_str())))), []);
    }
}

fn lower_casts(resolved: &Resolved<'_>, out: &mut Output) {
    let name = &resolved.activity.name;
    let (activity, operation) = (value(name.text.as_str()), build::variable("Op"));
    let pair = |roles: [&str; 2]| build::list(roles.map(value).into());
    let mut seen = BTreeSet::new();
    for stage in resolved.stages.iter().filter(|stage| seen.insert((&stage.action.head.relation.text, stage.roles))) {
        let shape = term!(add(_, _, (any_inputs(&stage.action.head))));
        let body = [holds(atom!(activity_considers(_, operation))), equal(&operation, &shape)];
        out.rule(name.span, atom!(activity_casts(operation, activity, (pair(stage.roles)))), body);
    }
    for (clause, number) in resolved.clauses.iter().zip(1_u64..) {
        let head = atom!(activity_clause_roles(activity, (value(number)), (pair(clause.subject.roles))));
        out.rule(clause.written.span, head, []);
    }
}
