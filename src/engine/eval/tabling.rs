//! Answers a recursive view for known columns, at the cost of what those reach.
//!
//! Each distinct [`Goal`] has a table of answers, and its rules run once.
//! Where a rule calls its own stratum, the evaluator sets the rest of the rule aside as a *consumer*, which is resumed
//! once for each answer in the table of that call. Work is taken first in, first out, so short proofs come first.
//!
//! That alone is quadratic for right recursion, where each goal on a path has all the answers of the next. Two things
//! make it linear:
//!
//! - A *tail call*, whose answers are the caller's own, gets no table. Its rules are *visited* for the caller's table.
//! - `r(X, Z) :- r(X, Y), ...` only extends answers, whatever `X` is. It runs once for a table, and for no tail call.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::context::Suspended;
use super::cursor::Key;
use super::evaluator::{Evaluator, Goal, given_columns};
use crate::analysis::program::RelationId;
use crate::engine::fault::Outcome;
use crate::engine::meter::cost;
use crate::engine::plan::{Call, Plan};
use crate::engine::rows::Rows;
use crate::engine::terms::Id;

/// After this much work, and again each time that it has doubled, the views are asked if a whole table is cheaper.
const FIRST_REVIEW: u64 = 10_000;

impl Goal {
    fn is_given(&self, column: usize) -> bool {
        self.given & 1 << column != 0
    }

    fn admits(&self, row: &[Id]) -> bool {
        row.iter().enumerate().all(|(column, &id)| !self.is_given(column) || id == self.row[column])
    }

    /// Its answer that has, in the unknown columns, what an answer to another goal has in its own.
    fn answered_by(&self, other: &Self, answer: &[Id]) -> Key {
        let mut values = answer.iter().enumerate().filter(|(column, _)| !other.is_given(*column)).map(|it| *it.1);
        let fill = |(column, &id): (usize, &Id)| if self.is_given(column) { id } else { values.next().unwrap_or(id) };
        self.row.iter().enumerate().map(fill).collect()
    }
}

/// Rows that hold, in an order in which each follows from earlier ones.
pub(crate) type Proved = Vec<(RelationId, Key)>;

struct AnswerTable {
    /// The visit of its own goal.
    visit: usize,
    answers: Rows,
    /// The consumers that have had every answer.
    idle: Vec<usize>,
}

/// A goal whose rules run for a table.
struct Visit {
    goal: Goal,
    table: usize,
    /// The visit that made the tail call, unless the goal is the table's own.
    caller: Option<usize>,
}

struct Consumer {
    suspended: Suspended,
    /// The plan that its work is put down to.
    plan: Arc<Plan>,
    visit: usize,
    /// The table that it reads, and how many of those answers it has had.
    table: usize,
    consumed: usize,
}

#[derive(Clone, Copy)]
enum Task {
    Visit(usize),
    Resume(usize),
}

pub(crate) struct Tabling<'e, 'a> {
    evaluator: &'e mut Evaluator<'a>,
    tables: Vec<AnswerTable>,
    visits: Vec<Visit>,
    consumers: Vec<Consumer>,
    table_of: HashMap<Goal, usize>,
    /// For each table, its tail calls and its answers.
    visited: HashSet<(usize, Goal)>,
    known: HashSet<(usize, Key)>,
    tasks: VecDeque<Task>,
    /// Calls before this position in the context are those of a higher stratum.
    first_call: usize,
    /// Whether some call has had no known column since the last review.
    wants_all: bool,
    errors: Outcome<()>,
    proved: Option<&'e mut Proved>,
    may_give_way: bool,
}

impl<'e, 'a> Tabling<'e, 'a> {
    pub fn new(evaluator: &'e mut Evaluator<'a>) -> Self {
        let (tables, visits, consumers, table_of, visited, known, tasks) = Default::default();
        let (first_call, wants_all, errors) = (evaluator.cx.suspended.len(), false, Ok(()));
        Self {
            evaluator,
            tables,
            visits,
            consumers,
            table_of,
            visited,
            known,
            tasks,
            first_call,
            wants_all,
            errors,
            proved: None,
            may_give_way: true,
        }
    }

