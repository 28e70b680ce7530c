//! The engine as other layers see it: a front that owns the parts and passes each call to one of them.
//!
//! A step is [`Machine::start`], `add_event`, `judge`, `apply_effects`, `end_step` and `finish`. Queries are in
//! [`super::query`].

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::agent_scope::AgentScope;
use super::eval::context::Context;
use super::fault::{EvalError, Fault, Outcome};
use super::loading::load_facts;
use super::profile::RuleProfile;
use super::ranks::Ranks;
use super::step::{PendingEffects, RowChange, Schedule, Wanted};
use super::storage::history::HistorySource;
use super::storage::origin::Origin;
use super::storage::timers::TimerQueue;
use super::storage::undo::{Savepoint, UndoLog};
use super::terms::{Id, Terms};
use super::views::KeptViews;
use crate::analysis::Rules;
use crate::analysis::program::{Program, RelationId};
use crate::limits::Limits;
use crate::values::Value;

#[derive(Debug)]
pub(crate) struct Machine {
    pub program: Arc<Program>,
    pub limits: Limits,
    pub(super) cx: Context,
    pub(super) views: KeptViews,
    pub(super) scope: Option<AgentScope>,
    pub(super) ranks: Ranks,
    schedule: Schedule,
    effects: PendingEffects,
    undo: UndoLog,
}

impl Machine {
    pub fn new(program: Arc<Program>, limits: Limits, history: Box<dyn HistorySource>) -> Result<Self, EvalError> {
        let load = || {
            let mut cx = Context::new(&program, &limits, history)?;
            load_facts(&program, &mut cx.data)?;
            Ok((Schedule::new(&mut cx)?, cx))
        };
        let (schedule, cx) = load().map_err(|fault: Fault| fault.into_error(&program))?;
        let (views, effects) = (KeptViews::new(&program), PendingEffects::default());
        Ok(Self {
            program,
            limits,
            cx,
            views,
            scope: None,
            ranks: Ranks::default(),
            schedule,
            effects,
            undo: UndoLog::default(),
        })
    }

    /// A machine in the same state, in which every change so far is final. No step or query may be under way.
    pub fn fork(&self, history: Box<dyn HistorySource>) -> Self {
        let Self { program, limits, cx, views, schedule, undo, .. } = self;
        let (program, views, schedule, undo) = (Arc::clone(program), views.clone(), schedule.clone(), undo.clone());
        let (cx, effects) = (cx.fork(limits, history), PendingEffects::default());
        let mut fork =
            Self { program, limits: *limits, cx, views, scope: None, ranks: Ranks::default(), schedule, effects, undo };
        fork.commit();
        fork
    }

    pub fn terms(&self) -> &Terms {
        &self.cx.data.terms
    }

    pub fn terms_mut(&mut self) -> &mut Terms {
        &mut self.cx.data.terms
    }

    pub fn timers(&self) -> &TimerQueue {
        &self.cx.data.timers
    }

    pub fn intern_row(&mut self, values: &[Value]) -> Outcome<Vec<Id>> {
        values.iter().map(|value| self.terms_mut().intern(value)).collect()
    }

    pub fn error(&self, fault: Fault) -> EvalError {
        fault.into_error(&self.program)
    }

    pub fn set_limits(&mut self, limits: Limits) {
        (self.limits, self.cx.meter.limit, self.cx.meter.most_facts) = (limits, limits.work, limits.facts);
        self.cx.data.terms.set_limits(&limits);
    }

    /// Has it keep no table of a changing view that it can compute on demand. This suits a search of small states.
    pub fn expect_volatile_state(&mut self) {
        self.views.has_volatile_state = true;
    }

    /// While this flag is raised, long evaluations stop with an error.
    pub fn set_interrupt(&mut self, flag: Arc<AtomicBool>) {
        self.cx.meter.interrupt = flag;
    }

