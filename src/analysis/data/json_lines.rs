//! JSON Lines: an object on each line, whose keys take the place of a header.

use super::cells::{self, Complaint};
use super::table::{Builder, headers_for};
use crate::syntax::tree::{ColumnType, DataColumn};
use crate::values::{Text, Value, without_place};

pub(super) fn read(text: &str, table: &mut Builder<'_>) {
    let (mut start, mut positions) = (0, Positions::default());
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        let place = start..start + line.trim_end().len();
        start += line.len();
        if table.has_given_up() {
            return;
        }
        // Joining files leaves their byte-order marks behind.
        let fields = match serde_json::from_str(line.trim_start_matches('\u{feff}')) {
            _ if place.is_empty() => continue,
            Ok(Value::Record(record)) => record.into_fields(),
            Ok(Value::Compound(key, items)) => vec![(key, items.into())],
            other => {
                let help = other.err().map(|cause| without_place(&cause));
                table.refuse(place, format!("row {number} is not one JSON object on one line"), help);
                continue;
            }
        };
        table.start_row(place.start);
        for (column, found) in table.columns.iter().zip(positions.of(table.columns, &fields)) {
            let value = match found[..] {
                [] => typed(None, column),
                [position] => typed(Some(&fields[position].1), column),
                _ => Err(("several keys have this name".into(), None)),
            };
            match value {
                Ok(value) => table.push(value),
                Err((what, help)) => {
                    table.refuse(place.clone(), format!("row {number}, column `{}`: {what}", column.name), help)
                }
            }
        }
    }
}

/// Which keys each column picks. Most rows have the same keys as the last.
#[derive(Default)]
struct Positions {
    keys: Vec<Text>,
    of_columns: Vec<Vec<usize>>,
}

impl Positions {
    fn of(&mut self, columns: &[DataColumn], fields: &[(Text, Value)]) -> &[Vec<usize>] {
        if self.of_columns.is_empty() || !fields.iter().map(|(key, _)| key).eq(&self.keys) {
            self.keys = fields.iter().map(|(key, _)| key.clone()).collect();
            self.of_columns = columns.iter().map(|it| headers_for(it, self.keys.iter().map(Text::as_str))).collect();
        }
        &self.of_columns
    }
}

fn typed(value: Option<&Value>, column: &DataColumn) -> Result<Value, Complaint> {
    use ColumnType::{Boolean, Duration, Json, Number, Time};
    match (value, column.takes) {
        (None | Some(Value::Null), _) if column.may_be_null => Ok(Value::Null),
        (Some(value), Json) | (Some(value @ Value::Bool(_)), Boolean) => Ok(value.clone()),
        (Some(value @ Value::Number(_)), Number | Time | Duration) => Ok(value.clone()),
        (Some(Value::Text(text)), takes) => cells::parse(text, takes, false),
        (None | Some(Value::Null), takes) => {
            let help = format!("if that is allowed, write `{}: {} or null`", column.name, takes.name());
            Err((if value.is_some() { "it is null" } else { "the row has no such key" }.into(), Some(help)))
        }
        (Some(other), takes) => {
            Err((format!("it is a {}, and the column takes {}", other.kind().name(), takes.name()), None))
        }
    }
}
