//! A program's facts, into the tables of a new database.

use super::fault::{Fault, Outcome, Site};
use super::storage::database::Database;
use super::storage::origin::Origin;
use super::terms::Id;
use crate::analysis::data::{Cell, DataTable};
use crate::analysis::program::{Program, RelationId};
use crate::syntax::Span;

/// The waits for memory overlap among this many rows.
const BATCH: usize = 32;

pub(super) fn load_facts(program: &Program, data: &mut Database) -> Outcome<()> {
    for relation in program.relation_ids() {
        for fact in &program[relation].facts.stated {
            let row = fact.values.iter().map(|value| data.terms.intern(value)).collect::<Outcome<Vec<_>>>();
            row.and_then(|row| insert(data, relation, &row, false)).map_err(|fault| blame(fault, fact.span))?;
        }
        program[relation].facts.loaded.iter().try_for_each(|table| load_table(table, relation, data))?;
    }
    Ok(())
}

fn load_table(table: &DataTable, relation: RelationId, data: &mut Database) -> Outcome<()> {
    let (arity, mut ids, mut is_new) = (data.tables[relation.0].arity(), Vec::new(), Vec::new());
    for first in (0..table.len()).step_by(BATCH) {
        let (batch, mut prefetcher) = (first..table.len().min(first + BATCH), data.terms.prefetcher());
        for cell in batch.clone().flat_map(|position| table.row(position)) {
            match cell {
                Cell::Text(range) => _ = prefetcher.text(table.text(range)),
                Cell::Number(number) => _ = prefetcher.number(number),
                Cell::Other(_) => {}
            }
        }
        prefetcher.fetch();
        ids.clear();
        is_new.clear();
        for position in batch.clone() {
            let known = data.terms.len();
            for cell in table.row(position) {
                let id = match cell {
                    Cell::Text(range) => data.terms.text(table.text(range)),
                    Cell::Number(number) => Ok(data.terms.number(number)),
                    Cell::Other(value) => data.terms.intern(value),
                };
                ids.push(id.map_err(|fault| blame(fault, table.span(position)))?);
            }
            is_new.push(data.terms.len() > known);
            data.tables[relation.0].prefetch(&ids[ids.len() - arity..], &data.terms);
        }
        for ((position, row), &is_new) in batch.zip(ids.chunks(arity)).zip(&is_new) {
            insert(data, relation, row, is_new).map_err(|fault| blame(fault, table.span(position)))?;
        }
    }
    Ok(())
}

/// A row that brought a value never seen before is no repeat. So a table with a key need not be hashed to load it.
#[inline]
fn insert(data: &mut Database, relation: RelationId, row: &[Id], has_new_value: bool) -> Outcome<()> {
    data.timers.check(relation, row, &data.terms)?;
    if has_new_value {
        data.append(relation, row, Origin::START.stamp());
    } else {
        data.insert(relation, row, Origin::START.stamp());
    }
    Ok(())
}

fn blame(fault: Fault, span: Span) -> Fault {
    fault.at(&Site { span, ..Site::nowhere() })
}
