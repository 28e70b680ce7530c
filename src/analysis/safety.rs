//! A rule is safe when its body gives every variable a value, whatever the order of the body.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::rule::{Condition, Literal, Term, Var, Variable, VariableOrigin, bind};
use crate::syntax::{Diagnostic, Source};

fn find_unbound(body: &[Literal], results: &[Term], mut bound: Vec<bool>, unbound: &mut BTreeSet<Var>) {
    bind(body, &mut bound);
    let mut note = |variable: Var| unbound.extend((!bound[variable]).then_some(variable));
    results.iter().for_each(|result| result.each_variable(&mut note));
    body.iter().for_each(|literal| literal.each_variable(&mut note));
    for literal in body {
        let Some(nested) = literal.nested() else { continue };
        let mut inner = bound.clone();
        nested.shared.iter().for_each(|&variable| inner[variable] = true);
        let member = literal.aggregate().map_or(&[][..], |aggregate| &aggregate.member);
        find_unbound(&nested.body, member, inner, unbound);
    }
}

pub(super) fn check(body: &[Literal], head: &[Term], variables: &[Variable], source: &Arc<Source>) -> Vec<Diagnostic> {
    let mut unbound = BTreeSet::new();
    find_unbound(body, head, vec![false; variables.len()], &mut unbound);
    // A variable that only waits for another to be bound is not the one to blame.
    let mut causes = unbound.clone();
    for &suspect in unbound.iter().rev().filter(|_| unbound.len() <= 50) {
        let mut bound = vec![false; variables.len()];
        causes.iter().filter(|&&other| other != suspect).for_each(|&other| bound[other] = true);
        bind(body, &mut bound);
        if bound[suspect] && (variables[suspect].origin != VariableOrigin::Named || is_computed(body, suspect)) {
            causes.remove(&suspect);
        }
    }
    causes
        .into_iter()
        .take(10)
        .map(|variable| unsafe_variable(body, variable, variables).at(source, variables[variable].span))
        .collect()
}

fn is_computed(body: &[Literal], variable: Var) -> bool {
    let ours = Term::Var(variable);
    body.iter().any(|literal| {
        matches!(&literal.condition, Condition::Unify(left, right) if *left == ours || *right == ours)
            || matches!(&literal.condition, Condition::Either(nested) if nested.shared.contains(&variable))
    })
}

fn unsafe_variable(body: &[Literal], variable: Var, variables: &[Variable]) -> Diagnostic {
    let Variable { name, origin, .. } = &variables[variable];
    let problem = Diagnostic::error("unsafe_variable", format!("nothing gives `{name}` a value"));
    let user = body.iter().find(|literal| literal.nested().is_some_and(|nested| nested.shared.contains(&variable)));
    let problem = problem.help(match user {
        _ if *origin == VariableOrigin::Anonymous => format!("`{name}` can match a value, but cannot stand for one"),
        _ if body.is_empty() => format!("a fact has no variables; as text it is written \"{name}\""),
        Some(user) if user.aggregate().is_some() => {
            format!("`{name}` picks the aggregate's group, so a relation outside the braces must bind it")
        }
        Some(user) if user.alternatives().is_some() => {
            format!("`{name}` needs a value from every alternative, or from a condition beside them")
        }
        Some(_) => format!("`not` and `!=` only test: bind `{name}` in a relation, or write `_` for any value"),
        None => format!("use `{name}` in a relation of the body, or set it with `=`"),
    });
    let used_once = variables.iter().filter(|other| other.origin == VariableOrigin::Named && other.uses == 1);
    problem.suggest(name, used_once.map(|other| other.name.as_str()))
}
