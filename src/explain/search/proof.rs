//! Why something holds: the rule that derives it, or the rule that added it in its step.

use std::collections::BTreeSet;

use super::agenda::Fuel;
use super::background::add_background;
use super::conditions::{conclude, prove_all, refute_all};
use super::context::ProofContext;
use super::missed_rules::conditions_met;
use super::scope::{Pattern, Scope};
use super::solver::Problem;
use crate::analysis::Goal;
use crate::analysis::program::RelationId;
use crate::analysis::rule::{Condition, Literal};
use crate::conversation::Utterance;
use crate::conversation::advising::rows_on;
use crate::conversation::vocabulary::AdviceRelations;
use crate::engine::Outcome;
use crate::explain::explanation::{Node, Reason};
use crate::log::timeline::StepKind;
use crate::syntax::tree::Effect;
use crate::values::Value;

/// Makes the roots for a goal, and says whether it holds.
pub(super) fn prove_goal(context: &mut ProofContext<'_>, goal: &Goal) -> Outcome<bool> {
    let (body, variables): (Vec<_>, _) = (goal.body.iter().collect(), goal.variables.len());
    let names: Vec<_> = goal.variables.iter().map(|variable| variable.name.clone()).collect();
    let mut ways = context.solver.ways(Problem { body: &body, variables, given: &[], below: None }, usize::MAX)?;
    let holds = !ways.is_empty();
    context.graph.more = ways.len().saturating_sub(context.graph.most_listed());
    ways.truncate(context.graph.most_listed());
    for way in ways {
        let scope = context.solver.scope(&goal.body, &names, way);
        let is_denial = matches!(body.as_slice(), [Literal { condition: Condition::Not(_), .. }]);
        let root = prove_all(context, &scope, &goal.body, &if is_denial { Fuel::FULL } else { Fuel::NONE })?;
        add_root(context, root, &scope)?;
    }
    if !holds {
        let scope = context.solver.scope(&goal.body, &names, vec![None; variables]);
        let root = refute_all(context, &scope, &goal.body, &Fuel::FULL)?;
        add_root(context, root, &scope)?;
    }
    Ok(holds)
}

/// Makes a root for each row of advice on these points of the utterance that is being considered.
pub(super) fn prove_advice(
    context: &mut ProofContext<'_>,
    utterance: &Utterance,
    points: &BTreeSet<usize>,
) -> Outcome<()> {
    let Some(AdviceRelations { advice, .. }) = context.vocabulary.advice else { return Ok(()) };
    let mut rows = Vec::new();
    for &point in points {
        rows.extend(rows_on(context.solver.machine, advice, utterance, &utterance.points[point])?);
    }
    context.graph.more += rows.len().saturating_sub(context.graph.most_listed());
    for row in rows.into_iter().take(context.graph.most_listed()) {
        let root = context.fact(advice, row, &Fuel::NONE)?;
        context.graph.roots.push(root);
    }
    Ok(())
}

fn add_root(context: &mut ProofContext<'_>, root: usize, scope: &Scope<'_>) -> Outcome<()> {
    context.graph.roots.push(root);
    match scope.body {
        [Literal { condition: Condition::Atom(atom), .. }] => add_background(context, root, &scope.pattern(atom)),
        _ => Ok(()),
    }
}

/// Proves a row of a view or event. In a recursive one, only rows of lower rank may support it.
pub(super) fn prove_derived(
    context: &mut ProofContext<'_>,
    node: usize,
    relation: RelationId,
    row: &[Value],
    fuel: &Fuel,
) -> Outcome<()> {
    let (program, ids) = (context.program(), context.solver.machine.intern_row(row)?);
    let rank = context.solver.machine.rank(relation, &ids)?;
    // The rule that brings in the relation's facts is the last, and a fact is the shortest proof.
    let (stated, written): (Vec<_>, Vec<_>) =
        program[relation].rules.iter().partition(|&&rule| context.solver.facts_read_by(rule).is_some());
    for rule in stated.into_iter().chain(written) {
        if let Some(way) = context.solver.support(rule, &ids, rank)? {
            return match context.solver.facts_read_by(rule) {
                Some(facts) => context.stated(node, facts, row),
                None => {
                    let reason = Reason::Derived { rule: context.cite(rule) };
                    conclude(context, node, reason, rule, way, fuel)
                }
            };
        }
    }
    Ok(())
}

/// Proves a change by a rule that really made it. What the view cannot derive of that rule's body is withheld.
pub(super) fn prove_change(
    context: &mut ProofContext<'_>,
    node: usize,
    of: RelationId,
    effect: Effect,
    row: Vec<Value>,
    fuel: &Fuel,
) -> Outcome<()> {
    let (ids, key) = (context.solver.machine.intern_row(&row)?, (of, effect, row));
    context.put_in_step(node);
    let Some(step) = context.step() else { return Ok(()) };
    let rules = match step.kind {
        StepKind::RulesBegin if context.solver.machine.origin(of, &ids).is_none() => return Ok(()),
        StepKind::RulesBegin => {
            context.node(node).at_change = Some(step.edition).filter(|&change| change > 0);
            return context.stated(node, of, &key.2);
        }
        StepKind::RulesEnd => {
            (context.node(node).reason, context.node(node).at_change) = (Reason::Dropped, Some(step.edition + 1));
            return Ok(());
        }
        _ => step.changes.get(&key).filter(|_| step.said().is_some() || step.alarm().is_some()),
    };
    let mut rules = rules.cloned().unwrap_or_default();
    rules.sort_by_key(|&rule| context.program()[rule].policy.is_none());
    let Some(&first) = rules.first() else {
        context.node(node).reason = Reason::Withheld;
        return Ok(());
    };
    let reason = |rule| if effect == Effect::Add { Reason::Added { rule } } else { Reason::Deleted { rule } };
    context.node(node).reason = reason(context.cite(first));
    if !context.graph.has_room(context.level - 1)
        && (!context.is_agents_view || Some(of) == context.vocabulary.commitment)
    {
        let rest = context.add(Node::new("its conditions".into(), true, Reason::Unexplored))?;
        context.node(node).premises = vec![rest];
        return Ok(());
    }
    for rule in rules {
        if let Some(way) = context.solver.support(rule, &ids, None)? {
            let reason = reason(context.cite(rule));
            return conclude(context, node, reason, rule, way, fuel);
        }
    }
    // A step tells its parties which policy changed a commitment. For other state, that could be news to them.
    if Some(of) != context.vocabulary.commitment && context.solver.effects(of, effect).len() > 1 {
        context.node(node).reason = Reason::Withheld;
        return Ok(());
    }
    let mut premises = conditions_met(context, first, &Pattern::of_row(of, key.2))?;
    premises.push(context.withheld()?);
    context.node(node).premises = premises;
    Ok(())
}