    /// Has it list every row that its answers rest on. Unless it `may_give_way` to a whole table, it always does.
    pub fn proving(self, proved: &'e mut Proved, may_give_way: bool) -> Self {
        Self { proved: Some(proved), may_give_way, ..self }
    }

    /// Adds a goal's answers to `out`, until they are enough. False if the view has got a table of all its rows
    /// meanwhile, which is then to be read instead.
    #[inline(never)]
    pub fn solve(mut self, goal: &Goal, out: &mut Rows) -> Outcome<bool> {
        let widened = self.widened(goal)?;
        self.table_for(widened)?;
        let (start, mut reviewed, mut copied) = (self.evaluator.cx.meter.spent(), 0, 0);
        while let Some(task) = self.tasks.pop_front().filter(|_| out.len() < out.enough) {
            match task {
                Task::Visit(visit) => self.visit(visit)?,
                Task::Resume(consumer) => self.resume(consumer)?,
            }
            let answers = &self.tables[0].answers;
            (copied..answers.len()).map(|it| answers.row(it)).filter(|it| goal.admits(it)).for_each(|it| out.push(it));
            copied = answers.len();
            let work = self.evaluator.cx.meter.spent().saturating_sub(start);
            let is_due = self.wants_all || work > FIRST_REVIEW.max(2 * reviewed);
            if is_due && self.may_give_way && !self.tasks.is_empty() && out.len() < out.enough {
                if self.review(goal, work.saturating_sub(reviewed))? {
                    return Ok(false);
                }
                reviewed = self.evaluator.cx.meter.spent().saturating_sub(start);
            }
        }
        let work = self.evaluator.cx.meter.spent().saturating_sub(start + reviewed);
        self.evaluator.views.note_demand(self.evaluator.cx, goal.relation, work);
        self.errors.map(|()| true)
    }

    /// Whether the view has a table, now that it has cost this much more to do without.
    fn review(&mut self, goal: &Goal, work: u64) -> Outcome<bool> {
        let (Evaluator { cx, views }, wants_all) = (&mut *self.evaluator, std::mem::take(&mut self.wants_all));
        views.note_demand(cx, goal.relation, work);
        match views.is_tabled(cx, goal.relation, if wants_all { 0 } else { goal.given }) {
            // The goal may never reach that row.
            Err(fault) if fault.is_in_data() => Ok(false),
            is_tabled => is_tabled,
        }
    }

    /// The goal with fewer known columns, if a rule starts by asking for all the answers to that anyway.
    fn widened(&mut self, goal: &Goal) -> Outcome<Goal> {
        let plans = self.plans(goal)?;
        let extended = plans.iter().filter_map(|plan| plan.extends()).find(|&given| given != goal.given);
        let mut wide = Goal { given: extended.unwrap_or(goal.given), ..goal.clone() };
        (0..goal.row.len()).filter(|it| wide.given & 1 << it == 0).for_each(|it| wide.row[it] = Id::NULL);
        Ok(wide)
    }

    fn plans(&mut self, goal: &Goal) -> Outcome<Arc<[Arc<Plan>]>> {
        let cx = &mut *self.evaluator.cx;
        cx.planner.view(&mut cx.data, goal.relation, goal.given)
    }

    fn table_for(&mut self, goal: Goal) -> Outcome<usize> {
        if let Some(&table) = self.table_of.get(&goal) {
            return Ok(table);
        }
        let table = self.tables.len();
        self.wants_all |= goal.given == 0;
        self.tables.push(AnswerTable {
            visit: self.visits.len(),
            answers: Rows::new(goal.row.len()),
            idle: Vec::new(),
        });
        self.table_of.insert(goal.clone(), table);
        self.add_visit(Visit { goal, table, caller: None }).map(|()| table)
    }

    fn add_visit(&mut self, visit: Visit) -> Outcome<()> {
        if !self.visited.insert((visit.table, visit.goal.clone())) {
            return Ok(());
        }
        self.tasks.push_back(Task::Visit(self.visits.len()));
        self.visits.push(visit);
        self.evaluator.cx.charge(cost::GOAL)
    }

