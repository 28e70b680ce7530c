//! The rules that a step may run, in order: those that derive events by their strata, and then those with effects.
//!
//! A rule waits for the last of the events in its body, so a step costs nothing for the rules that it never reaches.
//! If all those events have happened, its [`Shortcut`] is tried first, and its plan runs only where that cannot tell.

use std::sync::Arc;

use super::effects::PendingEffects;
use super::shortcut::{Finding, Shortcut};
use super::shortcut_compiler::compile_shortcut;
use crate::analysis::program::{Program, RelationId, RuleId};
use crate::analysis::rule::{Literal, Term};
use crate::engine::eval::context::Context;
use crate::engine::eval::evaluator::{Evaluator, ViewTables};
use crate::engine::eval::fixpoint::derive;
use crate::engine::fault::Outcome;
use crate::engine::pattern::Pattern;
use crate::engine::plan::{EntryPoint, Plan};
use crate::engine::terms::{Id, Ids};
use crate::syntax::tree::{Effect, RelationKind};

/// Which events a step has to derive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wanted {
    All,
    /// Those that lead to an effect or an error, or that [`Schedule::observe`] names.
    Observed,
}

#[derive(Debug, Default)]
pub(crate) struct Schedule {
    tasks: Vec<Task>,
    /// For each kind of [`Wanted`], the tasks that wait for each relation. Last come those that wait for none.
    waiting: [Vec<Vec<usize>>; 2],
    /// A bit for each task whose last event has happened.
    ready: Vec<u64>,
    /// The names in which effects wrap a value, as `f` is in `+p(f(X))`.
    pub wrappers: Vec<Id>,
}

#[derive(Debug)]
enum Task {
    Rule(StepRule),
    /// A recursive stratum of events, which can only start from one of these sets of them.
    Recursion(usize, Vec<Vec<RelationId>>),
}

#[derive(Debug)]
struct StepRule {
    id: RuleId,
    head: RelationId,
    effect: Option<Effect>,
    /// The events of its body, but the one that it waits for.
    others: Vec<RelationId>,
    plan: Arc<Plan>,
    shortcut: Shortcut,
}

impl Schedule {
    pub fn new(cx: &mut Context) -> Outcome<Self> {
        let (program, mut schedule) = (Arc::clone(&cx.program), Self::default());
        for (number, stratum) in program.strata.iter().enumerate() {
            if program[stratum.relations[0]].kind != RelationKind::Event {
                continue;
            }
            if stratum.is_recursive {
                // A rule that reads the stratum has nothing to read until another has given it a row.
                let can_start =
                    |&rule: &RuleId| program[rule].atoms().all(|atom| program[atom.relation].stratum != number);
                let starts = program.rules_of(number).filter(can_start).map(|rule| triggers(&program, rule)).collect();
                schedule.tasks.push(Task::Recursion(number, starts));
            } else {
                program.rules_of(number).try_for_each(|rule| schedule.add(cx, rule))?;
            }
        }
        let mut with_effects = program.rule_ids().filter(|&rule| program[rule].effect.is_some());
        with_effects.try_for_each(|rule| schedule.add(cx, rule))?;
        let waiting = schedule.waiting_lists(&program, |_| true);
        Ok(Self { ready: vec![0; schedule.tasks.len().div_ceil(64)], waiting: [waiting.clone(), waiting], ..schedule })
    }

    /// Says which events the host reads after a step in which it wants only those.
    pub fn observe(&mut self, cx: &Context, events: impl Iterator<Item = RelationId>) {
        let program = &*cx.program;
        let matters = |&id: &RuleId| {
            let (rule, is_flat) = (&program[id], |term: &Term| matches!(term, Term::Var(_) | Term::Value(_)));
            let can_fail = !rule.head.arguments.iter().all(is_flat)
                || rule.body.iter().any(|it| cx.planner.properties().can_fail(program, it));
            rule.effect.is_some() || can_fail && program[rule.head.relation].kind == RelationKind::Event
        };
        let read = |id: RuleId| program[id].atoms().chain([&program[id].head]).map(|atom| atom.relation);
        let roots = program.rule_ids().filter(matters).flat_map(read).chain(events);
        let needed = program.reached_from(roots.map(|relation| program[relation].stratum));
        self.waiting[Wanted::Observed as usize] = self.waiting_lists(program, |it| needed.binary_search(&it).is_ok());
    }

    fn waiting_lists(&self, program: &Program, is_needed: impl Fn(usize) -> bool) -> Vec<Vec<usize>> {
        let mut waiting = vec![Vec::new(); program.relations.len() + 1];
        for (position, task) in self.tasks.iter().enumerate() {
            let (stratum, starts) = match task {
                Task::Rule(rule) => (program[rule.head].stratum, &vec![triggers(program, rule.id)]),
                Task::Recursion(stratum, starts) => (*stratum, starts),
            };
            for events in starts.iter().filter(|_| is_needed(stratum)) {
                waiting[events.last().map_or(program.relations.len(), |last| last.0)].push(position);
            }
        }
        waiting
    }

