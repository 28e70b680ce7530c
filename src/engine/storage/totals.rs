//! Aggregates, as totals that members can join and leave in any order.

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
    /// The values that are not summed or only counted, each with how often it occurs.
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
            (Function::Sum | Function::Average, Some(number)) => self.sum = self.sum.unbounded_add(&number),
            _ => *self.values.entry(terms.value(member)).or_default() += 1,
        }
    }

    fn remove(&mut self, function: Function, member: Id, terms: &Terms) {
        self.count -= 1;
        match (function, terms.as_number(member)) {
            (Function::Count, _) => {}
            (Function::Sum | Function::Average, Some(number)) => self.sum = self.sum.unbounded_sub(&number),
            _ => {
                let value = terms.value(member);
                if let Some(more @ 2..) = self.values.remove(&value) {
                    self.values.insert(value, more - 1);
                }
            }
        }
    }

    /// Nothing has no average, no least and no greatest.
    fn result(&self, function: Function) -> Outcome<Option<Value>> {
        let extremes = self.values.keys().next().zip(self.values.keys().next_back());
        Ok(Some(match (function, extremes) {
            (Function::Count, _) => self.count.into(),
            (Function::Sum | Function::Average, Some((stray, _))) => return Err(Cause::not_a_number(stray).into()),
            (Function::Sum, None) => self.sum.clone().bounded()?.into(),
            (Function::Average, None) if self.count > 0 => self.sum.checked_div(&self.count.into())?.into(),
            (Function::Set, _) => Value::List(self.values.keys().cloned().collect()),
            (Function::List, _) => {
                let repeated = self.values.iter().flat_map(|(value, &count)| (0..count).map(|_| value.clone()));
                Value::List(repeated.collect())
            }
            (_, None) => return Ok(None),
            (Function::Min, Some((least, most))) => comparable(least, most)?.0.clone(),
            (Function::Max, Some((least, most))) => comparable(least, most)?.1.clone(),
            (Function::MinBy | Function::MaxBy, Some((least, most))) => {
                let keys = comparable(part(least, 0), part(most, 0))?;
                // Of the pairs with that key, the first has the least value.
                let start = Value::List(vec![if function == Function::MinBy { keys.0 } else { keys.1 }.clone()]);
                return Ok(self.values.range(start..).next().map(|(pair, _)| part(pair, 1).clone()));
            }
        }))
    }
}

fn comparable<'a>(least: &'a Value, most: &'a Value) -> Outcome<(&'a Value, &'a Value)> {
    if least.kind() == most.kind() { Ok((least, most)) } else { Err(Cause::incomparable(least, most).into()) }
}

/// The key or the value of a member `[Key, Value]`.
fn part(pair: &Value, position: usize) -> &Value {
    pair.as_list().and_then(|parts| parts.get(position)).unwrap_or(pair)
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
