//! Warnings: rules that are legal, but cannot be what their author meant.

use std::cmp::Ordering;

use super::program::{Program, Provenance, RelationId};
use super::rule::{Atom, Condition, Literal, Rule, Term, VariableOrigin};
use crate::syntax::Diagnostic;
use crate::syntax::tree::{Comparison, Effect, RelationKind};
use crate::values::Value;

/// Comparing each condition with each source of its relation is only worth it while the sources are few.
const MOST_SOURCES: usize = 1000;

pub(super) fn lone_variables(program: &Program, rule: &Rule) -> Vec<Diagnostic> {
    let named = || rule.variables.iter().filter(|variable| variable.origin == VariableOrigin::Named);
    let lone = named().filter(|variable| variable.uses == 1 && !variable.name.starts_with('_'));
    lone.take(10)
        .map(|variable| {
            let name = &variable.name;
            Diagnostic::warning("singleton_variable", format!("`{name}` is used only once"))
                .at(&program.sources[variable.span.source], variable.span)
                .help(format!("if any value will do, write `_` or `_{name}`"))
                .replace(name, "_")
                .suggest(name, named().map(|other| other.name.as_str()).filter(|_| name.len() > 2))
        })
        .collect()
}

pub(super) fn dead_rules(program: &Program) -> Vec<Diagnostic> {
    let mut producers = vec![Vec::new(); program.relations.len()];
    for rule in program.rules.iter().filter(|rule| rule.effect != Some(Effect::Delete)) {
        producers[rule.head.relation.0].push(&rule.head);
    }
    let inhabited = inhabited(program, &producers);
    let why_dead = |rule: &Rule, literal: &Literal| match literal.atom() {
        Some(atom) if !inhabited[atom.relation.0] => {
            Some(format!("nothing ever makes `{}` true", program[atom.relation].name))
        }
        Some(atom) if !can_match(program, atom, &producers[atom.relation.0]) => {
            Some(format!("no fact or rule of `{}` has this shape", program[atom.relation].name))
        }
        _ if is_false(literal) => Some("this is never true".to_owned()),
        _ => rule
            .body_as_written()
            .iter()
            .find(|other| contradicts(literal, other))
            .map(|other| format!("this contradicts `{}`", other.text)),
    };
    let warn = |rule: &Rule| {
        let (literal, why) = rule.body.iter().find_map(|literal| Some((literal, why_dead(rule, literal)?)))?;
        let is_always_needed = rule.body_as_written().iter().any(|it| it.span == literal.span);
        let what = if is_always_needed { "this rule can never fire" } else { "this alternative can never hold" };
        let warning = Diagnostic::warning("never_fires", format!("{what}: {why}"));
        Some(warning.at(&program.sources[literal.span.source], literal.span))
    };
    program.rules.iter().filter(|rule| !rule.is_lowered()).filter_map(warn).collect()
}

/// Whether the host, or a file loaded some other day, may supply rows that this program does not show.
fn is_open(program: &Program, relation: RelationId) -> bool {
    program[relation].provenance == Provenance::Declared && program[relation].kind != RelationKind::State
}

fn inhabited(program: &Program, producers: &[Vec<&Atom>]) -> Vec<bool> {
    let mut inhabited = vec![false; producers.len()];
    let mut readers = vec![Vec::new(); producers.len()];
    let mut pending: Vec<_> =
        program.relation_ids().filter(|&id| is_open(program, id) || !program[id].facts.is_empty()).collect();
    let needs =
        |rule: &Rule| rule.body.iter().filter_map(Literal::atom).map(|atom| atom.relation.0).collect::<Vec<_>>();
    for rule in program.rules.iter().filter(|rule| rule.effect != Some(Effect::Delete)) {
        needs(rule).into_iter().for_each(|relation| readers[relation].push(rule));
        pending.extend(needs(rule).is_empty().then_some(rule.head.relation));
    }
    while let Some(RelationId(relation)) = pending.pop() {
        if !std::mem::replace(&mut inhabited[relation], true) {
            let enabled =
                readers[relation].iter().filter(|rule| needs(rule).into_iter().all(|needed| inhabited[needed]));
            pending.extend(enabled.map(|rule| rule.head.relation));
        }
    }
    inhabited
}

fn can_match(program: &Program, atom: &Atom, heads: &[&Atom]) -> bool {
    let facts = &program[atom.relation].facts.stated;
    is_open(program, atom.relation)
        || !program[atom.relation].facts.loaded.is_empty()
        || facts.len() + heads.len() > MOST_SOURCES
        || heads
            .iter()
            .any(|head| atom.arguments.iter().zip(&head.arguments).all(|(ours, theirs)| ours.overlaps(theirs)))
        || facts.iter().any(|fact| atom.arguments.iter().zip(&fact.values).all(|(ours, theirs)| ours.admits(theirs)))
}

fn is_false(literal: &Literal) -> bool {
    match &literal.condition {
        Condition::Unify(left, right) => !left.overlaps(right),
        Condition::Order(Term::Value(left), comparison, Term::Value(right)) => {
            left.kind() == right.kind() && !comparison.admits(left.cmp(right))
        }
        Condition::Order(left, comparison, right) => left == right && !comparison.admits(Ordering::Equal),
        Condition::Member { item, list: Term::Value(Value::List(items)), .. } => {
            !items.iter().any(|it| item.admits(it))
        }
        Condition::Not(nested) => {
            matches!(nested.body.as_slice(), [Literal { condition: Condition::Unify(left, right), .. }] if left == right)
        }
        _ => false,
    }
}

fn contradicts(literal: &Literal, other: &Literal) -> bool {
    if let (Condition::Not(nested), Some(held)) = (&literal.condition, other.atom())
        && let [Literal { condition: Condition::Atom(denied), .. }] = nested.body.as_slice()
    {
        let covers = |(denied, held): (&Term, &Term)| {
            denied == held
                || matches!(denied, Term::Var(local) if !nested.shared.contains(local) && uses(nested, *local) == 1)
        };
        return denied.relation == held.relation && denied.arguments.iter().zip(&held.arguments).all(covers);
    }
    let (Some((term, ours, low)), Some((same, theirs, high))) = (bound(literal), bound(other)) else { return false };
    // Two bounds cut the values into at most five stretches. Look for one that satisfies both.
    let stretches: &[(Ordering, Ordering)] = {
        use Ordering::{Equal, Greater, Less};
        match low.cmp(high) {
            Equal => &[(Less, Less), (Equal, Equal), (Greater, Greater)],
            Less => &[(Less, Less), (Equal, Less), (Greater, Less), (Greater, Equal), (Greater, Greater)],
            Greater => return false,
        }
    };
    term == same && !stretches.iter().any(|&(to_low, to_high)| ours.admits(to_low) && theirs.admits(to_high))
}

fn uses(nested: &super::rule::Nested, variable: usize) -> usize {
    let mut count = 0;
    nested.body.iter().for_each(|literal| literal.each_variable(&mut |used| count += usize::from(used == variable)));
    count
}

/// Reads a literal as `variable <comparison> value`.
fn bound(literal: &Literal) -> Option<(&Term, Comparison, &Value)> {
    match &literal.condition {
        Condition::Unify(term @ Term::Var(_), Term::Value(value)) => Some((term, Comparison::Equal, value)),
        Condition::Order(term @ Term::Var(_), comparison, Term::Value(value)) => Some((term, *comparison, value)),
        _ => None,
    }
}
