//! JSON schemas for the types whose JSON is read or written by hand. Every other type derives its own.
//!
//! One schema serves requests and answers alike. Tests hold these against the readers, and against every answer.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value as Json, json};

use crate::analysis::Takes;
use crate::conversation::{Advice, Move, Operation, Point, Utterance};
use crate::values::{Number, Value};

/// JSON of one type or the other.
#[derive(JsonSchema)]
#[schemars(untagged, inline, description = "")]
#[expect(dead_code, reason = "it is only described")]
pub(super) enum Either<A, B> {
    First(A),
    Second(B),
}

/// A time as callers give it.
pub(super) enum Time {}

/// An operation that is not a list.
enum Leg {}

/// A message of MCP.
pub(super) enum JsonRpc {}

macro_rules! describe {
    ($type:ident, |$schemas:pat_param| $schema:expr) => {
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema($schemas: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

/// An object that has the first so many of these keys, may have the rest, and has no others.
fn object<'a>(required: usize, fields: impl IntoIterator<Item = (&'a str, Json)>) -> Schema {
    let fields: Vec<_> = fields.into_iter().collect();
    let required: Vec<_> = fields.iter().take(required).map(|(name, _)| *name).collect();
    let properties: Json = fields.into_iter().collect();
    json_schema!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn field<T: JsonSchema>(schemas: &mut SchemaGenerator, description: &str) -> Json {
    let mut schema = schemas.subschema_for::<T>();
    schema.insert("description".into(), description.into());
    schema.into()
}

impl JsonSchema for Number {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Number".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "number"})
    }
}

describe!(Value, |_| {
    let description = "Any JSON. Numbers are exact, and an object whose only key holds an array is a compound: \
        {\"pay\": [10]} is pay(10).";
    json_schema!({"description": description})
});

describe!(Time, |_| json_schema!({"type": ["number", "string"], "description": "Unix seconds, or RFC 3339 text."}));

describe!(JsonRpc, |_| json_schema!({
    "type": "object",
    "description": "A message of JSON-RPC 2.0, as the Model Context Protocol has it.",
    "properties": {"jsonrpc": {"const": "2.0"}},
    "required": ["jsonrpc"],
    "additionalProperties": true,
}));

describe!(Leg, |schemas| {
    let (name, value) = (json!({"type": "string"}), json!(schemas.subschema_for::<Value>()));
    let parts = |parts: &[&Json], description: &str| {
        let count = parts.len();
        json!({"type": "array", "prefixItems": parts, "minItems": count, "maxItems": count, "description": description})
    };
    let plain = parts(&[&name, &name, &value], "The debtor, the creditor and the action.");
    let on_terms = parts(&[&name, &name, &value, &value], "The debtor, the creditor, the action and the terms.");
    let held = json!({"oneOf": [plain, parts(&[&name], "The handle of a commitment. Only in requests.")]});
    let verbs = [("add", json!({"oneOf": [plain, on_terms]})), ("delete", held.clone()), ("done", held)];
    json_schema!({"description": "A change to one commitment.", "oneOf": verbs.map(|verb| object(1, [verb]))})
});

describe!(Operation, |schemas| {
    let leg = schemas.subschema_for::<Leg>();
    let description = "A change to one commitment, or a list of changes that is taken whole.";
    let handle = json!({"type": "string", "description": "The handle of an open proposal. Only in requests."});
    json_schema!({"description": description, "oneOf": [leg, {"type": "array", "items": leg, "minItems": 1}, handle]})
});

describe!(Point, |schemas| {
    let operation = json!(schemas.subschema_for::<Operation>());
    let on = |key| (key, operation.clone());
    let by = ("reply_by", field::<Option<Time>>(schemas, "A reply is in time only before this."));
    let relative =
        "In place of `reply_by`: seconds from the utterance's time, or a duration such as 90m. Only in requests.";
    let within = (
        "reply_in",
        json!({
            "type": ["number", "string", "null"],
            "exclusiveMinimum": 0,
            "description": relative,
        }),
    );
    let both = json!({
        "required": ["reply_by", "reply_in"],
        "properties": {"reply_by": {"type": ["number", "string"]}, "reply_in": {"type": ["number", "string"]}},
    });
    json_schema!({"description": "One thing that an utterance says.", "not": both, "oneOf": [
        object(1, [on("propose"), by.clone(), within.clone()]),
        object(1, [on("accept")]),
        object(1, [on("reject")]),
        object(2, [on("counter"), on("rejecting"), by, within]),
        object(1, [on("declare")]),
        object(1, [("inform", schemas.subschema_for::<Value>().into())]),
    ]})
});

describe!(Utterance, |schemas| {
    let main = "The default is `main`.";
    let time = "Replaced by the service's own time, unless it runs with --trust-times.";
    let fields = [
        ("speaker", json!({"type": "string", "description": "Who says it.", "examples": ["alice"]})),
        ("addressee", json!({"type": "string", "description": "To whom.", "examples": ["bob"]})),
        ("points", field::<Vec<Point>>(schemas, "What it says. The points take effect together.")),
        ("conversation", json!({"type": ["string", "null"], "description": main, "examples": ["order-1"]})),
        ("time", field::<Option<Time>>(schemas, time)),
        ("id", field::<Value>(schemas, "The speaker's own name for it, which makes a retry safe.")),
        ("force", schemas.subschema_for::<Value>().into()),
        ("meta", json!({"description": "Any JSON, which is recorded and which no rule sees."})),
        ("advice", json!({"description": "Skipped, so that a move can be sent as it was given."})),
        ("suggested", json!({"description": "Skipped likewise."})),
    ];
    object(3, fields)
});

describe!(Move, |schemas| {
    let fields = [
        ("conversation", field::<Value>(schemas, "Text, or a hole.")),
        ("speaker", field::<String>(schemas, "The agent.")),
        ("addressee", field::<Value>(schemas, "Text, or a hole.")),
        ("points", json!({"type": "array", "items": {"type": "object", "additionalProperties": true}})),
        ("advice", field::<Vec<Advice>>(schemas, "The reasons not to make it.")),
        ("suggested", field::<Vec<Advice>>(schemas, "The reasons to make it.")),
        ("holes", field::<Vec<String>>(schemas, "The names of its holes.")),
        (
            "types",
            field::<std::collections::BTreeMap<String, Takes>>(
                schemas,
                "What each hole takes, where that is declared.",
            ),
        ),
    ];
    let description = r#"With no `holes`, an utterance ready to post. Otherwise replace each {"?": [name]} and drop `holes` and `types`."#;
    let mut schema = object(4, fields);
    schema.insert("description".into(), description.into());
    schema
});
