//! The calls on a [`Machine`] that ask what holds. None of them changes state.

use smallvec::SmallVec;

use super::agent_scope::AgentScope;
use super::eval::evaluator::Evaluator;
use super::fault::Outcome;
use super::machine::Machine;
use super::plan::Plan;
use super::planner::{Purpose, Request};
use super::rows::Rows;
use super::storage::origin::Origin;
use super::terms::Id;
use super::views::{KeptViews, Patience, Watch};
use crate::analysis::program::{RelationId, RuleId};
use crate::analysis::rule::{Literal, Term};
use crate::values::Value;

/// The work that it counts as to plan one condition.
const PLANNING: u64 = 100;

/// A search for the ways in which some conditions hold.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub body: &'a [&'a Literal],
    pub variables: usize,
    /// Terms, and the values that they must match.
    pub given: &'a [(&'a Term, Id)],
    pub output: &'a [Term],
    /// It stops after this many ways.
    pub most: usize,
    /// The rule whose body this is, and a rank: rows of that rule's own stratum count only below it.
    pub below: Option<(RuleId, u64)>,
}

/// A search that was planned once, to be run on the same machine any number of times.
#[derive(Debug)]
pub(crate) struct Prepared(Plan);

impl Machine {
    /// The distinct values of `output` for which a body holds, given values for some of its `variables`.
    pub fn solve(
        &mut self,
        body: &[&Literal],
        variables: usize,
        given: &[(&Term, Id)],
        output: &[Term],
    ) -> Outcome<Rows> {
        let plan = self.cx.compile(Request::query(body, variables, given.iter().map(|&(term, _)| term), output))?;
        let row: Vec<_> = given.iter().map(|&(_, id)| id).collect();
        let can_fail = |literal: &&Literal| self.cx.planner.properties().can_fail(&self.program, literal);
        let most = if output.is_empty() && !body.iter().any(can_fail) { 1 } else { usize::MAX };
        self.views.patience = if self.scope.is_none() { Patience::Long { has_tabled: false } } else { Patience::None };
        let spent = self.work();
        let mut found = self.run_distinct(&plan, &row, most, None);
        if self.views.patience == (Patience::Long { has_tabled: true })
            && found.as_ref().is_err_and(|it| it.cause().is_limit())
        {
            self.views.patience = Patience::LastResort;
            self.cx.restart_meter(spent);
            found = self.run_distinct(&plan, &row, most, None);
        }
        self.views.patience = Patience::None;
        self.evict_indexes();
        found
    }

    /// The distinct values of a search's output.
    pub fn search(&mut self, Search { body, variables, given, output, most, below }: Search<'_>) -> Outcome<Rows> {
        self.cx.charge(PLANNING * (1 + body.len() as u64))?;
        let plan = self.cx.compile(Request {
            rule: below.map(|(rule, _)| rule),
            purpose: if below.is_some() { Purpose::DeriveRanked } else { Purpose::Derive },
            ..Request::query(body, variables, given.iter().map(|&(term, _)| term), output)
        })?;
        let ranked = below.map(|(rule, _)| self.program[self.program[rule].head.relation].stratum);
        self.cx.rank_bound = below.map_or(u64::MAX, |(_, rank)| rank);
        self.distinct(&plan, &given.iter().map(|&(_, id)| id).collect::<Vec<_>>(), most, ranked)
    }

    /// Plans a search for the values of `output`, given values for `input`. Conditions whose variables never get a
    /// value are left out, and one that meets a bad value is false.
    pub fn prepare(
        &mut self,
        body: &[&Literal],
        variables: usize,
        input: &[&Term],
        output: &[Term],
    ) -> Outcome<Prepared> {
        let request = Request::query(body, variables, input.iter().copied(), output);
        self.cx.compile(Request { purpose: Purpose::DeriveLeniently, lasting: true, ..request }).map(Prepared)
    }

    /// The distinct results of a prepared search.
    pub fn run_prepared(&mut self, Prepared(plan): &Prepared, input: &[Id]) -> Outcome<Rows> {
        self.distinct(plan, input, usize::MAX, None)
    }

    fn distinct(&mut self, plan: &Plan, input: &[Id], most: usize, ranked: Option<usize>) -> Outcome<Rows> {
        let found = self.run_distinct(plan, input, most, ranked);
        self.evict_indexes();
        found
    }

    /// Tables that are set aside would keep an index whose number is given to another.
    fn evict_indexes(&mut self) {
        if self.scope.is_none() && self.ranks.is_empty() {
            self.cx.data.evict_indexes();
        }
    }

    /// The distinct results of a plan, which stops after finding `most`. It may read one stratum by `ranked` rows.
    fn run_distinct(&mut self, plan: &Plan, input: &[Id], most: usize, ranked: Option<usize>) -> Outcome<Rows> {
        let mut found = Rows::new(plan.arity);
        found.enough = most;
        let run = |cx: &mut _, views: &mut KeptViews| Evaluator { cx, views }.run(plan, [input], &mut found);
        self.ranks.standing_in(&mut self.cx, &mut self.views, ranked, run)?;
        self.cx.meter.check_distinct(&mut found).map(|()| found)
    }

