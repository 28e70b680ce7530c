//! Goes through the rows of a relation that match: those of its table or, for a view that has none, those derived.

use super::cursor::{Cursor, is_filtered};
use super::evaluator::{Done, Evaluator, Goal, given_columns};
use crate::engine::fault::Outcome;
use crate::engine::meter::cost;
use crate::engine::plan::{Operation, Reading, Scan, ViewRead};
use crate::engine::rows::Rows;
use crate::engine::terms::Id;

impl Evaluator<'_> {
    #[inline]
    pub(super) fn scan(&mut self, scan: &Scan, rest: &[Operation], frame: &mut [Id], out: &mut Rows) -> Outcome<Done> {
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

    pub(super) fn scan_table(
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
        match self.demand(scan, view, frame, &mut answers) {
            Ok(true) => {}
            Ok(false) => return self.scan_table(scan, false, rest, frame, out),
            Err(fault) => return self.settle_error(fault, view.on_error.as_ref(), frame),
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

    /// False if the view has got a table meanwhile, which has the answers.
    fn demand(&mut self, scan: &Scan, view: &ViewRead, frame: &[Id], answers: &mut Rows) -> Outcome<bool> {
        let Some(row) = given_columns(self.cx, view.given, &view.arguments, frame)? else { return Ok(true) };
        answers.enough = if view.first_is_enough { 1 } else { usize::MAX };
        if view.is_recursive {
            if !self.views.solve(self.cx, &Goal { relation: scan.relation, given: view.given, row }, answers)? {
                return Ok(false);
            }
        } else {
            let (plans, before) =
                (self.cx.planner.view(&mut self.cx.data, scan.relation, view.given)?, self.cx.meter.spent());
            for plan in plans.iter() {
                self.cx.charge(cost::CALL)?;
                if self.run(plan, [row.as_slice()], answers)? {
                    break;
                }
            }
            self.views.note_demand(self.cx, scan.relation, self.cx.meter.spent().saturating_sub(before));
        }
        self.cx.dedup(answers);
        self.cx.meter.check_size(answers.len()).map(|()| true)
    }
}
