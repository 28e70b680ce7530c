//! Why nothing matches a pattern: what holds instead, what became of it, or which rules came nearest.

use super::agenda::Fuel;
use super::context::{ProofContext, is_kept};
use super::missed_rules::list_misses;
use super::past::explain_absent_state;
use super::scope::Pattern;
use crate::engine::Outcome;
use crate::explain::explanation::Reason;
use crate::syntax::tree::RelationKind;

pub(super) fn explain_absence(
    context: &mut ProofContext<'_>,
    node: usize,
    pattern: Pattern,
    fuel: Fuel,
) -> Outcome<()> {
    let definition = &context.program()[pattern.relation];
    if let Some(timer) = context.program().timers.iter().find(|timer| timer.event == pattern.relation) {
        return explain_unfired(context, node, Pattern { relation: timer.state, ..pattern }, &fuel);
    }
    let past = context.past.filter(|_| is_kept(context.program(), pattern.relation));
    let (stated, written): (Vec<_>, Vec<_>) =
        definition.rules.iter().partition(|&&rule| context.solver.facts_read_by(rule).is_some());
    context.node(node).reason = match definition.kind {
        _ if !written.is_empty() => Reason::Underived,
        RelationKind::Event if stated.is_empty() && context.step().is_some_and(|step| step.said().is_some()) => {
            Reason::Unsaid
        }
        _ if past.is_some() => Reason::Never,
        _ => Reason::Unlisted,
    };
    if written.is_empty() || !stated.is_empty() {
        let stored = stated.first().and_then(|&rule| context.solver.facts_read_by(rule)).unwrap_or(pattern.relation);
        for row in context.solver.nearest(stored, &pattern.arguments)? {
            let near = context.fact(pattern.relation, row, &Fuel::NONE)?;
            context.node(node).nearest.push(near);
        }
    }
    match past {
        Some(past) => explain_absent_state(context, node, past, pattern, &fuel),
        None => list_misses(context, node, &written, &pattern, &fuel),
    }
}

/// A timer does not fire at this moment: either it is set, for another, or no row sets it.
fn explain_unfired(context: &mut ProofContext<'_>, node: usize, setter: Pattern, fuel: &Fuel) -> Outcome<()> {
    context.node(node).reason = Reason::Unfired;
    for row in context.solver.nearest(setter.relation, &setter.arguments)? {
        if context.solver.matches(&setter, &row)? {
            let set = context.fact(setter.relation, row, &Fuel::NONE)?;
            context.node(node).nearest.push(set);
        }
    }
    if context.node(node).nearest.is_empty() {
        let absent = context.absent(setter, fuel)?;
        context.node(node).obstacles.push(absent);
    }
    Ok(())
}
