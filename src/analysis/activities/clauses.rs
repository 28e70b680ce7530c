//! The clauses of an activity: what each refers to, and whether something supplies each input.

use std::collections::BTreeSet;

use super::declarations::Declarations;
use super::doubts::Doubts;
use super::info::{ClauseInfo, Flow};
use super::patterns::{self, as_term, is_same_data, variable_name};
use super::resolved::{CheckedClause, Owed, Resolved};
use crate::syntax::tree::Term;
use crate::syntax::tree::activities::{Clause, ConstraintForm, Item, Subject, Tie};
use crate::syntax::{Diagnostic, Span};
use crate::values::Text;

pub(super) fn resolve_clauses<'a>(declared: &mut Declarations<'a>, resolved: &mut Resolved<'a>, doubts: &Doubts<'_>) {
    for item in &resolved.activity.items {
        let Item::Clause(written) = item else { continue };
        let Some(clause) = resolve_clause(declared, written, resolved, doubts) else { continue };
        resolved.flows.extend(flows(&clause, resolved));
        let stage = &mut resolved.stages[clause.subject.stage];
        let inputs = &written.subject.action.arguments;
        stage.clauses.push(ClauseInfo {
            activity: resolved.activity.name.to_string(),
            discharges: written.discharges,
            role: written.role.to_string(),
            action: clause.subject.action.to_string(),
            fixes_inputs: inputs.iter().filter_map(variable_name).collect::<BTreeSet<_>>().len() < inputs.len(),
            constraints: written.constraints.iter().map(|it| it.to_string().trim_end_matches('.').into()).collect(),
        });
        if !written.discharges && !stage.proposers.contains(&clause.parties()[0]) {
            stage.proposers.push(clause.parties()[0]);
        }
        stage.has_companions |= !written.discharges && clause.has_companions();
        resolved.clauses.push(clause);
    }
    for position in 0..resolved.clauses.len() {
        check_supply(declared, &resolved.clauses[position], resolved, doubts);
        resolved.clauses[position].lacks_companions |= !resolved.clauses[position].satisfies_companions(resolved);
    }
}

fn resolve_clause<'a>(
    declared: &mut Declarations<'a>,
    written: &'a Clause,
    resolved: &Resolved<'a>,
    doubts: &Doubts<'_>,
) -> Option<CheckedClause<'a>> {
    let owed = |declared: &mut Declarations<'a>, subject| {
        let stage = stage_of(declared, subject, resolved, doubts)?;
        Some(Owed { roles: resolved.stages[stage].roles, action: as_term(&subject.action), stage })
    };
    let (role, problems) = (&written.role, declared.problems.len());
    let is_known = resolved.role_names().contains(&role.text.as_str());
    // An action that is missing would have brought its own roles.
    let may_be_missing = doubts.lacks_use
        || doubts.about_actions && declared.actions.values().any(|it| it.role_names().contains(&role.text.as_str()));
    if !is_known && !may_be_missing && doubts.spare([role.text.as_str()]) {
        let message = format!("`{}` has no role `{role}`", resolved.activity.name);
        declared.unknown("undeclared_role", message, role, resolved.role_names());
    }
    let subject = owed(declared, &written.subject)?;
    let are_parties_sure =
        (is_known || !may_be_missing) && doubts.spare(subject.roles.into_iter().chain([&*role.text]));
    if is_known && are_parties_sure && !subject.roles.contains(&role.text.as_str()) {
        let message =
            format!("`{role}` is neither the debtor nor the creditor of `{}`", written.subject.action.relation);
        declared.unknown("undeclared_role", message, role, subject.roles);
    }
    let stage = &resolved.stages[subject.stage];
    let narrows = !stage.within.is_empty();
    let lacks_companions = narrows && stage.has_companions && !written.discharges;
    let (ties, informs, conditions, chosen, revised) = Default::default();
    let mut clause =
        CheckedClause { written, subject, narrows, lacks_companions, ties, informs, conditions, chosen, revised };
    let mut is_whole = true;
    for constraint in &written.constraints {
        match &constraint.form {
            ConstraintForm::About(tie, other) => {
                let Some(other) = owed(declared, other) else {
                    is_whole = false;
                    continue;
                };
                let is_sure = are_parties_sure && doubts.spare(other.roles);
                let is_companion = matches!(tie, Tie::WithPropose | Tie::WithDischarge);
                if is_sure && is_companion && !clause.is_between_parties(&other) {
                    let message = "one utterance is between two agents, and this action is not between the same two";
                    declared.refuse("other_parties", message, constraint.span);
                } else if is_sure && !other.roles.contains(&role.text.as_str()) {
                    declared.refuse(
                        "other_parties",
                        format_args!("the {role} has no part in this action"),
                        constraint.span,
                    );
                }
                clause.ties.push((*tie, other, constraint.span));
            }
            ConstraintForm::Inform(data) => {
                clause.informs.extend(declared.is_plain(std::slice::from_ref(data)).then_some(data))
            }
            ConstraintForm::If(body) => clause.conditions.push((body, constraint.span)),
            ConstraintForm::Choose(names) => clause.chosen.extend(names.iter().map(|name| name.text.clone())),
            ConstraintForm::Revise(names) => {
                let inputs = patterns::variables(&clause.subject.action);
                for name in names.iter().filter(|name| !inputs.contains(&name.text)) {
                    let message = format!("`{name}` is not an input of `{}`", written.subject.action);
                    declared.unknown("unknown_input", message, name, inputs.iter().map(Text::as_str));
                }
                clause.revised.extend(names.iter().map(|name| name.text.clone()));
            }
        }
    }
    (is_whole && declared.problems.len() == problems).then_some(clause)
}

