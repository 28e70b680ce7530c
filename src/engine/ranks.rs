//! The ranks by which a row of a recursive relation is explained: it has a derivation from rows of lower rank alone.
//!
//! A view's table has them. Where there is no table, tabling proves the row, and the rows of that proof are ranked in
//! the order in which it found them. They are kept until the query ends, so that all its proofs agree.

use super::eval::context::Context;
use super::eval::evaluator::{Evaluator, Goal, ViewTables};
use super::eval::tabling::Tabling;
use super::fault::Outcome;
use super::rows::Rows;
use super::storage::table::Table;
use super::terms::Id;
use super::views::{KeptViews, Status};
use crate::analysis::program::RelationId;

/// The rows that have been proved, for each relation of the strata that were asked about and had no table.
#[derive(Debug, Default)]
pub(super) struct Ranks(Vec<(RelationId, Table)>);

impl Ranks {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    fn table(&mut self, relation: RelationId) -> Option<&mut Table> {
        self.0.iter_mut().find(|(id, _)| *id == relation).map(|(_, table)| table)
    }

    fn find(&mut self, cx: &Context, relation: RelationId, row: &[Id]) -> Option<u64> {
        let table = self.table(relation)?;
        table.find(row, &cx.data.terms).map(|slot| table.stamp(slot))
    }

    /// The rank of a row of a recursive view, if it holds.
    pub fn of(
        &mut self,
        cx: &mut Context,
        views: &mut KeptViews,
        view: RelationId,
        row: &[Id],
    ) -> Outcome<Option<u64>> {
        if let Some(rank) = self.find(cx, view, row) {
            return Ok(Some(rank));
        }
        let goal = Goal { relation: view, given: u64::MAX.unbounded_shr(64 - row.len() as u32), row: row.into() };
        let is_first = self.table(view).is_none();
        // The ranks of a whole table give the shortest proofs, so a small view gets one.
        if is_first && (views.is_tabled(cx, view, goal.given)? || views.try_small(cx, view)?) {
            return Ok(cx.data.stamp(view, row));
        }
        let (mut found, mut proved) = (Rows::new(row.len()), Vec::new());
        found.enough = 1;
        if !Tabling::new(&mut Evaluator { cx, views }).proving(&mut proved, is_first).solve(&goal, &mut found)? {
            return Ok(cx.data.stamp(view, row));
        }
        if is_first {
            let relations = &cx.program.strata[cx.program[view].stratum].relations;
            self.0.extend(relations.iter().map(|&id| (id, Table::new(cx.program[id].arity))));
        }
        for (relation, row) in proved {
            cx.data.rank += 1;
            self.table(relation).map(|table| table.insert(&row, cx.data.rank, &cx.data.terms));
        }
        Ok(self.find(cx, view, row))
    }

    /// Runs a search in which the proved rows of a stratum, if there are any, stand in for its tables.
    pub fn standing_in<T>(
        &mut self,
        cx: &mut Context,
        views: &mut KeptViews,
        stratum: Option<usize>,
        search: impl FnOnce(&mut Context, &mut KeptViews) -> T,
    ) -> T {
        let Some(stratum) = stratum.filter(|&it| self.table(cx.program.strata[it].relations[0]).is_some()) else {
            return search(cx, views);
        };
        let mut swap = |cx: &mut Context| {
            let own = self.0.iter_mut().filter(|(id, _)| cx.program[*id].stratum == stratum);
            own.for_each(|(id, table)| std::mem::swap(table, &mut cx.data.tables[id.0]));
        };
        swap(cx);
        let status = views.replace_status(stratum, Status::Building);
        let found = search(cx, views);
        views.replace_status(stratum, status);
        swap(cx);
        found
    }
}
