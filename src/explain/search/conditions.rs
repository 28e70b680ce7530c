//! The nodes for the conditions of a body: a proof of each that is met, and a refutation of each that fails.

use super::agenda::Fuel;
use super::context::ProofContext;
use super::misses::Attempt;
use super::scope::{Scope, as_value};
use super::solver::{WAYS_COMPARED, Way, unless_bad_value};
use crate::analysis::program::RuleId;
use crate::analysis::rule::{Aggregate, Computation, Condition, Literal, Term};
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
    let (body, names) = (&context.program()[rule].body, context.solver.names(rule));
    let premises = prove_each(context, &context.solver.scope(body, &names, way), body, fuel)?;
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
    let is_total = |variable| {
        let gives = |literal: &Literal| matches!(literal.condition, Condition::Compute(it, _) if it == variable);
        scope.body.iter().any(|literal| literal.aggregate().is_some() && gives(literal))
    };
    let mut premises = Vec::new();
    for literal in body {
        premises.push(match &literal.condition {
            Condition::Atom(atom) => context.fact(atom.relation, scope.row(atom).unwrap_or_default(), fuel)?,
            Condition::Not(nested) if !literal.atoms().is_empty() => refute_all(
                context,
                scope,
                &nested.body,
                &fuel.at_most(if context.level == 0 { fuel.left } else { ASIDE }),
            )?,
            Condition::Compute(result, Computation::Aggregate(aggregate)) => {
                total_node(context, scope, literal, aggregate, scope.values[*result].as_ref())?
            }
            Condition::Compute(..) => continue,
            // The node of the aggregate has said what it comes to.
            Condition::Unify(Term::Var(left), Term::Var(right)) if is_total(*left) || is_total(*right) => continue,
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
    let is_extreme = matches!(total.function, Function::Min | Function::Max);
    let matches = ways.into_iter().map(|values| Scope { values, ..*scope }).filter(|inner| {
        let member = member(inner);
        (!is_extreme || member.first() == result) && seen.insert(member)
    });
    let matches: Vec<_> = matches.collect();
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
        _ => {}
    }
    test_node(context, scope, literal, false)
}