/// An input comes from a commitment that is held, from an action's output, from a condition, by choice, or
/// from a proposal alongside that has such a source.
fn check_supply<'a>(
    declared: &mut Declarations<'a>,
    clause: &CheckedClause<'a>,
    resolved: &Resolved<'a>,
    doubts: &Doubts<'_>,
) {
    let unplaced: Vec<_> = declared.actions.values().copied().filter(|_| doubts.about_actions).collect();
    let outputs =
        || resolved.stages.iter().map(|it| it.action).chain(unplaced.iter().copied()).flat_map(|it| &it.outputs);
    let is_output = |data: &&&Term| outputs().any(|output| is_same_data(&output.form, &data.form));
    let held = clause.ties.iter().filter(|(tie, owed, _)| match tie {
        Tie::WithPropose => doubts.about_actions || owed.clauses(resolved).any(CheckedClause::has_source),
        _ => *tie != Tie::Unless,
    });
    let sources = held.map(|(_, owed, _)| &owed.action).chain(clause.informs.iter().filter(is_output).copied());
    let mut supplied: BTreeSet<Text> =
        sources.flat_map(patterns::variables).chain(clause.chosen.iter().cloned()).collect();
    supplied.extend(clause.conditions.iter().flat_map(|(body, _)| patterns::mentioned(body)));
    if clause.narrows || clause.written.discharges {
        return;
    }
    for leaf in patterns::leaves(&clause.subject.action) {
        if let Some(name) = variable_name(leaf).filter(|name| supplied.insert((*name).clone())) {
            let problem = Diagnostic::error("unsupplied_input", format!("nothing supplies the input `{name}`"));
            let help = format!("take it from an action that is held or from what one gives, or add `choose {name}.`");
            declared.report(problem.help(help), leaf.span);
        }
    }
}