    /// The flag that stops it, for another machine that works on its behalf.
    pub fn interrupt(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.cx.meter.interrupt)
    }

    pub fn start_profile(&mut self) {
        self.cx.profile = Some(Box::default());
    }

    /// Every rule, in the order of the files, with what it has done since [`Machine::start_profile`].
    pub fn profile(&self, rules: &Rules) -> Vec<RuleProfile> {
        self.cx.profile.as_ref().map_or_else(Vec::new, |profile| profile.report(rules))
    }

    /// Starts a step or query, with a full allowance of work.
    #[inline]
    pub fn start(&mut self) {
        self.cx.restart_meter(0);
        self.cx.patterns.start();
    }

    /// The work done since [`Machine::start`].
    pub fn work(&self) -> u64 {
        self.cx.meter.spent()
    }

    /// Counts work that was done outside the machine against its limit.
    pub fn spend(&mut self, units: u64) -> Outcome<()> {
        self.cx.charge(units)
    }

    /// Ends a step or query. Ids that are not retained mean nothing after this.
    #[inline]
    pub fn finish(&mut self) {
        self.forget_fetched();
        self.ranks.clear();
        self.cx.data.terms.collect();
    }

    /// Empties the tables that history was fetched into, and drops the views that were built from them.
    #[inline]
    pub(super) fn forget_fetched(&mut self) {
        if !self.cx.history.is_empty() {
            self.views.drop_views_of_history(&mut self.cx);
            self.cx.history.forget(&mut self.cx.data);
        }
    }

    /// Makes an event true until [`Machine::end_step`].
    #[inline]
    pub fn add_event(&mut self, event: RelationId, row: &[Id]) {
        self.cx.events.add(&mut self.cx.data, event, row);
    }

    /// Derives the step's events and works out its effects, without changing any state.
    pub fn judge(&mut self) -> Outcome<()> {
        self.judge_for(Wanted::All)
    }

    /// Says which events the host reads after it has asked for [`Wanted::Observed`].
    pub fn observe(&mut self, events: impl Iterator<Item = RelationId>) {
        self.schedule.observe(&self.cx, events);
    }

    /// The same, perhaps without the events that nothing reads.
    #[inline]
    pub fn judge_for(&mut self, wanted: Wanted) -> Outcome<()> {
        self.schedule.run(&mut self.cx, &mut self.views, &mut self.effects, wanted)?;
        if self.timers().is_used() { self.effects.check_times(&mut self.cx) } else { Ok(()) }
    }

    /// Applies the effects that [`Machine::judge`] found. Where a fact is both added and deleted, deletion wins.
    ///
    /// A row of history is only listed among the [`Machine::changes`], for the host to keep.
    pub fn apply_effects(&mut self, step: u64) {
        self.forget_fetched();
        self.effects.apply(&self.program, &mut self.cx.data, &mut self.undo, step);
    }

    /// What [`Machine::apply_effects`] changed.
    pub fn changes(&self) -> Vec<RowChange<'_>> {
        self.effects.changes()
    }

    /// The rows that the step did not add only because deletion wins.
    pub fn overruled(&self) -> Vec<(RelationId, &[Id])> {
        self.effects.overruled()
    }

    /// The rows that the step added to state or history, in no order. One of history may come twice.
    #[inline]
    pub fn added(&self) -> impl Iterator<Item = (RelationId, &[Id])> {
        self.effects.added()
    }

    /// Forgets the step's events and effects.
    #[inline]
    pub fn end_step(&mut self) {
        self.cx.events.forget(&mut self.cx.data);
        self.effects.forget();
    }

    /// The names in which effects wrap a value, as `f` is in `+p(f(X))`. Steps are likely to look those up.
    pub fn wrappers(&self) -> &[Id] {
        &self.schedule.wrappers
    }

    /// Adds a row to state, and says whether it was new.
    #[inline]
    pub fn insert(&mut self, relation: RelationId, row: &[Id], origin: Origin) -> bool {
        self.undo.insert(&mut self.cx.data, relation, row, origin)
    }

    /// Removes a row from state, and says whether it was there.
    #[inline]
    pub fn remove(&mut self, relation: RelationId, row: &[Id]) -> bool {
        self.undo.remove(&mut self.cx.data, relation, row)
    }

    /// Puts a value in the place of the one that a relation holds, as the clock does.
    #[inline]
    pub fn replace(&mut self, relation: RelationId, value: Id) {
        let held = self.stored(relation).next().map(|row| row[0]);
        held.into_iter().for_each(|old| _ = self.remove(relation, &[old]));
        self.insert(relation, &[value], Origin::START);
    }

    /// Adds a row that no rollback removes. This is for loading what was true all along.
    pub fn load_row(&mut self, relation: RelationId, row: &[Id], origin: Origin) {
        self.cx.data.version += u64::from(self.cx.data.insert(relation, row, origin.stamp()));
    }

    /// Empties a relation. The undo log must hold no edit to it.
    pub fn unload(&mut self, relation: RelationId) {
        if self.cx.data.watchers[relation.0] > 0 {
            self.views.drop_views(&mut self.cx);
        }
        self.cx.data.clear(relation);
        self.cx.data.version += 1;
    }

    #[inline]
    pub fn savepoint(&self) -> Savepoint {
        self.undo.savepoint()
    }

    /// The changes to state that are not final yet, in order, each with whether it added its row.
    #[cfg(feature = "store")]
    pub fn uncommitted(&self) -> impl Iterator<Item = (RelationId, &[Id], bool)> {
        self.undo.edits()
    }

    /// Undoes every change since the savepoint.
    pub fn rollback(&mut self, savepoint: Savepoint) {
        self.undo.rollback(&mut self.cx.data, savepoint);
    }

    /// Makes every change so far final.
    #[inline]
    pub fn commit(&mut self) {
        self.undo.commit(&mut self.cx.data);
        self.views.drop_forgotten_views(&mut self.cx);
    }
}
