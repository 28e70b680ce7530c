//! The facts of one relation: those that rule files state, and those that they load.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::fast::FixedState;

use super::data::DataTable;
use crate::syntax::Span;
use crate::values::Value;

#[derive(Debug, Default)]
pub(crate) struct Facts {
    pub stated: Vec<Fact>,
    pub loaded: Vec<DataTable>,
    /// The hash and the position of each, sorted, once an explanation has asked for a place.
    by_hash: OnceLock<Vec<(u64, usize)>>,
}

#[derive(Debug)]
pub(crate) struct Fact {
    pub values: Vec<Value>,
    pub span: Span,
}

impl Facts {
    /// Whether no file gives any. A data file with no rows may have some another day, and so counts.
    pub fn is_empty(&self) -> bool {
        self.stated.is_empty() && self.loaded.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = Fact> {
        (0..).map_while(|position| self.get(position))
    }

    /// Where a row is first given.
    pub fn place_of(&self, row: &[Value]) -> Option<Span> {
        let hash = |row: &[Value]| FixedState::default().hash_one(row);
        let sorted = self.by_hash.get_or_init(|| {
            let mut all: Vec<_> = self.iter().map(|fact| hash(&fact.values)).zip(0..).collect();
            all.sort_unstable();
            all
        });
        let wanted = hash(row);
        let alike = sorted[sorted.partition_point(|it| it.0 < wanted)..].iter().take_while(|it| it.0 == wanted);
        alike.filter_map(|it| self.get(it.1)).find(|fact| fact.values == row).map(|fact| fact.span)
    }

    fn get(&self, position: usize) -> Option<Fact> {
        if let Some(Fact { values, span }) = self.stated.get(position) {
            return Some(Fact { values: values.clone(), span: *span });
        }
        let mut position = position - self.stated.len();
        for table in &self.loaded {
            if position < table.len() {
                return Some(Fact { values: table.values(position), span: table.span(position) });
            }
            position -= table.len();
        }
        None
    }
}
