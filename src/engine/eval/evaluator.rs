//! Runs one plan, as nested loops over a frame of registers.
//!
//! Tests are a loop; only an operation with several results recurses, once for each. The evaluator changes no state
//! and fills no view. Where it comes to a view it asks [`ViewTables`] whether there is a table to read, and if there
//! is none it runs the view's rules for the known columns.
//!
//! The functions that recurse leave all else to others, so that the longest rules fit in a thread of 2 MiB even
//! unoptimised. For the same reason, what they call is forced inline only outside debug builds.

use smallvec::{SmallVec, smallvec};

use super::compute::{arithmetic, call, compare, emit, format, test};
use super::context::Context;
use super::cursor::{Cursor, Key, has_match, is_filtered};
use crate::analysis::program::RelationId;
use crate::engine::fault::{Fault, Outcome};
use crate::engine::meter::cost;
use crate::engine::pattern::Pattern;
use crate::engine::plan::{Aggregation, DeferredError, Formula, Operation, Plan, Reading, Scan, ViewRead};
use crate::engine::rows::Rows;
use crate::engine::storage::totals::Total;
use crate::engine::terms::{Id, Ids};
use crate::values::Value;

/// Whether enough has been found.
type Done = bool;

type Frame = SmallVec<[Id; 32]>;

#[inline]
fn new_frame(registers: usize) -> Frame {
    if registers <= 32 { Frame::from_buf([Id::NULL; 32]) } else { smallvec![Id::NULL; registers] }
}

/// Builds the row that a view's plans are entered with, and says whether each known column could be built.
#[inline]
fn given_columns(cx: &mut Context, view: &ViewRead, frame: &[Id], given: &mut Key) -> Outcome<bool> {
    for (column, argument) in view.arguments.iter().enumerate() {
        match argument.build(frame, &mut cx.data.terms)? {
            None if view.given & 1 << column != 0 => return Ok(false),
            id => given.push(id.unwrap_or(Id::NULL)),
        }
    }
    Ok(true)
}

/// All that evaluation needs of the views that are kept in tables.
pub(crate) trait ViewTables {
    /// Whether a view's table is up to date and is to be read, with the columns in the mask known.
    fn is_tabled(&mut self, cx: &mut Context, view: RelationId, given: u64) -> Outcome<bool>;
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

    fn proceed(&mut self, mut operations: &[Operation], frame: &mut [Id], out: &mut Rows) -> Outcome<Done> {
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
            simple => test(self.cx, simple, frame),
        }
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

    #[inline]
    fn scan(&mut self, scan: &Scan, rest: &[Operation], frame: &mut [Id], out: &mut Rows) -> Outcome<Done> {
        if scan.view.is_none() && scan.reading != Reading::WithLost {
            return self.scan_table(scan, false, rest, frame, out);
        }
        self.scan_view_or_lost(scan, rest, frame, out)
    }

    #[inline(never)]
    fn scan_view_or_lost(
        &mut self,
        scan: &Scan,
        rest: &[Operation],
        frame: &mut [Id],
        out: &mut Rows,
    ) -> Outcome<Done> {
        if let Some(view) = &scan.view {
            match self.views.is_tabled(self.cx, scan.relation, view.given) {
                Ok(true) => {}
                Ok(false) => return self.scan_on_demand(scan, view, rest, frame, out),
                Err(fault) => return self.settle_error(fault, view.on_error.as_ref(), frame),
            }
        }
        let reads_lost = scan.reading == Reading::WithLost && !self.cx.data.table(scan.relation, true).is_empty();
        Ok(self.scan_table(scan, false, rest, frame, out)?
            || reads_lost && self.scan_table(scan, true, rest, frame, out)?)
    }

    fn scan_table(
        &mut self,
        scan: &Scan,
        lost: bool,
        rest: &[Operation],
        frame: &mut [Id],
        out: &mut Rows,
    ) -> Outcome<Done> {
        let mut cursor = Cursor::open(self.cx, scan, lost, frame);
        if let Some(columns) = scan.emits.as_ref().filter(|_| !is_filtered(self.cx, scan)) {
            return cursor.emit_matches(self.cx, scan, lost, columns, frame, out);
        }
        let mut outcome = Ok(false);
        while cursor.advance(self.cx, scan, lost, frame)? {
            let result = self.proceed(rest, frame, out);
            if !matches!(result, Ok(false)) && self.ends_loop(result, &mut outcome) || scan.once {
                break;
            }
        }
        outcome
    }

