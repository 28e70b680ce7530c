//! What a `not` in a proof rests on: the rules that would give what it forbids, and what stops each of them.
//!
//! Only rules that apply count, which are those that fail only at a comparison or a `not`. What stops them lies in a
//! lower stratum, so this adds no cycle.

use super::agenda::Fuel;
use super::context::ProofContext;
use super::missed_rules::{MOST_MISSES, miss_node};
use super::misses::Miss;
use super::scope::Pattern;
use super::solver::Solver;
use crate::analysis::rule::{Condition, Literal};
use crate::engine::Outcome;
use crate::explain::explanation::Reason;
use crate::syntax::tree::RelationKind;

/// How many absent events are followed, one behind the other, to a rule that applies.
const FURTHEST: usize = 4;

/// Past this many, a `not` is looked into only at the levels that will be shown.
const MOST_NEGATIONS: usize = 1000;

pub(super) fn list_blocked_rules(context: &mut ProofContext<'_>, node: usize, pattern: Pattern) -> Outcome<()> {
    context.graph.negations += 1;
    if !context.solver.is_judged || context.graph.negations > MOST_NEGATIONS && context.level > context.graph.depth.0 {
        return Ok(());
    }
    let mut stopped = blocked(&mut context.solver, pattern)?;
    stopped.sort_by_key(Miss::distance);
    for miss in stopped.iter().take(2 * MOST_MISSES) {
        let missed = miss_node(context, miss, &Fuel::NONE)?;
        context.node(node).reason = Reason::Averted;
        context.node(node).obstacles.push(missed);
    }
    Ok(())
}

fn blocked(solver: &mut Solver<'_>, pattern: Pattern) -> Outcome<Vec<Miss>> {
    let (program, mut followed, mut stopped) = (solver.program, vec![pattern.clone()], Vec::new());
    let mut pending = vec![(pattern, FURTHEST)];
    while let Some((pattern, steps)) = pending.pop() {
        for &rule in program[pattern.relation].rules.iter().filter(|&&rule| !program[rule].is_further_expansion()) {
            let Some(miss) = Miss::find(solver, rule, &pattern)? else { continue };
            let is_new = |it: &Pattern| {
                program[it.relation].kind == RelationKind::Event && !followed.iter().any(|old| overlap(old, it))
            };
            if miss.failed().next().is_some() && miss.failed().all(is_a_stop) {
                stopped.push(miss);
            } else if let Some(lack) = miss.first_lack(program).filter(|lack| steps > 0 && is_new(lack)) {
                followed.push(lack.clone());
                pending.push((lack, steps - 1));
            }
        }
    }
    Ok(stopped)
}

fn overlap(one: &Pattern, other: &Pattern) -> bool {
    one.relation == other.relation && one.arguments.iter().zip(&other.arguments).all(|(a, b)| a.overlaps(b))
}

/// Whether a condition that fails stops its rule, rather than showing that the rule is about something else.
fn is_a_stop(literal: &Literal) -> bool {
    match literal.condition {
        Condition::Not(_) => !literal.atoms().is_empty(),
        Condition::Order(..) => true,
        Condition::Either(_) => literal.alternatives().into_iter().flatten().flatten().all(is_a_stop),
        _ => false,
    }
}
