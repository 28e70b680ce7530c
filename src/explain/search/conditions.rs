//! The nodes for the conditions of a body: a proof of each that is met, and a refutation of each that fails.

use std::sync::Arc;

use super::agenda::Fuel;
use super::context::ProofContext;
use super::misses::Attempt;
use super::scope::{Scope, as_value, computed_by};
use super::solver::{WAYS_COMPARED, Way, unless_bad_value};
use crate::analysis::program::RuleId;
use crate::analysis::rule::{Aggregate, Computation, Condition, Literal, Nested, Term};
use crate::engine::Outcome;
use crate::explain::explanation::{Node, Reason};
use crate::syntax::tree::Function;
use crate::values::{Escaped, Value};

/// The fuel for an absence that a proof rests on, which is a side matter.
const ASIDE: u8 = 4;

/// The fuel for a condition that is not the first to fail in the nearest rule.
pub(super) const RUNNER_UP: u8 = 2;

/// Fills in a node from a way in which a rule gives it.
pub(super) fn conclude(
    context: &mut ProofContext<'_>,
    node: usize,
    reason: Reason,
    rule: RuleId,
    way: Way,
    fuel: &Fuel,
) -> Outcome<()> {
    let (names, rule) = (context.solver.names(rule), &context.program()[rule]);
    let scope = Scope { chosen: &rule.body, ..context.solver.scope(rule.body_as_written(), &names, way) };
    let premises = prove_each(context, &scope, scope.body, fuel)?;
    (context.node(node).reason, context.node(node).premises) = (reason, premises);
    Ok(())
}

/// A node for each of these conditions, which are met. Arithmetic shows in the condition that uses it.
pub(super) fn prove_each<'b>(
    context: &mut ProofContext<'_>,
    scope: &Scope<'_>,
    body: impl IntoIterator<Item = &'b Literal>,
    fuel: &Fuel,
) -> Outcome<Vec<usize>> {
    let has_node =
        |variable| matches!(computed_by(scope.body, variable), Some(Computation::Aggregate(_) | Computation::Call(..)));
    let mut premises = Vec::new();
    for literal in body {
        premises.push(match &literal.condition {
            Condition::Atom(atom) => context.fact(atom.relation, scope.row(atom).unwrap_or_default(), fuel)?,
            Condition::Either(_) => prove_alternative(context, scope, literal, fuel)?,
            Condition::Not(nested) if nested.is_for_all => prove_cases(context, scope, literal, nested)?,
            Condition::Not(nested) if !literal.atoms().is_empty() => refute_all(
                context,
                scope,
                &nested.body,
                &fuel.at_most(if context.level == 0 { fuel.left } else { ASIDE }),
            )?,
            Condition::Compute(result, Computation::Aggregate(aggregate)) => {
                total_node(context, scope, literal, aggregate, scope.values[*result].as_ref())?
            }
            Condition::Compute(result, Computation::Call(..)) if !scope.is_test(&Term::Var(*result)) => {
                context.add(Node::new(scope.condition(literal), true, Reason::Call))?
            }
            Condition::Compute(..) => continue,
            // The node of the aggregate or the call has said what it comes to.
            Condition::Unify(left @ Term::Var(one), right @ Term::Var(other))
                if (has_node(*one) || has_node(*other)) && !scope.is_test(left) && !scope.is_test(right) =>
            {
                continue;
            }
            Condition::Unify(call @ Term::Var(result), Term::Value(_))
            | Condition::Unify(Term::Value(_), call @ Term::Var(result))
                if matches!(computed_by(scope.body, *result), Some(Computation::Call(..))) && !scope.is_test(call) =>
            {
                continue;
            }
            _ if literal.text.is_empty() => continue,
            _ => test_node(context, scope, literal, true)?,
        });
    }
    premises.dedup();
    Ok(premises)
}

/// One node for conditions that are all met.
pub(super) fn prove_all(
    context: &mut ProofContext<'_>,
    scope: &Scope<'_>,
    body: &[Literal],
    fuel: &Fuel,
) -> Outcome<usize> {
    match prove_each(context, scope, body, fuel)? {
        only if only.len() == 1 => Ok(only[0]),
        premises => context.add(Node { premises, ..Node::new(scope.conditions(body), true, Reason::All) }),
    }
}

