//! The rows for which a move of the clock changes a comparison.
//!
//! In `live(X, Y) :- edge(X, Y, Until), now(T), T < Until.` each row of `edge` has one time at which the comparison
//! changes. A kept view has those rows in order of that time. When the clock moves, the rule is entered with the rows
//! that it passed, as if they had changed, and not with the clock's own row, which would meet them all.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::analysis::clock_use::Crossing;
use crate::analysis::program::{RelationId, RuleId};
use crate::engine::eval::context::Context;
use crate::engine::eval::evaluator::Evaluator;
use crate::engine::fault::Outcome;
use crate::engine::meter::cost;
use crate::engine::planner::Anchor;
use crate::engine::rows::Rows;
use crate::engine::storage::table::Table;
use crate::engine::terms::Ids;
use crate::syntax::tree::RelationKind;
use crate::values::Number;

/// Those of one stratum.
#[derive(Clone, Debug, Default)]
pub(super) struct Crossings(Vec<Queue>);

/// The rows of one anchor. One whose time cannot be worked out has none, and is passed at every move.
#[derive(Clone, Debug)]
struct Queue {
    rule: RuleId,
    anchor: Arc<Anchor>,
    rows: BTreeSet<(Option<Number>, Ids)>,
}

impl Queue {
    fn change(&mut self, evaluator: &mut Evaluator<'_>, rows: &Rows, is_gain: bool) -> Outcome<()> {
        let mut operands = Rows::default();
        for row in rows.iter() {
            operands.reset(self.anchor.plan.arity);
            evaluator.run(&self.anchor.plan, [row], &mut operands)?;
            for operands in operands.iter() {
                evaluator.cx.charge(cost::NEW_VALUE)?;
                let values: Vec<_> = evaluator.cx.data.terms.values(operands).into_iter().map(Some).collect();
                let item = match self.anchor.threshold.crossing(&values) {
                    Crossing::Never => continue,
                    Crossing::Once { time, is_exact: true, .. } => (Some(time), row.into()),
                    _ => (None, row.into()),
                };
                _ = if is_gain { self.rows.insert(item) } else { self.rows.remove(&item) };
            }
        }
        Ok(())
    }
}

fn rows_of(table: &Table, arity: usize) -> Rows {
    let mut rows = Rows::new(arity);
    table.copy_into(&mut rows);
    rows
}

/// The earlier and the later of the times that a clock has moved between, since the views caught up.
pub(super) fn moved(cx: &Context, relation: RelationId) -> Option<[Number; 2]> {
    let changes = Some(cx.data.changes(relation)).filter(|_| cx.program[relation].kind == RelationKind::Clock)?;
    let time = |table: &Table| cx.data.terms.as_number(*table.rows().next()?.first()?);
    let mut times = [time(&changes.lost)?, time(&changes.gained)?];
    times.sort_unstable();
    Some(times)
}

impl Crossings {
    /// For a stratum that has just been built.
    pub fn new(evaluator: &mut Evaluator<'_>, stratum: usize) -> Outcome<Self> {
        let (program, mut queues) = (Arc::clone(&evaluator.cx.program), Vec::new());
        for rule in program.rules_of(stratum) {
            for anchor in evaluator.cx.planner.anchors(&mut evaluator.cx.data, rule)?.iter() {
                let rows = rows_of(&evaluator.cx.data.tables[anchor.relation.0], program[anchor.relation].arity);
                let mut queue = Queue { rule, anchor: Arc::clone(anchor), rows: BTreeSet::new() };
                queue.change(evaluator, &rows, true)?;
                queues.push(queue);
            }
        }
        Ok(Self(queues))
    }

    /// The rows that are passed between two times and still hold, with the place in the rule of the atom that reads
    /// them. Empty if the rule has no anchors.
    pub fn passed(&self, cx: &mut Context, rule: RuleId, [from, to]: &[Number; 2]) -> Vec<(usize, Rows)> {
        let passed = |Queue { anchor, rows, .. }: &Queue| {
            let unknown = rows.iter().take_while(|(time, _)| time.is_none());
            let between = rows.range((Some(from.clone()), Ids::new())..).take_while(|it| it.0.as_ref() <= Some(to));
            let mut found = Rows::new(cx.program[anchor.relation].arity);
            let held = unknown.chain(between).filter(|(_, row)| cx.data.stamp(anchor.relation, row).is_some());
            held.for_each(|(_, row)| found.push(row));
            (anchor.place, found)
        };
        self.0.iter().filter(|queue| queue.rule == rule).map(passed).collect()
    }

    /// Takes in the changes to the anchors, once the stratum has caught up with them.
    pub fn follow(&mut self, evaluator: &mut Evaluator<'_>) -> Outcome<()> {
        for queue in &mut self.0 {
            let (relation, cx) = (queue.anchor.relation, &*evaluator.cx);
            let (changes, arity) = (cx.data.changes(relation), cx.program[relation].arity);
            let (lost, gained) = (rows_of(&changes.lost, arity), rows_of(&changes.gained, arity));
            queue.change(evaluator, &lost, false)?;
            queue.change(evaluator, &gained, true)?;
        }
        Ok(())
    }
}
