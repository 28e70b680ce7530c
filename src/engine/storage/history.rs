//! Reading history, which the host keeps.
//!
//! The table of a history relation is only a cache. Before a plan scans it, the rows that have the known columns are
//! fetched into it, and it is emptied when the step or query ends. So memory follows what is asked, not what is past.

use std::fmt::Debug;

use foldhash::HashSet;

use super::database::Database;
use super::origin::Origin;
use crate::analysis::program::RelationId;
use crate::engine::fault::{Cause, Outcome};
use crate::engine::meter::{Meter, cost};
use crate::engine::pattern::Pattern;
use crate::engine::terms::{Id, Terms};
use crate::values::Value;

/// Takes a row of history, and the number of the step that added it.
pub(crate) type TakeRow<'a> = dyn FnMut(&[Value], u64) -> Outcome<()> + 'a;

/// The host's side of history.
pub(crate) trait HistorySource: Debug + Send {
    /// Whether the host inserts every row of this relation into its table, so that only a viewer needs a fetch.
    fn is_resident(&self, relation: RelationId) -> bool;

    /// Whether knowing this column narrows a read.
    fn is_key(&self, relation: RelationId, column: usize) -> bool;

    /// Gives `take` the rows that have the values of the key and that the viewer, if any, may see.
    fn read(
        &self,
        relation: RelationId,
        key: &[Option<Value>],
        viewer: Option<&str>,
        take: &mut TakeRow<'_>,
    ) -> Outcome<()>;
}

#[derive(Debug)]
pub(crate) struct HistoryCache {
    source: Box<dyn HistorySource>,
    /// The keys that have been fetched in this step or query.
    fetched: HashSet<(RelationId, Vec<Option<Id>>)>,
}

impl HistoryCache {
    pub fn new(source: Box<dyn HistorySource>) -> Self {
        Self { source, fetched: HashSet::default() }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.fetched.is_empty()
    }

    /// Makes sure that a history relation's table has every row with the given columns. `Any` stands for the others.
    pub fn fetch(
        &mut self,
        data: &mut Database,
        meter: &mut Meter,
        viewer: Option<Id>,
        relation: RelationId,
        columns: &[Pattern],
        frame: &[Id],
    ) -> Outcome<()> {
        if viewer.is_none() && self.source.is_resident(relation) {
            return Ok(());
        }
        let key = columns.iter().map(|column| match column {
            Pattern::Any => Ok(None),
            known => known.build(frame, &mut data.terms),
        });
        let key = key.collect::<Outcome<Vec<_>>>()?;
        if self.fetched.contains(&(relation, vec![None; key.len()])) || self.fetched.contains(&(relation, key.clone()))
        {
            return Ok(());
        }
        meter.charge(cost::FETCH, &data.terms)?;
        let (terms, table, most) = (&mut data.terms, &mut data.tables[relation.0], meter.most_facts);
        let values: Vec<_> = key.iter().map(|id| id.map(|id| terms.value(id))).collect();
        let viewer = viewer.and_then(|viewer| terms.as_text(viewer).cloned());
        let (mut count, mut for_viewer) = (0, Vec::new());
        let mut keep = |row: &[Id], step, terms: &mut Terms| {
            if table.insert(row, Origin { step, rule: None }.stamp(), terms) {
                terms.retain(row);
            }
            if table.len() > most { Err(Cause::TooManyFacts(most).into()) } else { Ok(()) }
        };
        let outcome = self.source.read(relation, &values, viewer.as_deref(), &mut |row, step| {
            let row = row.iter().map(|value| terms.intern(value)).collect::<Outcome<Vec<_>>>()?;
            count += 1;
            if viewer.is_none() {
                return keep(&row, step, terms);
            }
            for_viewer.push((row, step));
            meter.check_size(for_viewer.len())
        });
        // A step appends its rows in the order of their ids, in which others have a hand.
        for_viewer.sort_by(|left, right| terms.compare_rows(&left.0, &right.0));
        let outcome = outcome.and_then(|()| for_viewer.iter().try_for_each(|(row, step)| keep(row, *step, terms)));
        // A read that failed halfway has no key, but its rows are to be forgotten too.
        self.fetched.insert((relation, if outcome.is_ok() { key } else { vec![None; key.len() + 1] }));
        outcome?;
        // The values were paid for by the steps that made them.
        meter.restart(meter.spent(), &data.terms);
        meter.charge(count, &data.terms)
    }

    /// Empties the tables that were fetched into.
    pub fn forget(&mut self, data: &mut Database) {
        std::mem::take(&mut self.fetched).into_iter().for_each(|(relation, _)| data.clear(relation));
    }
}
