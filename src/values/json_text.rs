//! Exact numbers through serde, which has only 64-bit integers and floats.
//!
//! serde_json can hand over, and take, a part of a document as text. A value is asked for as text, which serde_json
//! has checked, and is then cut into [`Tokens`] here; a number is written as its digits. This needs none of the
//! features of serde_json that change how other crates in the same program parse.
//!
//! Two places hold a number as a float: a `serde_json::Value`, and the buffer behind `#[serde(flatten)]` and tagged or
//! untagged enums. A number that would lose digits there is an error. Our own types are never read through a buffer.

use std::any::type_name;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::value::RawValue;

use super::value::Text;

/// The name by which `RawValue` asks serde_json for text. Asking directly lets any other deserializer answer too.
const RAW_VALUE: &str = "$serde_json::private::RawValue";

/// Makes something from the JSON text of the next value.
pub(super) fn read<'de, D: Deserializer<'de>, T>(input: D, build: Build<T>) -> Result<T, D::Error> {
    input.deserialize_newtype_struct(RAW_VALUE, Reader(build))
}

type Build<T> = fn(&mut Tokens<'_>) -> Result<T, String>;

struct Reader<T>(Build<T>);

impl<'de, T> Visitor<'de> for Reader<T> {
    type Value = T;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a JSON value")
    }

    /// serde_json answers with a map from `RAW_VALUE` to the text.
    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<T, A::Error> {
        match input.next_key_seed(Lend(|key: &str| Ok(key == RAW_VALUE)))? {
            Some(true) => input.next_value_seed(Lend(|json: &str| (self.0)(&mut Tokens(json)))),
            _ => Err(de::Error::invalid_type(de::Unexpected::Map, &self)),
        }
    }

    /// A buffer or another format answers with the value itself, whose numbers may be floats by now.
    fn visit_newtype_struct<D: Deserializer<'de>>(self, input: D) -> Result<T, D::Error> {
        let tree = serde_json::Value::deserialize(input)?;
        match doubtful_float(&tree) {
            Some(float) => {
                Err(de::Error::custom(format_args!("{float} was read as a float, and may be rounded: {CURE}")))
            }
            None => (self.0)(&mut Tokens(&tree.to_string())).map_err(de::Error::custom),
        }
    }
}

/// Lends a string to a function, without copying it.
struct Lend<F>(F);

impl<'de, T, F: FnOnce(&str) -> Result<T, String>> DeserializeSeed<'de> for Lend<F> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<T, D::Error> {
        input.deserialize_str(self)
    }
}

impl<T, F: FnOnce(&str) -> Result<T, String>> Visitor<'_> for Lend<F> {
    type Value = T;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("text")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        (self.0)(text).map_err(E::custom)
    }
}

const CURE: &str = "use JSON text directly, or turn on serde_json's `arbitrary_precision` in your program";

/// A float with more digits than every float keeps.
fn doubtful_float(tree: &serde_json::Value) -> Option<&serde_json::Number> {
    let floats_are_exact = || "0.10".parse::<serde_json::Number>().is_ok_and(|it| it.to_string() == "0.10");
    match tree {
        serde_json::Value::Number(number) if number.is_f64() => {
            let is_long = significant_digits(&number.to_string()).len() > f64::DIGITS as usize;
            (is_long && !floats_are_exact()).then_some(number)
        }
        serde_json::Value::Array(items) => items.iter().find_map(doubtful_float),
        serde_json::Value::Object(fields) => fields.values().find_map(doubtful_float),
        _ => None,
    }
}

fn significant_digits(number: &str) -> String {
    let mantissa = number.split(['e', 'E']).next().unwrap_or(number);
    mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
}

/// Writes a number, given as JSON spells it, with every digit.
pub(super) fn write_number<S: Serializer>(spelling: &str, out: S) -> Result<S::Ok, S::Error> {
    if type_name::<S::Ok>() != type_name::<serde_json::Value>() {
        return serde_json::from_str::<&RawValue>(spelling).map_err(ser::Error::custom)?.serialize(out);
    }
    // serde_json's own reading of a float can miss the nearest one.
    let candidates = [spelling.parse().ok(), spelling.parse().ok().and_then(serde_json::Number::from_f64)];
    let is_exact = |held: &serde_json::Number| significant_digits(&held.to_string()) == significant_digits(spelling);
    let too_long = || ser::Error::custom(format_args!("a `serde_json::Value` cannot hold {spelling} exactly: {CURE}"));
    candidates.into_iter().flatten().find(is_exact).ok_or_else(too_long)?.serialize(out)
}

/// A piece of JSON. Commas and colons are left out.
pub(super) enum Token<'a> {
    Null,
    Bool(bool),
    Number(&'a str),
    Text(Quoted<'a>),
    Array,
    Object,
    /// The end of the innermost array or object.
    End,
}

/// What is left of JSON text that serde_json has found well formed.
pub(super) struct Tokens<'a>(&'a str);

impl<'a> Tokens<'a> {
    #[inline(always)]
    pub fn next(&mut self) -> Token<'a> {
        let is_gap = |byte: &u8| matches!(byte, b',' | b':' | ..=b' ');
        self.take(self.0.bytes().take_while(is_gap).count());
        let (token, length) = match self.0.as_bytes().first() {
            Some(b'"') => return Token::Text(self.quoted()),
            Some(b'[') => (Token::Array, 1),
            Some(b'{') => (Token::Object, 1),
            Some(b'n') => (Token::Null, 4),
            Some(b't') => (Token::Bool(true), 4),
            Some(b'f') => (Token::Bool(false), 5),
            Some(b'-' | b'0'..=b'9') => {
                let is_part = |byte: &u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
                return Token::Number(self.take(self.0.bytes().take_while(is_part).count()));
            }
            _ => (Token::End, 1),
        };
        self.take(length);
        token
    }

    /// The next key of an object, or none at its end.
    #[inline(always)]
    pub fn key(&mut self) -> Result<Option<Text>, String> {
        if let Token::Text(key) = self.next() { key.text().map(Some) } else { Ok(None) }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.0.split_at_checked(length).unwrap_or((self.0, ""));
        self.0 = rest;
        taken
    }

    #[inline(always)]
    fn quoted(&mut self) -> Quoted<'a> {
        let (mut end, mut has_escape) = (1, false);
        while let Some(&byte) = self.0.as_bytes().get(end).filter(|&&byte| byte != b'"') {
            has_escape |= byte == b'\\';
            end += if byte == b'\\' { 2 } else { 1 };
        }
        Quoted { json: self.take(end + 1), has_escape }
    }
}

/// A string, with its quotes.
pub(super) struct Quoted<'a> {
    json: &'a str,
    has_escape: bool,
}

impl Quoted<'_> {
    #[inline(always)]
    pub fn text(self) -> Result<Text, String> {
        match self.json.get(1..self.json.len() - 1) {
            Some(text) if !self.has_escape => Ok(text.into()),
            _ => serde_json::from_str(self.json).map_err(|cause| without_place(&cause)),
        }
    }
}

/// An error's message, without the line and column that serde_json adds to it.
pub(crate) fn without_place(error: &serde_json::Error) -> String {
    let mut message = error.to_string();
    message.truncate(message.rfind(" at line ").filter(|_| error.line() > 0).unwrap_or(message.len()));
    message
}
