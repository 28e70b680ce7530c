//! The OpenAPI document, and as much of JSON Schema as it uses. A keyword that is not known here fails the test.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{Answer, Site};

pub fn description() -> &'static Value {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
        let site = Site::new(&[]);
        let service = site.serve(&[]);
        let body = service.fetch("/openapi.json", &[]).into_body().read_to_string();
        serde_json::from_str(&body.unwrap()).unwrap()
    });
    &DOCUMENT
}

fn target(reference: &Value) -> &'static Value {
    description().pointer(&reference.as_str().unwrap()[1..]).unwrap_or_else(|| panic!("{reference} leads nowhere"))
}

pub(super) fn check_answer(method: &str, path: &str, answer: &Answer) {
    let Some(responses) = description()["paths"][path][method].get("responses") else {
        assert!([403, 404, 405].contains(&answer.status), "{method} {path} is not described: {answer:?}");
        return conforms(&answer.json(), &json!({"$ref": "#/components/schemas/Error"})).unwrap();
    };
    let status = if [408, 500, 503].contains(&answer.status) { "default".into() } else { answer.status.to_string() };
    let response = responses.get(status).unwrap_or_else(|| panic!("{path} has no such status: {answer:?}"));
    let response = response.get("$ref").map_or(response, |reference| target(reference));
    let Some(contents) = response.get("content") else { return assert_eq!(answer.text, "") };
    let kind = answer.headers["content-type"].to_str().unwrap().split(';').next().unwrap();
    let content = contents.get(kind).unwrap_or_else(|| panic!("{path} has no such content: {answer:?}"));
    if kind == "application/json" {
        conforms(&answer.json(), &content["schema"]).unwrap_or_else(|cause| panic!("{path}: {cause}\n{}", answer.text));
    }
}

fn is_of_type(value: &Value, name: &Value) -> bool {
    match (name.as_str(), value) {
        (None, _) => name.as_array().unwrap().iter().any(|name| is_of_type(value, name)),
        (Some("integer"), _) => value.is_i64() || value.is_u64(),
        (Some("null"), Value::Null) | (Some("boolean"), Value::Bool(_)) | (Some("number"), Value::Number(_)) => true,
        (Some("string"), Value::String(_)) | (Some("array"), Value::Array(_)) | (Some("object"), Value::Object(_)) => {
            true
        }
        _ => false,
    }
}

/// It is stricter than JSON Schema: an object whose schema lists fields may have no others, unless it says that it may.
pub fn conforms(value: &Value, schema: &Value) -> Result<(), String> {
    let listed = listed_fields(value, schema)?;
    let mut names = value.as_object().into_iter().flat_map(|fields| fields.keys());
    match names.find(|name| !listed.is_empty() && !listed.contains(name)) {
        Some(name) => Err(format!("the field {name} of {value} is not described")),
        None => Ok(()),
    }
}

/// Checks a value, and gives the names of the fields that its schema has.
fn listed_fields(value: &Value, schema: &Value) -> Result<Vec<String>, String> {
    let items = || value.as_array().into_iter().flatten();
    let fields = || value.as_object().into_iter().flatten();
    let mut listed = Vec::new();
    if let Some(allows) = schema.as_bool() {
        return allows.then_some(listed).ok_or_else(|| format!("{value} is not allowed"));
    }
    for (keyword, rule) in schema.as_object().unwrap() {
        let each = || rule.as_array().unwrap().iter();
        let holds = match keyword.as_str() {
            "description" | "default" | "examples" => true,
            "$ref" => listed_fields(value, target(rule)).map(|names| listed.extend(names)).map(|()| true)?,
            "type" => is_of_type(value, rule),
            "const" => rule == value,
            "enum" => each().any(|choice| choice == value),
            "oneOf" | "anyOf" => {
                let met: Vec<_> = each().filter_map(|choice| listed_fields(value, choice).ok()).collect();
                listed.extend(met.concat());
                met.len() == 1 || (keyword == "anyOf" && !met.is_empty())
            }
            "required" => each().all(|name| value.get(name.as_str().unwrap()).is_some()),
            "additionalProperties" => {
                for (name, field) in fields().filter(|(name, _)| schema["properties"].get(name).is_none()) {
                    conforms(field, rule)?;
                    listed.push(name.clone());
                }
                true
            }
            "properties" => {
                listed.extend(rule.as_object().unwrap().keys().cloned());
                let mut described = fields().filter_map(|(name, field)| Some((field, rule.get(name)?)));
                described.try_for_each(|(field, schema)| conforms(field, schema)).map(|()| true)?
            }
            "items" => items().try_for_each(|item| conforms(item, rule)).map(|()| true)?,
            "prefixItems" => {
                items().zip(each()).try_for_each(|(item, schema)| conforms(item, schema)).map(|()| true)?
            }
            "minimum" => value.as_f64().is_none_or(|number| number >= rule.as_f64().unwrap()),
            "exclusiveMinimum" => value.as_f64().is_none_or(|number| number > rule.as_f64().unwrap()),
            "not" => listed_fields(value, rule).is_err(),
            "minItems" => items().count() as u64 >= rule.as_u64().unwrap(),
            "maxItems" => items().count() as u64 <= rule.as_u64().unwrap(),
            "uniqueItems" => items().enumerate().all(|(at, item)| items().take(at).all(|earlier| earlier != item)),
            other => panic!("the keyword {other} is not checked"),
        };
        if !holds {
            return Err(format!("{value} breaks {keyword}: {rule}"));
        }
    }
    Ok(listed)
}
