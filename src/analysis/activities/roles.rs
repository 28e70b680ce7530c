//! An activity's actions and roles, its own and those of the activities that it uses.

use std::collections::BTreeMap;

use super::clauses::resolve_clauses;
use super::declarations::Declarations;
use super::doubts::Doubts;
use super::info::Flow;
use super::resolved::{Activities, Resolved, Stage, merges, players, uses};
use crate::syntax::Diagnostic;
use crate::syntax::tree::activities::Activity;

/// Using an activity twice doubles its actions.
const MOST_STAGES: usize = 1000;
const DEEPEST_USE: usize = 100;

/// The activities that are sound, as are all that they use.
pub(super) fn resolve_activities<'a>(declared: &mut Declarations<'a>) -> Activities<'a> {
    let (mut resolved, mut tried) = (Activities::new(), Vec::new());
    for activity in declared.activities.values().copied().collect::<Vec<_>>() {
        resolve(declared, activity, &mut Vec::new(), &mut tried, &mut resolved);
    }
    resolved
}

fn resolve<'a>(
    declared: &mut Declarations<'a>,
    activity: &'a Activity,
    path: &mut Vec<&'a str>,
    tried: &mut Vec<&'a str>,
    done: &mut Activities<'a>,
) {
    let name = activity.name.text.as_str();
    if tried.contains(&name) {
        return;
    }
    tried.push(name);
    path.push(name);
    for (used, _) in uses(activity) {
        match (declared.activities.get(used.text.as_str()), path.iter().position(|outer| used.text == *outer)) {
            (_, Some(start)) => {
                let message = format!("`{used}` uses itself: {} -> {used}", path[start..].join(" -> "));
                declared.refuse("circular_activity", message, used.span);
            }
            (Some(_), _) if path.len() > DEEPEST_USE => {
                declared.refuse("too_large", "activities nest too deeply", used.span)
            }
            (Some(&inner), _) => resolve(declared, inner, path, tried, done),
            (None, _) => {
                let known: Vec<_> = declared.activities.keys().copied().filter(|known| *known != name).collect();
                declared.unknown(
                    "undeclared_activity",
                    format!("no activity `{used}` is declared or imported"),
                    used,
                    known,
                );
            }
        }
    }
    path.pop();
    let mut doubts = Doubts::default();
    let Some(mut resolved) = place_actions(declared, activity, done, &mut doubts) else { return };
    resolve_clauses(declared, &mut resolved, &doubts);
    if doubts.is_empty() {
        done.insert(name, resolved);
    }
}

/// Places all that it can, and notes what each error leaves in doubt.
fn place_actions<'a>(
    declared: &mut Declarations<'a>,
    activity: &'a Activity,
    done: &Activities<'a>,
    doubts: &mut Doubts<'a>,
) -> Option<Resolved<'a>> {
    let players = players(activity).map(|player| (player.role.text.as_str(), player)).collect();
    let mut resolved = Resolved { activity, stages: Vec::new(), flows: Vec::new(), clauses: Vec::new(), players };
    // The roles that each action or used activity offers for merging.
    let mut offered: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (used, alias) in uses(activity) {
        let Some(inner) = done.get(used.text.as_str()) else {
            (doubts.about_actions, doubts.lacks_use) = (true, true);
            continue;
        };
        let first = resolved.stages.len();
        if offered.insert(&alias.text, inner.role_names()).is_some() {
            let problem = Diagnostic::error("declared_twice", format!("`{alias}` is used twice"));
            declared.report(problem.help("tell the two apart with `as`"), alias.span);
            (doubts.about_actions, doubts.lacks_use) = (true, true);
        }
        if first + inner.stages.len() > MOST_STAGES {
            declared.refuse("too_large", format_args!("an activity has at most {MOST_STAGES} actions"), used.span);
            return None;
        }
        let outer = |role: &'a str| merged_into(activity, role, &alias.text).unwrap_or(role);
        resolved.players.extend(inner.players.iter().map(|&(role, player)| (outer(role), player)));
        resolved.flows.extend(inner.flows.iter().map(|flow| Flow {
            from: flow.from + first,
            to: flow.to + first,
            ..flow.clone()
        }));
        resolved.stages.extend(inner.stages.iter().map(|stage| Stage {
            within: [&[alias.text.as_str()], stage.within.as_slice()].concat(),
            roles: stage.roles.map(outer),
            proposers: stage.proposers.iter().copied().map(outer).collect(),
            ..stage.clone()
        }));
    }
    for (role, [part, whole]) in merges(activity) {
        if !offered.contains_key(whole.text.as_str()) {
            let Some(&action) = declared.actions.get(whole.text.as_str()) else {
                let may_be_used = declared.activities.contains_key(whole.text.as_str())
                    || uses(activity).any(|(_, alias)| alias.text == whole.text);
                if !(doubts.lacks_use && may_be_used) {
                    let known: Vec<_> = declared.actions.keys().chain(offered.keys()).copied().collect();
                    let message = format!("no action or used activity is called `{whole}`");
                    declared.unknown("undeclared_action", message, whole, known);
                }
                doubts.about_actions = true;
                doubts.roles.extend([role, part.text.as_str()]);
                continue;
            };
            offered.insert(&whole.text, action.role_names().into());
            // A role that is merged into none keeps its name.
            let roles = action.role_names().map(|own| merged_into(activity, own, &whole.text).unwrap_or(own));
            let (within, proposers, clauses) = Default::default();
            resolved.stages.push(Stage { action, within, roles, proposers, clauses, has_companions: false });
        }
        let known = &offered[whole.text.as_str()];
        let first_role = merged_into(activity, &part.text, &whole.text);
        if !known.contains(&part.text.as_str()) {
            let unmerged = known.iter().copied().filter(|own| merged_into(activity, own, &whole.text).is_none());
            doubts.roles.extend(unmerged.chain([role]));
            declared.unknown("undeclared_role", format!("`{whole}` has no role `{part}`"), part, known.iter().copied());
        } else if first_role != Some(role) {
            doubts.roles.extend(first_role.into_iter().chain([role]));
            declared.refuse("declared_twice", format_args!("`{part} of {whole}` is merged into two roles"), part.span);
        }
    }
    let one_sided = || resolved.stages.iter().filter(|stage| stage.roles[0] == stage.roles[1]);
    for role in one_sided().map(|stage| stage.roles[0]) {
        let parts = merges(activity).filter(|(name, _)| *name == role).map(|(_, [part, _])| part.text.as_str());
        doubts.roles.extend(parts.chain([role]));
    }
    if let Some(stage) = one_sided().next() {
        let message =
            format!("`{}` would be both debtor and creditor of `{}`", stage.roles[0], stage.action.head.relation);
        declared.refuse("one_sided_action", message, activity.name.span);
    }
    Some(resolved)
}

fn merged_into<'a>(activity: &'a Activity, part: &str, whole: &str) -> Option<&'a str> {
    merges(activity).find(|(_, [role, of])| role.text == part && of.text == whole).map(|(name, _)| name)
}