    /// Takes what one row led to into the outcome of the loop over rows, and says whether that loop is over.
    ///
    /// A step reads everyone's rows in the order of storage, and its speaker is told its error. So a step goes on
    /// after a bad value, and fails with the least of the faults that it meets.
    #[inline]
    fn ends_loop(&self, result: Outcome<Done>, outcome: &mut Outcome<Done>) -> bool {
        match result {
            Ok(done) => {
                outcome.iter_mut().for_each(|outcome| *outcome = done);
                done
            }
            Err(fault) => fault.merge_into(outcome) || self.cx.events.happened.is_empty(),
        }
    }

    /// Reads a view that has no table, by running its rules for the known columns.
    fn scan_on_demand(
        &mut self,
        scan: &Scan,
        view: &ViewRead,
        rest: &[Operation],
        frame: &mut [Id],
        out: &mut Rows,
    ) -> Outcome<Done> {
        let (mut answers, mut outcome) = (self.cx.pool.take(view.arguments.len()), Ok(false));
        if let Err(fault) = self.demand(scan, view, frame, &mut answers) {
            return self.settle_error(fault, view.on_error.as_ref(), frame);
        }
        for answer in answers.iter() {
            if scan.pattern.matches(answer, frame, &self.cx.data.terms) {
                let result = self.proceed(rest, frame, out);
                if self.ends_loop(result, &mut outcome) || scan.once {
                    break;
                }
            }
        }
        self.cx.pool.give_back(answers);
        outcome
    }

    fn demand(&mut self, scan: &Scan, view: &ViewRead, frame: &[Id], answers: &mut Rows) -> Outcome<()> {
        let mut given = Key::new();
        if !given_columns(self.cx, view, frame, &mut given)? {
            return Ok(());
        }
        let plans = self.cx.planner.view(&mut self.cx.data, scan.relation, view.given)?;
        answers.enough = if view.first_is_enough { 1 } else { usize::MAX };
        for plan in plans.iter() {
            self.cx.charge(cost::CALL)?;
            if self.run(plan, [given.as_slice()], answers)? {
                break;
            }
        }
        self.cx.dedup(answers);
        self.cx.meter.check_size(answers.len())
    }

    fn compute(&mut self, formula: &Formula, frame: &mut [Id]) -> Outcome<Option<Id>> {
        match formula {
            Formula::Arithmetic(left, operator, right) => arithmetic(self.cx, left, *operator, right, frame),
            Formula::Format(pieces) => format(self.cx, pieces, frame),
            Formula::Call(function, arguments) => call(self.cx, function, arguments, frame),
            Formula::Aggregate(aggregation) => {
                self.aggregate(aggregation, frame)?.map(|total| self.cx.data.terms.intern(&total)).transpose()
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
        let mut members = self.cx.pool.take(*arity);
        if *by_match {
            members.next_dedup = usize::MAX;
        }
        self.proceed(inner, frame, &mut members)?;
        if !by_match {
            members.dedup();
        }
        let result = Total::of(*function, &members, &self.cx.data.terms);
        self.cx.pool.give_back(members);
        result
    }

    /// Passes a fault on if the rest of the body holds; otherwise the condition is merely false.
    #[cold]
    fn settle_error(&mut self, fault: Fault, on_error: Option<&DeferredError>, frame: &[Id]) -> Outcome<bool> {
        let Some(on_error) = on_error.filter(|_| fault.is_in_data()) else { return Err(fault) };
        let Some(rest) = &on_error.rest else { return Ok(false) };
        let plan = self.cx.planner.rest(&mut self.cx.data, on_error, rest)?;
        self.cx.charge(cost::ERROR)?;
        let mut frame: Frame = frame.into();
        frame.resize(frame.len().max(plan.registers), Id::NULL);
        let mut found = Rows::new(0);
        found.enough = 1;
        match self.proceed(&plan.operations, &mut frame, &mut found) {
            Ok(false) => Ok(false),
            Err(worse) if !worse.is_in_data() => Err(worse),
            _ => Err(fault.at(&on_error.site)),
        }
    }
}
