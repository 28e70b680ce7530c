//! Each row of state that has been met gets a number, so a state is a short sorted list.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::analysis::program::RelationId;
use crate::engine::{Id, Machine};
use crate::values::Value;

/// A row of a state relation, or of the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Fact(pub u32);

/// The facts that come or go, sorted.
pub(super) type Toggles = SmallVec<[Fact; 8]>;

pub(super) type Row = (RelationId, SmallVec<[Id; 6]>);

/// A fact in a form that does not depend on one engine.
pub(super) type FactValues = (RelationId, Vec<Value>);

#[derive(Clone, Debug, Default)]
pub(super) struct Facts {
    /// By number, each with its values.
    pub rows: Vec<(Row, Vec<Value>)>,
    numbers: HashMap<Row, Fact>,
}

impl Facts {
    pub fn values(&self, fact: Fact) -> FactValues {
        let ((relation, _), values) = &self.rows[fact.0 as usize];
        (*relation, values.clone())
    }

    /// A row's number. From now on the engine keeps its values interned.
    pub fn number(&mut self, row: Row, machine: &mut Machine) -> Fact {
        *self.numbers.entry(row).or_insert_with_key(|row| {
            machine.terms_mut().retain(&row.1);
            self.rows.push((row.clone(), machine.terms().values(&row.1)));
            Fact(self.rows.len() as u32 - 1)
        })
    }
}

/// Adds the toggles of a later step. A fact that comes and then goes again is no toggle.
pub(super) fn combine(toggles: &mut Toggles, later: &[Fact]) {
    let earlier = std::mem::take(toggles);
    each_difference(&earlier, later, |fact, _| toggles.push(fact));
}

/// Visits the facts that are in just one of two sorted lists, in order, with whether it is the first list.
#[inline]
pub(super) fn each_difference(mut left: &[Fact], mut right: &[Fact], mut visit: impl FnMut(Fact, bool)) {
    while let ([first, others @ ..], [second, rest @ ..]) = (left, right) {
        if first != second {
            visit(*first.min(second), first < second);
        }
        (left, right) = (if first <= second { others } else { left }, if second <= first { rest } else { right });
    }
    left.iter().for_each(|&fact| visit(fact, true));
    right.iter().for_each(|&fact| visit(fact, false));
}
