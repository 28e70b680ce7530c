//! What the points of an utterance did: their violations, their changes, or the effects that they came nearest to.
//!
//! A change belongs to a point when its proof rests on that point. So everything that the step did or nearly did is
//! first put under one node, and shared out among the points once it has been proved.

use std::collections::BTreeSet;

use super::agenda::Fuel;
use super::context::ProofContext;
use super::missed_rules::{MOST_MISSES, miss_node};
use super::misses::Miss;
use super::scope::Pattern;
use super::solver::{Problem, unless_bad_value};
use crate::analysis::rule::Term;
use crate::conversation::{Utterance, Violation};
use crate::engine::Outcome;
use crate::explain::explanation::{Node, Reason};
use crate::explain::grounds::{grounds, points_behind};
use crate::log::replay::{is_verdict_of, verdicts};
use crate::syntax::tree::Effect;
use crate::values::Escaped;

/// Makes a root for each point that is asked about, and a last one for [`attribute`].
pub(super) fn explain_points(context: &mut ProofContext<'_>, asked: &[usize], fuel: &Fuel) -> Outcome<()> {
    let (Some(past), Some(taken)) = (context.past, context.step()) else { return Ok(()) };
    let Some(said) = taken.said() else { return Ok(()) };
    let mut left = context.graph.most_listed();
    for &point in asked {
        let mut node = Node::new(said.utterance.points[point].to_string(), false, Reason::Point { point });
        for violation in past.violations.iter().filter(|violation| violation.point == point) {
            node.obstacles.push(violation_node(context, violation, &fuel.at_most(if left > 0 { u8::MAX } else { 0 }))?);
            left = left.saturating_sub(1);
        }
        let root = context.add(node)?;
        context.graph.roots.push(root);
    }
    let mut step = Node::new(String::new(), true, Reason::All);
    for (relation, effect, row) in taken.changes.keys() {
        step.premises.push(context.changed(past.position, *relation, *effect, row.clone())?);
    }
    if context.is_judged_alike {
        let mut misses = idle_effects(context)?;
        misses.sort_by_key(Miss::distance);
        for miss in &misses {
            step.obstacles.push(miss_node(context, miss, &fuel.at_most(4))?);
        }
    }
    let step = context.add(step)?;
    context.graph.roots.push(step);
    Ok(())
}

/// The effects that did not fire in this step, and the additions that were called for in vain.
fn idle_effects(context: &mut ProofContext<'_>) -> Outcome<Vec<Miss>> {
    let (program, mut misses) = (context.program(), Vec::new());
    for id in program.rule_ids().filter(|&id| !program[id].is_further_expansion()) {
        let (rule, names) = (&program[id], context.solver.names(id));
        let Some((effect, taken)) = rule.effect.zip(context.step()) else { continue };
        let (relation, body): (_, Vec<_>) = (rule.head.relation, rule.body_as_written().iter().collect());
        let problem = Problem { body: &body, variables: names.len(), given: &[], below: None };
        let ways =
            unless_bad_value(context.solver.ways(problem, context.solver.machine.limits.points))?.unwrap_or_default();
        if ways.is_empty() {
            let arguments = (0..rule.head.arguments.len()).map(Term::Var).collect();
            let names = vec!["_".into(); rule.head.arguments.len()];
            misses.extend(Miss::find(&mut context.solver, id, &Pattern { relation, arguments, names })?);
        }
        for way in ways.into_iter().filter(|_| effect == Effect::Add) {
            let key =
                (relation, effect, context.solver.scope(&rule.body, &names, way).row(&rule.head).unwrap_or_default());
            if !taken.changes.contains_key(&key) {
                misses.extend(Miss::find(&mut context.solver, id, &Pattern::of_row(relation, key.2))?);
            }
        }
    }
    Ok(misses)
}

/// The node for a real violation, proved as far as the view can.
pub(super) fn violation_node(context: &mut ProofContext<'_>, violation: &Violation, fuel: &Fuel) -> Outcome<usize> {
    let Violation { code, message, stands, .. } = violation;
    let statement = format!("{}: {}", Escaped(code), Escaped(message));
    let mut node = Node::new(statement, true, Reason::Violation { code: code.clone(), stands: *stands });
    if let Some(verdict) = context.vocabulary.verdict.filter(|_| context.solver.is_judged) {
        let point = context.solver.machine.terms_mut().number(&(violation.point as u64).into());
        let rows = context.solver.machine.stored(verdict).filter(|row| row[0] == point);
        let mut rows: Vec<_> = rows.map(|row| context.solver.machine.terms().values(row)).collect();
        rows.retain(|row| is_verdict_of(row, violation) && message.contains(row[2].to_plain_text().as_str()));
        rows.sort_unstable();
        for row in rows {
            node.premises.push(context.fact(verdict, row, fuel)?);
        }
    }
    if node.premises.is_empty() {
        node.premises.push(context.withheld()?);
    }
    context.add(node)
}

/// Whether the view finds the violations that the step really had, and no others.
pub(super) fn finds_real_violations(context: &ProofContext<'_>) -> bool {
    let (Some(past), Some(step), true) = (context.past, context.step(), context.is_agents_view) else { return true };
    let seen = verdicts(context.solver.machine, context.vocabulary);
    let seen: BTreeSet<_> = seen.iter().map(|row| (row[0].clone(), row[1].to_plain_text())).collect();
    let real = past.violations.iter().map(|it| ((it.point as u64).into(), it.code.clone())).collect();
    context.solver.is_judged && (step.said().is_none() || seen == real)
}

/// Shares out the changes and misses under the last root among the points that they rest on.
pub(super) fn attribute(nodes: &mut [Node], roots: &mut Vec<usize>, utterance: &Utterance) {
    let Some(step) = roots.pop() else { return };
    let behind = |ids: &[usize]| ids.iter().map(|&id| (id, points_behind(nodes, id))).collect::<Vec<_>>();
    let (mut changes, misses) = (behind(&nodes[step].premises), behind(&nodes[step].obstacles));
    // A change whose reasons are withheld may be due to any point that took effect.
    let is_withheld = |id: usize| grounds(nodes, id).iter().any(|&ground| nodes[ground].reason == Reason::Withheld);
    let unplaced: Vec<_> = changes.extract_if(.., |(id, points)| points.is_empty() && is_withheld(*id)).collect();
    for &root in roots.iter() {
        let Reason::Point { point } = nodes[root].reason else { continue };
        let is_ours = |points: &[usize]| points.iter().any(|&other| utterance.points[other] == utterance.points[point]);
        let ours =
            |all: &[(usize, Vec<usize>)]| all.iter().filter(|it| is_ours(&it.1)).map(|it| it.0).collect::<Vec<_>>();
        let is_void = |&id: &usize| matches!(nodes[id].reason, Reason::Violation { stands: false, .. });
        let mut premises = ours(&changes);
        if !nodes[root].obstacles.iter().any(is_void) {
            premises.extend(unplaced.iter().map(|(id, _)| id));
        }
        let node = &mut nodes[root];
        if premises.is_empty() && node.obstacles.is_empty() {
            node.obstacles = ours(&misses).into_iter().take(MOST_MISSES).collect();
        }
        (node.holds, node.premises) = (!premises.is_empty(), premises);
    }
}