    fn add(&mut self, cx: &mut Context, id: RuleId) -> Outcome<()> {
        let (head, effect, plan) =
            (cx.program[id].head.relation, cx.program[id].effect, cx.plan(id, EntryPoint::Head(0))?);
        let shortcut = compile_shortcut(&plan, &mut cx.events);
        for column in plan.output().iter().filter(|_| effect.is_some()) {
            if let Pattern::Parts(tag, parts) = column
                && matches!(parts[..], [Pattern::Same(_)])
                && !self.wrappers.contains(tag)
            {
                self.wrappers.push(*tag);
            }
        }
        let mut others = triggers(&cx.program, id);
        others.pop();
        self.tasks.push(Task::Rule(StepRule { id, head, effect, others, plan, shortcut }));
        Ok(())
    }

    /// Derives the step's events and collects its effects, without changing any state.
    #[inline]
    pub fn run(
        &mut self,
        cx: &mut Context,
        views: &mut dyn ViewTables,
        effects: &mut PendingEffects,
        wanted: Wanted,
    ) -> Outcome<()> {
        // A profile counts the work of every rule's plan.
        let takes_shortcuts = cx.profile.is_none();
        let (waiting, ready) = (&self.waiting[if takes_shortcuts { wanted as usize } else { 0 }], &mut self.ready[..]);
        let make_ready =
            |ready: &mut [u64], list: usize| waiting[list].iter().for_each(|it| ready[it / 64] |= 1 << (it % 64));
        ready.fill(0);
        make_ready(ready, waiting.len() - 1);
        cx.events.load(&cx.data);
        let (mut word, mut known) = (0, 0);
        loop {
            // An event's readers all come after the tasks that derive it.
            while let Some(event) = cx.events.happened.get(known) {
                make_ready(ready, event.0);
                known += 1;
            }
            while ready.get(word) == Some(&0) {
                word += 1;
            }
            let Some(bits) = ready.get_mut(word) else { return Ok(()) };
            let task = &self.tasks[64 * word + bits.trailing_zeros() as usize];
            *bits &= *bits - 1;
            let have_happened = |events: &[RelationId]| events.iter().all(|&event| cx.events.has_happened(event));
            match task {
                Task::Rule(rule) if have_happened(&rule.others) => {
                    match if takes_shortcuts { rule.shortcut.run(cx) } else { Finding::Unsure } {
                        Finding::Nothing => {}
                        Finding::OneWay => rule.take_from_registers(cx, effects),
                        Finding::Unsure => rule.run_plan(cx, views, effects)?,
                    }
                }
                Task::Recursion(stratum, starts) if starts.iter().any(|start| have_happened(start)) => {
                    cx.events.store(&mut cx.data);
                    derive(&mut Evaluator { cx, views }, *stratum)?;
                    cx.events.load(&cx.data);
                }
                _ => {}
            }
        }
    }
}

/// The events that a rule needs, in the order in which they are derived. The later, the rarer they mostly are.
fn triggers(program: &Program, rule: RuleId) -> Vec<RelationId> {
    let read = program[rule].body.iter().filter_map(Literal::atom).map(|atom| atom.relation);
    let mut events: Vec<_> = read.filter(|&relation| program[relation].kind == RelationKind::Event).collect();
    events.sort_by_key(|&event| (program[event].stratum, event));
    events.dedup();
    events
}

impl StepRule {
    /// Takes the row that the shortcut has left in its registers.
    #[inline(always)]
    fn take_from_registers(&self, cx: &mut Context, effects: &mut PendingEffects) {
        let (events, columns) = (&mut cx.events, &self.shortcut.head);
        let place = events.places[self.head.0];
        if self.effect.is_none() && !events.has_happened(self.head) {
            for (target, &source) in (place.first..).zip(columns) {
                events.registers[target] = events.registers[source];
            }
            return events.mark_in_registers(self.head);
        }
        let row = columns.iter().map(|&source| events.registers[source]);
        match self.effect {
            Some(effect) => effects.add(&cx.data, self.id, self.head, effect, row),
            None => {
                let row: Ids = row.collect();
                events.add(&mut cx.data, self.head, &row);
            }
        }
    }

    #[inline(never)]
    fn run_plan(&self, cx: &mut Context, views: &mut dyn ViewTables, effects: &mut PendingEffects) -> Outcome<()> {
        let mut rows = cx.pool.take(self.plan.arity);
        Evaluator { cx, views }.run(&self.plan, [&[][..]], &mut rows)?;
        for row in rows.iter() {
            match self.effect {
                Some(effect) => effects.add(&cx.data, self.id, self.head, effect, row.iter().copied()),
                None => cx.events.add(&mut cx.data, self.head, row),
            }
        }
        cx.events.load(&cx.data);
        cx.pool.give_back(rows);
        Ok(())
    }
}
