//! The nodes for rules that would give something but do not: each has the conditions that it met, and what stops it.

use super::agenda::Fuel;
use super::conditions::{RUNNER_UP, conclude, prove_each, refute_each};
use super::context::ProofContext;
use super::misses::Miss;
use super::phrases::{Tense, in_words};
use super::scope::{Pattern, spell_atom};
use crate::analysis::program::RuleId;
use crate::engine::Outcome;
use crate::explain::explanation::{Node, Reason};
use crate::syntax::tree::Effect;
use crate::values::Value;

/// How many rules are shown for one absence.
pub(super) const MOST_MISSES: usize = 3;

/// The nearest of these rules to a pattern, nearest first.
pub(super) fn list_misses(
    context: &mut ProofContext<'_>,
    node: usize,
    rules: &[RuleId],
    pattern: &Pattern,
    fuel: &Fuel,
) -> Outcome<()> {
    let mut misses = Vec::new();
    let program = context.program();
    for &rule in rules.iter().filter(|&&rule| !program[rule].is_further_expansion()) {
        misses.extend(Miss::find(&mut context.solver, rule, pattern)?);
    }
    misses.sort_by_key(Miss::distance);
    for (place, miss) in misses.iter().take(MOST_MISSES).enumerate() {
        let is_followed = place == 0 || fuel.trail.len() <= 1;
        let missed = miss_node(context, miss, &fuel.at_most(if is_followed { fuel.left } else { RUNNER_UP }))?;
        context.node(node).obstacles.push(missed);
    }
    Ok(())
}

/// The node for a miss.
pub(super) fn miss_node(context: &mut ProofContext<'_>, miss: &Miss, fuel: &Fuel) -> Outcome<usize> {
    let (head, scope) = (&context.program()[miss.rule].head, miss.scope(context.program()));
    let statement = spell_atom(&context.program()[head.relation].name, &scope.pattern(head).spell(context.program()));
    context.level += 1;
    let premises = met_nodes(context, miss)?;
    let (reason, obstacles) = match scope.row(head).filter(|_| miss.attempt.met.len() == miss.body.len()) {
        Some(row) => (Reason::Futile { rule: context.cite(miss.rule) }, vec![futility(context, miss.rule, row)?]),
        None => {
            let reason = Reason::Missed { rule: context.cite(miss.rule), others: miss.attempt.others };
            (reason, refute_each(context, &scope, miss.failed(), fuel)?)
        }
    };
    context.level -= 1;
    context.add(Node { premises, obstacles, ..Node::new(statement, false, reason) })
}

/// The nodes for as many conditions as can be met of a rule that gives the pattern.
pub(super) fn conditions_met(context: &mut ProofContext<'_>, rule: RuleId, pattern: &Pattern) -> Outcome<Vec<usize>> {
    let miss = if context.solver.is_judged { Miss::find(&mut context.solver, rule, pattern)? } else { None };
    miss.map_or(Ok(Vec::new()), |miss| met_nodes(context, &miss))
}

fn met_nodes(context: &mut ProofContext<'_>, miss: &Miss) -> Outcome<Vec<usize>> {
    let met = miss.attempt.met.iter().filter(|&&position| position >= miss.asked).map(|&position| &miss.body[position]);
    prove_each(context, &miss.scope(context.program()), met, &Fuel::NONE)
}

/// What keeps a row from being added although a rule calls for it: deletion wins, or it holds already.
fn futility(context: &mut ProofContext<'_>, adder: RuleId, row: Vec<Value>) -> Outcome<usize> {
    let (program, relation) = (context.program(), context.program()[adder].head.relation);
    let ids = context.solver.machine.intern_row(&row)?;
    for rule in context.solver.effects(relation, Effect::Delete) {
        if let Some(way) = context.solver.support(rule, &ids, None)? {
            let statement = spell_atom(&program[relation].name, &row);
            let words = in_words(program, relation, &row, Tense::Holds);
            let node = context.add(Node { words, ..Node::new(statement, false, Reason::Unexplored) })?;
            let reason = Reason::Deleted { rule: context.cite(rule) };
            conclude(context, node, reason, rule, way, &Fuel::NONE)?;
            return Ok(node);
        }
    }
    if context.solver.machine.is_visible(relation, &ids) && context.solver.machine.origin(relation, &ids).is_some() {
        return context.fact(relation, row, &Fuel::NONE);
    }
    context.withheld()
}
