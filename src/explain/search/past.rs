//! Why a row of state or history is absent: what deleted it, or the step that came nearest to adding it.

use super::agenda::{Fuel, Job, Moment};
use super::context::{Past, ProofContext};
use super::missed_rules::list_misses;
use super::phrases::{Tense, in_words};
use super::points::violation_node;
use super::scope::Pattern;
use super::solver::Solver;
use crate::analysis::program::RelationId;
use crate::analysis::rule::Literal;
use crate::engine::Outcome;
use crate::explain::explanation::{Node, Reason};
use crate::explain::nearness::Mentions;
use crate::log::timeline::PastStep;
use crate::syntax::tree::{Effect, RelationKind};
use crate::values::Value;

/// A relation, as each edition of the rules up to this moment's has it.
type Translations = Vec<Option<RelationId>>;

/// Finds what last deleted a match and what had added it, and the step since then that might have added one.
pub(super) fn explain_absent_state(
    context: &mut ProofContext<'_>,
    node: usize,
    past: Past<'_>,
    pattern: Pattern,
    fuel: &Fuel,
) -> Outcome<()> {
    let (Past { timeline, editions, .. }, edition) = (past, context.edition);
    let relations: Translations = (0..=edition).map(|to| editions.translate(pattern.relation, edition, to)).collect();
    let deletion = last_deletion(&mut context.solver, past, &relations, &pattern)?;
    if let Some((position, relation, row)) = deletion {
        let addition = timeline.addition(editions, (timeline.steps[position].edition, relation), row, position);
        let (added_at, added_to) = addition.unwrap_or((position, relation));
        let added = context.changed(added_at, added_to, Effect::Add, row.to_vec())?;
        let deleted = context.changed(position, relation, Effect::Delete, row.to_vec())?;
        context.node(node).words = in_words(context.program(), pattern.relation, row, Tense::Gone);
        (context.node(node).reason, context.node(node).premises) = (Reason::Gone, vec![added, deleted]);
    }
    let since = deletion.map_or(0, |(position, ..)| position + 1);
    let nearest = match last_overruled(&mut context.solver, past, since, &relations, &pattern)? {
        None => nearest_step(&mut context.solver, past, &relations, &pattern)?,
        found => found,
    };
    match (nearest, deletion) {
        (Some((position, relation)), _) if deletion.is_none_or(|(deleted_at, ..)| deleted_at < position) => {
            context.schedule(Moment::Step(position), node, fuel, Job::Misses(Pattern { relation, ..pattern }));
        }
        (None, None) => {
            // With no utterance to look at, there is more to say only of a timer that has not fired.
            let awaits_timer = editions.has_timers() && !editions.may_add(edition, None, pattern.relation);
            let adders = context.solver.effects(pattern.relation, Effect::Add);
            list_misses(context, node, &adders, &pattern, &fuel.at_most(if awaits_timer { u8::MAX } else { 0 }))?;
        }
        _ => {}
    }
    Ok(())
}

/// The last step that deleted a match, the relation there, and the least match that it deleted.
fn last_deletion<'a>(
    solver: &mut Solver<'_>,
    past: Past<'a>,
    relations: &Translations,
    pattern: &Pattern,
) -> Outcome<Option<(usize, RelationId, &'a [Value])>> {
    for (position, step) in past.timeline.steps[..past.position].iter().enumerate().rev() {
        let Some(relation) = relations[step.edition] else { continue };
        for (.., row) in step.changes.keys().filter(|change| (change.0, change.1) == (relation, Effect::Delete)) {
            if solver.matches(pattern, row)? {
                return Ok(Some((position, relation, row)));
            }
        }
    }
    Ok(None)
}

/// The last step since a position in which a rule called for a match, and a deletion won. No step can come nearer.
fn last_overruled(
    solver: &mut Solver<'_>,
    past: Past<'_>,
    since: usize,
    relations: &Translations,
    pattern: &Pattern,
) -> Outcome<Option<(usize, RelationId)>> {
    for (position, step) in past.timeline.steps[..past.position].iter().enumerate().skip(since).rev() {
        for (relation, row) in step.overruled.iter().filter(|it| Some(it.0) == relations[step.edition]) {
            if solver.matches(pattern, row)? {
                return Ok(Some((position, *relation)));
            }
        }
    }
    Ok(None)
}

/// Of the steps that the view has and that could add to the relation, the last that shares most with the pattern and,
/// after that, with the events that the rules which could add a match look for.
fn nearest_step(
    solver: &mut Solver<'_>,
    Past { timeline, editions, mentions, position, .. }: Past<'_>,
    relations: &Translations,
    pattern: &Pattern,
) -> Outcome<Option<(usize, RelationId)>> {
    let (ours, mut best) = (Mentions::of_pattern(&pattern.arguments), None);
    let program = solver.program;
    let adders = solver.effects(pattern.relation, Effect::Add).into_iter().map(|rule| &program[rule]);
    let adders = adders.filter(|rule| rule.head.arguments.iter().zip(&pattern.arguments).all(|(a, b)| a.overlaps(b)));
    let events = adders.flat_map(|rule| rule.body.iter().filter_map(Literal::atom));
    let events = events.filter(|atom| program[atom.relation].kind == RelationKind::Event);
    let sought = Mentions::of_pattern(events.flat_map(|atom| &atom.arguments));
    let has_only_utterances = editions.present() == 0 && !editions.has_timers();
    for (position, step) in timeline.steps[..position].iter().enumerate() {
        let Some(relation) = relations[step.edition] else { continue };
        let may_add = |timer| has_only_utterances || editions.may_add(step.edition, timer, relation);
        let theirs = match (step.said(), step.alarm()) {
            (Some(said), _) if may_add(None) => {
                mentions[position].get_or_init(|| Mentions::of_utterance(&said.utterance))
            }
            (_, Some(alarm)) if may_add(Some(alarm.timer)) => {
                mentions[position].get_or_init(|| Mentions::of_row(&alarm.row))
            }
            _ => continue,
        };
        solver.machine.spend(theirs.count().min(ours.count() + sought.count()))?;
        best = best.max(Some(((ours.shared_with(theirs), sought.shared_with(theirs)), position, relation)));
    }
    Ok(best.map(|(_, position, relation)| (position, relation)))
}

/// The effects that came nearest in this step. An agent that would judge it otherwise than it was judged lacks
/// something that counted, so it gets the real violations instead.
pub(super) fn list_missed_effects(
    context: &mut ProofContext<'_>,
    node: usize,
    pattern: &Pattern,
    fuel: &Fuel,
) -> Outcome<()> {
    let mut obstacles = Vec::new();
    if let Some(PastStep { failure: Some(error), .. }) = context.step() {
        let statement = format!("the step failed: {}", error.to_string().lines().next().unwrap_or_default());
        obstacles.push(context.add(Node::new(statement, true, Reason::Failed))?);
    } else if context.is_judged_alike {
        return list_misses(context, node, &context.solver.effects(pattern.relation, Effect::Add), pattern, fuel);
    }
    for violation in context.past.iter().flat_map(|past| past.violations).collect::<Vec<_>>() {
        obstacles.push(violation_node(context, violation, fuel)?);
    }
    if obstacles.is_empty() {
        obstacles.push(context.withheld()?);
    }
    context.node(node).obstacles = obstacles;
    Ok(())
}
