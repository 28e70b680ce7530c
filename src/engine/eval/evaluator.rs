//! Runs one plan, as nested loops over a frame of registers.
//!
//! Tests are a loop; only an operation with several results recurses, once for each. The evaluator changes no state
//! and fills no view. Where it comes to a view it asks [`ViewTables`] whether there is a table to read, and if there
//! is none it runs the view's rules for the known columns.
//!
//! The functions that recurse leave all else to others, so that the longest rules fit in a thread of 2 MiB even
//! unoptimised. For the same reason, what they call is forced inline only outside debug builds.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::calls::call;
use super::compute::{arithmetic, compare, emit, format, test};
use super::context::{Context, Suspended};
use super::cursor::{Key, has_match};
use crate::analysis::program::RelationId;
use crate::engine::fault::{Fault, Outcome};
use crate::engine::meter::cost;
use crate::engine::pattern::Pattern;
use crate::engine::plan::{Aggregation, Call, DeferredError, Formula, Operation, Plan};
use crate::engine::rows::Rows;
use crate::engine::storage::totals::Total;
use crate::engine::terms::{Id, Ids};
use crate::values::Value;

/// Whether enough has been found.
pub(super) type Done = bool;

type Frame = SmallVec<[Id; 32]>;

#[inline]
fn new_frame(registers: usize) -> Frame {
    if registers <= 32 { Frame::from_buf([Id::NULL; 32]) } else { smallvec![Id::NULL; registers] }
}

/// The row that a view's plans are entered with, if each column in the mask can be built.
#[inline]
pub(super) fn given_columns(cx: &mut Context, given: u64, arguments: &[Pattern], frame: &[Id]) -> Outcome<Option<Key>> {
    let mut row = Key::new();
    for (column, argument) in arguments.iter().enumerate() {
        match argument.build(frame, &mut cx.data.terms)? {
            None if given & 1 << column != 0 => return Ok(None),
            id => row.push(id.unwrap_or(Id::NULL)),
        }
    }
    Ok(Some(row))
}

/// A relation with some columns known.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Goal {
    pub relation: RelationId,
    /// A mask of the known columns.
    pub given: u64,
    /// Null in the other columns.
    pub row: Key,
}

/// All that evaluation needs of the views that are kept in tables.
pub(crate) trait ViewTables {
    /// Whether a view's table is up to date and is to be read, with the columns in the mask known.
    fn is_tabled(&mut self, cx: &mut Context, view: RelationId, given: u64) -> Outcome<bool>;

    /// Hears of work that a table of the view would have saved.
    fn note_demand(&mut self, cx: &Context, view: RelationId, work: u64);

    /// Adds the answers to a goal of a recursive view that has no table. False if it now has one, to be read instead.
    fn solve(&mut self, cx: &mut Context, goal: &Goal, answers: &mut Rows) -> Outcome<bool>;
}

pub(crate) struct Evaluator<'a> {
    pub cx: &'a mut Context,
    pub views: &'a mut dyn ViewTables,
}

