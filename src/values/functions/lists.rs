//! Functions of lists, two of which take text too. Positions count from 0, and negative ones from the end.

use super::call::{Call, Failure, Function, Gives};
use crate::values::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "length(ListOrText)",
        "How many items a list has, or how many characters a text.",
        r#"@length("Zoë") = 3"#,
        |call| {
            let length = call.list_length(0).map_or_else(|| text(call).map(|it| it.chars().count()), Ok)?;
            Ok((length as u64).into())
        },
    ),
    Function::new(
        "item(List, Position)",
        "The item at a position. The first is at 0, and the last at -1. Past the ends it has no value.",
        "@item([a, b, c], -1) = c",
        |call| {
            let length = call.list_length(0).map_or_else(|| call.list(0).map(|it| it.len()), Ok)?;
            let position = from_start(call.whole(1)?, length);
            call.item(0, usize::try_from(position).or(Err(Failure::Absent))?)
        },
    )
    .giving(Gives::Optional),
    Function::new(
        "slice(ListOrText, Start, End)",
        "The items or characters from `Start` up to, but without, `End`. Positions past the ends stop there.",
        "@slice(freight, 0, -4) = fre",
        |call| {
            let bounds = [call.whole(1)?, call.whole(2)?];
            let within = |length: usize| bounds.map(|it| from_start(it, length).clamp(0, length as i64) as usize);
            if let Some([start, end]) = call.list_length(0).map(within) {
                return (start..end).map(|index| call.item(0, index)).collect::<Result<_, _>>().map(Value::List);
            }
            let text = text(call)?;
            let [start, end] = within(text.chars().count());
            Ok(text.chars().take(end).skip(start).collect::<String>().into())
        },
    ),
    Function::new("append(List, More)", "The items of two lists.", "@append([a], [b, c]) = [a, b, c]", |call| {
        Ok([call.list(0)?, call.list(1)?].concat().into())
    }),
    Function::new(
        "sort(List)",
        "The items in order, with their repeats. Constants come first, then numbers, text, lists, compounds and records.",
        "@sort([b, 10, 9, b]) = [9, 10, b, b]",
        |call| {
            let mut items = call.list(0)?;
            call.spend(items.len() as u64 * u64::from(items.len().max(1).ilog2()))?;
            items.sort_unstable();
            Ok(items.into())
        },
    ),
    Function::new("reverse(List)", "The items, last first.", "@reverse([a, b]) = [b, a]", |call| {
        Ok(Value::List(call.list(0)?.into_iter().rev().collect()))
    }),
    Function::new(
        "range(Start, End)",
        "The whole numbers from `Start` up to, but without, `End`.",
        "@range(1, 4) = [1, 2, 3]",
        |call| {
            let (start, end) = (call.whole(0)?, call.whole(1)?);
            call.make_room(end.max(start).abs_diff(start))?;
            Ok(Value::List((start..end).map(Value::from).collect()))
        },
    ),
];

fn from_start(position: i64, length: usize) -> i64 {
    if position < 0 { position + length as i64 } else { position }
}

fn text(call: &mut dyn Call) -> Result<crate::values::Text, Failure> {
    match call.value(0)? {
        Value::Text(text) => Ok(text),
        other => Err(Failure::WrongKind(other, "list or a text")),
    }
}