/// The node for an `or` that holds. In a recursion only the alternative that was chosen is sure not to be circular.
fn prove_alternative(context: &mut ProofContext<'_>, scope: &Scope<'_>, or: &Literal, fuel: &Fuel) -> Outcome<usize> {
    let alternatives = || or.alternatives().into_iter().flatten();
    let mut found = alternatives().find(|body| is_chosen(body, scope.chosen)).map(|body| (body, scope.values.clone()));
    for body in alternatives() {
        if found.is_none() {
            let ways = unless_bad_value(context.solver.inner_ways(scope, body, WAYS_COMPARED))?;
            found = ways.into_iter().flatten().next().map(|values| (body, values));
        }
    }
    let proof = found.map(|(body, values)| prove_all(context, &Scope { values, ..*scope }, body, fuel)).transpose()?;
    context.add(Node { premises: Vec::from_iter(proof), ..Node::new(scope.condition(or), true, Reason::Alternatives) })
}

fn is_chosen(body: &[Literal], chosen: &[Literal]) -> bool {
    body.iter().all(|literal| match literal.alternatives() {
        Some(mut alternatives) => alternatives.any(|body| is_chosen(body, chosen)),
        // Two conditions may be spelt alike, but only copies share their text.
        None => chosen.iter().any(|it| Arc::ptr_eq(&it.text, &literal.text)),
    })
}

/// The node for a `for all` that holds, over a proof of each case.
fn prove_cases(context: &mut ProofContext<'_>, scope: &Scope<'_>, of: &Literal, all: &Nested) -> Outcome<usize> {
    let (cases, conclusion) = all.for_all().unwrap_or_default();
    let (ways, mut premises) = (context.solver.inner_ways(scope, cases, usize::MAX)?, Vec::new());
    let (count, both) = (ways.len(), [cases, conclusion].concat());
    context.level += 1;
    for values in ways.into_iter().take(context.graph.most_listed()) {
        let met = context.solver.inner_ways(&Scope { values, ..*scope }, conclusion, WAYS_COMPARED)?;
        for values in met.into_iter().take(1) {
            premises.push(prove_all(context, &Scope { values, ..*scope }, &both, &Fuel::NONE)?);
        }
    }
    context.level -= 1;
    let reason = Reason::ForAll { more: count - premises.len() };
    context.add(Node { premises, ..Node::new(scope.condition(of), true, reason) })
}

fn test_node(context: &mut ProofContext<'_>, scope: &Scope<'_>, literal: &Literal, holds: bool) -> Outcome<usize> {
    let is_number = |term| matches!(scope.fill(term), Term::Value(Value::Number(_)));
    let compares = matches!(&literal.condition, Condition::Order(left, ..) if is_number(left));
    let statement = scope.condition(literal);
    // Two bare numbers say little without the names that they had.
    let words = (compares && statement != *literal.text).then(|| format!("{statement} ({})", Escaped(&literal.text)));
    context.add(Node { words, ..Node::new(statement, holds, if compares { Reason::Comparison } else { Reason::Test }) })
}

/// The node for an aggregate, over one way for each of its matches.
fn total_node(
    context: &mut ProofContext<'_>,
    scope: &Scope<'_>,
    of: &Literal,
    total: &Aggregate,
    result: Option<&Value>,
) -> Outcome<usize> {
    let ways = context.solver.inner_ways(scope, &total.nested.body, usize::MAX)?;
    let member = |inner: &Scope<'_>| -> Vec<Value> {
        let filled = total.member.iter().map(|term| inner.fill(term));
        filled.filter_map(|term| if let Term::Value(value) = term { Some(value) } else { None }).collect()
    };
    let mut seen = foldhash::HashSet::default();
    let mut matches: Vec<_> = ways.into_iter().map(|values| Scope { values, ..*scope }).collect();
    let values = matches.iter().filter_map(|inner| member(inner).into_iter().next());
    let pairs = values.filter(|pair| pair.as_list().and_then(<[Value]>::last) == result);
    let decisive = match total.function {
        Function::Min | Function::Max => Some(result.cloned()),
        Function::MinBy => Some(pairs.min()),
        Function::MaxBy => Some(pairs.max()),
        _ => None,
    };
    matches.retain(|inner| {
        let member = member(inner);
        decisive.as_ref().is_none_or(|value| member.first() == value.as_ref()) && seen.insert(member)
    });
    context.level += 1;
    let listed = matches.iter().take(context.graph.most_listed());
    let premises = listed.map(|inner| prove_all(context, inner, &total.nested.body, &Fuel::NONE));
    let premises = premises.collect::<Outcome<Vec<_>>>()?;
    context.level -= 1;
    let reason = Reason::Total { more: matches.len() - premises.len() };
    context.add(Node { premises, ..Node::new(scope.condition(of), result.is_some(), reason) })
}

