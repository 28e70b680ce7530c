//! Carries JSON through rmcp as text, since rmcp holds arguments and results in `serde_json::Value`s, which round.
//!
//! A piece of JSON travels *wrapped*, as `{"$verbatim": "its text"}`. Each argument of a call is wrapped before rmcp
//! reads the message, and whatever is wrapped in an answer is unwrapped after rmcp has written it. Only our own keys
//! occur in an answer, and in a string the quotes of that key would be escaped, so no user's text can be taken for it.

use std::collections::BTreeMap;

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

pub(super) const KEY: &str = "$verbatim";

pub(super) fn wrap(json: &str) -> Json {
    json!({KEY: json})
}

/// JSON text with each wrapped piece put back in its place.
pub(super) fn unwrap(mut json: &str) -> String {
    let (opening, mut plain) = (format!("{{\"{KEY}\":"), String::with_capacity(json.len()));
    while let Some((before, rest)) = json.split_once(&opening) {
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        let Some(Ok(text)) = strings.next() else { break };
        let Some(after) = rest[strings.byte_offset()..].strip_prefix('}') else { break };
        plain.extend([before, &text]);
        json = after;
    }
    plain + json
}

/// The text of a field, if the JSON is an object that has it.
pub(super) fn field<'a>(json: &'a str, key: &str) -> Option<&'a str> {
    fields(json).remove(key).map(RawValue::get)
}

fn fields(json: &str) -> BTreeMap<String, &RawValue> {
    serde_json::from_str(json).unwrap_or_default()
}

/// A message with each argument wrapped, unless it is null. A message that is malformed is left for rmcp to refuse.
pub(super) fn with_wrapped_arguments(message: &str) -> String {
    let message = message.trim_start_matches('\u{feff}');
    let arguments = field(message, "params").and_then(|params| field(params, "arguments")).map(fields);
    let mut parts: Vec<_> = arguments.unwrap_or_default().into_values().map(RawValue::get).collect();
    parts.sort_by_key(|part| part.as_ptr());
    let (mut wrapped, mut copied) = (String::new(), 0);
    for part in parts.into_iter().filter(|&part| part != "null") {
        let start = part.as_ptr().addr() - message.as_ptr().addr();
        wrapped.extend([&message[copied..start], &wrap(part).to_string()]);
        copied = start + part.len();
    }
    wrapped + &message[copied..]
}

/// A tool's result, as data and as text. It is an error if it has the key `error`.
pub(super) fn result(answer: Json) -> CallToolResult {
    let (text, is_error) = (unwrap(&answer.to_string()), answer.get("error").is_some());
    let mut result = CallToolResult::structured(answer);
    (result.content, result.is_error) = (vec![ContentBlock::text(text)], Some(is_error));
    result
}