    /// The rows of any relation that have the given values in some columns.
    pub fn select(&mut self, relation: RelationId, columns: &[Option<Id>]) -> Outcome<Rows> {
        let mut rows = Rows::new(columns.len());
        self.run_selection(relation, columns, &mut rows).map(|()| rows)
    }

    /// Whether [`Machine::select`] would find a row.
    pub fn holds(&mut self, relation: RelationId, columns: &[Option<Id>]) -> Outcome<bool> {
        let mut rows = Rows::new(0);
        self.run_selection(relation, columns, &mut rows).map(|()| !rows.is_empty())
    }

    fn run_selection(&mut self, relation: RelationId, columns: &[Option<Id>], out: &mut Rows) -> Outcome<()> {
        let given = columns.iter().enumerate().map(|(column, id)| u64::from(id.is_some()) << column).sum();
        let plan = self.cx.planner.selection(&mut self.cx.data, relation, given, out.arity())?;
        let row: SmallVec<[Id; 8]> = columns.iter().map(|id| id.unwrap_or(Id::NULL)).collect();
        Evaluator { cx: &mut self.cx, views: &mut self.views }.run(&plan, [row.as_slice()], out).map(drop)
    }

    /// Starts to note the rows that a relation gains. Once a view has its table, this costs only what changes in it.
    pub fn watch(&mut self, relation: RelationId) -> Outcome<()> {
        self.end_watch();
        let mut watch = Watch::new(relation, self.scope.is_some());
        if self.views.keep(&mut self.cx, relation)? {
            watch.set_attached(&mut self.cx.data, true);
        } else {
            self.note_all(&mut watch, false)?;
        }
        self.views.watch = Some(watch);
        Ok(())
    }

    /// Ends the watch, and gives the rows that have come since it started, sorted.
    pub fn gained(&mut self) -> Outcome<Vec<Vec<Value>>> {
        let is_kept = self.views.watch.as_ref().map(|it| it.view).map(|view| self.views.keep(&mut self.cx, view));
        let Some((mut watch, is_kept)) = self.end_watch().zip(is_kept) else { return Ok(Vec::new()) };
        if !is_kept? {
            self.note_all(&mut watch, true)?;
        }
        Ok(watch.gained.into_iter().collect())
    }

    fn end_watch(&mut self) -> Option<Watch> {
        let mut watch = self.views.watch.take()?;
        watch.set_attached(&mut self.cx.data, false);
        Some(watch)
    }

    fn note_all(&mut self, watch: &mut Watch, is_gain: bool) -> Outcome<()> {
        let rows = self.select(watch.view, &vec![None; self.program[watch.view].arity])?;
        watch.note(rows.iter(), self.terms(), is_gain);
        Ok(())
    }

    /// The rows of an event or of state, whoever may see them.
    pub fn stored(&self, relation: RelationId) -> impl Iterator<Item = &[Id]> {
        self.cx.data.tables[relation.0].rows()
    }

    /// The rows of state, each with where it gained from.
    pub fn stored_with_origins(&self, relation: RelationId) -> impl Iterator<Item = (&[Id], Origin)> {
        let table = &self.cx.data.tables[relation.0];
        table.slots().map(|slot| (table.row(slot), Origin::from_stamp(table.stamp(slot))))
    }

    pub fn stored_count(&self, relation: RelationId) -> usize {
        self.cx.data.tables[relation.0].len()
    }

    /// The rank of a row of a recursive relation. It has a derivation from rows of lower rank alone.
    pub fn rank(&mut self, relation: RelationId, row: &[Id]) -> Outcome<Option<u64>> {
        if !self.program.strata[self.program[relation].stratum].is_recursive {
            return Ok(None);
        }
        if self.program[relation].is_derived_view() {
            return self.ranks.of(&mut self.cx, &mut self.views, relation, row);
        }
        Ok(self.cx.data.stamp(relation, row))
    }

    /// Where a row of state gained from, if it holds.
    pub fn origin(&mut self, relation: RelationId, row: &[Id]) -> Option<Origin> {
        self.cx.data.stamp(relation, row).map(Origin::from_stamp)
    }

    /// Evaluates as this agent until [`Machine::leave_agent_scope`]. History is fetched anew, as the agent may see it.
    pub fn enter_agent_scope(&mut self, agent: Id) {
        self.leave_agent_scope();
        self.forget_fetched();
        self.scope = Some(AgentScope::enter(&mut self.cx, &mut self.views, agent));
    }

    /// Evaluates with every row again. Outside an agent's scope it does nothing.
    pub fn leave_agent_scope(&mut self) {
        if let Some(scope) = self.scope.take() {
            scope.leave(&mut self.cx, &mut self.views);
        }
    }

    /// Whether the agent whose scope this is, if any, may see this stored row.
    pub fn is_visible(&self, relation: RelationId, row: &[Id]) -> bool {
        self.cx.is_visible(relation, row)
    }

    /// Whether it evaluates as an agent.
    pub fn is_in_agent_scope(&self) -> bool {
        self.scope.is_some()
    }
}
