//! The rules that a step may run, in order: those that derive events by their strata, and then those with effects.

use std::sync::Arc;

use super::effects::PendingEffects;
use crate::analysis::program::{Program, RelationId, RuleId};
use crate::analysis::rule::Literal;
use crate::engine::eval::context::Context;
use crate::engine::eval::evaluator::{Evaluator, ViewTables};
use crate::engine::eval::fixpoint::derive;
use crate::engine::fault::Outcome;
use crate::engine::plan::{EntryPoint, Plan};
use crate::engine::storage::events::EventMark;
use crate::syntax::tree::{Effect, RelationKind};

#[derive(Debug)]
pub(super) struct Task {
    /// The stratum that it derives rows of, or has effects on.
    pub stratum: usize,
    /// It derives nothing unless all the events of one of these sets have happened. Each is in the order of strata.
    pub starts: Vec<Vec<RelationId>>,
    /// With none, it is the whole of a recursive stratum.
    pub rule: Option<StepRule>,
}

#[derive(Debug)]
pub(super) struct StepRule {
    pub id: RuleId,
    pub head: RelationId,
    pub effect: Option<Effect>,
    pub plan: Arc<Plan>,
}

/// What a step reads and writes while it is judged.
pub(super) struct Judging<'a> {
    pub cx: &'a mut Context,
    pub views: &'a mut dyn ViewTables,
    pub effects: &'a mut PendingEffects,
    pub tasks: &'a [Task],
}

pub(super) fn plan_tasks(cx: &mut Context) -> Outcome<Vec<Task>> {
    let (program, mut tasks) = (Arc::clone(&cx.program), Vec::new());
    let mut of_rule = |id: RuleId| {
        let (head, effect, plan) = (program[id].head.relation, program[id].effect, cx.plan(id, EntryPoint::Head(0))?);
        let rule = Some(StepRule { id, head, effect, plan });
        Outcome::Ok(Task { stratum: program[head].stratum, starts: vec![triggers(&program, id)], rule })
    };
    for (number, stratum) in program.strata.iter().enumerate() {
        if program[stratum.relations[0]].kind != RelationKind::Event {
            continue;
        }
        if stratum.is_recursive {
            // A rule that reads the stratum has nothing to read until another has given it a row.
            let can_start = |&id: &RuleId| program[id].atoms().all(|atom| program[atom.relation].stratum != number);
            let starts = program.rules_of(number).filter(can_start).map(|id| triggers(&program, id)).collect();
            tasks.push(Task { stratum: number, starts, rule: None });
        } else {
            program.rules_of(number).try_for_each(|id| of_rule(id).map(|task| tasks.push(task)))?;
        }
    }
    let mut with_effects = program.rule_ids().filter(|&id| program[id].effect.is_some());
    with_effects.try_for_each(|id| of_rule(id).map(|task| tasks.push(task)))?;
    Ok(tasks)
}

/// The events that a rule needs, in the order in which they are derived. The later, the rarer they mostly are.
fn triggers(program: &Program, rule: RuleId) -> Vec<RelationId> {
    let read = program[rule].body.iter().filter_map(Literal::atom).map(|atom| atom.relation);
    let mut events: Vec<_> = read.filter(|&relation| program[relation].kind == RelationKind::Event).collect();
    events.sort_by_key(|&event| (program[event].stratum, event));
    events.dedup();
    events
}

impl Task {
    pub fn can_start(&self, has_happened: impl Fn(RelationId) -> bool) -> bool {
        self.starts.iter().any(|events| events.iter().all(|&event| has_happened(event)))
    }
}

impl Judging<'_> {
    /// The events so far, and the work.
    #[inline]
    pub fn mark(&self) -> (EventMark, u64) {
        (self.cx.events.mark(&self.cx.data), self.cx.meter.spent())
    }

    /// Forgets all that has been derived since a mark. The work is forgotten too, or a miss could meet the limit.
    #[cold]
    pub fn start_again(&mut self, (events, spent): &(EventMark, u64)) {
        self.cx.events.go_back(&mut self.cx.data, events);
        self.cx.restart_meter(*spent);
        self.effects.forget();
    }

    /// Runs a task's plans. The events that it reads must be in their tables.
    #[inline(never)]
    pub fn run_task(&mut self, position: usize) -> Outcome<()> {
        let Self { cx, views, effects, tasks } = self;
        let Some(StepRule { id, head, effect, plan }) = &tasks[position].rule else {
            return derive(&mut Evaluator { cx, views: *views }, tasks[position].stratum);
        };
        let mut rows = cx.pool.take(plan.arity);
        Evaluator { cx, views: *views }.run(plan, [&[][..]], &mut rows)?;
        for row in rows.iter() {
            match effect {
                Some(effect) => effects.add(&cx.data, *id, *head, *effect, row.iter().copied()),
                None => cx.events.add(&mut cx.data, *head, row),
            }
        }
        cx.pool.give_back(rows);
        Ok(())
    }
}
