//! The events of one step. Their rows are in their tables until the step ends.

use smallvec::SmallVec;

use super::database::Database;
use super::index::Slot;
use crate::analysis::program::RelationId;
use crate::engine::terms::Id;

#[derive(Debug, Default)]
pub(crate) struct Events {
    /// The events that have a row, in the order in which they got it.
    pub happened: Vec<RelationId>,
}

/// How many rows each event had at some point of a step.
pub(crate) struct EventMark(SmallVec<[Slot; 4]>);

impl Events {
    /// Makes an event true until [`Events::forget`].
    #[inline]
    pub fn add(&mut self, data: &mut Database, event: RelationId, row: &[Id]) {
        let table = &mut data.tables[event.0];
        if table.extent() == 0 {
            self.happened.push(event);
            table.push(row, data.rank);
        } else {
            table.insert(row, data.rank, &data.terms);
        }
    }

    #[inline]
    pub fn mark(&self, data: &Database) -> EventMark {
        let mut extents = SmallVec::new();
        self.happened.iter().for_each(|event| extents.push(data.tables[event.0].extent()));
        EventMark(extents)
    }

    /// Forgets the rows that have come since the mark.
    pub fn go_back(&mut self, data: &mut Database, EventMark(extents): &EventMark) {
        let rows = |(&event, &extent): (&RelationId, &Slot)| {
            let table = &data.tables[event.0];
            (0..extent).map(move |slot| (event, table.row(slot).to_vec()))
        };
        let kept: Vec<_> = self.happened.iter().zip(extents).flat_map(rows).collect();
        self.forget(data);
        kept.iter().for_each(|(event, row)| self.add(data, *event, row));
    }

    #[inline]
    pub fn forget(&mut self, data: &mut Database) {
        self.happened.drain(..).for_each(|event| data.tables[event.0].clear());
    }
}
