//! Any JSON, kept for its sender. Unlike a value, it keeps each number as it was spelt, whatever its size.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::json_text::{self, Token, Tokens};
use super::value::Text;

/// As deep as serde_json reads by default.
const DEEPEST: usize = 127;

/// JSON that is recorded with an utterance, and that no rule sees. It displays as compact JSON with sorted keys.
///
/// ```
/// # use spondeo::Meta;
/// let meta: Meta = r#"{"trace": 7, "cost": 1.50}"#.parse()?;
/// assert_eq!(meta.to_string(), r#"{"cost":1.50,"trace":7}"#);
/// assert_eq!(serde_json::to_value(&meta)?["trace"], 7);
/// assert_eq!(Meta::from(serde_json::json!([true])).to_string(), "[true]");
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Meta(Box<Json>);

#[derive(Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
enum Json {
    Null,
    Bool(bool),
    Number(#[serde(serialize_with = "spelt")] Text),
    Text(Text),
    Array(Vec<Json>),
    Object(BTreeMap<Text, Json>),
}

fn spelt<S: Serializer>(number: &Text, out: S) -> Result<S::Ok, S::Error> {
    json_text::write_number(number, out)
}

impl Json {
    /// What comes next, or none at the end of an array.
    fn read(tokens: &mut Tokens<'_>, levels_left: usize) -> Result<Option<Self>, String> {
        Ok(Some(match tokens.next() {
            Token::End => return Ok(None),
            Token::Null => Self::Null,
            Token::Bool(truth) => Self::Bool(truth),
            Token::Number(digits) => Self::Number(with_signed_exponent(digits)),
            Token::Text(text) => Self::Text(text.text()?),
            _ if levels_left == 0 => return Err(format!("`meta` is nested more than {DEEPEST} deep")),
            Token::Array => {
                let items = std::iter::from_fn(|| Self::read(tokens, levels_left - 1).transpose());
                Self::Array(items.collect::<Result<_, _>>()?)
            }
            Token::Object => {
                let mut fields = BTreeMap::new();
                while let Some(key) = tokens.key()? {
                    fields.insert(key, Self::read(tokens, levels_left - 1)?.unwrap_or(Self::Null));
                }
                Self::Object(fields)
            }
        }))
    }
}

/// Stores hold `1E5` as `1e+5`, and a retry has to equal what is stored.
fn with_signed_exponent(number: &str) -> Text {
    let Some((mantissa, exponent)) = number.split_once(['e', 'E']) else { return number.into() };
    let sign = if exponent.starts_with(['+', '-']) { "" } else { "+" };
    compact_str::format_compact!("{mantissa}e{sign}{exponent}")
}

impl From<serde_json::Value> for Json {
    fn from(json: serde_json::Value) -> Self {
        match json {
            serde_json::Value::Null => Self::Null,
            serde_json::Value::Bool(truth) => Self::Bool(truth),
            serde_json::Value::Number(number) => Self::Number(with_signed_exponent(&number.to_string())),
            serde_json::Value::String(text) => Self::Text(text.into()),
            serde_json::Value::Array(items) => Self::Array(items.into_iter().map(Self::from).collect()),
            serde_json::Value::Object(fields) => {
                Self::Object(fields.into_iter().map(|(key, field)| (key.into(), field.into())).collect())
            }
        }
    }
}

impl From<serde_json::Value> for Meta {
    fn from(json: serde_json::Value) -> Self {
        Self(Box::new(json.into()))
    }
}

impl<'de> Deserialize<'de> for Meta {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        json_text::read(input, |tokens| Ok(Self(Box::new(Json::read(tokens, DEEPEST)?.unwrap_or(Json::Null)))))
    }
}

impl FromStr for Meta {
    type Err = serde_json::Error;

    fn from_str(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }
}

impl fmt::Display for Meta {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Meta {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
