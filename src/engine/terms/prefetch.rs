//! Fetching values into the processor's cache before they are interned.
//!
//! With a large state, a step spends most of its time waiting for memory, one value after another. A value's hash can
//! be worked out without reading anything, so the waits for several steps to come can overlap.

use prefetch_index::prefetch_index;

use super::{Id, Terms};
use crate::values::{Number, Value};

/// Parts that lie deeper are left for the step itself to fetch.
const DEEPEST: usize = 8;

/// The hash that a value will have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ValueHash(u32);

/// Values that will soon be interned. Nothing here changes any result.
#[derive(Debug)]
pub(crate) struct Prefetcher<'a> {
    terms: &'a Terms,
    hashes: Vec<u32>,
}

impl Terms {
    pub fn prefetcher(&self) -> Prefetcher<'_> {
        Prefetcher { terms: self, hashes: Vec::with_capacity(256) }
    }
}

impl Prefetcher<'_> {
    #[inline]
    fn expect(&mut self, hash: u32) -> ValueHash {
        self.terms.by_hash.prefetch(hash);
        self.hashes.push(hash);
        ValueHash(hash)
    }

    #[inline]
    pub fn known(&self, id: Id) -> ValueHash {
        ValueHash(self.terms.hash_of(id))
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> ValueHash {
        self.expect(self.terms.hash_scalar(text))
    }

    #[inline]
    pub fn number(&mut self, number: &Number) -> ValueHash {
        match number.as_i64().and_then(Id::small) {
            Some(id) => self.known(id),
            None => self.expect(self.terms.hash_scalar(number)),
        }
    }

    #[inline]
    pub fn parts(&mut self, tag: ValueHash, parts: &[ValueHash]) -> ValueHash {
        self.expect(self.terms.hash_whole(tag.0, parts.iter().map(|part| part.0)))
    }

    pub fn value(&mut self, value: &Value) -> ValueHash {
        self.value_within(value, DEEPEST)
    }

    fn value_within(&mut self, value: &Value, depth_left: usize) -> ValueHash {
        match value {
            Value::Null => self.known(Id::NULL),
            Value::Bool(truth) => self.known(if *truth { Id::TRUE } else { Id::FALSE }),
            Value::Text(text) => self.text(text),
            Value::Number(number) => self.number(number),
            _ if depth_left == 0 => ValueHash(0),
            Value::List(items) => self.whole(self.known(Id::LIST), items.iter(), depth_left - 1),
            Value::Compound(name, arguments) => {
                let tag = self.text(name);
                self.whole(tag, arguments.iter(), depth_left - 1)
            }
            Value::Record(record) => {
                let keys: Vec<_> = record.fields().iter().map(|(key, _)| self.text(key)).collect();
                let tag = self.parts(self.known(Id::LIST), &keys);
                self.whole(tag, record.fields().iter().map(|(_, field)| field), depth_left - 1)
            }
        }
    }

    #[inline]
    fn whole<'v>(&mut self, tag: ValueHash, parts: impl Iterator<Item = &'v Value>, depth_left: usize) -> ValueHash {
        let terms = self.terms;
        let hash = terms.hash_whole(tag.0, parts.map(|part| self.value_within(part, depth_left).0));
        self.expect(hash)
    }

    /// The slots have been asked for by now. This asks for the nodes that they lead to.
    pub fn fetch(self) {
        for id in self.hashes.iter().filter_map(|&hash| self.terms.by_hash.find(hash, |_| true)) {
            prefetch_index(self.terms.nodes.at(id as usize, 1), 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Terms;
    use crate::limits::Limits;
    use crate::values::Value;

    #[test]
    fn predicts_the_hash_that_a_value_gets() {
        let json = r#"{"f": ["a", 1, 2.5, null, true, [], {"k": 1, "j": ["x"]}, 12345678901]}"#;
        let (value, mut terms) = (serde_json::from_str::<Value>(json).unwrap(), Terms::new(&Limits::default()));
        let predicted = terms.prefetcher().value(&value);
        let id = terms.intern(&value).unwrap();
        assert_eq!(predicted.0, terms.hash_of(id));
    }
}
