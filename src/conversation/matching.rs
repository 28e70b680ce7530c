//! The rows of a relation for a list that an agent works from.
//!
//! Whoever proposes something chooses values that the rules then compute with. So a row for which a rule meets a bad
//! value is left out, and the rest of the list stands. A query of the same relation still shows the error.

use super::error::Error;
use super::view::View;
use super::vocabulary::{self, LASTING};
use crate::analysis::program::RelationId;
use crate::engine::{Cause, Id, Machine, Outcome};
use crate::values::Value;

impl View<'_> {
    /// The sorted rows of a relation that have the given values in some columns. One that the rules lack is empty.
    pub(crate) fn matching<const N: usize>(
        &mut self,
        name: &str,
        given: &[Option<Value>; N],
    ) -> Result<Vec<[Value; N]>, Error> {
        let Some(relation) = vocabulary::find(self.engine.program(), name, N, LASTING) else { return Ok(Vec::new()) };
        let mut read = |select: Select| {
            self.evaluate(|machine| {
                let given = given.iter().map(|it| it.as_ref().map(|it| machine.terms_mut().intern(it)).transpose());
                let given = given.collect::<Outcome<Vec<_>>>()?;
                let cells = select(machine, relation, &given)?;
                let values = |row: &[Id]| std::array::from_fn(|column| machine.terms().value(row[column]));
                Ok(cells.chunks(N).map(values).collect::<Vec<[Value; N]>>())
            })
        };
        let mut rows = match read(all_at_once) {
            Err(Error::Evaluation(error)) if is_bad_value(&error.cause) => read(rule_by_rule)?,
            rows => rows?,
        };
        rows.sort_unstable();
        rows.dedup();
        Ok(rows)
    }
}

/// Gives the cells of the rows, one row after another.
type Select = fn(&mut Machine, RelationId, &[Option<Id>]) -> Outcome<Vec<Id>>;

fn is_bad_value(cause: &Cause) -> bool {
    !matches!(cause, Cause::TooMuchWork(_) | Cause::TooManyFacts(_) | Cause::Interrupted)
}

fn all_at_once(machine: &mut Machine, relation: RelationId, given: &[Option<Id>]) -> Outcome<Vec<Id>> {
    Ok(machine.select(relation, given)?.iter().flatten().copied().collect())
}

/// A prepared search takes a condition that meets a bad value to be false.
fn rule_by_rule(machine: &mut Machine, relation: RelationId, given: &[Option<Id>]) -> Outcome<Vec<Id>> {
    let (program, mut cells) = (machine.program.clone(), Vec::new());
    for rule in program[relation].rules.iter().map(|&id| &program[id]) {
        let head = &rule.head.arguments;
        let (input, row): (Vec<_>, Vec<_>) =
            head.iter().zip(given).filter_map(|(term, id)| Some((term, (*id)?))).unzip();
        let search = machine.prepare(&rule.body.iter().collect::<Vec<_>>(), rule.variables.len(), &input, head)?;
        cells.extend(machine.run_prepared(&search, &row)?.iter().flatten());
    }
    Ok(cells)
}