/// One node for conditions that cannot all be met.
pub(super) fn refute_all(
    context: &mut ProofContext<'_>,
    scope: &Scope<'_>,
    body: &[Literal],
    fuel: &Fuel,
) -> Outcome<usize> {
    if let [Literal { condition: Condition::Atom(atom), .. }] = body {
        return context.absent(scope.pattern(atom), fuel);
    }
    if let [only] = body
        && (only.alternatives().is_some() || only.nested().is_some_and(|nested| nested.is_for_all))
    {
        return refute(context, scope, only, fuel);
    }
    let mut node = Node::new(scope.conditions(body), false, Reason::All);
    let known = context.solver.known(scope)?;
    let given: Vec<_> = known.iter().map(|(term, id)| (term, *id)).collect();
    if let Some(Attempt { met, failed, way, .. }) =
        Attempt::of(&mut context.solver, body, scope.values.len(), &given, None)?
    {
        let scope = Scope { values: way, ..*scope };
        node.obstacles = refute_each(context, &scope, failed.iter().map(|&position| &body[position]), fuel)?;
        node.premises = prove_each(context, &scope, met.iter().map(|&position| &body[position]), &Fuel::NONE)?;
    }
    context.add(node)
}

/// A node for each of these conditions, which fail. The first is looked into furthest.
pub(super) fn refute_each<'b>(
    context: &mut ProofContext<'_>,
    scope: &Scope<'_>,
    failed: impl Iterator<Item = &'b Literal>,
    fuel: &Fuel,
) -> Outcome<Vec<usize>> {
    let fuels = std::iter::once(fuel.clone()).chain(std::iter::repeat(fuel.at_most(RUNNER_UP)));
    failed.zip(fuels).map(|(literal, fuel)| refute(context, scope, literal, &fuel)).collect()
}

/// The node for a condition that fails. For a `not`, that is what holds in spite of it.
fn refute(context: &mut ProofContext<'_>, scope: &Scope<'_>, literal: &Literal, fuel: &Fuel) -> Outcome<usize> {
    match &literal.condition {
        Condition::Atom(atom) => return context.absent(scope.pattern(atom), fuel),
        Condition::Either(_) => {
            let each = literal.alternatives().into_iter().flatten().map(|body| match body {
                [only] => refute(context, scope, only, fuel),
                several => refute_all(context, scope, several, fuel),
            });
            let node = Node::new(scope.condition(literal), false, Reason::Alternatives);
            let obstacles = each.collect::<Outcome<_>>()?;
            return context.add(Node { obstacles, ..node });
        }
        Condition::Not(nested) if let Some((cases, conclusion)) = nested.for_all() => {
            let ways = unless_bad_value(context.solver.inner_ways(scope, &nested.body, WAYS_COMPARED))?;
            if let Some(values) = ways.into_iter().flatten().next() {
                let case = Scope { values, ..*scope };
                let premises = vec![prove_all(context, &case, cases, &Fuel::NONE)?];
                let obstacles = vec![match conclusion {
                    [only] => refute(context, &case, only, fuel)?,
                    several => refute_all(context, &case, several, fuel)?,
                }];
                let node = Node::new(scope.condition(literal), false, Reason::ForAll { more: 0 });
                return context.add(Node { premises, obstacles, ..node });
            }
        }
        Condition::Not(nested) if !literal.atoms().is_empty() => {
            let ways = unless_bad_value(context.solver.inner_ways(scope, &nested.body, WAYS_COMPARED))?;
            if let Some(values) = ways.into_iter().flatten().next() {
                return prove_all(context, &Scope { values, ..*scope }, &nested.body, fuel);
            }
        }
        Condition::Compute(result, Computation::Aggregate(aggregate)) => {
            // The head may have asked for another total than there is.
            let mut actual = scope.clone();
            actual.values[*result] = None;
            let ways = unless_bad_value(context.solver.inner_ways(&actual, std::slice::from_ref(literal), 1))?;
            if let Some(ways) = ways {
                let actual = Scope { values: ways.into_iter().next().unwrap_or(actual.values), ..*scope };
                let value = as_value(&actual.fill(&Term::Var(*result))).cloned();
                let total = total_node(context, &actual, literal, aggregate, value.as_ref())?;
                if value.is_none() {
                    return Ok(total);
                }
                let test = test_node(context, scope, literal, false)?;
                context.node(test).premises.push(total);
                return Ok(test);
            }
        }
        Condition::Compute(result, Computation::Call(..)) if scope.values[*result].is_none() => {
            return context.add(Node::new(scope.condition(literal), false, Reason::Call));
        }
        _ => {}
    }
    test_node(context, scope, literal, false)
}