impl Evaluator<'_> {
    /// Runs a plan once for each entering row, adding what it derives to `out`.
    #[inline(never)]
    pub fn run<'r>(
        &mut self,
        plan: &Plan,
        inputs: impl IntoIterator<Item = &'r [Id]>,
        out: &mut Rows,
    ) -> Outcome<Done> {
        let mut frame = new_frame(plan.registers);
        let frame = frame.as_mut_slice();
        let started = self.cx.start_measuring(out);
        let mut outcome = Ok(false);
        for input in inputs {
            if plan.input.matches(input, frame, &self.cx.data.terms) {
                let result = self.proceed(&plan.operations, frame, out);
                if !matches!(result, Ok(false)) && self.ends_loop(result, &mut outcome) {
                    break;
                }
            }
        }
        self.cx.finish_measuring(plan, started, out);
        outcome.map_err(|fault| fault.at(&plan.site))
    }

    /// Goes on with a plan that came to a call, once for each of these answers to it.
    pub(super) fn resume<'r>(
        &mut self,
        Suspended { call, frame, fault }: &Suspended,
        answers: impl Iterator<Item = &'r [Id]>,
        out: &mut Rows,
    ) -> Outcome<Done> {
        let (mut frame, mut outcome) = (Frame::from_slice(frame), Ok(false));
        for answer in answers {
            self.cx.charge(1)?;
            if call.pattern.matches(answer, &mut frame, &self.cx.data.terms) {
                let result = match fault {
                    Some(fault) => self.fail_if_holds(fault.clone(), &call.rest, &mut frame),
                    None => self.proceed(&call.rest, &mut frame, out),
                };
                if self.ends_loop(result, &mut outcome) {
                    break;
                }
            }
        }
        outcome
    }

    pub(super) fn proceed(&mut self, mut operations: &[Operation], frame: &mut [Id], out: &mut Rows) -> Outcome<Done> {
        while let [operation, rest @ ..] = operations {
            operations = rest;
            let holds = match operation {
                Operation::Event(scan) => match self.cx.data.tables[scan.relation.0].sole_row() {
                    Some(row) => scan.pattern.matches(row, frame, &self.cx.data.terms),
                    None => return self.scan_table(scan, false, rest, frame, out),
                },
                Operation::NoEvent(scan) => {
                    self.cx.data.tables[scan.relation.0].extent() == 0 || !has_match(self.cx, scan, frame)?
                }
                Operation::Scan(scan) => return self.scan(scan, rest, frame, out),
                Operation::Match { value: Pattern::Same(register), pattern, wanted } => {
                    pattern.matches(frame[*register], frame, &self.cx.data.terms) == *wanted
                }
                Operation::Order { left, comparison, right, on_error } => match compare(self.cx, left, right, frame) {
                    Ok(ordering) => ordering.is_some_and(|ordering| comparison.admits(ordering)),
                    Err(fault) => self.settle_error(fault, Some(on_error), frame)?,
                },
                Operation::Member { list, item, position } => {
                    return self.members(list, [item, position], rest, frame, out);
                }
                Operation::Product { factors, on_error } => {
                    return self.product(factors, on_error.as_deref(), rest, frame, out);
                }
                Operation::Either(alternatives) => return self.either(alternatives, frame, out),
                Operation::Emit(columns) => return emit(self.cx, columns, frame, out),
                rare => self.test(rare, frame)?,
            };
            if !holds {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Kept out of line so that `proceed`, which is entered far more often, has a small stack frame.
    #[inline(never)]
    fn test(&mut self, operation: &Operation, frame: &mut [Id]) -> Outcome<bool> {
        match operation {
            Operation::Not { inner, on_error } => {
                // Stopping at the first match could hide an error that another order would meet.
                let mut found = Rows::new(0);
                found.enough = if on_error.is_some() { usize::MAX } else { 1 };
                match self.proceed(inner, frame, &mut found) {
                    Ok(_) => Ok(found.is_empty()),
                    Err(fault) => self.settle_error(fault, on_error.as_deref(), frame),
                }
            }
            Operation::Compute { formula, result, on_error } => match self.compute(formula, frame) {
                Ok(value) => Ok(value.is_some_and(|id| result.matches(id, frame, &self.cx.data.terms))),
                Err(fault) => self.settle_error(fault, Some(on_error), frame),
            },
            Operation::Call(call) => self.suspend(call, frame).map(|()| false),
            simple => test(self.cx, simple, frame),
        }
    }

    #[inline(never)]
    fn suspend(&mut self, call: &Arc<Call>, frame: &[Id]) -> Outcome<()> {
        self.cx.suspended.push(Suspended { call: Arc::clone(call), frame: frame.into(), fault: None });
        self.cx.charge(cost::SUSPENSION + frame.len().saturating_sub(32) as u64)
    }

    #[inline(never)]
    fn either(&mut self, alternatives: &[Vec<Operation>], frame: &mut [Id], out: &mut Rows) -> Outcome<Done> {
        let mut outcome = Ok(false);
        for alternative in alternatives {
            self.cx.charge(1)?;
            let result = self.proceed(alternative, frame, out);
            if self.ends_loop(result, &mut outcome) {
                break;
            }
        }
        outcome
    }

    #[inline(never)]
    fn members(
        &mut self,
        list: &Pattern,
        [item, position]: [&Pattern; 2],
        rest: &[Operation],
        frame: &mut [Id],
        out: &mut Rows,
    ) -> Outcome<Done> {
        let Some(list) = list.build(frame, &mut self.cx.data.terms)? else { return Ok(false) };
        for index in 0.. {
            self.cx.charge(1)?;
            let terms = &self.cx.data.terms;
            let Some(&member) = terms.parts(list, Id::LIST).and_then(|items| items.get(index)) else { break };
            let index = Id::small(index as i64).unwrap_or(Id::NULL);
            if item.matches(member, frame, terms)
                && position.matches(index, frame, terms)
                && self.proceed(rest, frame, out)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Takes what one row led to into the outcome of the loop over rows, and says whether that loop is over.
    #[inline]
    pub(super) fn ends_loop(&self, result: Outcome<Done>, outcome: &mut Outcome<Done>) -> bool {
        match result {
            Ok(done) => {
                outcome.iter_mut().for_each(|outcome| *outcome = done);
                done
            }
            Err(fault) => self.stops_at(fault, outcome),
        }
    }

    /// Takes a fault into an outcome, and says whether to stop there.
    ///
    /// A step reads everyone's rows in the order of storage, and its speaker is told its error. So a step goes on
    /// after a bad value, and fails with the least of the faults that it meets.
    pub(super) fn stops_at<T>(&self, fault: Fault, outcome: &mut Outcome<T>) -> bool {
        fault.merge_into(outcome) || self.cx.events.happened.is_empty()
    }

    fn compute(&mut self, formula: &Formula, frame: &mut [Id]) -> Outcome<Option<Id>> {
        match formula {
            Formula::Arithmetic(left, operator, right) => arithmetic(self.cx, left, *operator, right, frame),
            Formula::Format(pieces) => format(self.cx, pieces, frame),
            Formula::Call(function, arguments) => call(self.cx, function, arguments, frame),
            Formula::Aggregate(aggregation) => {
                let Some(total) = self.aggregate(aggregation, frame)? else { return Ok(None) };
                let id = self.cx.data.terms.intern(&total)?;
                self.cx.charge(total.as_list().map_or(0, |_| self.cx.data.terms.size(id).into())).map(|()| Some(id))
            }
        }
    }

    fn aggregate(&mut self, aggregation: &Aggregation, frame: &mut [Id]) -> Outcome<Option<Value>> {
        let Aggregation { function, totals, inner, arity, by_match } = aggregation;
        self.cx.charge(cost::CALL)?;
        if let Some((members, group)) = totals
            && self.views.is_tabled(self.cx, *members, u64::MAX)?
            && let Some(totals) = &self.cx.data.totals[members.0]
        {
            return totals.result(&group.iter().map(|&register| frame[register]).collect::<Ids>());
        }
        let (mut members, before) = (self.cx.pool.take(*arity), self.cx.meter.spent());
        if *by_match {
            members.next_dedup = usize::MAX;
        }
        self.proceed(inner, frame, &mut members)?;
        if let Some((view, _)) = totals {
            self.views.note_demand(self.cx, *view, self.cx.meter.spent().saturating_sub(before));
        }
        if !by_match {
            members.dedup();
        }
        let result = Total::of(*function, &members, &self.cx.data.terms);
        self.cx.pool.give_back(members);
        result
    }

    /// Passes a fault on if the rest of the body holds; otherwise the condition is merely false.
    #[cold]
    pub(super) fn settle_error(
        &mut self,
        fault: Fault,
        on_error: Option<&DeferredError>,
        frame: &[Id],
    ) -> Outcome<bool> {
        let Some(on_error) = on_error.filter(|_| fault.is_in_data()) else { return Err(fault) };
        let Some(rest) = &on_error.rest else { return Ok(false) };
        let plan = self.cx.planner.rest(&mut self.cx.data, on_error, rest)?;
        self.cx.charge(cost::ERROR)?;
        let mut frame: Frame = frame.into();
        frame.resize(frame.len().max(plan.registers), Id::NULL);
        self.fail_if_holds(fault.at(&on_error.site), &plan.operations, &mut frame)
    }

    /// Where the rest of the body comes to a call, the fault waits with it.
    #[cold]
    fn fail_if_holds(&mut self, fault: Fault, rest: &[Operation], frame: &mut [Id]) -> Outcome<bool> {
        let (mut found, first_call) = (Rows::new(0), self.cx.suspended.len());
        found.enough = 1;
        let holds = self.proceed(rest, frame, &mut found);
        self.cx.suspended[first_call..].iter_mut().for_each(|call| call.fault = Some(fault.clone()));
        match holds {
            Ok(false) => Ok(false),
            Err(worse) if !worse.is_in_data() => Err(worse),
            _ => Err(fault),
        }
    }
}
