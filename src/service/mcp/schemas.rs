//! The JSON schemas of a tool, derived from the types of its parameters and its result.
//!
//! The makers of models each take a different part of JSON Schema. What a tool takes keeps to the part that all share:
//! one flat object, one type for each property, and no references or bounds.

use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value as Json, json};

use super::results::Common;

/// The properties of a group of parameters.
pub(super) fn parameters<T: JsonSchema>() -> JsonObject {
    let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    let mut schema = root::<T>(settings.with_transform(RecursiveTransform(|it: &mut Schema| _ = it.remove("minimum"))));
    schema.remove("properties").and_then(|it| it.as_object().cloned()).unwrap_or_default()
}

pub(super) fn input(properties: JsonObject, required: &[&str]) -> JsonObject {
    let schema =
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    schema.as_object().cloned().unwrap_or_default()
}

/// A result may be an error in place of a `T`, and clients check it all the same. So no field is required.
pub(super) fn output<T: JsonSchema>() -> JsonObject {
    let mut schema = root::<Common<T>>(SchemaSettings::draft2020_12().for_serialize());
    schema.retain(|keyword, _| matches!(keyword.as_str(), "type" | "properties" | "$defs"));
    schema
}

fn root<T: JsonSchema>(settings: SchemaSettings) -> JsonObject {
    let generator = settings.with_transform(RecursiveTransform(plainly)).into_generator();
    generator.into_root_schema_for::<T>().as_object().cloned().unwrap_or_default()
}

/// Drops what is true only of Rust: the widths of numbers, null for an absent value, and the line breaks of comments.
fn plainly(schema: &mut Schema) {
    schema.remove("format");
    if let Some(kind) = schema.get_mut("type")
        && let Some([only, _null]) = kind.as_array().map(Vec::as_slice)
    {
        *kind = only.clone();
    }
    if let Some(Json::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}
