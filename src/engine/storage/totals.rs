//! Count, sum, min and max, as totals that members can join and leave in any order.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::engine::fault::{Cause, Outcome};
use crate::engine::rows::Rows;
use crate::engine::terms::{Id, Ids, Terms};
use crate::syntax::tree::Function;
use crate::values::{Number, Value};

#[derive(Clone, Debug, Default)]
pub(crate) struct Total {
    count: u64,
    sum: Number,
    /// For min and max, every value; for sum, those that are not numbers. Each with how often it occurs.
    values: BTreeMap<Value, u64>,
}

impl Total {
    /// The result over a whole list of members. Those that are only counted need no column.
    pub fn of(function: Function, members: &Rows, terms: &Terms) -> Outcome<Option<Value>> {
        if function == Function::Count {
            return Ok(Some((members.len() as u64).into()));
        }
        let mut total = Self::default();
        members.iter().for_each(|member| total.add(function, member[0], terms));
        total.result(function)
    }

    fn add(&mut self, function: Function, member: Id, terms: &Terms) {
        self.count += 1;
        match (function, terms.as_number(member)) {
            (Function::Count, _) => {}
            (Function::Sum, Some(number)) => self.sum = self.sum.unbounded_add(&number),
            _ => *self.values.entry(terms.value(member)).or_default() += 1,
        }
    }

    fn remove(&mut self, function: Function, member: Id, terms: &Terms) {
        self.count -= 1;
        match (function, terms.as_number(member)) {
            (Function::Count, _) => {}
            (Function::Sum, Some(number)) => self.sum = self.sum.unbounded_sub(&number),
            _ => {
                let value = terms.value(member);
                if let Some(more @ 2..) = self.values.remove(&value) {
                    self.values.insert(value, more - 1);
                }
            }
        }
    }

    /// The count and the sum of nothing are 0. Nothing has no min or max.
    fn result(&self, function: Function) -> Outcome<Option<Value>> {
        let extremes = self.values.keys().next().zip(self.values.keys().next_back());
        Ok(match (function, extremes) {
            (Function::Count, _) => Some(self.count.into()),
            (Function::Sum, None) => Some(self.sum.clone().bounded()?.into()),
            (Function::Sum, Some((stray, _))) => return Err(Cause::not_a_number(stray).into()),
            (_, Some((least, most))) if least.kind() != most.kind() => {
                return Err(Cause::incomparable(least, most).into());
            }
            (Function::Min, _) => extremes.map(|(least, _)| least.clone()),
            (Function::Max, _) => extremes.map(|(_, most)| most.clone()),
        })
    }
}

/// The total of each group of a view of members.
#[derive(Clone, Debug)]
pub(crate) struct Totals {
    group_columns: usize,
    function: Function,
    groups: HashMap<Ids, Total>,
}

impl Totals {
    pub fn new(group_columns: usize, function: Function) -> Self {
        Self { group_columns, function, groups: HashMap::default() }
    }

    pub fn add(&mut self, row: &[Id], terms: &Terms) {
        let (group, member) = row.split_at(self.group_columns);
        self.groups.entry(group.into()).or_default().add(self.function, member[0], terms);
    }

    pub fn remove(&mut self, row: &[Id], terms: &Terms) {
        let (group, member) = row.split_at(self.group_columns);
        if let Some(total) = self.groups.get_mut(group) {
            total.remove(self.function, member[0], terms);
            if total.count == 0 {
                self.groups.remove(group);
            }
        }
    }

    pub fn clear(&mut self) {
        self.groups = HashMap::default();
    }

    pub fn result(&self, group: &[Id]) -> Outcome<Option<Value>> {
        self.groups.get(group).unwrap_or(&Total::default()).result(self.function)
    }
}
