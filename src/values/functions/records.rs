//! Functions of records and compounds. The compound `items(a, b)` is also the record `{items: [a, b]}`.

use super::call::{Call, Failure, Function, Gives};
use crate::values::value::{Kind, Text, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "get(Record, Key)",
        "The field with that key. If there is none, it has no value.",
        "@get({seats: 2, to: paris}, to) = paris",
        get,
    )
    .giving(Gives::Optional),
    Function::new(
        "get(Record, Key, Default)",
        "The field with that key, or else the default.",
        "@get({to: paris}, seats, 1) = 1",
        |call| match get(call) {
            Err(Failure::Absent) => call.value(2),
            found => found,
        },
    ),
    Function::new("keys(Record)", "Its keys, sorted.", "@keys({to: paris, seats: 2}) = [seats, to]", |call| {
        Ok(Value::List(fields(call)?.into_iter().map(|(key, _)| key.into()).collect()))
    }),
    Function::new(
        "put(Record, Key, Value)",
        "The record with that field added or replaced.",
        "@put({to: paris}, seats, 2) = {seats: 2, to: paris}",
        |call| Ok(Value::record(fields(call)?.into_iter().chain([(call.text(1)?, call.value(2)?)]))),
    ),
    Function::new("name(Compound)", "What stands before its brackets.", "@name(pay(3)) = pay", |call| {
        Ok(compound(call)?.0.into())
    }),
    Function::new("arguments(Compound)", "What stands in its brackets.", "@arguments(pay(3)) = [3]", |call| {
        Ok(compound(call)?.1.into())
    }),
    Function::new(
        "compound(Name, Arguments)",
        "The compound with that name and that list of arguments.",
        "@compound(pay, [3]) = pay(3)",
        |call| Ok(Value::Compound(call.text(0)?, call.list(1)?)),
    ),
];

fn get(call: &mut dyn Call) -> Result<Value, Failure> {
    let key = call.text(1)?;
    call.field(0, &key)
}

fn fields(call: &mut dyn Call) -> Result<Vec<(Text, Value)>, Failure> {
    match call.value(0)? {
        Value::Record(record) => Ok(record.into_fields()),
        Value::Compound(key, items) => Ok(vec![(key, items.into())]),
        other => Err(Failure::WrongKind(other, Kind::Record.name())),
    }
}

fn compound(call: &mut dyn Call) -> Result<(Text, Vec<Value>), Failure> {
    match call.value(0)? {
        Value::Compound(name, arguments) => Ok((name, arguments)),
        other => Err(Failure::WrongKind(other, Kind::Compound.name())),
    }
}
