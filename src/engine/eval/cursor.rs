//! Walks the rows of one table that match a scan: all of them, one found by its hash, or a chain of an index.
//! An agent's scan of a shared table goes through the index by audience instead.
//!
//! Where `lost` is set, the table is that of the rows which the relation has lost since the kept views caught up.

use smallvec::SmallVec;

use super::context::Context;
use crate::engine::fault::Outcome;
use crate::engine::meter::cost;
use crate::engine::pattern::Register;
use crate::engine::plan::{Access, Reading, Scan, Screening};
use crate::engine::rows::Rows;
use crate::engine::storage::audience_index::{VisibleRows, Wanted};
use crate::engine::storage::index::{Place, Slot};
use crate::engine::storage::table::Table;
use crate::engine::terms::Id;

pub(super) type Key = SmallVec<[Id; 8]>;

/// Where a scan is. It holds no reference, so the rest of the plan is free to build indexes and views.
#[derive(Clone, Copy)]
pub(crate) enum Cursor {
    Range(Slot, Slot),
    /// Along a chain of the index with this number.
    Chain(usize, Place),
    Visible(VisibleRows),
}

const EXHAUSTED: Cursor = Cursor::Range(0, 0);

impl Cursor {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self, table: &Table) -> Option<Slot> {
        match self {
            Self::Range(next, end) => {
                let slot = (*next..*end).find(|&slot| table.is_occupied(slot))?;
                *next = slot + 1;
                Some(slot)
            }
            Self::Chain(_, Place::END) => None,
            Self::Chain(number, place) => Some(std::mem::replace(place, table.index(*number)?.next(*place)).slot()),
            Self::Visible(rows) => table.next_visible(rows),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn open(cx: &mut Context, scan: &Scan, lost: bool, frame: &[Id]) -> Self {
        if let (Some(agent), Screening::ByIndex) = (cx.viewer, scan.screening) {
            return open_as(agent, cx, scan, frame).map_or(EXHAUSTED, Self::Visible);
        }
        let (table, terms) = cx.data.table_mut(scan.relation, lost);
        match &scan.access {
            Access::Row(key) if !table.is_small() => {
                let mut row = Key::new();
                for column in key {
                    let Some(id) = column.lookup(frame, terms) else { return EXHAUSTED };
                    row.push(id);
                }
                table.find(&row, terms).map_or(EXHAUSTED, |slot| Self::Range(slot, slot + 1))
            }
            Access::Index { number, selector, key } if !table.is_small() => {
                let mut hasher = terms.hasher();
                for part in key {
                    let Some(id) = part.lookup(frame, terms) else { return EXHAUSTED };
                    hasher.add(id);
                }
                if table.index(*number).is_none() {
                    table.build_index(*number, selector, terms);
                }
                table.index(*number).map_or(EXHAUSTED, |index| Self::Chain(*number, index.first(hasher.finish())))
            }
            _ => Self::Range(0, table.extent()),
        }
    }

    /// Whether it is plain that no row is left.
    #[inline]
    pub fn is_exhausted(self) -> bool {
        matches!(self, Self::Chain(_, Place::END)) || matches!(self, Self::Range(next, end) if next == end)
    }

    /// Binds the frame to the next matching row, if there is one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn advance(&mut self, cx: &mut Context, scan: &Scan, lost: bool, frame: &mut [Id]) -> Outcome<bool> {
        let table = cx.data.table(scan.relation, lost);
        let is_filtered = is_filtered(cx, scan);
        let mut looked_at = 1;
        let found = loop {
            let Some(slot) = self.next(table) else { break false };
            let row = table.row(slot);
            if scan.pattern.matches(row, frame, &cx.data.terms)
                && (!is_filtered || admits(cx, scan, row, table.stamp(slot)))
            {
                break true;
            }
            looked_at += 1;
        };
        cx.charge(looked_at).map(|()| found)
    }

    /// The innermost loop of a join, in which each match is a result. Says whether enough were found.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn emit_matches(
        mut self,
        cx: &mut Context,
        scan: &Scan,
        lost: bool,
        columns: &[Register],
        frame: &mut [Id],
        out: &mut Rows,
    ) -> Outcome<bool> {
        loop {
            let (table, pause_at) = (cx.data.table(scan.relation, lost), out.enough.min(out.next_dedup));
            let mut work = 1;
            while out.len() < pause_at {
                let Some(slot) = self.next(table) else { return cx.charge(work).map(|()| false) };
                work += 1;
                if scan.pattern.matches(table.row(slot), frame, &cx.data.terms) {
                    columns.iter().for_each(|&register| out.cells.push(frame[register]));
                    out.end_row();
                    work += cost::row(columns.len());
                }
            }
            cx.charge(work)?;
            if cx.meter.has_enough(out)? {
                return Ok(true);
            }
        }
    }
}

#[inline(never)]
fn open_as(agent: Id, cx: &mut Context, scan: &Scan, frame: &[Id]) -> Option<VisibleRows> {
    let (table, terms) = cx.data.table_mut(scan.relation, false);
    let ids: Key = match &scan.access {
        Access::All => Key::new(),
        Access::Row(key) | Access::Index { key, .. } => {
            key.iter().map(|part| part.lookup(frame, terms)).collect::<Option<_>>()?
        }
    };
    let wanted = match &scan.access {
        Access::All => Wanted::All,
        Access::Row(_) => Wanted::Row(&ids),
        Access::Index { number, selector, .. } => {
            Wanted::Keyed { number: *number, selector, hash: terms.hash_row(&ids) }
        }
    };
    table.visible(&cx.program[scan.relation].audience, agent, wanted, terms)
}

/// Whether a row that matches may still have to be passed over.
#[inline]
pub(crate) fn is_filtered(cx: &Context, scan: &Scan) -> bool {
    scan.reading == Reading::Ranked || scan.screening == Screening::ByRow && cx.viewer.is_some()
}

#[inline(never)]
pub(crate) fn has_match(cx: &mut Context, scan: &Scan, frame: &mut [Id]) -> Outcome<bool> {
    let mut cursor = Cursor::open(cx, scan, false, frame);
    cursor.advance(cx, scan, false, frame)
}

#[inline(never)]
fn admits(cx: &Context, scan: &Scan, row: &[Id], stamp: u64) -> bool {
    (scan.reading != Reading::Ranked || stamp < cx.rank_bound)
        && (scan.screening != Screening::ByRow || cx.is_visible(scan.relation, row))
}