/// The position among an activity's stages of the action that a clause names.
fn stage_of<'a>(
    declared: &mut Declarations<'a>,
    subject: &Subject,
    resolved: &Resolved<'a>,
    doubts: &Doubts<'_>,
) -> Option<usize> {
    let (action, name) = (declared.action(&subject.action)?, &subject.action.relation);
    let places = || (0..resolved.stages.len()).filter(|&place| std::ptr::eq(resolved.stages[place].action, action));
    let wanted = subject.within.as_ref().map(|alias| alias.text.as_str());
    let mut found: Vec<_> =
        places().filter(|&place| resolved.stages[place].within.first().copied() == wanted).collect();
    if found.is_empty() && wanted.is_none() {
        found = places().collect();
    }
    let problem = match (found.as_slice(), wanted) {
        ([only], _) => return Some(*only),
        ([], _) if doubts.about_actions => return None,
        _ if doubts.lacks_use => return None,
        ([], Some(alias)) => Diagnostic::error("undeclared_action", format!("no used activity `{alias}` has `{name}`")),
        ([], None) => {
            let [debtor, _] = action.role_names();
            Diagnostic::error("undeclared_action", format!("`{name}` is not part of `{}`", resolved.activity.name))
                .help(format!("give a role a part in it, as in `role ... = {debtor} of {name}.`"))
        }
        _ => Diagnostic::error("ambiguous_action", format!("`{name}` has more than one place in this activity"))
            .help("name the used activity after it, with `in`"),
    };
    declared.report(problem, subject.action.span);
    None
}

impl Owed<'_> {
    /// The clauses under which it may be proposed.
    fn clauses<'r, 'a>(&self, resolved: &'r Resolved<'a>) -> impl Iterator<Item = &'r CheckedClause<'a>> {
        resolved.clauses.iter().filter(|clause| clause.subject.stage == self.stage && !clause.written.discharges)
    }
}

impl CheckedClause<'_> {
    fn has_source(&self) -> bool {
        !(self.chosen.is_empty() && self.informs.is_empty() && self.conditions.is_empty())
            || self.ties.iter().any(|(tie, ..)| matches!(tie, Tie::While | Tie::WithDischarge))
    }

    /// The proposals and discharges that it calls for, its own among them.
    fn points(&self) -> impl Iterator<Item = (Tie, usize)> {
        let own = if self.written.discharges { Tie::WithDischarge } else { Tie::WithPropose };
        let ties = self.ties.iter().map(|(tie, owed, _)| (*tie, owed.stage));
        ties.filter(|(tie, _)| matches!(tie, Tie::WithPropose | Tie::WithDischarge)).chain([(own, self.subject.stage)])
    }

    /// Whether its points include all that the proposals alongside it call for in their turn.
    fn satisfies_companions(&self, resolved: &Resolved<'_>) -> bool {
        let is_covered = |other: &CheckedClause<'_>| {
            other.points().all(|point| self.points().any(|own| own == point))
                && other.informs.iter().all(|data| self.informs.iter().any(|own| is_same_data(&own.form, &data.form)))
        };
        let mut alongside = self.ties.iter().filter(|(tie, ..)| *tie == Tie::WithPropose).map(|(_, owed, _)| owed);
        alongside.all(|owed| owed.clauses(resolved).next().is_none() || owed.clauses(resolved).any(is_covered))
    }

    fn has_companions(&self) -> bool {
        !self.informs.is_empty() || self.points().count() > 1
    }
}

fn flows(clause: &CheckedClause<'_>, resolved: &Resolved<'_>) -> Vec<Flow> {
    // The inputs, and then whatever shares a condition with those.
    let mut needed = patterns::variables(&clause.subject.action);
    let conditions = || clause.conditions.iter().flat_map(|(body, _)| body.chunks(1)).map(patterns::mentioned);
    while let Some(more) = conditions()
        .find(|it| needed.iter().any(|name| it.contains(name)) && it.iter().any(|name| !needed.contains(name)))
    {
        needed.extend(more.into_iter().filter(|name| !needed.contains(name)).collect::<Vec<_>>());
    }
    let flow = |(tie, owed, _): &(Tie, Owed<'_>, Span)| {
        let outputs = &resolved.stages[owed.stage].action.outputs;
        let given =
            clause.informs.iter().filter(|data| outputs.iter().any(|output| is_same_data(&output.form, &data.form)));
        let offered: Vec<_> = given.copied().chain([&owed.action]).flat_map(patterns::variables).collect();
        let mut data: Vec<_> = needed.iter().map(ToString::to_string).collect();
        data.retain(|name| matches!(tie, Tie::While | Tie::WithDischarge) && offered.iter().any(|it| it == name));
        Flow { from: owed.stage, to: clause.subject.stage, tie: tie.keywords(), data }
    };
    clause.ties.iter().map(flow).collect()
}
