//! Entering a rule with many rows at once.
//!
//! In `path(X, Z) :- path(X, Y), edge(Y, Z)`, all new paths that end at one `Y` meet the same edges, and `X` is only
//! carried along. So the rows are sorted by what the conditions read, the conditions run once for each group, and what
//! was carried is filled in afterwards. A longer body is a chain of such stages, and the sort between
//! two of them drops repeats.

use super::evaluator::Evaluator;
use crate::engine::fault::Outcome;
use crate::engine::meter::cost;
use crate::engine::plan::{BatchedJoin, JoinStage};
use crate::engine::rows::Rows;
use crate::engine::terms::same;

/// Fewer rows than this are not worth sorting.
pub(crate) const FEWEST_ROWS: usize = 256;
/// A stage passes its rows on when it has this many, which bounds the memory between stages.
const MOST_BETWEEN_STAGES: usize = 1 << 20;

pub(crate) fn run_batched(
    evaluator: &mut Evaluator<'_>,
    join: &BatchedJoin,
    inputs: &Rows,
    out: &mut Rows,
) -> Outcome<()> {
    let mut rows = Rows::with_duplicates(join.start.arity);
    rows.cells.reserve(inputs.cells.len());
    evaluator.run(&join.start, inputs.iter(), &mut rows)?;
    run_stages(evaluator, &join.stages, &mut rows, out).map_err(|fault| fault.at(&join.start.site))
}

fn run_stages(evaluator: &mut Evaluator<'_>, stages: &[JoinStage], rows: &mut Rows, out: &mut Rows) -> Outcome<()> {
    let [stage, later @ ..] = stages else { return Ok(()) };
    evaluator.cx.dedup(rows);
    let (mut found, mut passed) = (Rows::new(stage.plan.arity), Rows::with_duplicates(stage.plan.arity));
    for position in 0..rows.len() {
        let row = rows.row(position);
        if position == 0 || !same(&row[..stage.keys], &rows.row(position - 1)[..stage.keys]) {
            found.reset(stage.plan.arity);
            evaluator.run(&stage.plan, [row], &mut found)?;
            found.dedup();
        }
        if found.is_empty() {
            continue;
        }
        evaluator.cx.charge(found.len() as u64 * cost::row(stage.plan.arity))?;
        let results = if later.is_empty() { &mut *out } else { &mut passed };
        for result in results.append(&found) {
            stage.carried.iter().for_each(|&(column, source)| result[column] = row[source]);
        }
        evaluator.cx.meter.has_enough(results)?;
        if passed.len() >= MOST_BETWEEN_STAGES {
            run_stages(
                evaluator,
                later,
                &mut std::mem::replace(&mut passed, Rows::with_duplicates(stage.plan.arity)),
                out,
            )?;
        }
    }
    run_stages(evaluator, later, &mut passed, out)
}
