//! Judging a step: by the tree if it has the step's path, and otherwise by the plans of the tasks.
//!
//! A task waits for the last of its events, so even by plans a step costs nothing for the rules that it never reaches.

use std::sync::{Arc, RwLock};

use super::effects::PendingEffects;
use super::instruction::Registers;
use super::recorder::record;
use super::task::{Judging, Task, plan_tasks};
use super::tree::{Tree, Walk};
use crate::analysis::program::{Program, RelationId, RuleId};
use crate::analysis::rule::Term;
use crate::engine::eval::context::Context;
use crate::engine::eval::evaluator::ViewTables;
use crate::engine::fault::Outcome;
use crate::engine::pattern::Pattern;
use crate::engine::terms::Id;
use crate::syntax::tree::RelationKind;

/// Which events a step has to derive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wanted {
    All,
    /// Those that lead to an effect or an error, or that [`Schedule::observe`] names.
    Observed,
}

#[derive(Clone, Debug)]
pub(crate) struct Schedule {
    tasks: Arc<[Task]>,
    /// One for each kind of [`Wanted`].
    selections: [Arc<Selection>; 2],
    /// The paths of steps in which only the observed events are wanted.
    tree: Arc<RwLock<Tree>>,
    registers: Registers,
    /// The names in which effects wrap a value, as `f` is in `+p(f(X))`.
    pub wrappers: Vec<Id>,
}

/// The tasks that a step has to run.
#[derive(Debug)]
struct Selection {
    needed: Vec<usize>,
    /// Those that wait for each relation. Last come those that wait for none.
    waiting: Vec<Vec<usize>>,
    /// The events that the host reads afterwards, unless it reads all.
    observed: Vec<RelationId>,
}

impl Selection {
    fn new(program: &Program, tasks: &[Task], observed: Vec<RelationId>, is_needed: impl Fn(&Task) -> bool) -> Self {
        let needed: Vec<_> = (0..tasks.len()).filter(|&position| is_needed(&tasks[position])).collect();
        let mut waiting = vec![Vec::new(); program.relations.len() + 1];
        for &position in &needed {
            for events in &tasks[position].starts {
                waiting[events.last().map_or(program.relations.len(), |last| last.0)].push(position);
            }
        }
        Self { needed, waiting, observed }
    }

    #[inline(never)]
    fn run_plans(&self, step: &mut Judging<'_>) -> Outcome<()> {
        let mut ready = vec![0_u64; step.tasks.len().div_ceil(64)];
        let make_ready =
            |ready: &mut [u64], list: usize| self.waiting[list].iter().for_each(|it| ready[it / 64] |= 1 << (it % 64));
        make_ready(&mut ready, self.waiting.len() - 1);
        let (mut word, mut known) = (0, 0);
        loop {
            // An event's readers all come after the tasks that derive it.
            while let Some(event) = step.cx.events.happened.get(known) {
                make_ready(&mut ready, event.0);
                known += 1;
            }
            while ready.get(word) == Some(&0) {
                word += 1;
            }
            let Some(bits) = ready.get_mut(word) else { return Ok(()) };
            let position = 64 * word + bits.trailing_zeros() as usize;
            *bits &= *bits - 1;
            if step.tasks[position].can_start(|event| step.cx.data.tables[event.0].extent() > 0) {
                step.run_task(position)?;
            }
        }
    }
}

impl Schedule {
    pub fn new(cx: &mut Context) -> Outcome<Self> {
        let tasks = plan_tasks(cx)?;
        let with_effects = tasks.iter().filter_map(|task| task.rule.as_ref()).filter(|rule| rule.effect.is_some());
        let wrapper = |column: &Pattern| match column {
            Pattern::Parts(tag, parts) if matches!(parts[..], [Pattern::Same(_)]) => Some(*tag),
            _ => None,
        };
        let mut wrappers: Vec<_> = with_effects.flat_map(|rule| rule.plan.output()).filter_map(wrapper).collect();
        wrappers.sort_unstable();
        wrappers.dedup();
        let all = Arc::new(Selection::new(&cx.program, &tasks, Vec::new(), |_| true));
        Ok(Self {
            tasks: tasks.into(),
            selections: [Arc::clone(&all), all],
            tree: Arc::default(),
            registers: Registers::new(),
            wrappers,
        })
    }

    /// Adds to the events that the host reads after a step in which it wants only those.
    pub fn observe(&mut self, cx: &Context, events: impl Iterator<Item = RelationId>) {
        let program = &*cx.program;
        let matters = |&id: &RuleId| {
            let (rule, is_flat) = (&program[id], |term: &Term| matches!(term, Term::Var(_) | Term::Value(_)));
            let can_fail = !rule.head.arguments.iter().all(is_flat)
                || rule.body.iter().any(|it| cx.planner.properties().can_fail(program, it));
            rule.effect.is_some() || can_fail && program[rule.head.relation].kind == RelationKind::Event
        };
        let selection = &mut self.selections[Wanted::Observed as usize];
        let observed: Vec<_> = selection.observed.iter().copied().chain(events).collect();
        let read = |id: RuleId| program[id].atoms().chain([&program[id].head]).map(|atom| atom.relation);
        let roots = program.rule_ids().filter(matters).flat_map(read).chain(observed.iter().copied());
        let needed = program.reached_from(roots.map(|relation| program[relation].stratum));
        *selection =
            Selection::new(program, &self.tasks, observed, |it| needed.binary_search(&it.stratum).is_ok()).into();
        (self.tree, self.registers) = (Arc::default(), Registers::new());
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
        let wanted = if cx.profile.is_some() { Wanted::All } else { wanted };
        let selection = &*self.selections[wanted as usize];
        let mut step = Judging { cx, views, effects, tasks: &self.tasks };
        if wanted == Wanted::Observed && step.cx.viewer.is_none() && step.cx.data.terms.can_wrap_small_values() {
            // No step waits for a fork that is using the tree on another thread.
            let (given, registers) = (step.mark(), &mut self.registers);
            let walk = self.tree.try_read().map_or(Ok(Walk::Missed), |tree| tree.walk(registers, &mut step))?;
            if let Walk::Done = walk {
                return Ok(());
            }
            step.start_again(&given);
            if let (Walk::WorthRecording, Ok(mut tree)) = (walk, self.tree.try_write()) {
                if record(&mut step, &mut tree, registers, &selection.needed, &selection.observed)? {
                    return Ok(());
                }
                step.start_again(&given);
            }
        }
        selection.run_plans(&mut step)
    }
}
