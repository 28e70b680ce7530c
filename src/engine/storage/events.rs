//! The events of one step.
//!
//! Plans read events from their tables. Shortcuts read an event's first row from registers, which is faster. So a row
//! is in its table, in registers or in both, and is copied across only when the other kind of reader comes next.

use super::database::Database;
use crate::analysis::program::{Program, RelationId};
use crate::engine::pattern::Register;
use crate::engine::terms::Id;
use crate::syntax::tree::RelationKind;

/// How many rows an event has so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Count {
    #[default]
    None,
    One,
    Several,
}

/// The registers for an event's first row.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct EventRegisters {
    pub first: Register,
    pub arity: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Events {
    /// One for each relation.
    pub places: Vec<EventRegisters>,
    /// One for each relation.
    pub counts: Vec<Count>,
    /// Whether any event has several rows.
    pub has_several: bool,
    /// The first row of each event, and after those whatever else shortcuts need.
    pub registers: Vec<Id>,
    /// The events that have a row, in the order in which they got it.
    pub happened: Vec<RelationId>,
    /// How many of `happened` are in their tables. The rest have one row, which is only in registers.
    stored: usize,
    /// Those whose first row is only in their table.
    unloaded: Vec<RelationId>,
}

impl Events {
    pub fn new(program: &Program) -> Self {
        let mut events = Self { counts: vec![Count::None; program.relations.len()], ..Self::default() };
        for relation in &program.relations {
            let arity = if relation.kind == RelationKind::Event { relation.arity } else { 0 };
            events.places.push(EventRegisters { first: events.registers.len(), arity });
            events.registers.resize(events.registers.len() + arity, Id::NULL);
        }
        events
    }

    #[inline]
    pub fn has_happened(&self, event: RelationId) -> bool {
        self.counts[event.0] != Count::None
    }

    /// Records that an event has its first row, which is in its registers.
    #[inline]
    pub fn mark_in_registers(&mut self, event: RelationId) {
        self.counts[event.0] = Count::One;
        self.happened.push(event);
    }

    /// The row of an event that its table does not have yet.
    pub fn unstored(&self, event: RelationId) -> Option<&[Id]> {
        let EventRegisters { first, arity } = self.places[event.0];
        let is_unstored = self.has_happened(event) && self.happened[self.stored..].contains(&event);
        is_unstored.then(|| &self.registers[first..][..arity])
    }

    /// Makes an event true until [`Events::forget`].
    #[inline]
    pub fn add(&mut self, data: &mut Database, event: RelationId, row: &[Id]) {
        self.store(data);
        let table = &mut data.tables[event.0];
        if table.extent() == 0 {
            self.mark_in_registers(event);
            self.stored += 1;
            self.unloaded.push(event);
            table.push(row, data.rank);
        } else if table.insert(row, data.rank, &data.terms) {
            (self.counts[event.0], self.has_several) = (Count::Several, true);
        }
    }

    /// Puts every event in its table, as plans need.
    #[inline]
    pub fn store(&mut self, data: &mut Database) {
        if self.stored < self.happened.len() {
            self.store_unstored(data);
        }
    }

    fn store_unstored(&mut self, data: &mut Database) {
        for event in &self.happened[std::mem::replace(&mut self.stored, self.happened.len())..] {
            let EventRegisters { first, arity } = self.places[event.0];
            data.tables[event.0].push(&self.registers[first..][..arity], data.rank);
        }
    }

    /// Puts every event's first row in its registers, as shortcuts need.
    #[inline]
    pub fn load(&mut self, data: &Database) {
        while let Some(event) = self.unloaded.pop() {
            let EventRegisters { first, arity } = self.places[event.0];
            self.registers[first..][..arity].copy_from_slice(data.tables[event.0].row(0));
        }
    }

    #[inline]
    pub fn forget(&mut self, data: &mut Database) {
        self.happened[..self.stored].iter().for_each(|event| data.tables[event.0].clear());
        self.happened.iter().for_each(|event| self.counts[event.0] = Count::None);
        self.happened.clear();
        self.unloaded.clear();
        (self.stored, self.has_several) = (0, false);
    }
}
