//! Runs the parts of a body that share no variable: each once, and then every combination of their rows.

use smallvec::SmallVec;

use super::evaluator::{Done, Evaluator};
use crate::engine::fault::Outcome;
use crate::engine::pattern::Pattern;
use crate::engine::plan::{DeferredError, Factor, Operation};
use crate::engine::rows::Rows;
use crate::engine::terms::Id;

impl Evaluator<'_> {
    /// An error in one factor counts only if each of the others holds, or meets an error too.
    #[inline(never)]
    pub(super) fn product(
        &mut self,
        factors: &[Factor],
        on_error: Option<&DeferredError>,
        rest: &[Operation],
        frame: &mut [Id],
        out: &mut Rows,
    ) -> Outcome<Done> {
        let is_plain = |column: &Pattern| matches!(column, Pattern::Same(_) | Pattern::Exactly(_));
        let (mut results, mut errors) = (SmallVec::<[Rows; 2]>::new(), Ok(()));
        for Factor { inner, binds, can_stop } in factors {
            let mut rows = self.cx.pool.take(binds.len());
            if *can_stop && binds.is_empty() {
                rows.enough = 1;
            } else if *can_stop && matches!(rest, [Operation::Emit(columns)] if columns.iter().all(is_plain)) {
                rows.enough = out.enough;
            }
            match self.proceed(inner, frame, &mut rows) {
                Ok(_) if rows.is_empty() => {
                    results.into_iter().chain([rows]).for_each(|rows| self.cx.pool.give_back(rows));
                    return Ok(false);
                }
                Ok(_) => self.cx.dedup(&mut rows),
                Err(fault) if fault.is_in_data() => _ = fault.merge_into(&mut errors),
                Err(fault) => return Err(fault),
            }
            results.push(rows);
        }
        let outcome = match errors {
            Ok(()) => self.combine(factors, &results, rest, frame, out),
            Err(fault) => self.settle_error(fault, on_error, frame),
        };
        results.into_iter().for_each(|rows| self.cx.pool.give_back(rows));
        outcome
    }

    fn combine(
        &mut self,
        factors: &[Factor],
        results: &[Rows],
        rest: &[Operation],
        frame: &mut [Id],
        out: &mut Rows,
    ) -> Outcome<Done> {
        let ([factor, factors @ ..], [rows, results @ ..]) = (factors, results) else {
            return self.proceed(rest, frame, out);
        };
        let mut outcome = Ok(false);
        for row in rows.iter() {
            factor.binds.iter().zip(row).for_each(|(&register, &id)| frame[register] = id);
            let result = self.combine(factors, results, rest, frame, out);
            if self.ends_loop(result, &mut outcome) {
                break;
            }
        }
        outcome
    }
}