    fn visit(&mut self, visit: usize) -> Outcome<()> {
        let Visit { ref goal, table, caller } = self.visits[visit];
        let (goal, own) = (goal.clone(), &self.visits[self.tables[table].visit].goal);
        let is_extended_already = caller.is_some() && (own.relation, own.given) == (goal.relation, goal.given);
        for plan in self.plans(&goal)?.iter() {
            if !(is_extended_already && plan.extends() == Some(goal.given)) {
                let mut found = self.evaluator.cx.pool.take(goal.row.len());
                let outcome = self.evaluator.run(plan, [goal.row.as_slice()], &mut found);
                self.take_in(visit, plan, found, outcome)?;
            }
        }
        Ok(())
    }

    fn resume(&mut self, consumer: usize) -> Outcome<()> {
        let Consumer { ref suspended, ref plan, visit, table, consumed } = self.consumers[consumer];
        let (plan, answers) = (Arc::clone(plan), &self.tables[table].answers);
        let mut found = self.evaluator.cx.pool.take(plan.arity);
        let started = self.evaluator.cx.start_measuring(&found);
        let outcome = self.evaluator.resume(suspended, (consumed..answers.len()).map(|it| answers.row(it)), &mut found);
        self.evaluator.cx.finish_measuring(&plan, started, &found);
        self.consumers[consumer].consumed = answers.len();
        self.tables[table].idle.push(consumer);
        self.take_in(visit, &plan, found, outcome)
    }

    /// Takes in the rows, the calls and the error that running a part of a plan has led to.
    fn take_in(&mut self, visit: usize, plan: &Arc<Plan>, found: Rows, outcome: Outcome<bool>) -> Outcome<()> {
        let calls = self.evaluator.cx.suspended.split_off(self.first_call);
        let taken = outcome.map(drop).or_else(|fault| {
            // A row that is known to hold needs only one proof, whatever goes wrong in others.
            if self.proved.is_some() && fault.is_in_data() {
                return Ok(());
            }
            let is_over = self.evaluator.stops_at(fault.at(&plan.site), &mut self.errors);
            if is_over { self.errors.clone() } else { Ok(()) }
        });
        let taken = taken.and_then(|()| found.iter().try_for_each(|row| self.add_answer(visit, row)));
        self.evaluator.cx.pool.give_back(found);
        let taken = taken.and_then(|()| calls.into_iter().try_for_each(|call| self.add_call(visit, plan, call)));
        taken.map_err(|fault| fault.at(&plan.site))
    }

    fn add_answer(&mut self, visit: usize, row: &[Id]) -> Outcome<()> {
        let Visit { ref goal, table: number, .. } = self.visits[visit];
        let table = &mut self.tables[number];
        let answer = self.visits[table.visit].goal.answered_by(goal, row);
        if !self.known.insert((number, answer.clone())) {
            return Ok(());
        }
        table.answers.push(&answer);
        self.tasks.extend(table.idle.drain(..).map(Task::Resume));
        if let Some(proved) = &mut self.proved {
            for visit in std::iter::successors(Some(visit), |&visit| self.visits[visit].caller) {
                let caller = &self.visits[visit].goal;
                proved.push((caller.relation, caller.answered_by(goal, row)));
                self.evaluator.cx.charge(cost::ANSWER)?;
            }
        }
        self.evaluator.cx.meter.check_size(self.known.len())?;
        self.evaluator.cx.charge(cost::ANSWER + cost::row(row.len()))
    }

    fn add_call(&mut self, visit: usize, plan: &Arc<Plan>, suspended: Suspended) -> Outcome<()> {
        let Call { relation, given, ref arguments, is_tail, .. } = *suspended.call;
        let Some(row) = given_columns(self.evaluator.cx, given, arguments, &suspended.frame)? else { return Ok(()) };
        let goal = Goal { relation, given, row };
        if is_tail && given != 0 {
            return self.add_visit(Visit { goal, table: self.visits[visit].table, caller: Some(visit) });
        }
        let table = self.table_for(goal)?;
        self.tasks.push_back(Task::Resume(self.consumers.len()));
        self.consumers.push(Consumer { suspended, plan: Arc::clone(plan), visit, table, consumed: 0 });
        Ok(())
    }
}
