//! What a list is sorted by: a key of bounded size, so that a cursor can hold the whole of it.
//!
//! A long key is cut short, and a hash of the whole is added. Items are therefore in the order of their values as far
//! as the cut, and in the order of their hashes beyond it. A key depends on nothing but its own item.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::store::storage::encoding::to_json;
use crate::values::Value;

/// The bytes that a key keeps of its values.
const ROOM: usize = 768;
/// What each part of a value counts as, besides its text.
const PART: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct SortKey {
    start: Vec<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hash: Option<String>,
}

impl SortKey {
    pub fn new<'a>(parts: impl IntoIterator<Item = &'a Value>) -> Self {
        let (parts, mut room) = (parts.into_iter().collect::<Vec<_>>(), ROOM);
        let start = parts.iter().map_while(|part| cut(part, &mut room)).collect();
        // Equal values have the same JSON, and writing it to memory cannot fail.
        let hash = (room == 0).then(|| hex::encode(Sha256::digest(to_json(&parts).unwrap_or_default())));
        Self { start, hash }
    }

    pub fn first(&self) -> Option<&Value> {
        self.start.first()
    }
}

/// As much of the start of a value as there is room for. If anything is left out, no room is left.
fn cut(value: &Value, room: &mut usize) -> Option<Value> {
    *room = room.checked_sub(1)?.saturating_sub(PART - 1);
    let all = |parts: &[Value], room: &mut usize| parts.iter().map_while(|part| cut(part, room)).collect();
    Some(match value {
        Value::Text(text) => cut_text(text, room).into(),
        Value::List(items) => Value::List(all(items, room)),
        Value::Compound(name, arguments) => Value::Compound(cut_text(name, room).into(), all(arguments, room)),
        Value::Record(record) => {
            let fields = record.fields().iter();
            Value::record(fields.map_while(|(name, field)| Some((cut_text(name, room), cut(field, room)?))))
        }
        Value::Number(number) if number.as_i64().is_none() => {
            *room = room.saturating_sub(number.to_string().len());
            value.clone()
        }
        scalar => scalar.clone(),
    })
}

fn cut_text<'a>(text: &'a str, room: &mut usize) -> &'a str {
    let kept = &text[..text.floor_char_boundary(*room)];
    *room = room.saturating_sub(text.len());
    kept
}
