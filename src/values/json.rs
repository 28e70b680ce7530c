//! The JSON form of values. An object whose one key holds an array is a compound, and any other is a record.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::json_text::{self, Token, Tokens};
use super::number::Number;
use super::print::Name;
use super::value::{MAX_DEPTH, Text, Value};

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match (self.as_i64(), self.as_printable_f64()) {
            (Some(whole), _) => out.serialize_i64(whole),
            (_, Some(float)) => out.serialize_f64(float),
            _ => json_text::write_number(&self.to_string(), out),
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match Value::deserialize(input)? {
            Value::Number(number) => Ok(number),
            other => Err(de::Error::invalid_type(de::Unexpected::Other(other.kind().name()), &"a number")),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => out.serialize_unit(),
            Self::Bool(truth) => out.serialize_bool(*truth),
            Self::Number(number) => number.serialize(out),
            Self::Text(text) => out.serialize_str(text),
            Self::List(items) => out.collect_seq(items),
            Self::Compound(name, arguments) => out.collect_map([(name, arguments)]),
            Self::Record(record) => out.collect_map(record.fields().iter().map(|(key, value)| (key, value))),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        // A compound takes two levels of JSON.
        json_text::read(input, |tokens| value(tokens.next(), tokens, 2 * MAX_DEPTH))
    }
}

/// The value that starts with `first`.
#[inline(always)]
fn value(first: Token<'_>, tokens: &mut Tokens<'_>, levels_left: usize) -> Result<Value, String> {
    match first {
        Token::Null | Token::End => Ok(Value::Null),
        Token::Bool(truth) => Ok(truth.into()),
        Token::Number(digits) => digits.parse().map(Value::Number).map_err(|cause| format!("{cause}")),
        Token::Text(text) => text.text().map(Value::Text),
        _ if levels_left == 0 => Err(format!("a value is nested more than {MAX_DEPTH} deep")),
        Token::Array => list(tokens, levels_left - 1),
        Token::Object => compound_or_record(tokens, levels_left - 1),
    }
}

fn list(tokens: &mut Tokens<'_>, levels_left: usize) -> Result<Value, String> {
    let mut items = Vec::with_capacity(4);
    loop {
        match tokens.next() {
            Token::End => return Ok(Value::List(items)),
            first => items.push(value(first, tokens, levels_left)?),
        }
    }
}

fn compound_or_record(tokens: &mut Tokens<'_>, levels_left: usize) -> Result<Value, String> {
    let Some(key) = tokens.key()? else { return Ok(Value::record::<Text>([])) };
    let (mut fields, mut next) = match (value(tokens.next(), tokens, levels_left)?, tokens.key()?) {
        (Value::List(arguments), None) => return Ok(Value::Compound(key, arguments)),
        (first, next) => (BTreeMap::from([(key, first)]), next),
    };
    while let Some(key) = next {
        if fields.contains_key(&key) {
            return Err(format!("the key {} is given twice", Name(&key)));
        }
        fields.insert(key, value(tokens.next(), tokens, levels_left)?);
        next = tokens.key()?;
    }
    Ok(Value::record(fields))
}
