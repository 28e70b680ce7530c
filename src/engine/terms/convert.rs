//! From a [`Value`] to its id, and back.

use super::node::Content;
use super::{Id, Ids, Terms};
use crate::engine::fault::Outcome;
use crate::values::{Text, Value};

impl Terms {
    pub fn intern(&mut self, value: &Value) -> Outcome<Id> {
        self.intern_within(value, self.bounds.derived.0)
    }

    fn intern_within(&mut self, value: &Value, depth_left: usize) -> Outcome<Id> {
        let (tag, parts) = match value {
            Value::Null => return Ok(Id::NULL),
            Value::Bool(truth) => return Ok(if *truth { Id::TRUE } else { Id::FALSE }),
            Value::Number(number) => return Ok(self.number(number)),
            Value::Text(text) => return self.text(text),
            _ if depth_left == 0 => return Err(self.bounds.too_deep().into()),
            Value::List(items) => (Id::LIST, self.intern_all(items, depth_left - 1)?),
            Value::Compound(name, arguments) => (self.text(name)?, self.intern_all(arguments, depth_left - 1)?),
            Value::Record(record) => {
                let tag = self.keys(record.fields().iter().map(|(key, _)| key))?;
                (tag, self.intern_all(record.fields().iter().map(|(_, field)| field), depth_left - 1)?)
            }
        };
        self.make(tag, &parts)
    }

    #[inline]
    fn intern_all<'a>(&mut self, values: impl IntoIterator<Item = &'a Value>, depth_left: usize) -> Outcome<Ids> {
        let mut ids = Ids::new();
        for value in values {
            ids.push(self.intern_within(value, depth_left)?);
        }
        Ok(ids)
    }

    /// The tag of records with these sorted keys.
    pub fn keys<'a>(&mut self, keys: impl Iterator<Item = &'a Text>) -> Outcome<Id> {
        let keys = keys.map(|key| self.text(key)).collect::<Outcome<Ids>>()?;
        self.make(Id::LIST, &keys)
    }

    pub fn values(&self, ids: &[Id]) -> Vec<Value> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    pub fn value(&self, id: Id) -> Value {
        let Some(node) = self.node(id) else { return id.as_small().into() };
        match &node.content {
            Content::Vacant | Content::Constant if id == Id::NULL => Value::Null,
            Content::Vacant | Content::Constant => Value::Bool(id == Id::TRUE),
            Content::Number(number) => number.clone().into(),
            Content::Text(text) => text.clone().into(),
            whole => whole.unpack().map_or(Value::Null, |(tag, parts)| self.whole(tag, self.values(parts))),
        }
    }

    fn whole(&self, tag: Id, parts: Vec<Value>) -> Value {
        match (self.as_text(tag), self.parts(tag, Id::LIST)) {
            (Some(name), _) => Value::Compound(name.clone(), parts),
            (_, Some(keys)) => Value::record(keys.iter().filter_map(|&key| self.as_text(key).cloned()).zip(parts)),
            _ => Value::List(parts),
        }
    }
}
