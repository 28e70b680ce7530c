//! Refusing the scenarios that would verify for the wrong reason, or never.

use std::collections::BTreeSet;

use super::relations::ScenarioRelations;
use crate::analysis::program::{Program, Provenance, RelationId};
use crate::analysis::rule::{Literal, Rule, Term};
use crate::syntax::tree::RelationKind;
use crate::syntax::{Diagnostic, Diagnostics, Span};
use crate::values::Value;

pub(super) fn validate(
    program: &Program,
    relations: &ScenarioRelations,
    scenario_file: &str,
) -> Result<(), Diagnostics> {
    let mut problems = history_readers(program, relations);
    problems.extend(unread(program, scenario_file));
    for property in [relations.never, relations.possible, relations.at_end, relations.despite_silence] {
        problems.extend(first_arguments(program, property).into_iter().filter(|(name, _)| name.is_none()).map(
            |(_, span)| {
                let problem = program.error_at(span, "bad_scenario", "the name of a property has no variables in it");
                problem.help(format!("write it as `{}(\"what this means\") :- ...`", program[property].name))
            },
        ));
    }
    if problems.is_empty() { Ok(()) } else { Err(Diagnostics(problems)) }
}

/// The first argument of each fact and rule of a relation, if it is a value, and where it is written.
pub(super) fn first_arguments(program: &Program, relation: RelationId) -> Vec<(Option<Value>, Span)> {
    let holds_its_facts = |&id: &RelationId| id == relation || program[id].provenance == Provenance::FactsOf(relation);
    let mut all = Vec::new();
    for part in program.relation_ids().filter(holds_its_facts).map(|id| &program[id]) {
        all.extend(part.facts.iter().map(|fact| (fact.values.first().cloned(), fact.span)));
        for rule in part.rules.iter().map(|&rule| &program[rule]).filter(|rule| rule.written.is_some()) {
            let name = rule.head.arguments.first();
            all.push((if let Some(Term::Value(name)) = name { Some(name.clone()) } else { None }, rule.span));
        }
    }
    all
}

/// Whether a rule runs as part of a step.
fn is_in_step(program: &Program, rule: &Rule) -> bool {
    program[rule.head.relation].kind != RelationKind::View
}

/// History differs on every path, so nothing that the verifier evaluates may read it.
fn history_readers(program: &Program, relations: &ScenarioRelations) -> Vec<Diagnostic> {
    let in_step = || program.rules.iter().filter(|rule| is_in_step(program, rule));
    let read = in_step().flat_map(Rule::atoms).map(|atom| atom.relation).chain(relations.watched());
    let strata = program.reached_from(read.map(|relation| program[relation].stratum));
    let views = strata.into_iter().flat_map(|stratum| program.rules_of(stratum)).map(|rule| &program[rule]);
    let literals = views.filter(|rule| !is_in_step(program, rule)).chain(in_step()).flat_map(|rule| &rule.body);
    let history = |literal: &Literal| {
        let read = literal.atoms().into_iter().find(|atom| program[atom.relation].kind == RelationKind::History)?;
        Some((literal.span, &program[read.relation].name))
    };
    let refuse = |(span, name)| {
        program
            .error_at(span, "reads_history", format!("this reads `{name}`, which would make every path a new state"))
            .help("keep what matters of the past in state of its own: `state seen(X).` and `+seen(X) :- agreed(X).`")
    };
    literals.filter_map(history).map(refuse).collect()
}

/// A misspelt `never` would define a relation of its own, and the property would go unchecked.
fn unread(program: &Program, scenario_file: &str) -> Vec<Diagnostic> {
    let read: BTreeSet<_> = program.rules.iter().flat_map(Rule::atoms).map(|atom| atom.relation).collect();
    let declared = program.relations.iter().filter(|it| it.provenance == Provenance::Declared && !it.is_private);
    let known: Vec<_> = declared.map(|relation| relation.name.as_str()).collect();
    let unread = program.relation_ids().filter(|id| !read.contains(id)).map(|id| &program[id]);
    unread
        .filter(|it| it.provenance == Provenance::Defined && program.sources[it.span.source].name() == scenario_file)
        .map(|relation| {
            let name = &relation.name;
            program
                .error_at(relation.span, "bad_scenario", format!("nothing reads `{name}`"))
                .help(format!("if it is there for a goal, declare it: `view {name}(...).`"))
                .suggest(name, known.iter().copied())
        })
        .collect()
}
